"""Sweeps from Python."""

import asyncio
import math
import os
import shutil
import signal
import sys
import time
import types

import dspy
import pytest

from tests.pipeline.workflows.test_spending import BOTH
from tests.support.endpoint import error
from thinkrun.modules import PIPS, CoT, PoT, Problem, Solution, Strategy
from thinkrun.pipeline import Halt, InputError, calibrate, connect, load, quote, regrade, report, sweep
from thinkrun.pipeline.grading import Grade, Grader
from thinkrun.pipeline.tasks import Instance

DOLLAR = {"model.price": {"input": 0, "output": 100_000}, "model.max_tokens": 20, "max_cost": None}
NUMBERS = [
    Instance(f"q{n}", Problem(f"Is {n} odd?"), str(n % 2), {"size": "big" if n > 1 else "small"}) for n in range(4)
]


@pytest.fixture
def model(project):
    project.endpoint.reply = BOTH
    return dict(override.split("=", 1) for override in project.endpoint.overrides) | DOLLAR


def always(answer):
    """As in a notebook, where a class is defined again under its old name."""

    class Always(Strategy):
        uses_model = False

        def forward(self, problem):
            return Solution(answer)

    return Always()


def test_overrides_and_a_mapping_are_the_same_sweep(project, model):
    listed = sweep([*project.endpoint.overrides, "model.max_tokens=20", "strategy=cot,pot", "seed=0,1", "limit=3"])
    assert listed.runs.cost.isna().all()
    mapped = sweep(model, strategy=["cot", "pot"], seed=range(2), limit=3)
    assert (list(mapped.runs.run), len(project.endpoint.requests)) == (list(listed.runs.run), 12)
    assert mapped.runs[["strategy", "seed", "n", "cost"]].values.tolist() == [
        [strategy, seed, 3, 3.0] for strategy in ("cot", "pot") for seed in (0, 1)
    ]
    assert mapped.instances.groupby(["strategy", "seed"]).cost.sum().tolist() == [3.0] * 4
    assert load().instances.equals(mapped.instances)
    assert len(load("outputs").runs) == 4
    assert list(load("outputs", strategy="pot", seed=[1]).runs.run) == [mapped.runs.run[3]]


@pytest.mark.parametrize("text", ["a, b", "${oc.env:HOME}", "it's \\${x} \\", "[1]", "null", "007", "你好\n"])
@pytest.mark.slow
def test_text_in_a_mapping_stays_text(project, model, text):
    sweep(model | {"model.extra_body.user": text}, limit=1)
    assert project.endpoint.requests[0]["user"] == text


def test_objects_take_the_place_of_config_files(project, model):
    class Generous(Grader):
        def grade(self, answer, instance):
            return Grade(1.0 if answer == instance.gold else 0.5)

    keys = model | {"dataset.grader": Generous()}
    results = sweep(keys, strategy={"text": CoT(), "code": PoT(), "zero": always("0")}, dataset={"odd": NUMBERS})
    assert results.runs[["dataset", "strategy", "score", "calls"]].values.tolist() == [
        ["odd", "text", 0.75, 4],
        ["odd", "code", 0.75, 4],
        ["odd", "zero", 0.75, 0],
    ]
    row = results.instances.set_index(["strategy", "id"]).loc["code", "q3"]
    assert (row.question, row.gold, row.answer, row.score, row.tags) == ("Is 3 odd?", "1", "1", 1, {"size": "big"})
    sweep(model, strategy="cot", dataset=NUMBERS)
    assert len(project.endpoint.requests) == 8


@pytest.mark.slow
def test_an_edited_object_starts_a_new_run_and_a_used_one_does_not(model):
    def run(strategy):
        results = sweep(model, strategy=strategy, dataset=NUMBERS[1:])
        return results.runs.run[0], round(results.runs.score[0], 2)

    used = CoT()
    assert run(used) == run(used) == run(CoT())
    assert run(always("0")) == run(always("0"))
    assert (run(always("0"))[1], run(always("1"))[1]) == (0.33, 0.67)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"strategy": "cott"}, "Did you mean cot"),
        ({"strategy": CoT}, "such as CoT"),
        ({"seed": []}, "empty list"),
        ({"limt": 3}, "Did you mean limit"),
        ({"dataset": [NUMBERS[0], NUMBERS[0]]}, "q0"),
        ({"dataset": [Instance("q1", "1?", "1")]}, "Problem"),
        ({"dataset": [{"question": "1?", "answer": "1"}]}, "a list of Instance"),
    ],
)
def test_bad_input_raises_before_any_call(project, model, keys, message):
    with pytest.raises(InputError, match=message):
        sweep(model | keys)
    assert not project.endpoint.requests


