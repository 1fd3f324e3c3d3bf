"""One pool of workers over all the cells of a command."""

import json
import os
import re
import resource
import signal
import threading
import time

import pytest

from tests.pipeline.engine.test_faults import journal_lines
from tests.pipeline.workflows.test_spending import BOTH, DOLLAR
from tests.support.processes import finished, wait_until
from thinkrun.pipeline.storage import locked


class Counting:
    """A reply that notes the most requests in flight."""

    def __init__(self, latency):
        self.latency, self.running, self.most = latency, [], 0

    def __call__(self, request):
        self.running.append(None)
        self.most = max(self.most, len(self.running))
        time.sleep(self.latency)
        self.running.pop()
        return BOTH


def counts(project):
    return [json.loads((run / "summary.json").read_text())["n"] for run in project.runs()]


def test_cells_share_the_workers(project):
    all_in_flight = threading.Barrier(6, timeout=20)
    project.endpoint.reply = lambda request: f"\\boxed{{{all_in_flight.wait()}}}"
    project.run("-m", "seed=0,1,2", "limit=2", "workers=6", "model.retries=0")
    assert counts(project) == [2, 2, 2]


def test_votes_put_no_more_requests_in_flight_than_there_are_workers(project):
    project.endpoint.reply = counting = Counting(0.02)
    project.run("strategy=self_consistency", "strategy.samples=10", "limit=3", "workers=2")
    assert (len(project.endpoint.requests), counting.most) == (30, 2)


def test_a_cap_leaves_an_even_table_though_one_model_is_quicker(project):
    project.endpoint.reply = lambda request: time.sleep(0.05 * (request["model"] == "slow")) or BOTH
    command = ["-m", "model.name=quick,slow", "seed=0,1", "limit=40", "workers=4", *DOLLAR]
    result = project.run(*command, "max_cost=50", status=1)
    assert (sum(counts(project)), min(counts(project)) >= 9) == (49, True)
    assert re.search(r"On the first (9|1\d) instances, which every run has", result.out)


def test_a_stalled_model_does_not_starve_another(project):
    def reply(request):
        if request["model"] == "slow":
            wait_until(lambda: sum(sent["model"] == "quick" for sent in project.endpoint.requests) == 20, 20)
        return "1"

    project.endpoint.reply = reply
    project.run("-m", "model.name=slow,quick", "limit=20", "workers=4", "model.retries=0")
    assert counts(project) == [20, 20]


def test_a_run_that_another_process_holds_delays_no_other(project):
    def release_at_the_end():
        with locked(project.only_run() / ".lock"):
            held.set()
            wait_until(lambda: journal_lines(project) == 1 + 3, 20)

    project.run("limit=1")
    held, holder = threading.Event(), threading.Thread(target=release_at_the_end)
    holder.start()
    held.wait()
    assert "Waiting for another process" in project.run("-m", "seed=0,1", "limit=3", "workers=1").err
    assert counts(project) == [3, 3]


@pytest.mark.slow
def test_cells_that_are_one_run_have_one_row_and_the_cap_gives_its_reason_first(project):
    command = ["-m", "budget.k=1,2,3", "seed=0,1,2,3,4,5", "limit=2", *DOLLAR]
    assert len(project.run(*command).out.splitlines()) == 2 + 6
    [line] = re.findall("Incomplete.*", project.run(*command, "limit=9", "max_cost=13", status=1).err)
    assert re.fullmatch(r"Incomplete: Reached max_cost=13.*; and 2 more\)", line)


def test_a_swept_address_is_shown_as_it_was_typed(project):
    url = project.endpoint.url.removesuffix("v1")
    assert f"\n{url}v2 " in project.run("-m", f"model.base_url={url}v1,{url}v2", "limit=1").out


def test_every_malformed_file_is_named_at_once(project):
    for name in ("one.jsonl", "two.jsonl"):
        (project.folder / name).write_text("{broken\n")
    complaints = project.run("-m", "dataset=file", "dataset.path=one.jsonl,two.jsonl", status=2).err
    assert ("one.jsonl" in complaints, "two.jsonl" in complaints) == (True, True)


@pytest.mark.slow
def test_two_sweeps_in_opposite_orders_both_finish(project):
    project.endpoint.reply = Counting(0.1)
    processes = [project.start("-m", f"seed={seeds}", "limit=20", "workers=4") for seeds in ("0,1,2,3", "3,2,1,0")]
    assert [finished(process)[0] for process in processes] == [0, 0]
    assert (len(project.endpoint.requests), journal_lines(project)) == (80, 80)


@pytest.mark.slow
@pytest.mark.parametrize(("hard", "at_least"), [(256, 10), (8192, 300)])
def test_many_workers_fit_the_limit_on_open_files(project, hard, at_least):
    def lower_the_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))

    project.endpoint.reply = counting = Counting(hard / 2000)
    status, complaints = finished(project.start("dataset.size=512", "workers=512", preexec_fn=lower_the_limit))
    assert (status, len(project.endpoint.requests), "Raise ulimit -n" in complaints) == (0, 512, hard == 256)
    assert counting.most >= at_least


@pytest.mark.slow
def test_a_log_shows_progress_while_the_cells_run(project):
    may_end = threading.Event()
    project.endpoint.reply = lambda request: (len(project.endpoint.requests) > 3 and may_end.wait(60) and "1") or "1"
    process = project.start("-m", "seed=0,1", "limit=3", "workers=1")
    line = next(line for line in process.stderr if "3/6" in line)
    may_end.set()
    assert (line.startswith("2 runs: 3/6"), finished(process)[0]) == (True, 0)


@pytest.mark.slow
@pytest.mark.tracked
@pytest.mark.parametrize(("fault", "expected"), [("SIGHUP", "FAILED"), ("SIGKILL", "KILLED"), ("pipe", "FINISHED")])
def test_no_mlflow_run_is_left_running(project, fault, expected):
    def statuses():
        return (
            [run.info.status for run in project.tracked()]
            if project.mlflow().get_experiment_by_name("thinkrun")
            else []
        )

    may_go_on = threading.Event()
    project.endpoint.reply = lambda request: (may_go_on.wait(60) and time.sleep(0.2)) or "1"
    with project.start("-m", "seed=0,1", "limit=10", "workers=2") as process:
        wait_until(lambda: statuses() == ["RUNNING"] * 3)
        if fault == "pipe":
            process.stdout.close()
            process.stderr.close()
        else:
            os.kill(process.pid, getattr(signal, fault))
        may_go_on.set()
        process.wait(60)
    wait_until(lambda: "RUNNING" not in statuses(), 30)
    assert statuses() == [expected] * 3


@pytest.mark.tracked
@pytest.mark.slow
def test_a_sweep_over_experiments_ends_in_each(project):
    project.run("-m", "tracking.experiment=one,two", "seed=0,1", "limit=1")
    assert [run.info.status for name in ("one", "two") for run in project.tracked(name)] == ["FINISHED"] * 6
