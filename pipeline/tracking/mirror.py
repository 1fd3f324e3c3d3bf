"""Writes views to an MLflow store. This runs in the helper process.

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
from .description import COMMAND_TAG, describe
from .mirrored_run import PARENT_TAG, SAMPLES_TAG, MirroredRun
from .store import Store
from .up_to_date import CONTENT_TAG, content_hash
from .views import REPORT_KEY_PREFIX, AggregateView, Description, RunView, View

_MAX_ERROR_CHARACTERS = 300
_KILLED = "Its command was killed. The same command goes on from there."

# The MLflow runs that this process has opened and not yet ended, by id, each with its store.
_open_runs: dict[str, Store] = {}
_applying = threading.Lock()


class _Mirror:
    """Applies the views of one command, and remembers its MLflow runs, by experiment and key, between updates."""

    def __init__(self, uri: str, output_dir: Path) -> None:
        self._store = Store(uri, output_dir)
        self._unfinished: dict[tuple[str, str], MirroredRun] = {}
        self._parent_ids: dict[tuple[str, str], str] = {}

    def show_run(self, view: RunView) -> None:
        """Sends the run's new traces and, once it has ended, its figures."""
        key = (view.experiment, view.key)
        with locked(view.run.folder / ".tracking"):
            # Taken out first, so that after a failure the next update looks again at what the store holds.
            run = self._unfinished.pop(key, None)
            if run is None:
                run = MirroredRun(self._store, view, self._parent_id(view))
            _open_runs[run.id] = self._store
            if view.has_ended and not view.is_sample:
                # Taken first, since another command may add to the journal meanwhile.
                content = content_hash(view)
                run.finish(view)
                self._note_content(run.id, content)
                del _open_runs[run.id]
            else:
                run.send_traces(view)
                self._unfinished[key] = run

    def show_aggregate(self, view: AggregateView) -> None:
        """Logs the view's metrics, tables and files, and ends its MLflow run."""
        store = self._store
        run, _ = store.open_run(view)
        run_id = run.info.run_id
        # MLflow refuses to change a param.
        params = {} if run.data.params else view.params
        store.log(run_id, params=params, metrics=view.metrics, tags=view.tags)
        store.log_tables(run_id, view.tables)
        for path in view.files:
            store.client.log_artifact(run_id, str(path))
        # A sweep's runs advance together, so it takes as long as the longest.
        children = [child.info for child in store.find_runs(view, f"tags.`{PARENT_TAG}` = '{run_id}'")]
        longest = max((child.end_time - child.start_time for child in children if child.end_time), default=0)
        describe(store.client, run_id, view.description)
        status = "FAILED" if view.description.reason else "FINISHED"
        store.client.set_terminated(run_id, status, run.info.start_time + longest)
        self._note_content(run_id, content_hash(view))
        _open_runs.pop(run_id, None)

    def forget(self, view: View) -> None:
        """Erases a run, every run of repeats whose figures it is a part of, and every report that includes it."""
        store = self._store
        runs = store.search_everywhere(f"tags.`{KEY_TAG}` = '{view.key}'")
        runs_of_repeats = store.search_everywhere(f"tags.`{SAMPLES_TAG}` LIKE '%{view.key}%'")
        all_reports = store.search_everywhere(f"tags.`{KEY_TAG}` LIKE '{REPORT_KEY_PREFIX}%'")
        reports = [report for report in all_reports if view.name in self._runs_of_report(report)]
        store.erase([*runs, *runs_of_repeats, *reports])

    def _note_content(self, run_id: str, content: str) -> None:
        """Records that a view has been logged in full, so that a later command can leave it out."""
        if content:
            self._store.client.set_tag(run_id, CONTENT_TAG, content)

    def _runs_of_report(self, report: Run) -> list[str]:
        """Returns the folder names of the runs that a logged report includes."""
        client = self._store.client
        run_id = report.info.run_id
        if MANIFEST_FILE not in {artifact.path for artifact in client.list_artifacts(run_id)}:
            return []
        with tempfile.TemporaryDirectory() as folder:
            return runs_in_manifest(Path(client.download_artifacts(run_id, MANIFEST_FILE, folder)))

    def _parent_id(self, view: RunView) -> str | None:
        """Returns the id of the sweep's MLflow run in this run's experiment, and opens it on first use."""
        if view.sweep is None:
            return None
        key = (view.experiment, view.sweep.key)
        if key not in self._parent_ids:
            parent, _ = self._store.open_run(replace(view.sweep, experiment=view.experiment))
            self._parent_ids[key] = parent.info.run_id
            _open_runs[parent.info.run_id] = self._store
        return self._parent_ids[key]


@lru_cache(maxsize=1)
def _mirror(uri: str, output_dir: Path, command_id: str) -> _Mirror:
    """Returns the command's mirror. `command_id` only keys the cache, so that each command starts afresh."""
    return _Mirror(uri, output_dir)


def apply(uri: str, output_dir: Path, command_id: str, view: View) -> str | None:
    """Writes a view to the store at `uri`, and returns what went wrong, if anything."""
    try:
        with _applying:
            mirror = _mirror(uri, output_dir, command_id)
            if isinstance(view, RunView):
                mirror.show_run(view)
            elif isinstance(view, AggregateView):
                mirror.show_aggregate(view)
            else:
                mirror.forget(view)
    except Exception as error:
        # Stores fail in many ways, and none of them may cost the run anything.
        cause = error.__cause__ if isinstance(error, InputError) else error
        return one_line(cause, _MAX_ERROR_CHARACTERS)
    return None


def mark_killed() -> None:
    """Marks the open MLflow runs as killed, after the command has died without ending them."""
    with _applying:
        for run_id, store in _open_runs.items():
            run = store.client.get_run(run_id)
            if run.info.status == "RUNNING":
                describe(store.client, run_id, Description(run.data.tags.get(COMMAND_TAG, ""), _KILLED))
                store.client.set_terminated(run_id, "KILLED")