def test_a_cap_returns_what_was_done_and_a_fault_raises_with_it(project, model, capsys):
    capped = sweep(model, limit=9, max_cost=4, workers=1)
    assert (capped.runs.n[0], capped.runs.complete[0], "Reached max_cost=4" in capsys.readouterr().err) == (
        3,
        False,
        True,
    )
    project.endpoint.reply = error(429, "insufficient_quota")
    with pytest.raises(Halt, match="out of credit") as raised:
        sweep(model, limit=9)
    assert len(raised.value.results.instances) == 3


def test_an_instance_that_was_not_measured_has_no_score(project, model):
    project.endpoint.reply = lambda request: error(500, "oops") if "Is 0" in request.text else BOTH
    results = sweep(model | {"model.retries": 0}, dataset=NUMBERS)
    row = results.instances.set_index("id").loc["q0"]
    assert (math.isnan(row.score), "oops" in row.error, results.runs.score[0]) == (True, True, 2 / 3)


def test_an_interrupt_loses_nothing_and_the_next_call_goes_on(project, model):
    def reply(request):
        if len(project.endpoint.requests) == 3:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)
        return BOTH

    project.endpoint.reply = reply
    with pytest.raises(KeyboardInterrupt):
        sweep(model, seed=[0, 1], limit=5, workers=1)
    assert load().runs.n.sum() == 3
    assert (sweep(model, seed=[0, 1], limit=5).runs.n.sum(), len(project.endpoint.requests)) == (10, 10)


@pytest.mark.slow
@pytest.mark.tracked
def test_the_output_folder_can_be_deleted_between_calls(project, model):
    for _ in range(2):
        assert sweep(model, limit=2, max_cost=9).untracked == []
        shutil.rmtree("outputs")
    assert len(project.endpoint.requests) == 4


@pytest.mark.slow
def test_quote_regrade_and_report_return_values(project, model):
    quoted = quote(model, pilot=2, dataset=NUMBERS, strategy=["cot", "pot"])
    assert (quoted.paid, quoted.dollars[1], list(quoted.runs.cost)) == (4, 4, [2, 2])
    results = sweep(model, dataset=NUMBERS, strategy=["cot", "pot"])
    corrected = regrade(results, dataset=[Instance(one.id, one.problem, "1") for one in NUMBERS])
    assert (list(results.runs.score), list(corrected.runs.score)) == ([0.5, 0.5], [1, 1])
    made = report(corrected, baseline="pot")
    assert (made.page.exists(), list(made.scores.score), len(made.comparisons)) == (True, [1, 1], 1)
    assert len(project.endpoint.requests) == 8


def test_calibrate_says_why_it_fitted_nothing(model):
    calibration = calibrate(model | {"dataset.size": 20}, limit=2, max_cost=3)
    assert (calibration.switch, calibration.path, "incomplete" in calibration.problem) == (None, None, True)


def test_a_strategy_is_awaited_on_the_model_that_runs_use(project, model):
    async def answers():
        return await asyncio.gather(*(strategy.acall(one.problem) for one in NUMBERS for strategy in (CoT(), PoT())))

    sweep(model, dataset=NUMBERS)
    with dspy.context(lm=(lm := connect(model))):
        assert [solution.answer for solution in asyncio.run(answers())] == ["1"] * 8
    assert (len(project.endpoint.requests), lm.paid) == (8, 4)
    with dspy.context(lm=connect(model, max_cost=5)), pytest.raises(Halt, match="max_cost=5"):
        CoT()("Another question?")


@pytest.mark.slow
def test_only_the_variables_that_a_notebooks_class_reads_start_a_new_run(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook", notebook := types.ModuleType("notebook"))
    source = "class Hinted(CoT):\n def forward(self, problem):\n  return super().forward(Problem(problem.text + HINT))"
    vars(notebook).update(CoT=CoT, Problem=Problem, HINT=" Be brief.")
    exec(source, vars(notebook))
    runs = []
    for variables in ({}, {"text": "an unrelated note"}, {"HINT": " Take your time."}):
        vars(notebook).update(variables)
        runs.append(sweep(model, strategy=notebook.Hinted(), limit=1).runs.run[0])
    assert runs[0] == runs[1] != runs[2]


def test_the_budgets_of_objects_become_columns(model):
    assert list(sweep(model, strategy=[PIPS(k=1), PIPS(k=2)], limit=1).runs["budget.k"]) == [1, 2]
