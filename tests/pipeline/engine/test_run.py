import json
import threading

import pytest

from tests.support.endpoint import completion, error
from tests.support.project import PRICED, python, read_jsonl

ROWS = [{"id": f"q{n}", "question": f"What is {n} + 0?", "answer": str(n), "kind": "ab"[n % 2]} for n in range(10)]
BOTH = python("answer = 3") + "\nVerdict: accept\n\\boxed{3}"


def test_a_run_writes_its_journal_and_summary(project):
    project.endpoint.reply = "\\boxed{3}"
    result = project.run(*project.questions(ROWS), *PRICED)
    row, summary = project.rows()["q3"], project.summary()
    assert row.items() >= {"status": "ok", "answer": "3", "gold": "3", "score": 1, "failure": None}.items()
    assert row.items() >= {"tags": {"kind": "b"}, "calls": 1, "input_tokens": 100, "output_tokens": 10}.items()
    assert summary.items() >= {"format": 2, "complete": True, "n": 10, "score": 0.1, "calls": 10}.items()
    assert [row["cost"], summary["cost"], summary["paid"]] == pytest.approx([0.2, 2, 2])
    assert summary["interval"] == pytest.approx([0.0179, 0.4042], abs=1e-4)
    assert summary["by_tag"]["kind"]["b"]["score"] == 0.2
    assert "0.100" in result.out


def test_gold_never_reaches_the_model(project):
    project.endpoint.reply = BOTH
    project.run(*project.questions([{"question": "Q?", "answer": "987654", "note": "hint"}]), "strategy=iipc")
    assert len(project.endpoint.requests) == 5
    assert not any(secret in json.dumps(project.endpoint.requests) for secret in ("987654", "hint"))


@pytest.mark.tracked
@pytest.mark.slow
def test_a_higher_limit_extends_a_run_and_a_lower_one_takes_nothing_away(project):
    data = project.questions(ROWS)
    for limit, requests in ((4, 4), (8, 8), (2, 8)):
        printed = project.run(*data, *PRICED * (limit > 2), f"limit={limit}", f"workers={limit}").out
        assert (printed.split("\n")[2].split()[3], len(project.endpoint.requests)) == (str(limit), requests)
    assert [project.summary()[name] for name in ("n", "cost", "paid")] == pytest.approx([8, 1.6, 1.6])
    [run] = project.tracked()
    assert (run.data.metrics["n"], run.data.tags["limit"], len(project.traces(run))) == (8, "8", 8)


@pytest.mark.tracked
def test_an_unknown_price_is_null_until_one_is_given(project):
    data = project.questions(ROWS)
    project.run(*data)
    assert (project.summary()["cost"], project.summary()["paid"], project.rows()["q0"]["cost"]) == (None, None, None)
    assert "cost" not in project.tracked()[0].data.metrics
    project.run(*data, *PRICED)
    assert [project.summary()["cost"], project.summary()["paid"]] == pytest.approx([2, 2])


def test_changed_data_is_a_new_run_that_pays_only_for_what_is_new(project):
    project.run(*project.questions(ROWS), *PRICED)
    first = project.only_run()
    project.run(*project.questions([*ROWS, {**ROWS[0], "id": "new", "question": "More?"}]), *PRICED)
    [second] = set(project.runs()) - {first}
    summary = json.loads((second / "summary.json").read_text())
    assert [summary["cost"], summary["paid"], len(project.endpoint.requests)] == pytest.approx([2.2, 0.2, 11])


@pytest.mark.parametrize("change", ["seed=1", "model.temperature=0.5", "strategy.examples=true", "model.id=other"])
def test_what_decides_the_replies_starts_afresh(project, change):
    data = project.questions(ROWS[:1])
    project.run(*data)
    project.run(*data, change)
    assert (len(project.runs()), len(project.endpoint.requests)) == (2, 2)


@pytest.mark.slow
def test_budgets_that_a_strategy_does_not_use_make_no_new_run(project):
    project.endpoint.reply = BOTH
    project.run("-m", *project.questions(ROWS[:1]), "strategy=cot,iipc", "budget.validations=null,1,2", "budget.k=0,1")
    assert (len(project.runs("cot")), len(project.runs("iipc")), len(project.endpoint.requests)) == (1, 2, 6)


@pytest.mark.tracked
def test_an_outage_is_not_scored_and_is_retried_by_the_next_run(project):
    project.endpoint.reply = lambda request: error(503, "down") if "3 + 0" in request.text else "\\boxed{3}"
    data = [*project.questions(ROWS), "model.retries=0"]
    result = project.run(*data, status=1)
    assert "down" in result.err
    assert project.rows()["q3"].items() >= {"status": "error", "score": None}.items()
    assert project.summary().items() >= {"complete": False, "n": 9, "errors": 1, "score": 0}.items()
    project.endpoint.reply = "\\boxed{3}"
    project.run(*data)
    assert (project.summary()["score"], len(project.endpoint.requests)) == (0.1, 11)
    [run] = project.tracked()
    assert (run.info.status, len(project.traces(run))) == ("FINISHED", 10)


