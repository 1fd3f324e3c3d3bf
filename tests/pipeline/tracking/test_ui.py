import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.browser import needs_browser, opened
from tests.support.processes import free_port, listens, running, wait_until
from tests.support.project import COMMAND, PRICED, python
from tests.support.skills import number_of


@pytest.mark.slow
@pytest.mark.tracked
def test_the_ui_answers_the_overlapping_requests_of_its_page(project):
    project.endpoint.reply = "\\boxed{4}"
    project.run(*project.questions([("2 + 2?", "4")]), "strategy=cot")
    [run], port = project.tracked(), free_port()
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}/ajax-api", trust_env=False, timeout=60)

    def search_runs():
        return client.post("/2.0/mlflow/runs/search", json={"experiment_ids": [run.info.experiment_id]})

    with running(*COMMAND, "ui", "--port", port), client, ThreadPoolExecutor(6) as pool:
        wait_until(lambda: listens(port))
        [shown] = search_runs().json()["runs"]
        requests = [search_runs, search_runs, lambda: client.get("/3.0/mlflow/assistant/config")] * 30
        statuses = set(pool.map(lambda send: send().status_code, requests))
    assert {metric["key"]: metric["value"] for metric in shown["data"]["metrics"]}["score"] == 1
    assert statuses == {200}
    wait_until(lambda: not listens(port))


@pytest.mark.tracked
def test_the_ui_needs_runs_and_a_free_port(project):
    result = project.command("ui", "output_dir=elsewhere")
    assert (result.status, "no runs in" in result.err) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = project.command("ui", "--port", taken.getsockname()[1])
    assert (result.status, "Choose another with --port" in result.err) == (2, True)


@pytest.fixture
def swept(project):
    """One program crashes, and one other is right."""
    code = "# the sum\nn = 3\nprint('# a*b*c')\nanswer = 2*n*n + n**2"
    project.endpoint.reply = lambda request: python(code + "\n1 / 0" * (number_of(request) == 0))
    rows = [{"question": f"Number {n}", "answer": 3 * n * n, "size": "<5" if n < 5 else ">5"} for n in (0, 3, 6, 7)]
    project.keys = [*project.questions(rows), *PRICED]
    project.run("-m", *project.keys, "strategy=pot,pot_retries", "budget.k=0,1")
    return project


@pytest.mark.slow
@pytest.mark.tracked
def test_names_times_and_metrics_tell_runs_apart(swept):
    time.sleep(2)
    for keys in (["strategy=pot"], ["strategy=pot", "sandbox.timeout=9"], ["strategy=pot", "model.name=other"]):
        swept.run(*swept.keys, *keys)
    runs = {run.info.run_name.removesuffix(" · mock · mine"): run for run in swept.tracked()}
    names = {"pot", "pot sandbox.timeout=9", "pot_retries budget.k=0", "pot_retries budget.k=1", "pot · other · mine"}
    assert runs.keys() == {*names, "sweep strategy budget.k"}
    pot = runs["pot"]
    rows = swept.rows(pot.data.tags["thinkrun.fingerprint"]).values()
    taken = max(row["started"] + row["seconds"] for row in rows) - min(row["started"] for row in rows)
    assert max(row["seconds"] for row in rows) - 0.01 < (pot.info.end_time - pot.info.start_time) / 1000 < taken + 0.01
    assert (pot.data.metrics["score_by/size/lt 5"], pot.data.metrics["score_by/size/gt 5"]) == (0.5, 0)
    missed = swept.traces(pot, filter_string="tags.score = '0.0'", include_spans=False)
    assert sorted(trace.info.state for trace in missed) == ["ERROR", "OK", "OK"]


@needs_browser
@pytest.mark.slow
@pytest.mark.tracked
def test_the_ui_in_a_browser(swept):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    with running(*COMMAND, "ui", "--port", port := free_port()):
        wait_until(lambda: listens(port))
        with opened(f"http://127.0.0.1:{port}") as page:
            for shown in ("pot_retries budget.k=1 · mock · mine", "score", "cost", "0.25", "0.8"):
                expect(page.get_by_text(shown, exact=True).first).to_be_in_viewport()
            page.get_by_text("pot · mock · mine").click()
            expect(page.get_by_role("row").nth(1)).to_contain_text("score0.25")
            page.get_by_role("tab", name="Artifacts").click()
            page.get_by_text("results.json").first.click()
            expect(page.get_by_text(">5", exact=True)).to_have_count(2)
            page.get_by_role("tab", name="Traces").click()
            expect(page.get_by_text("Error", exact=True)).to_have_count(1)
            page.get_by_text("Number 3").first.click()
            page.get_by_text("run program").first.click()
            for shown in ("answer = 2*n*n + n**2", "# the sum", "# a*b*c"):
                expect(page.locator("code", has_text=shown).first).to_be_visible()
