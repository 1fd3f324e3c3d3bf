"""What MLflow is told about a run, besides what its folder holds."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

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


def local_uri(output_dir: Path) -> str:
    return f"sqlite:///{output_dir.absolute() / 'mlflow.db'}"


def tracking_uri(output_dir: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or local_uri(output_dir)


class SweepView(BaseModel):
    """An MLflow run. Its `key` finds it again, so that a restart adds no second one."""

    experiment: str
    name: str
    key: str
    tags: dict[str, str] = {}


class RunView(SweepView):
    folder: Path
    params: dict[str, str]
    data_digest: str
    price: tuple[float | None, float | None]
    sweep: SweepView | None


class Figures(BaseModel):
    """The content of a run that has no journal, such as a sweep's parent."""

    complete: bool = True
    params: dict[str, str] = {}
    metrics: dict[str, float | None] = {}
    tables: dict[str, list[dict[str, Any]]] = {}
    files: list[Path] = []


class Update(BaseModel):
    """One request to the mirror. A run without a summary is still going."""

    uri: str
    output_dir: Path
    view: RunView | SweepView
    summary: dict[str, Any] | None = None
    figures: Figures | None = None
