"""What MLflow says of a run and of its traces."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import cascades
from tests.support.endpoint import error
from tests.support.project import PRICED, ROOT, python
from tests.support.skills import number_of, numbered, route_of, skilled

pytestmark = [pytest.mark.slow, pytest.mark.tracked]

NOTE = "mlflow.note.content"
REPEATED = ["repeats=2", "model.temperature=1"]


def tags_by_name(project):
    return {run.info.run_name.removesuffix(" · mock · mine"): run.data.tags for run in project.tracked()}


@pytest.mark.parametrize("keys", [[], REPEATED])
def test_each_run_has_a_command_that_repeats_it(project, keys):
    project.run("-m", *numbered(project, 2), "strategy=cot,direct", *keys)
    runs = project.runs()
    tags = tags_by_name(project)
    commands = tags.pop("sweep strategy")["thinkrun.command"].splitlines()
    assert sorted(commands) == sorted(of_run["thinkrun.command"] for of_run in tags.values())
    assert all(of_run["thinkrun.command"] in of_run[NOTE] for of_run in tags.values())
    shutil.rmtree(project.folder / "outputs/runs")
    for command in commands:
        assert project.command(*shlex.split(command)[1:]).status == 0
    assert project.runs() == runs


def test_a_failed_run_has_its_reason_and_the_parent_its_verdict_until_they_change(project):
    answer = skilled(lambda _, route, number: route == "cot" or number == 0)
    keys = ["-m", *numbered(project, 4), "strategy=cot,direct"]
    project.endpoint.reply = lambda request: (
        error(413, "Too large.") if (number_of(request), route_of(request)) == (2, "direct") else answer(request)
    )
    project.run(*keys, status=1)
    tags = tags_by_name(project)
    assert "thinkrun.reason" not in tags["cot"]
    for name in ("direct", "sweep strategy"):
        assert "nstance 2: mock answered 413: Too large." in tags[name]["thinkrun.reason"]
        assert "Too large." in tags[name][NOTE]
    assert "direct has errors on 1 of 4" in tags["sweep strategy"]["thinkrun.verdict"]

    [cot] = [run for run in project.tracked() if run.data.params.get("strategy") == "cot"]
    project.mlflow().set_tag(cot.info.run_id, NOTE, "My own notes.")
    project.endpoint.reply = answer
    said = " ".join(project.run(*keys, "workers=3").out.split())
    tags = tags_by_name(project)
    assert not any("thinkrun.reason" in of_run or "Too large." in of_run[NOTE] for of_run in tags.values())
    verdict = tags["sweep strategy"]["thinkrun.verdict"]
    assert verdict.startswith("On mine (4 instances), the best is cot")
    assert " ".join(verdict.split()) in said
    assert tags["cot"][NOTE] == "My own notes."


def test_a_run_that_the_cap_stopped_says_so(project):
    project.run(*numbered(project, 20), *PRICED, "model.max_tokens=20", "max_cost=1", "workers=1", status=1)
    [run] = project.tracked()
    assert (run.info.status, "max_cost" in run.data.tags["thinkrun.reason"]) == ("FAILED", True)


@pytest.mark.parametrize("keys", [[], REPEATED])
def test_traces_take_a_corrected_price(project, keys):
    keys = [*numbered(project, 2), "strategy=cot", "model.price.input=0", *keys]
    for price, cost in ((1000, 0.01), (2000, 0.02), (1000, 0.01)):
        project.run(*keys, f"model.price.output={price}")
        [run] = project.tracked()
        costs = [trace.info.cost["total_cost"] for trace in project.traces(run)]
        assert costs == pytest.approx([cost] * int(run.data.metrics["calls"]))


def test_a_trace_names_its_run_and_has_each_program_once(project):
    project.endpoint.reply = python("def solution():\n    return 0")
    project.run(*numbered(project, 1), "strategy=pot")
    [trace] = project.traces(project.tracked()[0])
    named = {"id": "0", "run": project.only_run().name, "strategy": "pot", "model": "mock", "score": "1.0"}
    assert trace.info.tags.items() >= (named | {"mlflow.traceName": "0 · pot · mock · mine"}).items()
    spans = [(span.name, span.status.status_code) for span in trace.data.spans]
    assert spans == [("0 · pot · mock · mine", "OK"), ("program", "OK"), ("run program", "OK")]


def test_each_call_of_a_cascade_names_the_model_of_its_step(project):
    project.run(*cascades.numbers(project, [3]), *cascades.usual(project))
    [trace] = project.traces(project.tracked()[0])
    calls = {span.name[:5]: (span.attributes["model"], span.attributes.get("branch")) for span in trace.data.spans[1:]}
    assert calls == {"step1": ("small", "step1"), "step2": ("small", "step2"), "step3": ("large", None)}


def test_the_runs_of_calibrate_are_named_for_their_route_and_split(project):
    project.command("calibrate", *project.endpoint.overrides, *numbered(project, 10))
    routes = ("cot route=text", "pips route=code", "pips route=switch")
    names = {f"{route} split={split}" for route in routes for split in ("calibration", "test")}
    assert tags_by_name(project).keys() == {*names, "calibrate mock"}


def test_the_manuals_search_from_python_finds_the_wrong_answers(project):
    project.endpoint.reply = skilled(lambda _, route, number: number > (1 if route == "cot" else 2))
    project.run("-m", *numbered(project, 5), "strategy=cot,direct")
    *setup, search = re.findall(r"`(mlflow\..*?)`", (ROOT / "docs/running.md").read_text())
    script = "\n".join(["import mlflow", *setup, f"print(sorted(tags['id'] for tags in {search}['tags']))"])
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['0', '1']\n"
