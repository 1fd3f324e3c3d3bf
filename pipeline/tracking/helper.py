"""The process that talks to MLflow, which takes seconds to load and more processor time for a trace than its call."""

import atexit
import gc
import os
import sys
import threading
import time
from functools import cache
from pathlib import Path

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from .views import QUIET_ENVIRONMENT, View


@cache
def _helper() -> ProcessPoolExecutor:
    # PYTHONSAFEPATH keeps a user's own numbers.py, say, from being imported in place of Python's.
    environment = {**QUIET_ENVIRONMENT, **os.environ, "PYTHONSAFEPATH": "1"}
    return ProcessPoolExecutor(1, initializer=_detach, initargs=(os.getpid(),), env=environment)


def apply(uri: str, output_dir: Path, command: str, view: View) -> str | None:
    """What went wrong, if anything. A helper that has died is replaced once."""
    for _ in range(2):
        try:
            error: str | None = _helper().submit(_apply, uri, output_dir, command, view).result()
            return error
        except (BrokenProcessPool, OSError, RuntimeError):
            _helper.cache_clear()
    return "its helper process ended"


def kill() -> None:
    _helper().shutdown(wait=False, kill_workers=True)
    _helper.cache_clear()


def _apply(uri: str, output_dir: Path, command: str, view: View) -> str | None:
    from . import mirror

    return mirror.apply(uri, output_dir, command, view)


def _detach(parent: int) -> None:
    """From the terminal, whose Ctrl-C is for the command to handle; but not from the command's life."""
    os.setpgid(0, 0)
    os.nice(10)
    # Unloading MLflow would keep the command waiting for a second.
    atexit.register(os._exit, 0)
    gc.set_threshold(50_000)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    try:
        sys.modules[f"{__package__}.mirror"].mark_killed()
    finally:
        os._exit(0)
