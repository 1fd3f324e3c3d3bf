"""Whole processes against one loopback endpoint, from an empty output folder, with all tracking on."""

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

from thinkrun.modules.programs.extraction import fenced, fenced_blocks

from .endpoint import serving

ROOT = Path(__file__).parents[1]
_INSPECT = ROOT / ".venv-inspect/bin/inspect"
_PROGRAMS = ROOT.parent / "shared/data/recorded/cumulative_reasoning/math500_pal_gpt-4-1106.jsonl"
_LATENCY, _IN_FLIGHT = 1.0, 64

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
        return int(process.wait(0.5))
    except psutil.TimeoutExpired:
        return None


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0


@contextmanager
def _job(items: Sequence[Item]) -> Iterator[tuple[Path, str]]:
    with tempfile.TemporaryDirectory() as name:
        rows = ({"question": f"{question} (item {n})", "answer": gold} for n, (question, gold, _) in enumerate(items))
        (Path(name) / "data.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        with serving([reply for *_, reply in items], _LATENCY, Path(name)) as url:
            yield Path(name), url


def _thinkrun(items: Sequence[Item], strategy: str) -> Measured:
    with _job(items) as (folder, url):
        model = [
            "model=endpoint",
            "model.name=mock",
            f"model.base_url={url}",
            "model.price.input=1",
            "model.price.output=1",
        ]
        job = [
            f"strategy={strategy}",
            "dataset=file",
            "dataset.path=data.jsonl",
            f"workers={_IN_FLIGHT}",
            "sandbox.timeout=10",
        ]
        measured = measure([Path(sys.executable).with_name("thinkrun"), "run", *model, *job], folder)
        with closing(sqlite3.connect(folder / "outputs/mlflow.db")) as store:
            [[traces]] = store.execute("select count(*) from trace_info")
    if traces != len(items):
        sys.exit(f"Only {traces} of {len(items)} traces arrived.")
    return measured


def _inspect(items: Sequence[Item], strategy: str) -> Measured:
    with _job(items) as (folder, url):
        (folder / "tasks.py").write_text(Path(__file__).with_name("inspect_tasks.py").read_text())
        command = [_INSPECT, "eval", f"tasks.py@{strategy}", "-T", f"path={folder}/data.jsonl", "--display", "none"]
        command += ["--model", "openai-api/mock/mock", "--max-connections", _IN_FLIGHT]
        measured = measure(command, folder, MOCK_BASE_URL=url, MOCK_API_KEY="none")
        header = subprocess.check_output([_INSPECT, "log", "dump", "--header-only", *folder.glob("logs/*")])
    if json.loads(header)["results"]["completed_samples"] != len(items):
        sys.exit("Inspect did not finish every sample.")
    return measured


def _sums(count: int) -> list[Item]:
    working = "Adding a number to itself doubles it. " * 20
    return [(f"What is {n} + {n}?", str(2 * n), f"{working}The answer is {2 * n}") for n in range(count)]


def _versus(items: Sequence[Item], strategy: str) -> str:
    ours, theirs = _thinkrun(items, strategy), _inspect(items, strategy)
    ratio = theirs.seconds / ours.seconds
    return f"thinkrun {ours.seconds:.1f} s, Inspect {theirs.seconds:.1f} s: {ratio:.2f} times as fast"


def calls() -> Iterator[str]:
    yield f"1,024 one-call instances: {_versus(_sums(1024), 'cot')}"


def recorded_programs() -> Iterator[str]:
    if not _PROGRAMS.exists():
        yield f"Skipped the recorded programs: there is no {_PROGRAMS}"
        return
    records = [json.loads(line) for line in _PROGRAMS.read_text().splitlines()]
    programs = [next((block.text for block in fenced_blocks(record["code"][0])), "") for record in records]
    items = [
        (r["question"], r["gt"] or "none", fenced(f"{code}\nanswer = solution()"))
        for r, code in zip(records, programs, strict=True)
    ]
    yield f"{len(items)} GPT-4 programs: {_versus(items, 'pot')}"


def scaling() -> Iterator[str]:
    small, large = _thinkrun(_sums(1024), "cot"), _thinkrun(_sums(10_240), "cot")
    yield (
        f"10,240 instances against 1,024: {large.seconds:.0f} s against {small.seconds:.1f} s "
        f"({large.seconds / small.seconds:.1f} times), {large.megabytes:.0f} MB against {small.megabytes:.0f} MB "
        f"({large.megabytes / small.megabytes:.2f} times)"
    )
