"""The time that a program has used, which does not depend on how busy the machine is."""

import os
import time
from contextlib import suppress
from pathlib import Path

from .execution import SandboxError

_TICK_SECONDS = 0.1
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 60, 20
_HELD_UP = {"R", "D", "T"}  # it has or wants a core, waits for the disk, or was suspended


class Clock:
    """Counts processor time, and the time that the program chooses to sleep. Without /proc, it counts wall time."""

    def __init__(self, pid: int, limit: float) -> None:
        self._pid, self._limit = pid, limit
        self._interval = min(_TICK_SECONDS, limit / 4)
        self._started = self._looked = time.monotonic()
        self._used = 0.0
        self._processor: float | None = None

    @property
    def seconds_to_next_look(self) -> float:
        return max(0.0, self._looked + self._interval - time.monotonic())

    def has_run_out(self) -> bool:
        """Take a look. Raises SandboxError if the program hardly gets to run."""
        now, processor = time.monotonic(), _processor_seconds(self._pid)
        if processor is not None and self._processor is not None and _thread_states(self._pid) & _HELD_UP:
            self._used += processor - self._processor
        else:
            # If this look is late, the program may have been waiting for its output to be read.
            self._used += min(now - self._looked, 2 * self._interval)
        self._looked, self._processor = now, processor
        if self._used < self._limit and now - self._started > _PATIENCE_SECONDS + _PATIENCE_FACTOR * self._limit:
            raise SandboxError("This machine is too busy to give a program its time. Run again when it has less to do.")
        return self._used >= self._limit


def has_ended(pid: int) -> bool:
    """For a process that has closed its pipes, and so should be gone in a moment."""
    deadline = time.monotonic() + 1
    while (states := _thread_states(pid)) - {"Z"} and time.monotonic() < deadline:
        time.sleep(0.002)
    return states == {"Z"}


def _thread_states(pid: int) -> set[str]:
    with suppress(OSError):
        return {fields[0] for task in Path(f"/proc/{pid}/task").iterdir() if (fields := _status(task))}
    return set()


def _processor_seconds(pid: int) -> float | None:
    fields = _status(Path(f"/proc/{pid}"))
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields else None


def _status(folder: Path) -> list[str]:
    """The fields of `stat` that follow the name, which may hold anything."""
    with suppress(OSError):
        return (folder / "stat").read_bytes().rpartition(b")")[2].decode().split()
    return []
