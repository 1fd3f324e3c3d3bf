"""A folder that release 0.2.0 wrote, in format 1 with `edition: 2`. It must stay as it is."""

import json
import shutil

import pytest

from tests.support.project import ROOT
from thinkrun.pipeline import load

MODEL = ["model.id=fixture", "model.price.input=1000", "model.price.output=10000"]
QUESTIONS = [*MODEL, "dataset=file", "dataset.path=mine.csv"]
BENCHMARK = [*MODEL, "dataset=gsm8k", "dataset.path=gsm8k.jsonl"]
WITHOUT_A_MODEL = [*MODEL, "dataset=grasp_generated", "dataset.grids=20", "strategy=greedy"]
FIGURES = ("n", "score", "errors", "calls", "input_tokens", "output_tokens", "cost", "paid", "complete", "expected")


@pytest.fixture
def stored(project):
    shutil.copytree(ROOT / "tests/fixtures/format_1_edition_2", project.folder, dirs_exist_ok=True)
    return project


def contents(folder):
    return {path: path.read_bytes() for path in folder.glob("outputs/runs/*/*")}


def test_every_run_opens_with_the_figures_that_it_had_and_is_not_changed(stored):
    before = contents(stored.folder)
    rows = load("outputs").runs.set_index("run")
    assert len(rows) == 6
    for folder in stored.runs():
        summary = json.loads((folder / "summary.json").read_text())
        assert [rows.loc[folder.name, name] for name in FIGURES] == pytest.approx([summary[name] for name in FIGURES])
    assert contents(stored.folder) == before


def test_its_latest_sweep_experiments_tags_and_regraded_runs_select_runs(stored):
    assert list(load().runs.strategy) == ["cot", "pot"]
    assert list(load("tracking.experiment=paper", "tracking.tags.round=first").runs.strategy) == ["cot", "pot"]
    assert list(load(regraded="true").runs.run) == ["mock-mine-cot-text-ae320ad1e91a"]
    assert "nothing to regrade" in stored.command("regrade", "regraded=true").err
    # That release stored no range for a run with errors.
    assert "0.500 to 0.750" in stored.command("runs", "strategy=direct").out


def test_an_unfinished_run_goes_on_and_pays_only_for_what_it_lacks(stored):
    stored.endpoint.reply = "\\boxed{6}"
    stored.run(*QUESTIONS, "strategy=direct", "max_cost=null")
    [request] = stored.endpoint.requests
    assert "3 + 3" in request.text
    [run] = load(strategy="direct").runs.itertuples()
    assert (run.n, run.score, run.paid) == (4, 0.75, pytest.approx(0.2))


@pytest.mark.parametrize("command", [[*QUESTIONS, "strategy=pot", "limit=2"], BENCHMARK], ids=["file", "benchmark"])
def test_a_finished_run_is_scored_again_with_no_call_and_takes_the_old_ones_place(stored, command):
    stored.run(*command)
    assert (stored.endpoint.requests, len(stored.runs()), len(load("outputs").runs)) == ([], 7, 6)


@pytest.mark.parametrize(
    ("command", "spent"), [([*QUESTIONS, "strategy=direct"], "$0.6000"), (BENCHMARK, "$0.2000")], ids=["file", "gsm8k"]
)
def test_what_it_paid_counts_towards_the_cap(stored, command, spent):
    shutil.rmtree(stored.folder / "outputs/cache")
    assert f"{spent} is spent" in stored.run(*command, "max_cost=1", status=1).err
    assert stored.endpoint.requests == []


def test_a_run_whose_scoring_is_unchanged_goes_on_in_its_folder_with_every_key(stored):
    before = stored.summary("greedy")
    stored.run(*WITHOUT_A_MODEL, "limit=3")
    after = stored.summary("greedy")
    assert (after["format"], after["n"], after["params"]) == (2, 3, before["params"])
    assert before.keys() - after.keys() == {"break_even"}


def test_an_earlier_release_that_overwrites_the_summary_takes_nothing_away(stored):
    summary = stored.only_run("greedy") / "summary.json"
    of_the_earlier_release = summary.read_text()
    stored.run(*WITHOUT_A_MODEL, "limit=3", "tracking.experiment=later")
    summary.write_text(of_the_earlier_release)
    assert list(load("tracking.experiment=later").runs.n) == [3]


def test_forgetting_an_old_run_keeps_the_replies_that_a_new_one_uses(stored):
    [old] = stored.runs("pot")
    stored.run(*QUESTIONS, "strategy=pot", "limit=1")
    result = stored.command("forget", old.name, "--replies", "--yes")
    assert "and 1 cached replies" in result.err
    assert "1 replies stay" in result.err
