"""Whole processes against one loopback endpoint, from an empty output folder, with all tracking on."""

import heapq
import itertools
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from .endpoint import serving

ROOT = Path(__file__).parents[1]
_INSPECT = ROOT / ".venv-inspect/bin/inspect"
_IN_FLIGHT = 64
RELEASE = "66b3487"  # 0.2.0

Item = tuple[str, str, str]  # question, gold, reply


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float


def measure(command: Sequence[object], folder: Path, **environment: str) -> Measured:
    """Wall time, and the peak of the memory of the process and all its children together."""
    started, peak = time.monotonic(), 0
    with (folder / "log").open("w") as log:
        process = psutil.Popen(
            list(map(str, command)), cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
        while (status := _wait(process)) is None:
            peak = max(peak, sum(map(_resident, [process, *process.children(recursive=True)])))
    if status:
        sys.exit((folder / "log").read_text())
    return Measured(time.monotonic() - started, peak / 2**20)


def _wait(process: psutil.Popen) -> int | None:
    try:
        return int(process.wait(0.25))
    except psutil.TimeoutExpired:
        return None


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0


@dataclass(frozen=True)
class Job:
    """The items are dealt into one file for each cell."""

    items: Sequence[Item]
    strategy: str = "cot"
    cells: int = 1
    latencies: Sequence[float] = (1.0,)

    @contextmanager
    def served(self) -> Iterator[tuple[Path, str]]:
        rows = [{"question": f"{item[0]} (item {n})", "answer": item[1]} for n, item in enumerate(self.items)]
        with tempfile.TemporaryDirectory() as name:
            for cell, file in enumerate(self.files):
                Path(name, file).write_text("".join(json.dumps(row) + "\n" for row in rows[cell :: self.cells]))
            with serving([reply for *_, reply in self.items], list(self.latencies), Path(name)) as url:
                yield Path(name), url

    @property
    def files(self) -> list[str]:
        return [f"data{cell}.jsonl" for cell in range(self.cells)]

    @property
    def ideal_seconds(self) -> float:
        """For a pool that starts at once, and sends the next request the moment that a reply comes."""
        free_at = [0.0] * _IN_FLIGHT
        for latency in itertools.islice(itertools.cycle(self.latencies), len(self.items)):
            heapq.heapreplace(free_at, free_at[0] + latency)
        return max(free_at)


@contextmanager
def earlier_release() -> Iterator[dict[str, str] | None]:
    """Yields the variables under which the command is that of `RELEASE`, or None if git lacks that commit."""
    archive = subprocess.run(["git", "archive", "--prefix=thinkrun/", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield {"PYTHONPATH": folder}


def thinkrun_at(url: str, command: str = "run") -> list[object]:
    model = ["model=endpoint", "model.name=mock", f"model.base_url={url}", "model.price={input:1,output:1}"]
    return [Path(sys.executable).with_name("thinkrun"), command, "-m", *model, f"workers={_IN_FLIGHT}"]


def by_thinkrun(job: Job) -> Measured:
    with job.served() as (folder, url):
        keys = [f"strategy={job.strategy}", "dataset=file", f"dataset.path={','.join(job.files)}", "sandbox.timeout=10"]
        measured = measure([*thinkrun_at(url), *keys], folder)
        with closing(sqlite3.connect(folder / "outputs/mlflow.db")) as store:
            [[traces]] = store.execute("select count(*) from trace_info")
    if traces != len(job.items):
        sys.exit(f"Only {traces} of {len(job.items)} traces arrived.")
    return measured


def by_inspect(job: Job) -> Measured:
    with job.served() as (folder, url):
        tasks = ["from inspect_ai import task"]
        tasks += [f"@task\ndef {file[:-6]}():\n    return {job.strategy}('{folder / file}')\n" for file in job.files]
        (folder / "tasks.py").write_text("\n".join([Path(__file__).with_name("inspect_tasks.py").read_text(), *tasks]))
        command = [_INSPECT, "eval", "tasks.py", "--display", "none", "--model", "openai-api/mock/mock"]
        command += ["--max-tasks", job.cells, "--max-connections", _IN_FLIGHT]
        measured = measure(command, folder, MOCK_BASE_URL=url, MOCK_API_KEY="none")
        logs = folder.glob("logs/*")
        headers = [json.loads(subprocess.check_output([_INSPECT, "log", "dump", "--header-only", one])) for one in logs]
    if sum(header["results"]["completed_samples"] for header in headers) != len(job.items):
        sys.exit("Inspect did not finish every sample.")
    return measured
