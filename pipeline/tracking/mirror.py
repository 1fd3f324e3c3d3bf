"""Applying views to an MLflow store, in the helper process.

Every update can be applied again, so a run that is killed at any point ends as one MLflow run with each trace once.
"""

import tempfile
import threading
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mlflow.entities import Run

from ..errors import InputError
from ..storage import locked
from ..store.layout import MANIFEST_FILE, runs_in_manifest
from ..text import one_line
from .database import KEY_TAG
from .mirrored_run import SAMPLES_TAG, MirroredRun
from .store import Store
from .views import REPORT_KEY_PREFIX, AggregateView, RunView, View

_running: dict[str, Store] = {}
_applying = threading.Lock()


class _Mirror:
    """What is kept for the length of one command."""

    def __init__(self, uri: str, output_dir: Path) -> None:
        self._store = Store(uri, output_dir)
        self._following: dict[tuple[str, str], MirroredRun] = {}
        self._parents: dict[tuple[str, str], str] = {}

    def show_run(self, view: RunView) -> None:
        with locked(view.folder / ".tracking"):
            # Taken out first, so that after a failure the next update looks again at what the store holds.
            run = self._following.pop(key := (view.experiment, view.key), None)
            run = run or MirroredRun(self._store, view, self._parent(view))
            _running[run.id] = self._store
            if view.has_ended and not view.is_sample:
                run.finish(view)
                del _running[run.id]
            else:
                run.send_traces(view)
                self._following[key] = run

    def show_figures(self, figures: AggregateView) -> None:
        store, run = self._store, self._store.open_run(figures)[0]
        run_id, params = run.info.run_id, {} if run.data.params else figures.params
        store.log(run_id, params=params, metrics=figures.metrics, tags=figures.tags)
        store.log_tables(run_id, figures.tables)
        for path in figures.files:
            store.client.log_artifact(run_id, str(path))
        # A sweep's runs advance together, so it takes as long as the longest.
        children = (child.info for child in store.find_runs(figures, f"tags.`mlflow.parentRunId` = '{run_id}'"))
        longest = max((child.end_time - child.start_time for child in children if child.end_time), default=0)
        store.client.set_terminated(run_id, "FINISHED" if figures.complete else "FAILED", run.info.start_time + longest)
        _running.pop(run_id, None)

    def forget(self, view: View) -> None:
        """With every run of repeats whose figures it is a part of, and every report that includes it."""
        store = self._store
        own = store.search_everywhere(f"tags.`{KEY_TAG}` = '{view.key}'")
        of_repeats = store.search_everywhere(f"tags.`{SAMPLES_TAG}` LIKE '%{view.key}%'")
        reports = store.search_everywhere(f"tags.`{KEY_TAG}` LIKE '{REPORT_KEY_PREFIX}%'")
        quoting = [report for report in reports if view.name in self._runs_of_report(report)]
        store.erase([*own, *of_repeats, *quoting])

    def _runs_of_report(self, report: Run) -> list[str]:
        client, run_id = self._store.client, report.info.run_id
        if MANIFEST_FILE not in {artifact.path for artifact in client.list_artifacts(run_id)}:
            return []
        with tempfile.TemporaryDirectory() as folder:
            return runs_in_manifest(Path(client.download_artifacts(run_id, MANIFEST_FILE, folder)))

    def _parent(self, view: RunView) -> str | None:
        if view.sweep and (key := (view.experiment, view.sweep.key)) not in self._parents:
            self._parents[key] = self._store.open_run(replace(view.sweep, experiment=view.experiment))[0].info.run_id
            _running[self._parents[key]] = self._store
        return self._parents[view.experiment, view.sweep.key] if view.sweep else None


@lru_cache(maxsize=1)
def _mirror(uri: str, output_dir: Path, command: str) -> _Mirror:
    return _Mirror(uri, output_dir)


def apply(uri: str, output_dir: Path, command: str, view: View) -> str | None:
    try:
        with _applying:
            mirror = _mirror(uri, output_dir, command)
            if isinstance(view, RunView):
                mirror.show_run(view)
            elif isinstance(view, AggregateView):
                mirror.show_figures(view)
            else:
                mirror.forget(view)
    except Exception as failure:
        # Stores fail in many ways, and none of them may cost the run anything.
        return one_line(failure.__cause__ if isinstance(failure, InputError) else failure, 300)
    return None


def mark_killed() -> None:
    """The command died without a word."""
    with _applying:
        for run_id, store in _running.items():
            if store.client.get_run(run_id).info.status == "RUNNING":
                store.client.set_terminated(run_id, "KILLED")
