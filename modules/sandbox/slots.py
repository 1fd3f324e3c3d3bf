"""Keeping to about one running program a core, across all of a user's jobs on the machine."""

import fcntl
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import joblib

_POLL_SECONDS = 0.003


class _Slots:
    """A lock file for each core that this process may use.

    Attributes:
        folder: Where the files are. All of a user's jobs share it.
        files: The lock files. Whoever holds the lock on one may run a program.
        queue: Lets only as many of this process's threads try the locks as there are files.
    """

    def __init__(self) -> None:
        count = joblib.cpu_count()
        # Named for the cores, so that jobs which a scheduler pins to different cores do not wait for each other.
        cores = sorted(os.sched_getaffinity(0))[:count] if hasattr(os, "sched_getaffinity") else range(count)
        self.folder = Path(tempfile.gettempdir(), f"thinkrun-slots-{os.getuid()}")
        self.files = [self.folder / str(core) for core in cores]
        self.queue = threading.Semaphore(len(self.files))


@cache
def _slots() -> _Slots:
    return _Slots()


@contextmanager
def slot() -> Iterator[None]:
    """Waits for a free core, and holds it for the `with` block. The kernel frees the slot if its holder dies."""
    slots = _slots()
    with slots.queue:
        slots.folder.mkdir(mode=0o700, exist_ok=True)
        while True:
            for path in slots.files:
                with path.open("ab", buffering=0) as file:
                    try:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        continue
                    yield
                    return
            time.sleep(_POLL_SECONDS)
