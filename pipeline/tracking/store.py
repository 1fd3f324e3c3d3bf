"""Opens an MLflow store safely, and finds, makes and erases runs in it."""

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
from .database import DATABASE_FILE, KEY_TAG, artifacts_uri, compact, has_database, local_uri, relocate_artifacts
from .up_to_date import CONTENT_TAG
from .views import NAME_SEPARATOR, View, setting_in_name

_MAX_KEY_CHARACTERS = 250
_MAX_KEY_CHARACTERS_BEFORE_HASH = 240
_MAX_VALUE_CHARACTERS = 5_000
_MAX_SETTINGS_IN_NAME = 4
_MAX_RUNS_FOUND = 10_000
_TRACES_PER_PAGE = 500
_TRACES_PER_DELETION = 100
_NAME_TAG = "thinkrun.name"

# Any character but a letter, a digit, "_", ".", " " or "-"; or leading dots, as in "..".
_NOT_ALLOWED_IN_KEY = re.compile(r"[^\w. -]|^\.+")


class Store:
    """An MLflow store: the SQLite file in the output folder, which is made on first use, or the one at another URI."""

    def __init__(self, uri: str, output_dir: Path) -> None:
        self._output_dir = output_dir
        self._is_local = uri == local_uri(output_dir)
        self._lock_file = output_dir / "locks" / "mlflow"
        self._experiment_ids: dict[str, str] = {}
        # MLflow remembers a run's folder by its id, which a copy of the store shares.
        _artifact_repos_cache.clear()
        with locked(self._lock_file):
            if self._is_local and has_database(output_dir):
                relocate_artifacts(output_dir)
            elif self._is_local:
                _create_database(output_dir / DATABASE_FILE)
            self.client = MlflowClient(uri)
            self.tracing = TracingClient(uri)
        if self._is_local:
            # An earlier command's connections may lead to a file that has since been deleted.
            self.tracing.store.engine.dispose()

    def find_runs(self, view: View, where: str) -> list[Run]:
        """Returns the runs in the view's experiment that match an MLflow filter."""
        return list(self.client.search_runs([self._experiment_id(view.experiment)], where))

    def search_everywhere(self, where: str) -> list[Run]:
        """Returns the runs that match an MLflow filter in all experiments, and among deleted runs too."""
        experiment_ids = [experiment.experiment_id for experiment in self.client.search_experiments(ViewType.ALL)]
        return list(self.client.search_runs(experiment_ids, where, ViewType.ALL, _MAX_RUNS_FOUND))

    def erase(self, runs: Sequence[Run]) -> None:
        """Deletes runs with their traces and artifacts.

        MLflow only marks a run as deleted. From the store in the output folder, its data are removed as well.
        """
        for run in runs:
            run_id = run.info.run_id
            # They are all listed first, because deleting would shift the pages of the search.
            trace_ids = list(self.trace_ids(run))
            for batch in batched(trace_ids, _TRACES_PER_DELETION):
                self.client.delete_traces(run.info.experiment_id, trace_ids=batch)
            self.client.delete_run(run_id)
            shutil.rmtree(self._output_dir / "artifacts" / run_id, ignore_errors=True)
            if self._is_local:
                self.tracing.store._hard_delete_run(run_id)
        if runs and self._is_local:
            compact(self._output_dir)

    def open_run(self, view: View) -> tuple[Run, bool]:
        """Returns the view's run, and whether it had to be made."""
        with locked(self._lock_file):
            if existing := self.find_runs(view, f"tags.`{KEY_TAG}` = '{view.key}'"):
                run = existing[0]
                # The run is about to change, and an update that fails half-way must not leave it marked as up to date.
                if CONTENT_TAG in run.data.tags:
                    self.client.delete_tag(run.info.run_id, CONTENT_TAG)
                return run, False
            name_hash = digest(view.name)[:12]
            namesakes = self.find_runs(view, f"tags.`{_NAME_TAG}` = '{name_hash}'")
            run = self.client.create_run(
                self._experiment_id(view.experiment),
                tags={KEY_TAG: view.key, _NAME_TAG: name_hash},
                run_name=_distinct_name(view, namesakes),
            )
            return run, True

    def trace_ids(self, run: Run) -> Iterator[str]:
        """Yields the ids of the run's traces, which it reads a page at a time."""
        page_token = None
        while True:
            page = self.client.search_traces(
                locations=[run.info.experiment_id],
                run_id=run.info.run_id,
                include_spans=False,
                max_results=_TRACES_PER_PAGE,
                page_token=page_token,
            )
            for trace in page:
                yield trace.info.trace_id
            page_token = page.token
            if not page_token:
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
        """Logs params, metrics and tags in one batch, under keys that MLflow accepts.

        An unknown figure is left out, since MLflow would show it as a number.
        """
        now = int(time.time() * 1000)
        known_metrics = []
        for key, value in _with_distinct_keys(metrics or {}).items():
            if value is not None and math.isfinite(value):
                known_metrics.append(Metric(key, float(value), now, step))
        self.client.log_batch(
            run_id,
            metrics=known_metrics,
            params=[Param(_safe_key(name), text[:_MAX_VALUE_CHARACTERS]) for name, text in (params or {}).items()],
            tags=[RunTag(_safe_key(name), text[:_MAX_VALUE_CHARACTERS]) for name, text in (tags or {}).items()],
        )

    def log_tables(self, run_id: str, tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
        """Logs tables, given as rows by file name, in the format of MLflow's `log_table`.

        That method cannot be used, because it appends to the table of an earlier attempt.
        """
        for path, rows in tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            # The UI reads a dot in a column's name as a path, and shows nothing.
            headers = [column.replace(".", "/") for column in columns]
            data = [[row.get(column) for column in columns] for row in rows]
            self.client.log_text(run_id, json.dumps({"columns": headers, "data": data}), path)
        artifacts = [{"path": path, "type": "table"} for path in tables]
        self.client.set_tag(run_id, "mlflow.loggedArtifacts", json.dumps(artifacts))

    def _experiment_id(self, name: str) -> str:
        if name not in self._experiment_ids:
            self._experiment_ids[name] = self._find_or_create_experiment(name)
        return self._experiment_ids[name]

    def _find_or_create_experiment(self, name: str) -> str:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            is_server = self.client.tracking_uri.startswith(("http", "databricks"))
            artifacts = None if is_server else artifacts_uri(self._output_dir)
            return self.client.create_experiment(name, artifacts, {"mlflow.experimentKind": "custom_model_development"})
        if experiment.lifecycle_stage != "active":
            raise ValueError(f"the experiment {name} was deleted; restore it, or set tracking.experiment")
        return str(experiment.experiment_id)


def _distinct_name(view: View, namesakes: Sequence[Run]) -> str:
    """Returns a name that tells the view's run from earlier runs of the same name.

    It adds the settings in which they differ, or failing that the end of the view's key.
    """
    if not namesakes:
        return view.name
    differences = []
    for key, value in view.params.items():
        if any(run.data.params.get(_safe_key(key)) != value for run in namesakes):
            differences.append(setting_in_name(key, value))
    first_part, separator, other_parts = view.name.partition(NAME_SEPARATOR)
    name = " ".join([first_part, *differences[:_MAX_SETTINGS_IN_NAME]]) + separator + other_parts
    taken_names = {view.name, *(run.info.run_name for run in namesakes)}
    if name in taken_names:
        return name + NAME_SEPARATOR + view.key[-6:]
    return name


def _create_database(path: Path) -> None:
    """Makes an empty store at `path`.

    It is built under another name first: a database whose migrations were cut short can never be opened again.
    """
    with tempfile.TemporaryDirectory() as folder:
        # MLflow runs its migrations on first use.
        MlflowClient(local_uri(Path(folder))).search_experiments()
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(Path(folder, DATABASE_FILE))) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
        draft.replace(path)


def _with_distinct_keys(metrics: Mapping[str, float | None]) -> dict[str, float | None]:
    """Returns the metrics under keys that MLflow accepts. Names that would get the same key get a hash as well."""
    keys = {name: _safe_key(name.replace("<", "lt ").replace(">", "gt ")) for name in metrics}
    uses = Counter(keys.values())
    renamed = {}
    for name, key in keys.items():
        if uses[key] > 1 and key != name:
            key = f"{key[:_MAX_KEY_CHARACTERS_BEFORE_HASH]} {digest(name)[:4]}"
        renamed[key] = metrics[name]
    return renamed


def _safe_key(name: str) -> str:
    """Returns a name as a key that MLflow accepts: with few signs, and none that could be a path out of a folder."""
    parts = [_NOT_ALLOWED_IN_KEY.sub("_", part) or "_" for part in name.split("/")]
    return "/".join(parts)[:_MAX_KEY_CHARACTERS]
