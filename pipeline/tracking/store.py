"""An MLflow store: opening it safely, and finding or making runs in it."""

import json
import math
import re
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.tracing.client import TracingClient
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from ..grouping import batched
from ..storage import digest, locked
from ..text import one_line
from .database import DATABASE_FILE, KEY_TAG, artifacts_uri, compact, has_database, local_uri, settle_in
from .views import View

_MAX_VALUE_CHARACTERS, _MAX_SETTINGS_A_NAME = 5_000, 4
_MAX_RUNS_FOUND = 10_000
_NAME_TAG = "thinkrun.name"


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

    def find_runs(self, view: View, where: str | None = None) -> list[Run]:
        """In the view's experiment. By default, the view's own."""
        if view.experiment not in self._experiments:
            self._experiments[view.experiment] = self._experiment_id(view.experiment)
        where = where or f"tags.`{KEY_TAG}` = '{view.key}'"
        return list(self.client.search_runs([self._experiments[view.experiment]], where))

    def search_everywhere(self, where: str) -> list[Run]:
        """In all experiments, and among deleted runs too."""
        experiments = [one.experiment_id for one in self.client.search_experiments(ViewType.ALL)]
        return list(self.client.search_runs(experiments, where, ViewType.ALL, _MAX_RUNS_FOUND))

    def erase(self, runs: Sequence[Run]) -> None:
        """MLflow only marks a run as deleted. From our own store, its data are removed as well."""
        for run in runs:
            run_id = run.info.run_id
            for batch in list(batched(self.trace_ids(run), 100)):
                self.client.delete_traces(run.info.experiment_id, trace_ids=batch)
            self.client.delete_run(run_id)
            shutil.rmtree(self._output_dir / "artifacts" / run_id, ignore_errors=True)
            if self._is_local:
                self.tracing.store._hard_delete_run(run_id)
        if runs and self._is_local:
            compact(self._output_dir)

    def open_run(self, view: View) -> tuple[Run, bool]:
        """The view's run, and whether it had to be made."""
        with locked(self._lock):
            if found := self.find_runs(view):
                return found[0], False
            tags = {KEY_TAG: view.key, _NAME_TAG: digest(view.name)[:12]}
            name = _told_apart(view, self.find_runs(view, f"tags.`{_NAME_TAG}` = '{tags[_NAME_TAG]}'"))
            return self.client.create_run(self._experiments[view.experiment], None, tags, name), True

    def trace_ids(self, run: Run) -> Iterator[str]:
        token, where = None, {"locations": [run.info.experiment_id], "run_id": run.info.run_id}
        while True:
            page = self.client.search_traces(**where, include_spans=False, max_results=500, page_token=token)
            yield from (trace.info.trace_id for trace in page)
            if not (token := page.token):
                return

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
        named = _with_names(metrics or {})
        known = {name: value for name, value in named.items() if value is not None and math.isfinite(value)}
        self.client.log_batch(
            run_id,
            metrics=[Metric(name, float(value), now, step) for name, value in known.items()],
            params=[Param(_name(name), value[:_MAX_VALUE_CHARACTERS]) for name, value in (params or {}).items()],
            tags=[RunTag(_name(name), value[:_MAX_VALUE_CHARACTERS]) for name, value in (tags or {}).items()],
        )

    def log_tables(self, run_id: str, tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
        """In the form of `log_table`, which cannot be used because it appends to the table of an earlier attempt."""
        for path, rows in tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            # The UI reads a dot in a column's name as a path, and shows nothing.
            shown = [column.replace(".", "/") for column in columns]
            data = [[row.get(column) for column in columns] for row in rows]
            self.client.log_text(run_id, json.dumps({"columns": shown, "data": data}), path)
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


def _told_apart(view: View, namesakes: Sequence[Run]) -> str:
    """With the settings in which it differs from earlier runs of its name, or failing that with its key."""
    if not namesakes:
        return view.name
    differing = [
        key for key in view.params if any(run.data.params.get(_name(key)) != view.params[key] for run in namesakes)
    ]
    first, separator, rest = view.name.partition(" · ")
    name = " ".join([first, *(f"{key}={one_line(view.params[key], 40)}" for key in differing[:_MAX_SETTINGS_A_NAME])])
    name += separator + rest
    return f"{name} · {view.key[-6:]}" if name in (view.name, *(run.info.run_name for run in namesakes)) else name


def _create_database(path: Path) -> None:
    """Under another name first: a database whose migrations were cut short can never be opened again."""
    with tempfile.TemporaryDirectory() as folder:
        MlflowClient(local_uri(Path(folder))).search_experiments()
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(Path(folder, DATABASE_FILE))) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(path)


def _with_names(metrics: Mapping[str, float | None]) -> dict[str, float | None]:
    """Names that MLflow's few signs would make alike are told apart."""
    spelled = {name: _name(name.replace("<", "lt ").replace(">", "gt ")) for name in metrics}
    counts = Counter(spelled.values())
    return {
        own if counts[own] == 1 or own == name else f"{own[:240]} {digest(name)[:4]}": metrics[name]
        for name, own in spelled.items()
    }


def _name(text: str) -> str:
    """MLflow takes few signs in a name, and none that could be read as a path out of a folder."""
    parts = [re.sub(r"[^\w. -]|^\.+", "_", part) or "_" for part in text.split("/")]
    return "/".join(parts)[:250]
