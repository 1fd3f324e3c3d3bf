"""Starts and stops the helper process that talks to MLflow.

It is a process apart because MLflow takes seconds to load, and more processor time for a trace than its call does.
"""

import atexit
import gc
import importlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from .environment import QUIET_ENVIRONMENT, is_tracking

if TYPE_CHECKING:
    from .views import View

_ATTEMPTS = 2
_NICENESS = 10
_ALLOCATIONS_PER_COLLECTION = 50_000
_PARENT_POLL_SECONDS = 0.2
_LIBRARIES_NOT_NEEDED = ("pandas", "pyarrow", "scipy")
_STDOUT = 1
_STDERR = 2


@cache
def _helper() -> ProcessPoolExecutor:
    # PYTHONSAFEPATH keeps a user's own numbers.py, say, from being imported in place of Python's.
    environment = {**QUIET_ENVIRONMENT, **os.environ, "PYTHONSAFEPATH": "1"}
    return ProcessPoolExecutor(1, initializer=_set_up_helper, initargs=(os.getpid(),), env=environment)


@contextmanager
def started_early() -> Iterator[None]:
    """Lets the helper load MLflow while the command loads its own libraries. If it is not needed, nobody waits."""
    if not is_tracking():
        yield
        return
    loading = _helper().submit(_load_mlflow)
    try:
        yield
    finally:
        if not loading.done():
            kill()


def apply(uri: str, output_dir: Path, command_id: str, view: "View") -> str | None:
    """Has the helper write a view to MLflow, and returns what went wrong, if anything.

    A helper that has died is replaced once.
    """
    for _ in range(_ATTEMPTS):
        try:
            error: str | None = _helper().submit(_apply_in_helper, uri, output_dir, command_id, view).result()
            return error
        except (BrokenProcessPool, OSError, RuntimeError):
            _helper.cache_clear()
    return "its helper process ended"


def kill() -> None:
    """Ends the helper at once, without waiting for its update."""
    _helper().shutdown(wait=False, kill_workers=True)
    _helper.cache_clear()


def _load_mlflow() -> None:
    """Imports MLflow as quickly as it can be."""
    # MLflow works without these libraries, but imports them if it finds them.
    hidden = [name for name in _LIBRARIES_NOT_NEEDED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        importlib.import_module("mlflow.store.tracking.sqlalchemy_store")
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


def _apply_in_helper(uri: str, output_dir: Path, command_id: str, view: "View") -> str | None:
    from . import mirror

    return mirror.apply(uri, output_dir, command_id, view)


def _set_up_helper(parent_pid: int) -> None:
    """Makes this process a silent one in the background, which ends when the command does."""
    # In a process group of its own, it does not get the terminal's Ctrl-C, which is for the command to handle.
    os.setpgid(0, 0)
    os.nice(_NICENESS)
    # Unloading MLflow would keep the command waiting for a second.
    atexit.register(os._exit, 0)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    for stream in (_STDOUT, _STDERR):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(_PARENT_POLL_SECONDS)
    try:
        # It is looked up, not imported: if it was never loaded, no run was opened.
        sys.modules[f"{__package__}.mirror"].mark_killed()
    finally:
        os._exit(0)
