"""MLflow's server as `thinkrun ui` starts it, through the `mlflow.app` entry point."""

import json
import sys
from pathlib import Path

from mlflow.entities import ViewType
from mlflow.server import app as pages
from mlflow.server.fastapi_app import app
from mlflow.server.handlers import _get_tracking_store

__all__ = ["app"]

_LATEST_RUNS = 200

# Without its auth extra, MLflow tries this import anew in every search for runs, and a request that meets the
# half-imported module fails. None makes Python refuse the import at once.
sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]


def _front_page() -> str:
    """MLflow's own, with a script that sets up the list of runs before the app reads its settings."""
    store = _get_tracking_store()
    experiments = [experiment.experiment_id for experiment in store.search_experiments()]
    runs = store.search_runs(experiments, "", ViewType.ACTIVE_ONLY, _LATEST_RUNS, ["attributes.start_time DESC"])
    known = {
        "experiments": experiments,
        "latest": runs[0].info.experiment_id if runs else None,
        "sweeps": sorted({run.data.tags.get("mlflow.parentRunId", "") for run in runs} - {""}),
    }
    given, script = json.dumps(known).replace("<", "\\u003c"), Path(__file__).with_name("ui_start.js").read_text()
    page = Path(str(pages.static_folder), "index.html").read_text(encoding="utf-8")
    return page.replace("<head>", f"<head><script>({script})({given})</script>", 1)


pages.view_functions["serve"] = _front_page
