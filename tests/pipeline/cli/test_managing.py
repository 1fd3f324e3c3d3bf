"""Listing, showing, picking from, moving and forgetting runs."""

import csv
import io
import json
import shutil
import sqlite3
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.endpoint import completion
from tests.support.project import PRICED, python

SUMS = [{"id": f"q{n}", "question": f"What is {n} + {n}?", "answer": str(2 * n)} for n in range(6)]


def test_the_version_is_printed_and_recorded(project, capsys):
    with pytest.raises(SystemExit):
        project.command("--version")
    assert capsys.readouterr().out == f"thinkrun {version('thinkrun')}\n"
    project.run("limit=1")
    assert project.summary()["thinkrun_version"] == version("thinkrun")


@pytest.mark.slow
def test_runs_and_reports_select_by_experiment_and_tag(project):
    project.run("-m", "seed=0,1", "limit=2", "tracking.experiment=paper", "tracking.tags.stage=draft")
    project.run("-m", "seed=1,2", "limit=2", "tracking.tags.stage=final")

    def listed(*selection):
        return [line.split()[1] for line in project.command("runs", *selection).out.splitlines()[2:]]

    assert sorted(listed()) == ["seed=0", "seed=1", "seed=2"]
    assert sorted(listed("tracking.experiment=paper")) == sorted(listed("tracking.tags.stage=draft"))
    assert sorted(listed("tracking.tags.stage=draft")) == ["seed=0", "seed=1"]
    assert sorted(listed("tracking.tags.stage=final")) == ["seed=1", "seed=2"]
    assert "There are: paper, thinkrun" in project.command("runs", "tracking.experiment=papre").err
    assert project.command("report", "tracking.experiment=paper", "tracking.tags.stage=final").status == 0
    [manifest] = project.folder.glob("outputs/reports/*/manifest.json")
    assert sum(run.name in manifest.read_text() for run in project.runs()) == 1


def test_show_prints_every_prompt_reply_program_and_output(project):
    reply = "[bold]Plan\x1b[2J\n" + python("print('working')\nanswer = 2 + 2")
    project.endpoint.reply = completion(reply, reasoning_content="Hmm, sums.")
    project.run(*project.questions(SUMS), "strategy=pot", "ids=[q2]")
    shown = project.command("show", "pot", "q2").out
    parts = [*project.endpoint.requests[0].texts, "Hmm, sums.", "[bold]Plan", "answer = 2 + 2", "\nworking", "score: 1"]
    assert [part for part in parts if part.strip() not in shown] == []
    assert "\x1b" not in shown
    assert "Some that it has: q2" in project.command("show", project.only_run(), "q3").err
    assert "`thinkrun runs` lists them" in project.command("show", "iipc", "q2").err


@pytest.mark.slow
def test_chosen_instances_neither_narrow_nor_bias_a_run(project):
    command = project.questions(SUMS)
    project.run(*command, "limit=2")
    first = set(project.rows())
    project.run(*command, "output_dir=all")
    [last] = [
        row["id"]
        for row in map(json.loads, next(Path("all").glob("runs/*/results.jsonl")).open())
        if row["position"] == 5
    ]
    project.endpoint.requests.clear()
    assert project.run(*command, f"ids=[{last}]").out.splitlines()[-1].split()[3] == "1"
    assert (set(project.rows()), project.summary()["n"]) == (first | {last}, 2)
    project.run(*command)
    assert (len(project.endpoint.requests), project.summary()["n"]) == (4, 6)
    assert 'no instance "q9"' in project.run(*command, "ids=[q1,q9]", status=2).err


@pytest.mark.tracked
@pytest.mark.slow
def test_forgetting_asks_first_and_spares_the_replies_of_other_runs(project, monkeypatch):
    project.run(*project.questions(SUMS), "dataset.name=kept", "limit=2")
    project.run(*project.questions(SUMS), "dataset.name=gone", "dataset.grader=text", "limit=5")
    for answer, status in (("", 1), ("n\n", 1), ("y\n", 0)):
        assert len(project.runs()) == 2
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        result = project.command("forget", "gone", "--replies")
        assert result.status == status
    assert ("and 3 cached replies" in result.err, "2 replies stay" in result.err) == (True, True)
    assert [run.data.params["dataset"] for run in project.tracked()] == ["kept"]
    assert project.command("forget", "kept", "--yes").status == 0
    project.run(*project.questions(SUMS), "limit=5")
    assert len(project.endpoint.requests) == 5 + 3


