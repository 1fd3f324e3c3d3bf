"""A folder that format 1 wrote. It must stay as it is, and every later release must open it."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.project import ROOT

MODEL = ["model.id=fixture", "model.price.input=1000", "model.price.output=10000"]
QUESTIONS = [*MODEL, "dataset=file", "dataset.path=mine.csv"]
WORLD = [*MODEL, "dataset=grasp_generated", "dataset.grids=20", "limit=2", "fit.limit=2"]


@pytest.fixture
def stored(project):
    shutil.copytree(ROOT / "tests/fixtures/format_1", project.folder, dirs_exist_ok=True)
    # The MLflow store is kept as its dump, because it names the folder that it is in.
    (project.folder / "outputs/mlflow.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(project.folder / "outputs/mlflow.db")) as store:
        store.executescript((project.folder / "mlflow.sql").read_text().replace("{FOLDER}", str(project.folder)))
    return project


@pytest.mark.tracked
def test_its_mlflow_store_opens_whole(stored):
    runs = {run.info.run_name: run for run in stored.tracked()}
    assert (len(runs), runs["pot"].data.metrics["score"], len(stored.traces(runs["pot"]))) == (4, 1, 2)


@pytest.mark.slow
def test_its_runs_are_reported_and_regraded(stored):
    assert "1.000 (0.342 to 1.000) n=2" in stored.command("report").out
    assert "Amortised cost" in stored.command("report", "outputs", "--traces").out
    assert stored.command("regrade", "dataset.grader=text").status == 0


def is_same_command(old, new):
    return {key: value for key, value in old["params"].items() if "total_timeout" not in key} == new["params"]


def new_summary(project, before):
    [folder] = set(project.runs()) - set(before)
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize(
    "command",
    [
        [*QUESTIONS, "strategy=pot", "limit=2"],
        pytest.param([*QUESTIONS, "strategy=cot", "limit=2"], marks=pytest.mark.slow),
        pytest.param([*WORLD, "strategy=ipp", "budget.refinements=0"], marks=pytest.mark.slow),
        pytest.param([*QUESTIONS, "strategy=pips", "switch.path=switch.json", "limit=1"], marks=pytest.mark.slow),
        pytest.param([*QUESTIONS, "prompts.path=prompts.json", "limit=1"], marks=pytest.mark.slow),
    ],
    ids=["pot", "cot", "ipp", "switch", "prompts"],
)
def test_its_runs_are_scored_again_with_no_call_and_stay_as_they_were(stored, command):
    before = {run: (run / "summary.json").read_text() for run in stored.runs()}
    stored.run(*command)
    new = new_summary(stored, before)
    [old] = [old for old in map(json.loads, before.values()) if is_same_command(old, new)]
    assert (stored.endpoint.requests, new["score"], new["cost"]) == ([], old["score"], old["cost"])
    assert all((run / "summary.json").read_text() == text for run, text in before.items())


@pytest.mark.slow
def test_a_report_warns_of_an_old_run_until_it_is_scored_again(stored):
    [old] = stored.runs("pot")
    assert "earlier release" in stored.command("report", "strategy=pot").err
    stored.run(*QUESTIONS, "strategy=pot", "limit=2")
    result = stored.command("report", "strategy=pot")
    assert (result.out.count("n=2"), "earlier release" in result.err) == (1, False)
    assert "n=2" in stored.command("report", old).out


@pytest.mark.slow
def test_a_papers_experiment_goes_on_from_its_replies_under_our_protocol(stored):
    command = ["experiment=ipp_grasp", *WORLD, "model=endpoint", "strategy.start=direct", "data_seed=0"]
    stored.run(*command, "budget.refinements=0", "protocol=ours")
    assert stored.endpoint.requests == []
    stored.run(*command, "budget.refinements=0")
    assert len(stored.endpoint.requests) == 2


def test_an_upgrade_does_not_renew_the_cap(stored):
    # The old runs paid $0.40 each, and with free input a call's worst case is $40.96.
    command = [*QUESTIONS, "model.price.input=0", "strategy=pot", "limit=3"]
    assert "$0.4000 is spent" in stored.run(*command, "max_cost=41.2", status=1).err
    assert stored.endpoint.requests == []


def test_its_false_zeros_and_cut_replies_are_tried_again_and_no_other(stored):
    before, stored.endpoint.reply = stored.runs(), "\\boxed{7}"
    stored.run(*MODEL, "dataset=file", "dataset.path=faults.csv")
    asked = sorted(request.texts[-1].partition(":")[0] for request in stored.endpoint.requests)
    assert (asked, new_summary(stored, before)["score"]) == (["Cut", "Null", "Rate", "Tools", "Window"], 1)


@pytest.mark.slow
def test_its_switch_prompts_and_policy_load(stored):
    before, [learned] = stored.runs(), stored.runs("ipp")
    stored.run(*QUESTIONS, "strategy=pips", "switch.path=switch.json", "limit=1")
    assert new_summary(stored, before)["metrics"]["used_code"] == 0
    stored.run(*QUESTIONS, "prompts.path=prompts.json", "limit=2")
    [example] = json.loads((stored.folder / "prompts.json").read_text())["stages"]["reason"]["examples"]
    assert stored.endpoint.requests[-1].texts[1] == example["problem"]
    stored.run(*WORLD, "strategy=policy", f"strategy.path={learned}/policy.py", "split=test")
    assert stored.summary("no-model")["score"] == stored.summary("ipp")["score"]
