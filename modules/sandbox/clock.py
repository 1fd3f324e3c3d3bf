"""The time that a program has used, which does not depend on how busy the machine is."""

import os
import time
from contextlib import suppress
from pathlib import Path

from .execution import SandboxError

_MAX_INTERVAL_SECONDS = 0.1
_MIN_CHECKS_PER_LIMIT = 4
# The machine is too busy if a program has not had its time after this long, plus this many times its limit.
_PATIENCE_SECONDS = 60
_PATIENCE_FACTOR = 20

# Thread states in /proc. A thread that is not sleeping by choice has or wants a core, waits for the disk, or was
# suspended.
_NOT_SLEEPING = {"R", "D", "T"}
_ZOMBIE = "Z"
# Places among the fields that `_stat_fields` returns.
_STATE = 0
_USER_TICKS = 11
_SYSTEM_TICKS = 12

_EXIT_WAIT_SECONDS = 1
_EXIT_POLL_SECONDS = 0.002


class Clock:
    """Counts processor time, and the time that the program chooses to sleep. Without /proc, it counts wall time.

    It works by sampling: its owner calls `has_run_out` whenever `seconds_to_next_check` is 0.
    """

    def __init__(self, pid: int, limit: float) -> None:
        self._pid = pid
        self._limit = limit
        self._interval = min(_MAX_INTERVAL_SECONDS, limit / _MIN_CHECKS_PER_LIMIT)
        self._started = time.monotonic()
        self._last_check = self._started
        self._last_processor_seconds: float | None = None
        self._seconds_used = 0.0

    @property
    def seconds_to_next_check(self) -> float:
        return max(0.0, self._last_check + self._interval - time.monotonic())

    def has_run_out(self) -> bool:
        """Counts the time used since the last check, and returns whether the limit is reached.

        Raises SandboxError if the program hardly gets to run.
        """
        now = time.monotonic()
        processor_seconds = _processor_seconds(self._pid)
        previous = self._last_processor_seconds
        if processor_seconds is not None and previous is not None and _thread_states(self._pid) & _NOT_SLEEPING:
            self._seconds_used += processor_seconds - previous
        else:
            # If this check is late, the program may have been waiting for its output to be read.
            self._seconds_used += min(now - self._last_check, 2 * self._interval)
        self._last_check = now
        self._last_processor_seconds = processor_seconds

        if self._seconds_used >= self._limit:
            return True
        if now - self._started > _PATIENCE_SECONDS + _PATIENCE_FACTOR * self._limit:
            raise SandboxError("This machine is too busy to give a program its time. Run again when it has less to do.")
        return False


def has_ended(pid: int) -> bool:
    """Returns whether a process that has closed its pipes has ended too. It is given a moment to do so."""
    deadline = time.monotonic() + _EXIT_WAIT_SECONDS
    states = _thread_states(pid)
    while states - {_ZOMBIE} and time.monotonic() < deadline:
        time.sleep(_EXIT_POLL_SECONDS)
        states = _thread_states(pid)
    return states == {_ZOMBIE}


def _thread_states(pid: int) -> set[str]:
    """Returns the states of a process's threads, which are none if they cannot be read."""
    states = set()
    try:
        for thread_folder in Path(f"/proc/{pid}/task").iterdir():
            if fields := _stat_fields(thread_folder):
                states.add(fields[_STATE])
    except OSError:
        return set()
    return states


def _processor_seconds(pid: int) -> float | None:
    fields = _stat_fields(Path(f"/proc/{pid}"))
    if not fields:
        return None
    ticks = int(fields[_USER_TICKS]) + int(fields[_SYSTEM_TICKS])
    return ticks / os.sysconf("SC_CLK_TCK")


def _stat_fields(folder: Path) -> list[str]:
    """Returns the fields of a `stat` file in /proc that follow the name in brackets, which may hold anything."""
    with suppress(OSError):
        after_name = (folder / "stat").read_bytes().rpartition(b")")[2]
        return after_name.decode().split()
    return []
