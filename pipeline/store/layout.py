"""The files in a run's folder. docs/formats.md describes each."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from ..errors import damaged
from ..records import Fit, PolicyVersion

FORMAT = 2  # of run.json, summary.json and latest_sweep.json

RUN_FILE = "run.json"
CONFIG_FILE = "config.yaml"
RESULTS_FILE = "results.jsonl"
SUMMARY_FILE = "summary.json"
FIT_FILE = "fit.json"
POLICY_FILE = "policy.py"
VERSIONS_FOLDER = "versions"
VERSION_SCORES_FILE = f"{VERSIONS_FOLDER}/scores.json"
LOCK_FILE = ".lock"
MANIFEST_FILE = "manifest.json"  # of a report

_FIT = TypeAdapter(Fit)
_VERSIONS = TypeAdapter(list[PolicyVersion])

T = TypeVar("T")


def read_fit(folder: Path) -> Fit | None:
    """Returns what the run's strategy learned, if it has learned anything."""
    return _read_if_there(folder / FIT_FILE, _FIT)


def read_versions(folder: Path) -> list[PolicyVersion]:
    """Returns the scores of each version of the run's policy. Only an IPP run has any."""
    return _read_if_there(folder / VERSION_SCORES_FILE, _VERSIONS) or []


def runs_in_manifest(path: Path) -> list[str]:
    """Returns the names of the runs that a report includes, or nothing if the file is no report's manifest."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return list(json.loads(path.read_bytes())["runs"])
    return []


def _read_if_there(path: Path, schema: TypeAdapter[T]) -> T | None:
    if not path.exists():
        return None
    try:
        return schema.validate_python(json.loads(path.read_bytes()))
    except ValueError as error:
        raise damaged(path, error, "Delete it, and the run's command makes it again from the cache") from error
