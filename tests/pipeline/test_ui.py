import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.processes import free_port, listens, running, wait_until
from tests.support.project import COMMAND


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
