"""Figures that people publish: what they count, which run they come from, and what is said beside them."""

import json
import re
import sys

import pytest

from tests.support.project import python
from tests.support.reports import records, reported
from thinkrun.modules.steering import signatures

pytestmark = pytest.mark.usefixtures("blank_plots")

ROWS = [(f"What is {n} + 0?", str(n)) for n in range(24)]


def scores(project, *arguments):
    return records(reported(project, *arguments)[1] / "scores.csv")


@pytest.mark.slow
@pytest.mark.tracked
def test_a_later_command_neither_narrows_nor_relabels_a_run(project):
    data = [*project.questions([*ROWS, ("More?", "1")]), "limit=24"]
    project.run("-m", *data, "strategy=cot,direct", "tracking.experiment=paper")
    project.run("-m", *data, "strategy=cot,pot", "limit=10", "tracking.experiment=paper")
    project.run(*data, "limit=10")
    project.run(*data, "limit=null", command="quote")
    assert [line["n"] for line in scores(project)] == ["10"]
    assert [(line["n"], line["complete"]) for line in scores(project, "strategy=cot")] == [("24", "True")]
    summary = project.summary("cot")
    assert (summary["n"], summary["experiment"], summary["experiments"]) == (24, "paper", ["paper", "thinkrun"])
    runs = {run.info.run_name.split()[0]: run.data for run in project.tracked("paper")}
    assert (runs["cot"].metrics["n"], runs["cot"].tags["mlflow.parentRunId"]) == (
        24,
        runs["direct"].tags["mlflow.parentRunId"],
    )


@pytest.mark.slow
def test_a_question_counts_once_over_data_seeds(project):
    project.endpoint.reply = lambda request: f"\\boxed{{{len(request.text) % 2 * 12}}}"
    command = ["dataset.digits=[1,1]", "dataset.signs=false", "dataset.size=40", "data_seed=0,1,2"]
    project.run("-m", *command, "strategy=cot,direct")
    questions = {request.texts[-1] for request in project.endpoint.requests}
    folder = reported(project)[1]
    counts = [line["n"] for name in ("scores", "comparisons") for line in records(folder / f"{name}.csv")]
    assert (counts, len(questions) < 100) == ([str(len(questions))] * 3, True)


@pytest.mark.slow
def test_a_grid_counts_once_over_data_seeds_but_two_grids_of_one_name_twice(project):
    command = ["-m", "strategy=random", "data_seed=0,1,2"]
    project.run(*command, "dataset=minigrid_unlock", "dataset.size=10", "dataset.training=2", "split=test")
    assert [line["n"] for line in scores(project)] == ["10"]
    project.run(*command, "dataset=grasp_generated", "dataset.grids=2")
    assert [line["n"] for line in scores(project)] == ["48"]


def test_repeats_of_a_question_do_not_narrow_the_interval_and_two_golds_are_named(project):
    project.endpoint.reply = "\\boxed{1}"
    rows = [(f"Question {n}?", "1") for n in range(5)] * 8
    assert "same question" not in project.run(*project.questions([*rows, ("Question 0?", "1.0")])).err
    # Wilson's interval for 5 of 5.
    assert project.summary()["interval"] == pytest.approx([0.5655, 1], abs=1e-4)
    complaints = project.run(*project.questions([*rows, ("Question  0?", "2")]), command="quote").err
    assert 'Instances 1 and 41 have the same question, but the answers "1" and "2"' in complaints


@pytest.mark.parametrize(
    ("overrides", "sent"),
    [
        (["strategy=self_consistency", "model.temperature=0.3"], 0.3),
        (["strategy=macm", "model.temperature=null"], None),
        (["strategy=macm", "model.temperature=0"], 0),
        (["strategy=self_consistency", "voter=macm", "model.temperature=0.3"], 0.3),
        (["strategy=self_consistency", "model.temperature=0.3", "strategy.temperature=0.9"], 0.9),
    ],
)
@pytest.mark.slow
def test_a_strategy_that_samples_sends_the_temperature_that_was_set(project, overrides, sent):
    result = project.run(*overrides, "limit=1", "budget=none", command="quote")
    assert {request.get("temperature") for request in project.endpoint.requests} == {sent}
    assert ("in place of model.temperature" in result.err) == (sent == 0.9)


HINTED = """
from pathlib import Path
from thinkrun.modules import Direct, Problem

class Hinted(Direct):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def forward(self, problem):
        from helpers.wording import closing
        return super().forward(Problem(problem.text + Path(self.path, "hint.txt").read_text() + closing()))
"""


@pytest.mark.slow
def test_folders_and_helper_files_are_in_the_fingerprint(project, own_modules):
    files = {"hinted.py": HINTED, "a/hint.txt": "A", "b/hint.txt": "B", "helpers/words.py": "WORD = 'Go'"}
    files["helpers/wording.py"] = "from .words import WORD\ndef closing():\n    return WORD"
    for name, text in files.items():
        (project.folder / name).parent.mkdir(exist_ok=True)
        (project.folder / name).write_text(text)
    command = ["strategy=direct", "strategy._target_=hinted.Hinted", "limit=1"]
    project.run(*command, "+strategy.path=a,b", command="quote")
    for count, (name, text) in enumerate({"a/hint.txt": "C", "helpers/words.py": "WORD = 'Stop'"}.items(), start=3):
        (project.folder / name).write_text(text)
        for module in [module for module in sys.modules if module.startswith("helpers")]:
            del sys.modules[module]
        for _ in range(2):
            project.run(*command, "+strategy.path=a", command="quote")
        assert (len(project.runs()), len(project.endpoint.requests)) == (count, count)


