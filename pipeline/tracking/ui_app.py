"""MLflow's server as `thinkrun ui` starts it, through the `mlflow.app` entry point."""

import sys

from mlflow.server.fastapi_app import app

__all__ = ["app"]

# Without its auth extra, MLflow tries this import anew in every search for runs, and a request that meets the
# half-imported module fails. None makes Python refuse the import at once.
sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]
