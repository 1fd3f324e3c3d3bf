"""Runs that are logged to a plain `mlflow server`, as its API and a browser show them."""

import json
import os
import random
import re
import signal
import sys

import pytest

from tests.support.awkward_texts import AS_WRITTEN, random_text, recorded_replies
from tests.support.browser import needs_browser, opened
from tests.support.endpoint import calling, completion
from tests.support.processes import free_port, listens, running, wait_until
from tests.support.project import ROOT, needs_data
from tests.support.samples import Oracle
from tests.support.skills import number_of, numbered, skilled

pytestmark = [pytest.mark.slow, pytest.mark.tracked, pytest.mark.xdist_group("mlflow-server")]

# The text of each code block and paragraph, without the numbers of the lines and the break that ends the last.
_SHOWN_TEXTS = """drawer => {
  for (const number of drawer.querySelectorAll(".linenumber")) number.style.display = "none";
  return [...drawer.querySelectorAll("pre, div, span")].map((one) => one.innerText.replace(/\\n$/, ""));
}"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", f"sqlite:///{folder}/server.db"]
    environment = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running(*command, cwd=folder, env=environment, start_new_session=True) as process:
        try:
            wait_until(lambda: listens(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            # MLflow's handler deadlocks if two SIGTERMs come together.
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def logged(project, address, monkeypatch, request):
    """Runs a sweep in an experiment of its own, and returns its MLflow runs by their strategies."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    experiment = re.sub(r"\W", "", request.node.name)

    def run(*keys):
        project.run("-m", *keys, f"tracking.experiment={experiment}")
        return {run.data.params.get("strategy"): run for run in project.tracked(experiment, address)}

    return run


def address_of(run, address):
    return f"{address}/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"


def test_a_sweep_is_logged_once_with_its_files(project, address, logged):
    for _ in range(2):
        runs = logged("strategy=cot,pot", "limit=3")
    assert [len(project.traces(runs[name], address)) for name in ("cot", "pot")] == [3, 3]
    summary = project.mlflow(address).download_artifacts(runs["cot"].info.run_id, "summary.json", str(project.folder))
    assert json.loads((project.folder / summary).read_text())["n"] == 3


def open_trace(page, run, trace, address):
    # On a first visit, MLflow's assistant would open over the trace.
    page.evaluate("localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = 'true'")
    page.goto("about:blank")
    page.goto(f"{address_of(run, address)}/evaluations?selectedEvaluationId={trace.info.trace_id}")


def shown_in_span(page, name):
    """Returns the texts that an open trace shows for a span, with everything unfolded."""
    drawer = page.get_by_role("dialog")
    drawer.get_by_text(name, exact=True).first.click()
    drawer.get_by_text(name, exact=True).nth(1).wait_for()
    for label in ("See more", "Reasoning"):
        for fold in reversed(drawer.get_by_text(label, exact=True).all()):
            fold.click()
    return set(drawer.evaluate(_SHOWN_TEXTS))


def check_traces(project, address, run):
    rows = project.rows()
    with opened(address) as page:
        for trace in project.traces(run, address, include_spans=False):
            row = rows.pop(trace.info.tags["id"])
            open_trace(page, run, trace, address)
            assert {row["question"], row["answer"]} - {None} <= shown_in_span(page, trace.info.tags["mlflow.traceName"])
            call = row["steps"][0]
            texts = {call["reply"], call["thinking"], *(message["content"] for message in call["messages"])} - {""}
            assert texts <= shown_in_span(page, call["stage"])
    assert rows == {}


@needs_browser
def test_awkward_and_random_texts_are_shown_whole(project, address, logged):
    draw = random.Random(0)
    # Markdown has no way to write a null character, and a browser reads a carriage return as a line break.
    made_up = [re.sub("[\0\r]", "", f"a{random_text(draw)}a") for _ in range(60)]
    texts = [*AS_WRITTEN, "\n".join(made_up), "www.example.com costs 5% (a_b) = \\alpha^{2}!"]
    questions = [f"Number {n}: {text}" for n, text in enumerate(texts)]
    project.endpoint.reply = lambda request: completion(
        texts[number_of(request)], reasoning_content=texts[number_of(request) - 1]
    )
    runs = logged(*project.questions([(question, "1") for question in questions]), "strategy=cot")
    check_traces(project, address, runs["cot"])


@needs_data
@needs_browser
def test_the_benchmarks_questions_and_recorded_replies_are_shown_whole(project, address, logged):
    draw = random.Random(0)
    replies = draw.sample(recorded_replies(), 12)
    project.endpoint.reply = lambda _: replies.pop()
    questions = []
    for name in ("math500", "finance_reasoning", "bbeh", "aime"):
        questions += draw.sample(Oracle(name).questions, 3)
    runs = logged(*project.questions([(question, "1") for question in questions]), "strategy=cot")
    check_traces(project, address, runs["cot"])


