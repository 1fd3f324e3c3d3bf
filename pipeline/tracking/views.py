"""What MLflow is told about a run, besides what its folder holds."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..records import Summary
from .database import local_uri

REPORT_KEY_PREFIX = "report-"
QUIET_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    # Its default of several minutes would hold up the end of a run whose results are safe already.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "60",
}


def tracking_uri(output_dir: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or local_uri(output_dir)


@dataclass(frozen=True, kw_only=True)
class View:
    """An MLflow run. Its `key` finds it again, so that a restart adds no second one."""

    experiment: str
    name: str
    key: str
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Repeats:
    """Runs that are shown as one. `curve` has their lines of curves.csv."""

    folders: list[Path]
    n: int
    curve: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class RunView(View):
    """Of several repeats, each `is_sample` and gives only its traces. A last view with `repeats` gives the figures."""

    folder: Path
    summary: Summary
    sweep: View | None
    has_ended: bool
    is_sample: bool = False
    repeats: Repeats | None = None


@dataclass(frozen=True, kw_only=True)
class AggregateView(View):
    """A run that has no journal, such as a sweep's parent."""

    complete: bool = True
    metrics: dict[str, float | None] = field(default_factory=dict)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Forgotten(View):
    """A run to be removed from every experiment. `name` is that of its folder."""
