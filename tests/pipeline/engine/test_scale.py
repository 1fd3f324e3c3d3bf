"""Launchers, a Dask cluster and an MLflow server, as real processes on loopback."""

import shutil
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from tests.pipeline.engine.test_faults import journal_lines, outcomes, product
from tests.support.processes import finished, free_port, running, wait_until
from tests.support.project import read_jsonl
from thinkrun.pipeline.engine.shared_folder import check_shared
from thinkrun.pipeline.errors import Halt
from thinkrun.pipeline.storage import process_lock_file

DOLLAR = ["model.price.input=0", "model.price.output=100000", "model.max_tokens=20"]


@pytest.mark.slow
@pytest.mark.tracked
def test_parallel_jobs_from_an_empty_folder_keep_one_cap(project):
    shutil.rmtree(project.folder / "outputs")
    project.endpoint.reply = lambda request: time.sleep(0.1) or "1"
    jobs = ["-m", "seed=1,2,3,4", "hydra/launcher=joblib", "hydra.launcher.n_jobs=4"]
    status, complaints = finished(project.start(*jobs, "limit=40", "max_cost=60", *DOLLAR))
    assert (status, "Reached max_cost=60" in complaints) == (1, True)
    assert 0.9 * 60 <= len(project.endpoint.requests) <= 60
    parents = [run.data.tags.get("mlflow.parentRunId") for run in project.tracked()]
    assert (len(parents), len(set(parents))) == (5, 2)


@pytest.mark.slow
@pytest.mark.tracked
def test_a_sweep_runs_under_submitit(project):
    status, complaints = finished(
        project.start("-m", "strategy=cot,pot", "limit=3", "max_cost=9", *DOLLAR, "hydra/launcher=submitit_local")
    )
    assert (status, "Each job is killed after 60 minutes" in complaints) == (0, True), complaints
    assert (project.summary("cot")["n"], project.summary("pot")["n"], len(project.tracked())) == (3, 3, 3)


@pytest.mark.slow
def test_dask_gives_the_results_of_threads_even_if_a_worker_is_killed(project):
    import distributed

    project.endpoint.reply = lambda request: time.sleep(0.1) or product(request)
    command = ["strategy=pot", "limit=60", *DOLLAR]
    project.run(*command, "output_dir=threads")
    by_threads = {row["id"]: row for row in read_jsonl(next(project.folder.glob("threads/runs/*/results.jsonl")))}
    address, dask = f"tcp://127.0.0.1:{(port := free_port())}", [sys.executable, "-m", "dask"]
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"]
    with ExitStack() as stack:
        stack.enter_context(running(*dask, "scheduler", "--port", port, *local))
        workers = [
            stack.enter_context(running(*dask, "worker", address, "--no-nanny", "--nthreads", 3, *local))
            for _ in range(2)
        ]
        with distributed.Client(address, timeout=60) as cluster:
            cluster.wait_for_workers(2, 60)
        command += ["runner=dask", f"runner.address={address}"]
        project.endpoint.requests.clear()
        project.run(*command, "max_cost=10", status=1)
        assert len(project.endpoint.requests) == 9
        killer = threading.Thread(target=lambda: (wait_until(lambda: journal_lines(project) >= 20), workers[0].kill()))
        killer.start()
        project.run(*command, "max_cost=100")
        killer.join()
    assert outcomes(project.rows()) == outcomes(by_threads)
    assert project.summary()["paid"] >= len(project.endpoint.requests)


def test_a_cap_is_refused_where_the_folder_or_its_locks_are_not_shared(tmp_path):
    check_shared(process_lock_file(tmp_path / "locks"), capped=True)
    with pytest.raises(Halt, match="does not see"):
        check_shared(tmp_path / "locks/elsewhere", capped=False)
    (tmp_path / "locks/copy").touch()
    check_shared(tmp_path / "locks/copy", capped=False)
    with pytest.raises(Halt, match="max_cost cannot be enforced"):
        check_shared(tmp_path / "locks/copy", capped=True)


@pytest.mark.slow
@pytest.mark.tracked
def test_repeats_as_jobs_find_a_relative_path_and_are_one_run(project):
    keys = [*project.questions([("1 + 1?", "2"), ("2 + 2?", "4")]), "repeats=2", "model.temperature=1"]
    status, complaints = finished(project.start("-m", *keys, "hydra/launcher=joblib"))
    assert status == 0, complaints
    [run] = project.tracked()
    assert (run.info.status, run.data.metrics["calls"], len(project.traces(run))) == ("FINISHED", 4, 4)
