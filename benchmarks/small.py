"""A small sweep, the same sweep again, and its report, against release 0.2.0. Loading libraries is most of their time.

Each is a whole process with MLflow on, in an empty output folder. The two releases take turns, in the same
environment, after a round that is not counted. The endpoint answers at once.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .harnesses import RELEASE, Job, earlier_release, thinkrun_at

_QUESTIONS = 20  # under two strategies
_ROUNDS = 5
_COMMANDS = ("The first run of 40 instances", "The same command again", "Its report")


@dataclass(frozen=True)
class _Seconds:
    to_the_verdict: float
    to_the_end: float


def small() -> Iterator[str]:
    with earlier_release() as release:
        if release is None:
            yield f"Skipped the small sweep, which needs commit {RELEASE}"
            return
        _, *rounds = [(_round(release), _round({})) for _ in range(_ROUNDS + 1)]
    for number, name in enumerate(_COMMANDS):
        yield f"{name}: {_compared([(old[number], new[number]) for old, new in rounds])}"


def _round(environment: dict[str, str]) -> list[_Seconds]:
    items = [(f"What is {n} + {n}?", str(2 * n), _reply(n)) for n in range(_QUESTIONS)]
    with Job(items, latencies=[0]).served() as (folder, url):
        sweep = [*thinkrun_at(url), "strategy=cot,pot", "dataset=file", "dataset.path=data0.jsonl"]
        return [_timed(command, folder, environment) for command in (sweep, sweep, [sweep[0], "report"])]


def _reply(n: int) -> str:
    """The program and the text are wrong on different questions, so that the verdict has a test to make."""
    return f"```python\nprint({2 * n + (n % 5 == 0)})\n```\n\\boxed{{{2 * n + (n % 3 == 0)}}}"


def _timed(command: Sequence[object], folder: Path, environment: dict[str, str]) -> _Seconds:
    environment = os.environ | environment | {"PYTHONDONTWRITEBYTECODE": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    started = time.monotonic()
    with subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, **pipes) as process:
        lines = [(line, time.monotonic() - started) for line in process.stdout]
    to_the_end = time.monotonic() - started
    verdict_times = [seconds for line, seconds in lines if "the best is" in line]
    if process.returncode or not verdict_times:
        sys.exit("".join(line for line, _ in lines))
    return _Seconds(verdict_times[0], to_the_end)


def _compared(pairs: Sequence[tuple[_Seconds, _Seconds]]) -> str:
    before = statistics.median(old.to_the_end for old, _ in pairs)
    now = statistics.median(new.to_the_end for _, new in pairs)
    verdict = statistics.median(new.to_the_verdict for _, new in pairs)
    ratios = [new.to_the_end / old.to_the_end for old, new in pairs]
    return (
        f"{now:.2f} s against {before:.2f} s: {now / before:.2f} times as long "
        f"({min(ratios):.2f} to {max(ratios):.2f}). The verdict comes after {verdict:.2f} s"
    )
