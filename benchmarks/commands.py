"""Whole commands, against Inspect and against the time that latency alone takes.

Both harnesses have compiled bytecode and an empty output folder. Inspect has `--max-connections 64`, and a task for
each cell. In a sweep, a reply's time is lognormal, with a median of 2 s, a sigma of 0.9 and a limit of 20 s, and each
harness meets the same times in the same order. The recorded programs and the first request need ../shared/data.

Where the time goes:

- The first requests go 8 ms apart, because replies that come in one burst queue for the interpreter.
- An instance's processor time is spread over DSPy, HTTP, the cache and the ledger. Taking turns to reserve money under
  the cap adds 1 to 5% to the job of 1,024 instances.
- Of steering's start, 1.5 s goes to generating and reading its 14 datasets.
- The recorded programs run for 59 s, of which 40 s are four timeouts, so two cores need about 30 s.
- MLflow takes several milliseconds of processor time to store a trace, in a helper process beside the run.
"""

import json
import random
import subprocess
import time
from collections.abc import Iterator

from thinkrun.modules.programs.extraction import fenced, fenced_blocks

from .endpoint import ASKED
from .harnesses import ROOT, Item, Job, by_inspect, by_thinkrun, thinkrun_at

_DATA = ROOT.parent / "shared/data"
_PROGRAMS = _DATA / "recorded/cumulative_reasoning/math500_pal_gpt-4-1106.jsonl"


def _sums(count: int) -> list[Item]:
    working = "Adding a number to itself doubles it. " * 20
    return [(f"What is {n} + {n}?", str(2 * n), f"{working}The answer is {2 * n}") for n in range(count)]


def _sweep(cells: int) -> Job:
    draw = random.Random(0)
    latencies = [min(20.0, 2 * draw.lognormvariate(0, 0.9)) for _ in range(30 * cells)]
    return Job(_sums(30 * cells), cells=cells, latencies=latencies)


def _versus(job: Job) -> str:
    ours, theirs, ideal = by_thinkrun(job).seconds, by_inspect(job).seconds, job.ideal_seconds
    return (
        f"thinkrun {ours:.1f} s, Inspect {theirs:.1f} s: {theirs / ours:.2f} times as fast. "
        f"Against an ideal pool's {ideal:.1f} s: {ours / ideal:.2f} and {theirs / ideal:.2f} times as long"
    )


def sweep() -> Iterator[str]:
    yield f"12 cells of 30 instances: {_versus(_sweep(12))}"


def calls() -> Iterator[str]:
    yield f"1,024 one-call instances: {_versus(Job(_sums(1024)))}"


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
    yield f"{len(items)} GPT-4 programs: {_versus(Job(items, 'pot'))}"


def _seconds_to_first_request(*keys: str) -> float:
    with Job(_sums(1)).served() as (folder, url):
        command, started = [*map(str, thinkrun_at(url)), f"data_dir={_DATA}/benchmarks", *keys], time.time()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            while not (folder / ASKED).exists() and process.poll() is None:
                time.sleep(0.1)
            process.terminate()
            complaints = process.communicate()[1]
        assert (folder / ASKED).exists(), complaints
        return (folder / ASKED).stat().st_mtime - started


def first_request() -> Iterator[str]:
    if not _DATA.is_dir():
        yield f"Skipped the first request: there is no {_DATA}"
        return
    steering = ["experiment=steering"]
    one, grid, tenfold = (_seconds_to_first_request(*keys) for keys in ([], steering, [*steering, "seed=range(10)"]))
    yield f"The first request: {one:.1f} s with 1 cell, {grid:.1f} s with steering's 140, {tenfold:.1f} s with 1,400"


def scaling() -> Iterator[str]:
    for name, *jobs in (
        ("10,240 instances against 1,024", Job(_sums(1024)), Job(_sums(10_240))),
        ("120 cells against 12", _sweep(12), _sweep(120)),
    ):
        small, large = map(by_thinkrun, jobs)
        yield (
            f"{name}: {large.seconds:.0f} s against {small.seconds:.1f} s ({large.seconds / small.seconds:.1f} times; "
            f"{large.seconds / jobs[1].ideal_seconds:.2f} times an ideal pool), "
            f"{large.megabytes:.0f} MB against {small.megabytes:.0f} MB ({large.megabytes / small.megabytes:.2f} times)"
        )
