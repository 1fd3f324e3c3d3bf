"""The environment variables that say whether and where runs are logged, and those that keep MLflow quiet."""

import os
from pathlib import Path

from .database import local_uri

# Keeps MLflow from printing, and from calling out to anything but the store.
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


def is_tracking() -> bool:
    """Tells whether runs are logged to MLflow, which THINKRUN_TRACKING can turn off."""
    return os.environ.get("THINKRUN_TRACKING", "").lower() not in ("off", "0", "false")


def tracking_uri(output_dir: Path) -> str:
    """Returns where runs are logged: MLFLOW_TRACKING_URI, or else the store in the output folder."""
    return os.environ.get("MLFLOW_TRACKING_URI") or local_uri(output_dir)