@needs_browser
def test_a_programs_output_and_a_tools_result_are_shown_whole(project, address, logged):
    code = "print('# 2*3*4\\n- 5  __a__')"
    reply = "\\boxed{1.50}"
    project.endpoint.reply = lambda request: calling(code) if "tools" in request and not request.results else reply
    runs = logged(*numbered(project, 1), "strategy=python_tool,direct")
    run = runs["python_tool"]
    [trace] = project.traces(run, address)
    *_, program, call = project.rows("python_tool")["0"]["steps"]
    with opened(address, width=2400) as page:
        open_trace(page, run, trace, address)
        assert "1.50" in shown_in_span(page, trace.info.tags["mlflow.traceName"])
        assert {code, program["output"].strip()} <= {text.strip() for text in shown_in_span(page, "run program")}
        page.get_by_role("dialog").get_by_text(call["stage"], exact=True).nth(1).click()
        page.get_by_text(reply).first.wait_for()
        assert call["messages"][-1]["content"] in page.get_by_role("dialog").evaluate(_SHOWN_TEXTS)
        assert "```" not in page.get_by_role("dialog").inner_text()

        # The comparison of two traces draws messages in a way of its own.
        page.goto("about:blank")
        pair = f"selectedEvaluationId={trace.info.trace_id}&compareToRunUuid={runs['direct'].info.run_id}"
        page.goto(f"{address_of(run, address)}/evaluations?{pair}")
        last_call = page.get_by_text("was called").nth(2)
        last_call.locator("xpath=ancestor::*[.//button][1]").get_by_role("button").first.click()
        page.get_by_role("dialog").get_by_text(reply).wait_for()
        assert call["messages"][-1]["content"] in page.get_by_role("dialog").evaluate(_SHOWN_TEXTS)


@needs_browser
@pytest.mark.parametrize("repeats", [1, 2])
def test_comparing_two_runs_pairs_questions_that_begin_alike(project, address, logged, repeats):
    project.endpoint.reply = skilled(lambda *_: True)
    rows = [{"id": f"q{n}", "question": f"{'A long table. ' * 100} Number {n}?", "answer": 100 + n} for n in range(4)]
    runs = logged(*project.questions(rows), "strategy=cot,direct", f"repeats={repeats}", "model.temperature=1")
    with opened(f"{address_of(runs['cot'], address)}/evaluations", width=2400) as page:
        page.get_by_role("button", name="baseline run", exact=True).click()
        page.get_by_role("option", name=runs["direct"].info.run_name).click()
        lines = page.get_by_role("row").filter(has_text=re.compile('"gold".*"gold"'))
        lines.nth(4 * repeats - 1).wait_for()
        golds = sorted(re.findall(r'"gold": "(\d+)"', line) for line in lines.all_text_contents())
    assert golds == [[str(100 + n)] * 2 for n in range(4) for _ in range(repeats)]


@needs_browser
def test_the_verdict_and_the_manuals_searches_in_a_browser(project, address, logged):
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    project.endpoint.reply = skilled(lambda _, route, number: route == "direct" or number > 1)
    runs = logged(*numbered(project, 5), "strategy=cot,direct", "model.name='a*b*c'")
    manual = (ROOT / "docs/running.md").read_text()
    [of_runs] = re.findall(r"`(metrics\.score.*?)`", manual)

    with opened(address_of(runs[None], address)) as page:
        for line in runs[None].data.tags["thinkrun.verdict"].splitlines():
            expect(page.locator("p").get_by_text(line, exact=True)).to_be_visible()
        expect(page.locator("pre")).to_have_text(runs[None].data.tags["thinkrun.command"])

        page.goto(f"{address}/#/experiments/{runs['cot'].info.experiment_id}/runs")
        page.get_by_placeholder("metrics.rmse").fill(of_runs)
        page.keyboard.press("Enter")
        # The run that matches is listed under its parent.
        expect(page.get_by_text("matching runs")).to_have_text("2 matching runs")

        page.goto(f"{address_of(runs['cot'], address)}/evaluations")
        page.get_by_role("button", name="Filters").click()
        page.get_by_role("combobox", name="Field").click()
        page.get_by_role("option", name="Tags").click()
        page.get_by_placeholder("Key").fill("score")
        page.get_by_placeholder("Value").fill("0.0")
        page.get_by_role("button", name="Apply filters").click()
        expect(page.get_by_text('"answer": ')).to_have_text([re.compile('"score": 0.0')] * 2)
        page.get_by_placeholder("Search traces").fill("Number 1?")
        page.keyboard.press("Enter")
        expect(page.get_by_text('"answer": ')).to_have_text([re.compile('"gold": "1"')])