def test_a_copied_cache_is_replayed_with_no_key(project, monkeypatch):
    command = ["model.api_key_env=TEST_KEY", "limit=3", *PRICED]
    with monkeypatch.context() as patch:
        patch.setenv("TEST_KEY", "sesame")
        project.run(*command)
    project.run(*command, "dataset.grader=text")
    shutil.copytree("outputs/cache", "copy/cache")
    assert "$0.60" in project.run(*command, "output_dir=copy", "offline=true").out
    result = project.run(*command, "limit=4", "output_dir=copy", "offline=true", status=1)
    assert ("Leave out offline=true" in result.err, "3 of 4" in result.out) == (True, True)
    assert "TEST_KEY" in project.run(*command, "limit=4", status=2).err
    assert len(project.endpoint.requests) == 3


@pytest.mark.tracked
@pytest.mark.slow
def test_a_copied_or_moved_folder_keeps_its_artifacts_to_itself(project):
    def summary_in(folder):
        uri = f"sqlite:///{project.folder / folder}/mlflow.db"
        [run] = project.tracked(uri=uri)
        assert run.info.artifact_uri.startswith((project.folder / folder).as_uri())
        return json.loads(Path(run.info.artifact_uri.removeprefix("file://"), "summary.json").read_text())

    project.run("limit=1")
    shutil.copytree("outputs", "copy")
    project.run("limit=2", "output_dir=copy")
    assert (summary_in("outputs")["n"], summary_in("copy")["n"]) == (1, 2)
    Path("copy").rename("moved")
    project.run("limit=3", "output_dir=moved")
    assert (summary_in("moved")["n"], Path("copy").exists()) == (3, False)


def test_regrading_picks_up_corrected_gold(project):
    project.endpoint.reply = "\\boxed{4}"
    command = project.questions([("2 + 2?", "5"), ("3 + 3?", "6"), ("1 + 3?", "0")])
    project.run(*command)
    assert "No gold answer" in project.command("regrade").err
    project.questions([("2 + 2?", "4"), ("3 + 3?", "6"), ("Another question?", "4")])
    result = project.command("regrade", "strategy=cot")
    assert ("1 of its gold answers have been corrected" in result.err, "1 questions have changed" in result.err) == (
        True,
        True,
    )
    assert (" 0.333 " in result.out, len(project.endpoint.requests)) == (True, 3)


@pytest.mark.slow
def test_a_report_says_which_data_is_current(project):
    for gold in ("1", "0"):
        project.run(*project.questions([("Zero?", gold)]))
    project.command("report", "dataset=mine")
    [scores] = project.folder.glob("outputs/reports/*/scores.csv")
    rows = csv.DictReader(scores.read_text(encoding="utf-8-sig").splitlines())
    assert {row["column"].split()[-1]: float(row["score"]) for row in rows} == {"(latest)": 1, "(earlier)": 0}


@pytest.mark.parametrize("content", ["", "[]", '{"runs": {"a": 1}}'])
def test_a_damaged_note_of_the_latest_sweep_is_named(project, content):
    project.run("limit=1")
    Path("outputs/latest_sweep.json").write_text(content)
    result = project.command("report")
    assert (result.status, "latest_sweep.json is damaged" in result.err) == (2, True)


@pytest.mark.slow
@pytest.mark.tracked
def test_a_damaged_store_is_named_and_its_remedy_works(project):
    Path("outputs/mlflow.db").write_bytes(b"not a database" * 100)
    assert "mlflow.db is damaged. Move it away" in project.run("limit=2", status=1).err
    assert "mlflow.db is damaged" in project.command("ui").err
    Path("outputs/mlflow.db").unlink()
    project.run("limit=2")
    assert ([run.data.metrics["n"] for run in project.tracked()], len(project.endpoint.requests)) == ([2], 2)


@pytest.mark.tracked
@pytest.mark.slow
def test_a_store_that_refuses_traces_still_gets_the_score(project):
    with sqlite3.connect("outputs/mlflow.db") as store:
        store.execute("alter table spans rename to refused")
    assert "not up to date" in project.run("limit=2", status=1).err
    assert [(run.info.status, run.data.metrics["n"]) for run in project.tracked()] == [("FINISHED", 2)]
