"""`thinkrun compare`, and the revisions that tell deployments apart."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.gates import KINDS, Design, simulate
from tests.support.endpoint import error
from tests.support.logs import imported, sample, table_rows, write_inspect_log, write_table
from tests.support.project import DOLLAR, ROOT
from tests.support.reports import reported
from thinkrun.pipeline import compare, load

slow = pytest.mark.slow
SIDES = ("model=old", "model=new")


def store(project, old, new):
    write_table(project.folder / "mine.csv", table_rows("old", old, cost=2) + table_rows("new", new, cost=1))
    imported(project, "mine.csv")


def compared(project, *arguments):
    result = project.command("compare", *arguments, "--json")
    assert result.out, result.err
    return result.status, json.loads(result.out)


def questions(project, count):
    return project.questions([(f"Number {n}?", "1") for n in range(count)])


def number_in(request):
    return int(re.search(r"Number (\d+)", request.text)[1])


def test_it_gives_the_difference_the_cost_the_settings_and_the_questions(project):
    store(project, [0] + [1] * 39, [1] * 30 + [0] * 10)
    status, gate = compared(project, *SIDES)
    assert (status, gate["outcome"], gate["n"], gate["difference"], gate["cost_change"]) == (
        1,
        "worse",
        40,
        -0.225,
        -0.5,
    )
    assert gate["interval"] == pytest.approx([-0.391, -0.054], abs=0.001)
    assert gate["settings"] == {"model": ["old", "new"]}
    assert ([flip["id"] for flip in gate["won"]], len(gate["lost"])) == (["q0"], 10)
    assert gate["lost"][0].items() >= {"id": "q30", "gold": "60", "base_answer": "60", "new_answer": "61"}.items()
    # It is shown to be worse, but also to be within this margin.
    assert compared(project, *SIDES, "--max-loss", "0.4")[0] == 0
    assert compared(project, *SIDES, "--max-loss", "0.1")[0] == 1
    assert compared(project, *SIDES[::-1])[0] == 0
    text = project.command("compare", *SIDES).out
    assert text.startswith("Worse: NEW loses from 5.4 points to 39.1 points.")
    assert re.search(r"-22\.5 points.*-50\.0%.*model +old +new.*Lost.*q39.*Won.*q0", text, re.DOTALL)


@slow
@pytest.mark.parametrize(("count", "status"), [(185, 3), (195, 0)])
def test_equal_answers_pass_only_if_there_are_enough_of_them(project, count, status):
    store(project, [1] * count, [1] * count)
    result = project.command("compare", *SIDES)
    assert (result.status, "more questions would settle it" in result.out) == (status, bool(status))


@pytest.mark.parametrize("new", [[1] * 30 + [None] * 10, [1] * 30], ids=["errors", "rows left out"])
def test_what_a_table_of_new_lacks_cannot_make_it_pass(project, new):
    store(project, [1] * 40, new)
    status, gate = compared(project, *SIDES, "--max-loss", "0.2")
    assert (status, gate["n"], gate["difference"], gate["new"]["errors"]) == (3, 40, -0.25, 10)


@slow
def test_errors_in_the_baseline_or_only_errors_in_new_do_not_pass_either(project):
    store(project, [1] * 30 + [None] * 10, [1] * 30 + [0] * 10)
    assert compared(project, *SIDES, "--max-loss", "0.2")[0] == 3
    write_table(project.folder / "down/mine.csv", table_rows("down", [0] * 40, error="Timeout"))
    status, gate = compared(project, "model=new", "down/mine.csv")
    assert (status, gate["new"]["range"], gate["cost_change"]) == (3, [0, 1], None)


@slow
def test_a_log_must_have_all_the_questions_of_its_baseline(project):
    samples = [sample(n) for n in range(60)]
    write_inspect_log(project.folder / "whole.eval", samples)
    write_inspect_log(project.folder / "limited.eval", samples[:30])
    write_inspect_log(project.folder / "cut.eval", samples[:30], ids=list(range(60)))
    for new in ("limited.eval", "cut.eval"):
        status, gate = compared(project, "whole.eval", new, "--max-loss", "0.2")
        assert (status, gate["n"], gate["new"]["errors"]) == (3, 60, 30)
    status, gate = compared(project, "limited.eval", "whole.eval", "--max-loss", "0.2")
    assert (status, gate["n"], gate["left_out"]) == (0, 30, 30)
    assert compared(project, "cut.eval", "whole.eval")[1]["base"]["errors"] == 30
    assert project.runs() == []


@slow
def test_a_smaller_run_passes_only_if_it_is_a_fair_sample(project):
    project.endpoint.reply = "\\boxed{1}"
    keys = questions(project, 40)
    chosen = ",".join(map(str, range(1, 21)))
    for more in (["model.revision=base"], ["model.revision=a", "limit=20"], ["model.revision=b", f"ids=[{chosen}]"]):
        project.run(*keys, *more)
    assert [compared(project, "model.revision=base", f"model.revision={new}", "--max-loss=0.2")[0] for new in "ab"] == [
        0,
        3,
    ]


@slow
def test_a_file_takes_keys_that_choose_its_cell_and_its_scorer(project):
    write_table(project.folder / "a.csv", table_rows("old", [1] * 20) + table_rows("new", [0] * 20))
    assert compared(project, "a.csv model=old", "a.csv model=new")[0] == 1
    write_inspect_log(project.folder / "a.eval", [sample(1, False)])
    assert compared(project, "a.eval", "a.eval", "scorer=includes")[1]["new"]["score"] == 1


@slow
def test_the_scores_of_new_do_not_widen_what_is_accepted(project):
    store(project, [1] * 40, [0] * 39 + [100])
    result = project.command("compare", *SIDES)
    assert (result.status, "NEW gives instance q39 the score 100" in result.err) == (2, True)
    write_table(project.folder / "wide.csv", table_rows("a", [10] * 40) + table_rows("b", [0] * 39 + [1000]))
    assert compared(project, "wide.csv model=a", "wide.csv model=b")[1]["max_loss"] == 0.2


@slow
@pytest.mark.usefixtures("blank_plots")
def test_a_run_with_errors_or_one_that_was_stopped_does_not_pass(project):
    keys = [*questions(project, 40), *DOLLAR]
    project.endpoint.reply = "\\boxed{1}"
    project.run(*keys, "model.revision=base")
    project.run(*keys, "model.revision=stopped", "max_cost=25", "workers=1", status=1)
    project.endpoint.reply = lambda request: error(400, "No.") if number_in(request) < 10 else "\\boxed{1}"
    project.run(*keys, "model.revision=failing", status=1)
    for revision in ("stopped", "failing"):
        status, gate = compared(project, "model.revision=base", f"model.revision={revision}", "--max-loss", "0.2")
        assert (status, gate["n"], gate["lost"], gate["new"]["errors"] >= 10) == (3, 40, [], True)
        # Nor does either flatter a later run as its baseline.
        _, folder = reported(project, f"model.revision={revision}")
        status, gate = compared(project, folder / "instances.csv", "model.revision=base", "--max-loss", "0.2")
        assert (gate["n"], gate["base"]["errors"] >= 10) == (40, True)


def test_each_revision_is_its_own_run_with_its_own_replies(project):
    keys = questions(project, 2)
    for revision, reply in (("1.1", "1"), ("1.10", "2"), ("1.1", "3")):
        project.endpoint.reply = f"\\boxed{{{reply}}}"
        project.run(*keys, f"model.revision={revision}")
    assert len(project.endpoint.requests) == 4
    assert "revision" not in project.endpoint.requests[0]
    ranking = load("outputs").verdicts["mine"].ranking
    assert [(cell.model, cell.score) for cell in ranking] == [("mock revision=1.1", 1), ("mock revision=1.10", 0)]
    gate = compare("model.revision=1.1", {"model.revision": "1.10"})
    assert (gate.settings, len(gate.lost)) == ({"model.revision": ("1.1", "1.10")}, 2)


@slow
def test_what_cannot_be_compared_is_refused(project):
    project.run("-m", *questions(project, 2), "dataset.grader=auto,number")
    project.run(*questions(project, 3), "strategy=direct")
    write_table(project.folder / "a.csv", table_rows("m", [1, 1]))
    write_table(project.folder / "b.csv", table_rows("m", [1, 1], gold=0))
    refusals = {
        (
            "dataset.grader=auto",
            "dataset.grader=number",
            "strategy=cot",
        ): "dataset.grader=auto against dataset.grader=n",
        ("strategy=cot dataset.grader=auto", "strategy=direct"): "are on different data",
        ("a.csv", "b.csv"): 'question q1 has the gold answer "2" in one, and "0" in the other',
        ("strategy=cot", "strategy=direct"): "BASE must be one cell, but matches 2",
        ("strategy=direct", "strategy=pot"): "No run has strategy=pot",
        ("a.csv", "a.csv", "b.csv"): "b.csv is a third",
        ("a.csv", "a.csv", "--max-loss", "2"): "max_loss takes",
    }
    for arguments, message in refusals.items():
        result = project.command("compare", *arguments)
        assert (result.status, result.out, message in result.err) == (2, "", True), result.err
    assert "set model.revision" in project.command("compare", "strategy=direct", "strategy=direct").err


@slow
def test_the_gate_in_the_manual(project):
    making, gating = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/comparing.md").read_text())
    write_table(project.folder / "questions.csv", [{"question": f"Number {n}?", "answer": 1} for n in range(100)])

    def status_of(script, release, wrong):
        project.endpoint.reply = lambda request: f"\\boxed{{{int(number_in(request) >= wrong)}}}"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "URL": project.endpoint.url, "RELEASE": release}
        return subprocess.run(["sh", "-ec", script], env=environment, check=False).returncode

    assert status_of(making, "1.0", wrong=10) == 0
    assert "Number" not in (project.folder / "baseline.csv").read_text()
    assert [status_of(gating, *release) for release in (("1.1", 10), ("12e4", 30), ("v2", 12))] == [0, 1, 3]


@slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_candidate_that_is_worse_by_max_loss_seldom_passes(kind):
    assert simulate(Design(kind, questions=300, max_loss=0.02, true_loss=0.02), trials=400)["pass"] <= 0.05
    assert simulate(Design(kind, questions=300, max_loss=0.1, true_loss=0), trials=40)["pass"] >= 0.8
