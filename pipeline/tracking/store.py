"""An MLflow store: opening it safely, and finding or making runs in it."""

import json
import math
import re
import sqlite3
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.tracing.client import TracingClient
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from ..storage import locked
from .database import DATABASE_FILE, KEY_TAG, artifacts_uri, has_database, local_uri, settle_in
from .views import View

_MAX_VALUE_CHARACTERS = 5_000


class Store:
    def __init__(self, uri: str, output_dir: Path) -> None:
        self._output_dir, self._is_local = output_dir, uri == local_uri(output_dir)
        self._lock = output_dir / "locks" / "mlflow"
        # MLflow remembers a run's folder by its id, which a copy of the store shares.
        _artifact_repos_cache.clear()
        with locked(self._lock):
            if self._is_local and has_database(output_dir):
                settle_in(output_dir)
            elif self._is_local:
                _create_database(output_dir / DATABASE_FILE)
            self.client, self.tracing = MlflowClient(uri), TracingClient(uri)
        if self._is_local:
            # An earlier command's connections may lead to a file that has since been deleted.
            self.tracing.store.engine.dispose()
        self._experiments: dict[str, str] = {}

    def find_run(self, view: View) -> Run | None:
        if view.experiment not in self._experiments:
            self._experiments[view.experiment] = self._experiment_id(view.experiment)
        wanted = f"tags.`{KEY_TAG}` = '{view.key}'"
        return next(iter(self.client.search_runs([self._experiments[view.experiment]], wanted, max_results=1)), None)

    def open_run(self, view: View) -> tuple[Run, bool]:
        """The view's run, and whether it had to be made."""
        with locked(self._lock):
            if run := self.find_run(view):
                return run, False
            return self.client.create_run(
                self._experiments[view.experiment], None, {KEY_TAG: view.key}, view.name
            ), True

    def log(
        self,
        run_id: str,
        *,
        params: Mapping[str, str] | None = None,
        metrics: Mapping[str, float | None] | None = None,
        tags: Mapping[str, str] | None = None,
        step: int = 0,
    ) -> None:
        """An unknown figure is left out, since MLflow would show it as a number."""
        now = int(time.time() * 1000)
        known = {
            _name(name): value for name, value in (metrics or {}).items() if value is not None and math.isfinite(value)
        }
        self.client.log_batch(
            run_id,
            metrics=[Metric(name, value, now, step) for name, value in known.items()],
            params=[Param(_name(name), value[:_MAX_VALUE_CHARACTERS]) for name, value in (params or {}).items()],
            tags=[RunTag(_name(name), value[:_MAX_VALUE_CHARACTERS]) for name, value in (tags or {}).items()],
        )

    def log_tables(self, run_id: str, tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
        """In the form of `log_table`, which cannot be used because it appends to the table of an earlier attempt."""
        for path, rows in tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            data = [[row.get(column) for column in columns] for row in rows]
            self.client.log_text(run_id, json.dumps({"columns": columns, "data": data}), path)
        self.client.set_tag(
            run_id, "mlflow.loggedArtifacts", json.dumps([{"path": p, "type": "table"} for p in tables])
        )

    def _experiment_id(self, name: str) -> str:
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            is_server = self.client.tracking_uri.startswith(("http", "databricks"))
            artifacts = None if is_server else artifacts_uri(self._output_dir)
            return self.client.create_experiment(name, artifacts, {"mlflow.experimentKind": "custom_model_development"})
        if experiment.lifecycle_stage != "active":
            raise ValueError(f"the experiment {name} was deleted; restore it, or set tracking.experiment")
        return str(experiment.experiment_id)


def _create_database(path: Path) -> None:
    """Under another name first: a database whose migrations were cut short can never be opened again."""
    with tempfile.TemporaryDirectory() as folder:
        MlflowClient(local_uri(Path(folder))).search_experiments()
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(Path(folder, DATABASE_FILE))) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(path)


def _name(text: str) -> str:
    """MLflow takes few signs in a name, and none that could be read as a path out of a folder."""
    parts = [re.sub(r"[^\w. -]|^\.+", "_", part) or "_" for part in text.split("/")]
    return "/".join(parts)[:250]
