"""Kills, torn files and full disks, with real processes."""

import itertools
import random
import re
import resource
import shutil
import signal
import threading
import time
from collections import Counter
from dataclasses import replace

import psutil
import pytest

from tests.support.endpoint import Raw, broken, completion, error
from tests.support.processes import finished, free_port, wait_until
from tests.support.project import python, read_jsonl
from tests.support.protocols import APIS, protocols


def product(request):
    """A program that is right for about half of the questions."""
    return python(f"answer = abs({re.search(r'What is (.*)[?]', request.text)[1]})")


def journal_lines(project):
    return sum(
        (run / "results.jsonl").read_bytes().count(b"\n") for run in project.runs() if (run / "results.jsonl").exists()
    )


def outcomes(rows):
    return {identifier: (row["answer"], row["score"]) for identifier, row in rows.items()}


def assert_each_trace_once(project, count):
    [run] = project.tracked()
    traces = project.traces(run, include_spans=False)
    assert (run.info.status, len(traces), len({trace.info.tags["id"] for trace in traces})) == (
        "FINISHED",
        count,
        count,
    )


@protocols(quick=[])
@pytest.mark.tracked
def test_a_failing_endpoint_and_kills_change_no_result(project, endpoint):
    size, kills = (500, 5) if (endpoint.api, endpoint.stream) == ("chat", False) else (120, 2)
    command = ["strategy=pot", f"dataset.size={size}", "model.timeout=1", "model.retries=12"]
    project.endpoint.reply = product
    project.run(*command, "output_dir=clean")
    clean = {row["id"]: row for row in read_jsonl(next(project.folder.glob("clean/runs/*/results.jsonl")))}

    draw, answered = random.Random(0), Counter()
    faults = [lambda: error(429, "busy"), lambda: error(500, "oops"), lambda: Raw(0), lambda: Raw(200, '{"choi')]
    faults += [lambda: time.sleep(1.5) or Raw(0), lambda: broken(python("answer = 0"), draw.uniform(0.1, 0.7))]

    def unreliable(request):
        if draw.random() < 0.3:
            return draw.choice(faults)()
        answered[request.text] += 1
        return product(request)

    project.endpoint.reply, finished_at_kill = unreliable, []
    for moment in sorted(random.Random(1).sample(range(5, size - 20), kills)):
        process = project.start(*command)
        wait_until(lambda moment=moment: journal_lines(project) >= moment)
        process.kill()
        process.communicate()
        with (project.only_run() / "results.jsonl").open("a") as journal:
            journal.write('{"id": "torn')
        finished_at_kill.append(journal_lines(project))
    # A request that times out twice is an error, which the next command tries again.
    assert any(project.command("run", *endpoint.overrides, *command).status == 0 for _ in range(4))
    assert outcomes(project.rows()) == outcomes(clean)
    scored = [row for row in read_jsonl(project.only_run() / "results.jsonl") if row["status"] == "ok"]
    assert (len(scored), finished_at_kill[-1] < size) == (size, True)
    # Only a call that was in flight at a kill is made again.
    assert answered.total() - size <= 16 * kills
    assert_each_trace_once(project, size)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "endpoint"),
    [
        (signal.SIGINT, ("chat", False)),
        *zip(itertools.cycle([signal.SIGTERM, signal.SIGINT]), [(api, True) for api in APIS], strict=False),
    ],
    indirect=["endpoint"],
    ids=str,
)
@pytest.mark.tracked
def test_an_interruption_loses_nothing_that_was_paid_for(project, number):
    project.endpoint.reply = lambda request: time.sleep(0.15) or replace(completion("1"), pause=0.02)
    process = project.start("limit=30", "workers=2")
    wait_until(lambda: journal_lines(project) >= 2)
    process.send_signal(number)
    status, complaints = finished(process)
    assert (status, "Interrupted" in complaints, project.summary()["complete"]) == (1, True, False)
    project.run("limit=30")
    assert len(project.endpoint.requests) == 30
    assert_each_trace_once(project, 30)


@pytest.mark.slow
def test_a_full_disk_stops_the_run_cleanly(project):
    def no_file_over_20_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    status, complaints = finished(project.start("limit=40", preexec_fn=no_file_over_20_kb))
    assert (status, "Make room" in complaints, 0 < journal_lines(project) < 40) == (1, True, True)
    project.run("limit=40")
    assert (len(project.endpoint.requests), len(project.rows())) == (40, 40)


@pytest.mark.slow
def test_a_killed_sandbox_server_is_replaced(project):
    def kill_our_servers():
        wait_until(lambda: journal_lines(project) >= 2)
        killed.extend(child for child in psutil.Process().children() if "guest.server" in child.cmdline())
        for server in killed:
            server.kill()

    killed, killer = [], threading.Thread(target=kill_our_servers)
    project.endpoint.reply = python("import time\ntime.sleep(0.1)\nanswer = 7")
    killer.start()
    project.run("strategy=pot", "limit=12")
    killer.join()
    assert killed
    assert {row["answer"] for row in project.rows().values()} == {"7"}


@pytest.mark.slow
@pytest.mark.tracked
def test_an_unreachable_tracking_server_loses_nothing(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:sesame@127.0.0.1:{free_port()}")
        complaints = project.run("limit=3", status=1).err
    assert ("The results are saved" in complaints, "sesame" in complaints) == (True, False)
    project.run("limit=3")
    assert len(project.endpoint.requests) == 3
    assert_each_trace_once(project, 3)


@pytest.mark.slow
@pytest.mark.tracked
def test_processes_that_start_one_run_together_share_it(project):
    shutil.rmtree(project.folder / "outputs")
    project.endpoint.reply = lambda request: time.sleep(0.2) or "1"
    processes = [project.start("limit=40", "workers=4") for _ in range(3)]
    assert [finished(process)[0] for process in processes] == [0] * 3
    assert (len(project.endpoint.requests), journal_lines(project)) == (40, 40)
    assert_each_trace_once(project, 40)
