"""What a run's folder holds. docs/formats.md describes each file."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from ..errors import damaged
from ..records import Fit, PolicyVersion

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
    return _read(folder / FIT_FILE, _FIT)


def read_versions(folder: Path) -> list[PolicyVersion]:
    return _read(folder / VERSION_SCORES_FILE, _VERSIONS) or []


def runs_in_manifest(path: Path) -> list[str]:
    """The names of the runs' folders. Empty if the file is no report's."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return list(json.loads(path.read_bytes())["runs"])
    return []


def _read(path: Path, form: TypeAdapter[T]) -> T | None:
    if not path.exists():
        return None
    try:
        return form.validate_python(json.loads(path.read_bytes()))
    except ValueError as error:
        raise damaged(path, error, "Delete it, and the run's command makes it again from the cache") from error
