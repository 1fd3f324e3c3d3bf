"""Keeping a command within the number of files that the system lets a process have open."""

import resource
from collections.abc import Iterable
from contextlib import suppress

from ..models.client import model_key
from ..models.model import ENTRIES_A_WORKER
from ..models.settings import StageModels
from ..notices import warn

_FILES_FOR_THE_REST = 64
_FILES_A_SANDBOX = 4
_FILES_A_CALL = 2  # its connection and its ledger


def within_open_files(workers: int, all_models: Iterable[StageModels], runs: int) -> tuple[int, int]:
    """Returns how many workers there can be, and how many runs open at once. The limit is raised if it can be."""
    distinct_models = {model_key(model) for models in all_models for model in models.by_key.values()}
    files_a_worker = (ENTRIES_A_WORKER + _FILES_A_CALL) * len(distinct_models) + _FILES_A_SANDBOX
    needed = _FILES_FOR_THE_REST + runs + files_a_worker * workers
    limit = _raise_limit_towards(needed)
    if limit >= needed:
        return workers, runs
    open_runs = min(runs, limit // 4)
    possible = max(1, (limit - _FILES_FOR_THE_REST - open_runs) // files_a_worker)
    if possible < workers:
        warn(f"Using {possible} workers, not {workers}, as only {limit} files may be open. Raise ulimit -n.")
    return min(workers, possible), open_runs


def _raise_limit_towards(needed: int) -> int:
    """Returns how many of the needed files may be open."""
    limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY or limit >= needed:
        return needed
    raised = needed if hard_limit == resource.RLIM_INFINITY else min(needed, hard_limit)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard_limit))
        return raised
    return limit
