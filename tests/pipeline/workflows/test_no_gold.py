"""Questions that have no gold answers."""

import json
import re

import pytest

from tests.support.browser import needs_browser, opened
from tests.support.cascades import fitted, keys_of, numbers, reply, rows_of, sweep_both
from tests.support.endpoint import error
from tests.support.logs import imported, write_table
from tests.support.reports import records, reported
from tests.support.skills import number_of
from thinkrun.pipeline import load

pytestmark = pytest.mark.usefixtures("blank_plots")
NO_GOLD = "dataset.columns.answer=false"


def test_a_sweep_stores_answers_and_shows_agreement_but_no_score(project):
    project.endpoint.reply = reply
    keys = ["-m", "strategy=cot,direct", *keys_of("small"), *numbers(project, range(10), gold=False)]
    result = project.run(*keys)
    assert re.search(r"1\. cot +10 +0% +0\.11 +80\.0%", result.out)
    assert "score" not in result.out + result.err
    summary = project.summary("cot")
    assert [summary[key] for key in ("complete", "n", "score", "interval", "by_tag")] == [True, 10, None, None, {}]
    assert (project.rows("cot")["3"]["answer"], project.rows("cot")["3"]["score"]) == ("1003", None)
    project.run(*keys)
    assert len(project.endpoint.requests) == 20
    results = load()
    assert (results.verdicts, results.runs["score"].isna().all(), list(results.agreement["agreement"])) == (
        {},
        True,
        [0.8],
    )


@pytest.mark.slow
def test_a_cascade_agrees_with_a_reference_and_runs_on_new_questions(project):
    sweep_both(project, *numbers(project, range(100), gold=False))
    refused = project.command("cascade", "outputs")
    assert (refused.status, "--reference" in refused.err) == (2, True)
    _, figures, path = fitted(project, "outputs", "--reference", "large")
    assert (figures["agreement"], figures["helps"], figures["score"]) == (1, True, None)
    assert figures["cost"] / figures["best/cost"] == pytest.approx(8 / 30)
    project.run("strategy=cascade", f"cascade.path={path}", *numbers(project, range(98, 104), "new.jsonl", gold=False))
    assert sorted(row["answer"] for row in project.rows("cascade").values()) == ["100", "101", "102", "103"]


@needs_browser
@pytest.mark.slow
@pytest.mark.tracked
def test_a_report_and_mlflow_show_agreement_and_errors(project):
    project.endpoint.reply = lambda request: error(500, "down") if number_of(request) == 9 else reply(request)
    keys = [*keys_of("small"), *numbers(project, range(10), gold=False), "model.retries=0", "model.temperature=1"]
    project.run("-m", "strategy=cot,direct", "repeats=2", *keys, status=1)
    result, folder = reported(project)
    assert "score" not in result.out
    [line] = records(folder / "agreement.csv")
    assert (float(line["agreement"]), line["n"]) == (pytest.approx(7 / 9), "9")
    with opened((folder / "report.html").as_uri()) as page:
        page.wait_for_selector(".case")
        page.locator(".case summary").first.click()
        page.wait_for_selector(".case section")
        text = page.inner_text("body")
        assert "Agreement on mine" in text
        assert not re.search("score|^gold|^verdict", text, re.IGNORECASE | re.MULTILINE)
        assert page.locator(".case", has_text="error").count() == 1
    assert not any(name.startswith("score") for run in project.tracked() for name in run.data.metrics)


@pytest.mark.slow
def test_runs_with_and_without_gold_share_their_replies_and_a_report(project):
    sweep_both(project, *numbers(project, range(10)))
    sweep_both(project, "dataset=file", "dataset.path=mine.jsonl", NO_GOLD)
    assert len(project.endpoint.requests) == 30
    result, folder = reported(project, "outputs")
    assert ("the best is large cot" in result.out, "Agreement on" in result.out) == (True, True)
    assert len(records(folder / "scores.csv")) == 3
    for command in (["runs"], ["show", project.runs()[0]], ["show", project.runs()[0], "1"]):
        assert project.command(*command).status == 0


@pytest.mark.slow
def test_answers_without_gold_are_imported_and_a_reports_file_stands_for_them(project):
    rows = [{key: value for key, value in row.items() if key not in ("gold", "score")} for row in rows_of(100)]
    path = write_table(project.folder / "sums.csv", rows)
    assert NO_GOLD in imported(project, path, status=2).err
    assert "grades" not in imported(project, path, NO_GOLD).err
    _, figures, _ = fitted(project, "--reference", "large")
    imported(project, reported(project)[1] / "instances.csv", "output_dir=copy")
    assert fitted(project, "output_dir=copy", "--reference", "large")[1] == figures


@pytest.mark.slow
def test_what_needs_gold_answers_says_so_before_any_call(project):
    data = numbers(project, range(60), gold=False)
    for command, *keys in (
        ("run", "-m", "strategy=cot,pot", "race=true"),
        ("run", "judge=gpt-6-luna"),
        ("run", "strategy=buffer_of_thoughts"),
        ("calibrate",),
        ("optimize",),
    ):
        assert "needs gold answers" in project.run(*keys, *data, command=command, status=2).err
    assert NO_GOLD in project.run(*data[:2], status=2).err
    assert "nothing is scored" in project.run(*data, command="preview").out
    assert project.endpoint.requests == []
    assert "unknown" in project.run(*data, *keys_of("small"), "limit=5", command="quote").out
    for command in (["regrade", "outputs"], ["compare", "strategy=cot", "strategy=cot"]):
        result = project.command(*command)
        assert (result.status, "no gold answers" in result.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "sent"),
    [
        ({"question": "Which?", "options": ["oak", "elm"], "answer": "hidden"}, "elm"),
        ({"messages": [{"role": "user", "content": "Which?"}, {"role": "assistant", "content": "hidden"}]}, "Which?"),
    ],
)
def test_options_are_sent_and_any_gold_is_not(project, row, sent):
    result = project.run(*project.questions([row]), NO_GOLD)
    [request] = project.endpoint.requests
    assert (sent in request.text, "hidden" in request.text, "Warning" in result.err) == (True, False, False)
    assert "hidden" not in json.dumps(project.rows())


@pytest.mark.slow
def test_columns_that_may_be_options_must_be_named(project):
    data = [*project.questions([{"question": "Which?", "A": "oak", "B": "elm"}]), NO_GOLD]
    assert "dataset.columns.options=[a,b]" in project.run(*data, status=2).err
    project.run(*data, "dataset.columns.options=[a,b]")
    assert "elm" in project.endpoint.requests[0].text


@pytest.mark.slow
def test_ones_own_grader_scores_without_gold(project, own_modules):
    (project.folder / "even.py").write_text(
        "from thinkrun.pipeline.grading import Grade, Grader\n\nclass Even(Grader):\n"
        "    def grade(self, answer, instance):\n        return Grade(int(answer) % 2 == 0)\n"
    )
    project.endpoint.reply = reply
    project.run(*numbers(project, range(4), gold=False), "dataset.grader=even.Even")
    assert project.summary()["score"] == 0.5
