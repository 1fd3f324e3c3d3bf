"""Adapts MLflow's server for `thinkrun ui`, which loads this through the `mlflow.app` entry point."""

import json
import sys
from pathlib import Path

from mlflow.entities import ViewType
from mlflow.server import app as flask_app
from mlflow.server.fastapi_app import app
from mlflow.server.handlers import _get_tracking_store

__all__ = ["app"]

_LATEST_RUNS = 200
# Prompts and replies are in code blocks, which MLflow neither wraps nor shows from their start.
_STYLE = "pre { max-height: none !important } pre code { white-space: pre-wrap !important; overflow-wrap: anywhere }"

# Without its auth extra, MLflow tries this import anew in every search for runs, and a request that meets the
# half-imported module fails. None makes Python refuse the import at once.
sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]


def _front_page() -> str:
    """Returns MLflow's front page, with a script that sets up the list of runs before the app reads its settings."""
    script = Path(__file__).with_name("ui_start.js").read_text()
    # With "<" escaped, no value can close the script element.
    argument = json.dumps(_store_overview()).replace("<", "\\u003c")
    page = Path(str(flask_app.static_folder), "index.html").read_text(encoding="utf-8")
    return page.replace("<head>", f"<head><script>({script})({argument})</script><style>{_STYLE}</style>", 1)


def _store_overview() -> dict[str, object]:
    """Returns the ids that ui_start.js needs: of all experiments, of the one last used, and of recent sweeps."""
    store = _get_tracking_store()
    experiment_ids = [experiment.experiment_id for experiment in store.search_experiments()]
    runs = store.search_runs(experiment_ids, "", ViewType.ACTIVE_ONLY, _LATEST_RUNS, ["attributes.start_time DESC"])
    parent_ids = {run.data.tags.get("mlflow.parentRunId", "") for run in runs}
    return {
        "experiments": experiment_ids,
        "latest": runs[0].info.experiment_id if runs else None,
        "sweeps": sorted(parent_ids - {""}),
    }


flask_app.view_functions["serve"] = _front_page
