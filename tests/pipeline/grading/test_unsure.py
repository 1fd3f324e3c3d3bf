"""Grades that the rules are unsure of, and a judge for those alone."""

import pytest

from tests.support.project import DOLLAR, python
from tests.support.replay import replay
from thinkrun.pipeline import load

CASES = [
    ("How many?", "7", "\\boxed{7}", 1, None),
    ("How many?", "7", "7", 1, None),
    ("How many?", "7", "The answer is 8.", 0, None),
    ("How many?", "7", "\\boxed{70}", 0, None),
    ("How many?", "7", "", 0, None),
    ("How many?", "7", "Adding them up, she has 7 pens in all.", 1, "unmarked"),
    ("How many?", "7", "She has 7 pens, which she keeps in 2 boxes.", 0, "unmarked"),
    ("Where?", "Paris", "It can only be the city on the Seine that you think of.", 0, "unmarked"),
    ("How many?", "7", "\\boxed{as many as the days of a week}", 0, "form"),
    ("Where?", "Paris", "\\boxed{Paris, France}", 0, "form"),
    ("Where?", "Paris", "\\boxed{Rome}", 0, None),
    ("Is it?", "true", "\\boxed{1}", 0, "form"),
    ("Is it?", "true", "\\boxed{No}", 0, None),
    ("For what n?", "odd $n$", "\\boxed{n = 2k + 1}", 0, "form"),
    ("Which?\n(A) x\n(B) y", "A", "\\boxed{B}", 0, None),
    ("Sort them.", "elm, oak", "\\boxed{oak, elm}", 0, "order"),
    ("Name them.", "2, 3", "\\boxed{2, 4}", 0, None),
    ("How far?", "5 km", "\\boxed{5000 m}", 0, "unit"),
    ("How much?", "3.2", "\\boxed{3.2 million}", 0, "unit"),
    ("What percentage?", "25", "\\boxed{0.25}", 0, "unit"),
    ("How long?", "1.6", "\\boxed{1.57}", 0, "rounding"),
    ("How long?", "1.6", "\\boxed{1.7}", 0, None),
]
REPLIES = {
    "right": "\\boxed{7}",
    "wrong": "\\boxed{8}",
    "missed": "She has 7 pens, which she keeps in 2 boxes.",
    "lucky": "She has 9 pens, and her brother has 7.",
    "words": "\\boxed{a few}",
}
DECISIONS = {"missed": "correct", "lucky": "incorrect", "words": "incorrect"}


def test_which_grades_are_unsure_and_how_far_they_could_move_the_score(project):
    rows = replay(project, [case[:3] for case in CASES])
    assert [(row["answer"], row["score"], row.get("unsure")) for row in rows] == [
        (row["answer"], *case[3:]) for row, case in zip(rows, CASES, strict=True)
    ]
    unsure = project.summary()["unsure"]
    assert (unsure["n"], unsure["low"], unsure["high"]) == (12, 2 / 22, 14 / 22)


@pytest.fixture
def questions(project):
    def reply(request):
        [name] = (name for name in REPLIES if f"{name}: 3 + 4?" in request.text)
        return f"Comparison: Read.\nVerdict: {DECISIONS[name]}" if "reference answer" in request.text else REPLIES[name]

    project.endpoint.reply = reply
    return [
        *project.questions([{"id": name, "question": f"{name}: 3 + 4?", "answer": "7"} for name in REPLIES]),
        *DOLLAR,
    ]


def judge_keys(project):
    return [key.replace("model", "judge", 1) for key in (*project.endpoint.overrides, *DOLLAR)]


@pytest.mark.slow
@pytest.mark.tracked
def test_a_judge_settles_only_those_as_a_run_of_its_own_under_the_cap(project, questions):
    before = project.run(*questions)
    assert ("3 (0.200 to 0.800)" in before.out, "Add judge=MODEL" in before.err) == (True, True)
    assert "unsure 3 (0.200 to 0.800)" in project.command("report").out
    project.endpoint.requests.clear()
    project.run(*questions, *judge_keys(project), "max_cost=2.5", "workers=1", status=1)
    assert len(project.endpoint.requests) == 1
    after = project.run(*questions, *judge_keys(project))
    assert (len(project.endpoint.requests), "2 of 3" in after.out, "unsure of" in after.err) == (3, True, False)
    assert any(REPLIES["missed"] in request.text for request in project.endpoint.requests)
    results = load("outputs")
    judged = results.instances[results.instances["dataset.judge"] == "mock"]
    assert set(judged[judged.score == 1].id) == {"right", "missed"}
    assert sorted(zip(results.runs.cost, results.runs.paid, results.runs.unsure, strict=True)) == [(5, 3, 0), (5, 5, 3)]
    assert {run.data.metrics.get("unsure/overruled") for run in project.tracked()} >= {0, 2}


@pytest.mark.slow
def test_stored_runs_are_judged_on_those_alone_too(project, questions):
    project.run(*questions)
    project.endpoint.requests.clear()
    assert "2 of 3" in project.command("regrade", *judge_keys(project), "only=unsure").out
    assert (len(project.endpoint.requests), project.summary("auto")["paid"]) == (3, 3)


@pytest.mark.slow
def test_without_a_readable_decision_the_rules_stand_and_a_judges_outage_is_no_score(project, questions):
    answering = project.endpoint.reply
    project.endpoint.reply = lambda request: 1 / 0 if "reference answer" in request.text else answering(request)
    project.run(*questions, *judge_keys(project), "judge.retries=0", "workers=1", status=1)
    assert {name for name, row in project.rows().items() if row["score"] is not None} <= {"right", "wrong"}
    project.endpoint.reply = lambda request: "Hm, hard." if "reference answer" in request.text else answering(request)
    assert "no readable decision" in project.run(*questions, *judge_keys(project)).err
    assert (project.summary()["score"], project.summary()["unsure"]["n"]) == (0.4, 3)


@pytest.mark.slow
def test_a_programs_result_is_sure_and_an_uncalled_solution_is_called(project):
    programs = ["print(7)", "def solution():\n    return 7", "def solution():\n    return 8\nprint(7)"]
    rows = replay(
        project, [("How many?", "7", python(code) + "\nSo it is 7 in all.") for code in programs], "strategy=pot"
    )
    assert [(row["score"], row.get("unsure")) for row in rows] == [(1, None)] * 3


@pytest.mark.slow
def test_a_guessed_answer_is_unsure_even_if_a_program_printed_its_digits(project):
    def reply(request):
        return "She has 7 pens in all." if "170" in request.texts[-1] else python("print(170)")

    [row] = replay(project, [("How many?", "7", "")], "strategy=code_interpreter", reply=reply)
    assert (row["answer"], row.get("unsure")) == ("7", "unmarked")


@pytest.mark.slow
def test_a_judge_is_refused_where_nothing_is_unsure(project):
    assert "never unsure" in project.run("dataset=letters", "judge.name=other", status=2).err
