"""Running symbolic comparisons in helper processes, because sympy cannot be interrupted inside a thread."""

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
# The exit statuses of a helper that an answer was too much for: it ran out of processor time, or crashed.
_ENDED_BY_THE_ANSWER = (-signal.SIGPROF, -signal.SIGSEGV)


class ComparisonError(Exception):
    """The helper process failed for a reason other than the answer it was given."""


def symbolically_equal(gold: str, answer: str) -> bool:
    """Returns whether the two are equal as mathematics. A comparison that takes too long counts as unequal."""
    return bool(_ask_helper(gold, answer))


def value_of(expression: str) -> Number | None:
    """Returns the value of an expression such as `9\\pi`, to 60 digits, or None unless it is a real number."""
    decimal = _ask_helper(expression)
    return Number(Fraction(decimal)) if isinstance(decimal, str) else None


@cache
def _idle_helpers() -> "queue.LifoQueue[subprocess.Popen[str] | None]":
    """Returns the pool, in which None stands for a helper that has not been started."""
    size = min(_MAX_HELPERS, max(1, joblib.cpu_count() // 2))
    # Last in, first out: a second helper starts only when the first is busy.
    idle: queue.LifoQueue[subprocess.Popen[str] | None] = queue.LifoQueue()
    for _ in range(size):
        idle.put(None)
    return idle


@lru_cache(maxsize=4096)
def _ask_helper(*texts: str) -> bool | str | None:
    """Has a helper compare two texts, or evaluate one. Returns None if that takes too long, as a power tower does."""
    if not all(texts) or max(map(len, texts)) > _MAX_CHARACTERS:
        return None
    idle = _idle_helpers()
    helper = idle.get()
    answered = False
    try:
        if helper is None or helper.poll() is not None:
            helper = _start_helper()
        assert helper.stdin is not None
        assert helper.stdout is not None
        print(json.dumps(texts), file=helper.stdin, flush=True)
        if line := helper.stdout.readline():
            answered = True
            outcome: bool | str | None = json.loads(line)
            return outcome
        helper.communicate()
        if helper.returncode not in _ENDED_BY_THE_ANSWER:
            raise ComparisonError(f"The process that compares answers ended with status {helper.returncode}.")
        return None
    finally:
        # After Ctrl-C an outcome is still on its way, and the next comparison would take it for its own.
        idle.put(helper if answered else None)
        if helper and not answered:
            _stop_helper(helper)


def _start_helper() -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.symbolic"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )


def _stop_helper(helper: "subprocess.Popen[str]") -> None:
    with contextlib.suppress(BrokenPipeError), helper:
        helper.kill()