@pytest.mark.tracked
def test_a_method_that_fails_scores_zero_with_its_reason(project):
    replies = {"0 +": python("1 / 0"), "1 +": python("while True: pass"), "2 +": completion("```python\nx", "length")}
    project.endpoint.reply = lambda request: next(reply for key, reply in replies.items() if key in request.text)
    result = project.run(*project.questions(ROWS[:3]), "strategy=pot", "sandbox.timeout=0.5")
    summary = project.summary()
    assert (summary["n"], summary["score"], summary["failures"]) == (3, 0, {"crash": 1, "timeout": 1, "truncated": 1})
    assert summary["containment"] == project.tracked()[0].data.tags["containment"] == "landlock+seccomp"
    assert "model.max_tokens" in result.err


def test_instances_run_in_parallel(project):
    together = threading.Barrier(10, timeout=20)
    project.endpoint.reply = lambda _: str(together.wait())
    project.run(*project.questions(ROWS), "workers=10")
    assert not together.broken


@pytest.mark.tracked
def test_a_sweep_is_one_parent_with_full_runs_and_traces(project):
    project.endpoint.reply = completion(BOTH, reasoning_content="pondering")
    command = ["-m", *project.questions(ROWS), *PRICED, "strategy=cot,iipc", "tracking.tags.team=a"]
    project.run(*command)
    result = project.run(*command)
    assert [line.split()[0] for line in result.out.splitlines()[2:4]] == ["cot", "iipc"]

    runs = {run.info.run_name: run for run in project.tracked()}
    parent, iipc = runs.pop("sweep strategy · mock · mine"), runs["iipc · mock · mine"]
    assert [run.data.tags["mlflow.parentRunId"] for run in runs.values()] == [parent.info.run_id] * 2
    assert iipc.data.params.items() >= {"strategy": "iipc", "budget.validations": "2", "sandbox.timeout": "25"}.items()
    assert (iipc.data.tags["team"], len(iipc.inputs.dataset_inputs[0].dataset.digest)) == ("a", 16)
    expected = {
        "score": 0.1,
        "score_by/kind/b": 0.2,
        "stage/merge/input_tokens": 1000,
        "stage/merge/cost": 2,
        "cost": 10,
    }
    assert {name: iipc.data.metrics[name] for name in expected} == pytest.approx(expected)
    table = project.mlflow().load_table(iipc.info.experiment_id, "results.json", [iipc.info.run_id])
    assert sorted(table["id"]) == [row["id"] for row in ROWS]

    traces = project.traces(iipc)
    spans = {span.name: span for span in traces[0].data.spans}
    assert (len(traces), len(spans), traces[0].info.token_usage["total_tokens"]) == (10, 7, 550)
    assert traces[0].info.cost["total_cost"] == pytest.approx(1)
    assert "+ 0?" in spans["merge"].inputs["messages"][-1]["content"]
    message = spans["merge"].outputs["choices"][0]["message"]
    assert (message["content"], message["reasoning"]) == (f"````text\n{BOTH}\n````", "pondering")
    assert (spans["run program"].inputs, spans["run program"].outputs) == ({"code": "answer = 3"}, {"value": "3"})


@pytest.mark.tracked
def test_any_text_survives_tracking(project):
    question = "${oc.env:HOME} [red]<b>\x1b[2J \\frac{1}{2} é \u2028"
    project.endpoint.reply = "half a character \ud83d \x00 \\boxed{1}"
    project.run(*project.questions([{"question": question + "?", "answer": "1", "a+b (c)": "../x=1,2"}]))
    assert project.endpoint.requests[0].texts[-1] == question + "?"
    assert len(project.traces(project.tracked()[0])) == 1


OWN_CODE = """
import dspy
from thinkrun.modules import Problem
from thinkrun.pipeline.grading import Grade, Grader
from thinkrun.pipeline.tasks import Instance

class Twice(dspy.Module):
    def __init__(self):
        self.ask = dspy.Predict("question -> reasoning, answer")

    def forward(self, problem):
        try:
            self.ask(question=problem.text)
            return self.ask(question=problem.text)
        except Exception:
            return dspy.Prediction(answer="swallowed")

class Length(Grader):
    def grade(self, answer, instance):
        return Grade(len(answer) / 10)

def words():
    return [Instance("1", Problem("A word?"), "any")]
"""


def test_a_users_own_strategy_task_and_grader(project):
    own = project.folder / "own"
    for name, text in {
        "own_parts.py": OWN_CODE,
        "strategy/twice.yaml": "# Asks twice\n_target_: own_parts.Twice",
        "dataset/words.yaml": "_target_: own_parts.words\ngrader: {_target_: own_parts.Length}",
    }.items():
        (own / name).parent.mkdir(exist_ok=True)
        (own / name).write_text(text)
    command = ["--config-dir", own, "strategy=twice", "dataset=words", "model.retries=0"]
    assert "Asks twice" in project.command("list", "strategy", "--config-dir", own).out

    project.endpoint.reply = error(500, "down")
    project.run(*command, status=1)
    project.endpoint.reply = "Reasoning: none\nAnswer: four"
    project.run(*command)
    statuses = [(row["status"], row["score"], row["calls"]) for row in read_jsonl(project.only_run() / "results.jsonl")]
    assert (statuses, len(project.endpoint.requests)) == ([("error", None, 0), ("ok", 0.4, 2)], 3)

    (own / "own_parts.py").write_text(OWN_CODE + "# edited")
    project.run(*command)
    assert len(project.runs()) == 2
