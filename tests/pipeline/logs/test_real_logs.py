"""Logs that Inspect and lm-evaluation-harness themselves wrote, and recorded answers."""

import csv
import subprocess

import pytest

from tests.support.logs import imported, summaries
from tests.support.project import DATA, RECORDED, ROOT, needs_data, read_jsonl
from thinkrun.pipeline import compare, import_runs, regrade

pytestmark = pytest.mark.slow
INSPECT = ROOT / ".venv-inspect/bin/python"


@needs_data
@pytest.mark.parametrize(
    ("pattern", "keys", "right", "scored", "errors", "remark"),
    [
        ("inspect/*/log_formats.eval", [], 0, 1, 0, "Inspect's match"),
        ("inspect/*/log_formats.json", [], 0, 1, 0, "Inspect's match"),
        ("inspect/*/log_streaming.eval", [], 3, 4, 0, "Inspect's match"),
        ("inspect/*/*browser.json", [], 1, 1, 0, "Inspect's includes"),
        ("inspect/*/*popularity.json", [], 2, 3, 0, "Inspect's match"),
        ("inspect/*/*popularity_mj7*", [], 8, 10, 0, "Inspect's match"),
        ("inspect/*/*popularity_dPi*", [], 8, 10, 0, "without scores, so thinkrun grades"),
        ("inspect/*/mmlu*", [], 0, 1, 0, "Inspect's choice"),
        ("inspect/inspect_scout/*popularity*", [], 63, 100, 0, "Inspect's match"),
        ("inspect/*/*security*", [], 11, 16, 0, "model_graded_fact"),
        ("inspect/*/*arc*", [], 1, 3, 0, "Inspect's choice"),
        ("inspect/made", [], 16, 20, 4, "scorer=includes"),
        ("inspect/made", ["scorer=includes"], 16, 20, 4, "scorer=match"),
        ("lm_eval/made/gpt-3.5*", [], 20, 40, 0, "scorer=exact_match/flexible-extract"),
        ("lm_eval/made/gpt-3.5*", ["scorer=flexible-extract"], 27, 40, 0, "scorer=exact_match/strict-match"),
        ("lm_eval/made/distil*", [], 2, 20, 0, "scorer=acc_norm"),
        ("lm_eval/made/distil*", ["scorer=acc_norm"], 6, 20, 0, "scorer=acc"),
        ("lm_eval/pyfade/samples*13-31*", [], 1, 3, 0, "3 of the 100"),
        ("lm_eval/pyfade/results*13-42*", [], 2, 3, 0, "3 of the 100"),
        ("lm_eval/every_eval_ever", [], 0, 10, 0, "10 of the 5,000"),
    ],
)
def test_a_log_gives_the_figures_of_its_rows(project, pattern, keys, right, scored, errors, remark):
    [path] = (DATA / "logs").glob(pattern)
    said = imported(project, path, *keys).err
    runs = summaries(project)
    assert sum(run["score"] * run["n"] for run in runs) == pytest.approx(right)
    assert (sum(run["n"] for run in runs), sum(run["errors"] for run in runs)) == (scored, errors)
    assert remark in said
    assert "states a score" not in said


@needs_data
def test_tokens_are_those_of_the_solver_with_cached_ones_counted_once(project):
    imported(project, DATA / "logs/inspect")
    made = summaries(project, "sums_tools")
    # Its header gives the totals: 2,220 fresh and 1,480 cached tokens in, and 1,110 out.
    assert [sum(run[key] for run in made) for key in ("input_tokens", "cached_tokens", "output_tokens")] == [
        3700,
        1480,
        1110,
    ]
    assert project.summary("browser").items() >= {"calls": 5, "input_tokens": 15_235, "output_tokens": 281}.items()
    assert project.rows("security")["1"].items() >= {"calls": 1, "input_tokens": 61, "output_tokens": 8}.items()
    assert project.summary("llama3.1")["input_tokens"] == 66

    def tool_calls(pattern):
        rows = [row for folder in project.runs(pattern) for row in read_jsonl(folder / "results.jsonl")]
        return sum(len(step.get("tool_calls", [])) for row in rows for step in row["steps"])

    assert (tool_calls("sums_tools"), tool_calls("browser")) == (17, 4)


@needs_data
@pytest.mark.parametrize("name", ["finance_reasoning", "date"])
def test_recorded_answers_keep_their_scores_and_costs(project, name):
    path = RECORDED / f"answers/{name}.csv"
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    theirs = {
        (r["model"], r["strategy"], int(r["sample"]), r["id"]): (float(r["score"]), float(r["cost"])) for r in rows
    }
    frame = import_runs(path).instances
    ours = {(r.model, r.strategy, getattr(r, "seed", 0), r.id): (r.score, r.cost) for r in frame.itertuples()}
    assert ours == theirs
    assert set(frame.dataset) == {name}


@needs_data
def test_a_log_and_a_run_of_its_replies_agree_once_the_log_is_regraded(project):
    [path] = (DATA / "logs/lm_eval/made").glob("gpt-3.5*/samples*")
    rows = read_jsonl(path)[:40]
    replies = {row["doc"]["question"]: row["resps"][0][0] for row in rows}
    project.endpoint.reply = lambda request: next(reply for asked, reply in replies.items() if asked in request.text)
    project.run(*project.questions([row["doc"] for row in rows]))
    gate = compare(regrade(import_runs(path)), "imported=false")
    assert (gate.n, gate.won, gate.lost, gate.base.score) == (40, [], [], 0.75)


@pytest.mark.skipif(not INSPECT.exists(), reason="needs Inspect, which `make .venv-inspect/installed` installs")
def test_logs_that_inspect_writes_now(project):
    subprocess.run([INSPECT, ROOT / "tests/support/inspect_writer.py", "logs"], check=True)
    said = imported(project, "logs", "model.price.input=1000", "model.price.output=0").err
    scores = {"sums": 3 / 4, "mapping": 4 / 6, "agent": 4 / 6, "graded": 0.5, "primes": 1, "pictures": 1}
    assert {task: project.summary(f"-{task}-")["score"] for task in scores} == scores
    assert "scorer=two_scores/short" in said
    assert "The server is down" in project.rows("failing")["sum-4"]["error"]
    # A grading model costs the answer nothing, and a helper's price is not the main model's.
    assert project.summary("graded")["cost"] == pytest.approx(0.6)
    assert project.summary("helped").items() >= {"calls": 12, "cost": None}.items()
    assert len({row["question_key"] for row in project.rows("pictures").values()}) == 2
    assert project.rows("primes")["1"]["gold"] == "A, C"
