"""Symbolic comparisons in helper processes, because sympy cannot be interrupted inside a thread."""

import contextlib
import json
import queue
import signal
import subprocess
import sys
from fractions import Fraction
from functools import cache, lru_cache

import joblib

from .quantities import Number

_MAX_CHARACTERS = 5_000
_MAX_HELPERS = 4


class ComparisonError(Exception):
    """The helper process failed for a reason other than the answer it was given."""


@cache
def _helpers() -> "queue.LifoQueue[subprocess.Popen[str] | None]":
    # Last in, first out: a second helper starts only when the first is busy.
    idle: queue.LifoQueue[subprocess.Popen[str] | None] = queue.LifoQueue()
    for _ in range(min(_MAX_HELPERS, max(1, joblib.cpu_count() // 2))):
        idle.put(None)
    return idle


def symbolically_equal(gold: str, answer: str) -> bool:
    return bool(_ask(gold, answer))


def value_of(expression: str) -> Number | None:
    """The value of an expression such as `9\\pi`, to 60 digits. None unless it is a real number."""
    decimal = _ask(expression)
    return Number(Fraction(decimal)) if isinstance(decimal, str) else None


@lru_cache(maxsize=4096)
def _ask(*texts: str) -> bool | str | None:
    """Have a helper compare two texts, or evaluate one. None if that takes too long, as a power tower does."""
    if not all(texts) or max(map(len, texts)) > _MAX_CHARACTERS:
        return None
    idle = _helpers()
    helper, answered = idle.get(), False
    try:
        if helper is None or helper.poll() is not None:
            helper = _start()
        assert helper.stdin is not None
        assert helper.stdout is not None
        print(json.dumps(texts), file=helper.stdin, flush=True)
        if line := helper.stdout.readline():
            answered = True
            outcome: bool | str | None = json.loads(line)
            return outcome
        helper.communicate()
        if helper.returncode not in (-signal.SIGPROF, -signal.SIGSEGV):
            raise ComparisonError(f"The process that compares answers ended with status {helper.returncode}.")
        return None
    finally:
        # After Ctrl-C a verdict is still on its way, and the next comparison would take it for its own.
        idle.put(helper if answered else None)
        if helper and not answered:
            _stop(helper)


def _stop(helper: "subprocess.Popen[str]") -> None:
    with contextlib.suppress(BrokenPipeError), helper:
        helper.kill()


def _start() -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.symbolic"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