def test_a_prompt_outside_a_signature_is_in_the_fingerprint(project, monkeypatch):
    command = ["strategy=all_text,cot", "budget.turns=1", "limit=1"]
    project.run(*command, command="quote")
    monkeypatch.setattr(signatures, "FOLLOW_UP", "Are you sure?")
    project.run(*command, command="quote")
    assert (len(project.runs("all_text")), len(project.runs("cot"))) == (2, 1)
    assert project.endpoint.requests[-1].texts[-1] == "Are you sure?"


@pytest.mark.slow
def test_runs_that_differ_in_the_voters_budget_are_not_pooled(project):
    project.run("-m", "strategy=self_consistency", "voter=macm", "voter.samples=1,3", "budget=none", "limit=1")
    assert [line["row"] for line in scores(project)] == [f"self_consistency(macm) voter.samples={n}" for n in (1, 3)]
    # As release 0.1 stored them.
    for path in project.folder.glob("outputs/runs/*/summary.json"):
        summary = json.loads(path.read_text())
        del summary["params"]["voter.samples"]
        path.write_text(json.dumps(summary))
    assert [line["runs"] for line in scores(project, "outputs")] == ["1", "1"]


@pytest.mark.slow
def test_regrading_keeps_the_tolerance_unless_another_is_given(project):
    project.endpoint.reply = "\\boxed{2.51}"
    project.run(*project.questions([("How much?", "2.5")]), "dataset.tolerance=0.01")
    for tolerance, score in (([], "1.000"), (["dataset.tolerance=0"], "0.000")):
        assert project.command("regrade", "dataset.grader=number", *tolerance).out.split("\n")[2].split()[5] == score


PENALTY = """
from thinkrun.pipeline.grading import Grade, Grader
from thinkrun.pipeline.grading.plans import PlanGrader

class Penalty(Grader):
    def grade(self, answer, instance):
        return Grade(1.0)

    def unanswered(self, instance):
        return Grade(-1.0)

class PlanPenalty(PlanGrader):
    def unanswered(self, instance):
        return Grade(-9.0)
"""


@pytest.mark.slow
def test_the_graders_score_for_no_answer_holds_everywhere(project, own_modules):
    (project.folder / "penalty.py").write_text(PENALTY)
    project.endpoint.reply = lambda request: python("answer = 1" if "failed" in request.text else "1 / 0")
    project.run("strategy=pot_retries", "dataset.grader=penalty.Penalty", "limit=1")
    assert project.summary()["gains"] == {"crash_repair": 2}
    project.run("strategy=pot", "limit=1")
    project.command("regrade", "dataset.grader=penalty.Penalty")
    assert (project.summary("-penalty-")["score"], project.summary("-penalty-")["failures"]) == (-1, {"crash": 1})
    world = ["dataset=grasp_generated", "dataset.grids=20", "limit=2", "fit.limit=2", "budget.refinements=1"]
    project.run("strategy=ipp", *world, "dataset.grader=penalty.PlanPenalty")
    assert {(version["train_score"], version["test_score"]) for version in project.summary("ipp")["versions"]} == {
        (-9, -9)
    }


def test_the_harmonic_mean_of_equal_scores_is_that_score(project):
    project.endpoint.reply = "\\boxed{1}"
    rows = [{"question": f"Q{n}?", "answer": int(n > 1), "task": "ab"[n % 2]} for n in range(24)]
    project.run(*project.questions(rows))
    assert project.summary()["harmonic_mean"] == pytest.approx(11 / 12)
    [line] = records(reported(project)[1] / "aggregates.csv")
    assert float(line["harmonic_mean"]) == pytest.approx(11 / 12)


def follows_only_the_user(request):
    told = "```python block" in request["messages"][-1]["content"]
    return python(f"answer = {re.search(r'What is (.*)[?]', request.texts[-1])[1]}") if told else "It must be 0."


@pytest.mark.slow
def test_replies_without_code_get_a_remedy_that_works_and_every_table_shows_them(project):
    project.endpoint.reply = follows_only_the_user
    data = project.questions([{"question": q, "answer": a, "task": "ab"[int(a) % 2]} for q, a in ROWS])
    complaints = project.run("-m", *data, "strategy=cot,pot,iipc").err
    assert "pot; iipc: The replies on 24 of 24 instances held no code" in complaints
    assert all(remedy in complaints for remedy in ("model.examples=true", "model.instructions=user"))
    tables = (reported(project)[1] / "tables.md").read_text().split("## ")[1:]
    assert [("24 of 24 (no\\_code 24)" in table or "failed share" in table) for table in tables] == [True] * 4
    mended = project.run(*data, "strategy=pot", "model.instructions=user")
    assert ("Warning" in mended.err, " 1.000 " in mended.out) == (False, True)
    assert [message["role"] for message in project.endpoint.requests[-1]["messages"]] == ["user"]


def test_replies_without_an_answer_are_named_in_a_quote(project):
    project.endpoint.reply = "I would rather not say anything."
    complaints = project.run("model.examples=true", command="quote").err
    assert ("on 5 of 5 instances held no answer" in complaints, "model.examples" in complaints) == (True, False)


def test_a_method_that_asks_for_code_says_when_it_got_text(project):
    complaints = project.run("strategy=all_code,all_text", command="quote").err
    assert re.findall(r"Warning: (.*): The replies on 5 of 5 instances held no code", complaints) == ["all_code"]
