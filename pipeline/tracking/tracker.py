"""Keeps MLflow up to date without slowing a run, or failing it."""

import os
import re
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from ..engine.cell import Cell
from ..engine.events import Observer
from ..engine.run import Run
from ..engine.settings import Settings
from ..notices import note
from ..records import Figures, Result, RunState
from ..records.run import SEEDS
from ..store.stored import StoredRun
from ..text import flatten
from . import helper
from .database import damage_advice, is_damage, local_uri
from .views import NAME_SEPARATOR, Repeats, RunView, View, setting_in_name, tracking_uri

_SECONDS_BETWEEN_UPDATES = 1.0
_SECONDS_BEFORE_NOTE = 5

# The "user:password@" of a URL.
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")


def is_tracking() -> bool:
    """Tells whether runs are logged to MLflow, which THINKRUN_TRACKING can turn off."""
    return os.environ.get("THINKRUN_TRACKING", "").lower() not in ("off", "0", "false")


class Tracker(Observer):
    """Queues updates for MLflow as runs advance, and sends them to the helper process from a thread of its own.

    A later update of a run takes the place of one that is still waiting. `close` waits for them all.
    """

    def __init__(self, output_dir: Path, sweep: View | None = None) -> None:
        self._output_dir = output_dir
        self._uri = tracking_uri(output_dir)
        self._sweep = sweep
        self._command_id = uuid.uuid4().hex
        self._is_on = is_tracking()
        self._is_closing = False
        self._last_update_failed = False
        self._error: str | None = None
        # The waiting updates, by experiment and by the run's folder, or else the view's key.
        self._waiting: dict[tuple[str, Path | str], View] = {}
        self._waiting_lock = threading.Lock()
        self._send_now = threading.Event()
        self._sender = threading.Thread(target=self._keep_sending, daemon=True)
        self._sender.start()

    def started(self, run: Run) -> None:
        if run.pending():
            self._log_run(run, has_ended=False)
            self._send_now.set()

    def result(self, run: Run, result: Result) -> None:
        if (run.cell.settings.tracking.experiment, run.cell.folder) not in self._waiting:
            self._log_run(run, has_ended=False)

    def finished(self, run: Run) -> None:
        self._log_run(run, has_ended=True)
        self._send_now.set()

    def log(self, view: View) -> None:
        """Queues a view to be sent."""
        subject = view.run.folder if isinstance(view, RunView) else view.key
        with self._waiting_lock:
            if self._is_on:
                self._waiting[view.experiment, subject] = view

    def close(self) -> list[str]:
        """Waits until everything is sent, and returns what to tell the user if MLflow is not up to date."""
        self._is_closing = True
        self._send_now.set()
        try:
            self._sender.join(_SECONDS_BEFORE_NOTE)
            if self._sender.is_alive():
                note("The results are saved. Waiting for MLflow to take them in.")
            self._sender.join()
        except KeyboardInterrupt:
            self._is_on = False
            helper.kill()
            raise
        if self._error is None:
            return []
        if is_damage(self._error) and self._uri == local_uri(self._output_dir):
            return [f"The results are saved, but {damage_advice(self._output_dir)}"]
        message = _CREDENTIALS.sub("", f"MLflow at {self._uri} is not up to date: {self._error}")
        return [f"{message}\nThe results are saved. The same command logs them, and pays for nothing again."]

    def _log_run(self, run: Run, *, has_ended: bool) -> None:
        if run.stored:
            for view in views_of(run.cell, run.stored, run.stored_figures, self._sweep, has_ended=has_ended):
                self.log(view)

    def _keep_sending(self) -> None:
        """Sends the waiting updates at intervals, until the tracker is closed and none is left."""
        while self._is_on:
            if self._is_closing and not self._waiting:
                return
            self._send_now.wait(0 if self._is_closing else _SECONDS_BETWEEN_UPDATES)
            self._send_now.clear()
            for key in list(self._waiting):
                with self._waiting_lock:
                    view = self._waiting.pop(key)
                if self._is_on:
                    self._send(view)

    def _send(self, view: View) -> None:
        """Sends one update. Only the failure of a run's last update is reported to the user."""
        is_last = not isinstance(view, RunView) or view.has_ended
        if self._last_update_failed and not is_last:
            # The last update of a run sends whatever the earlier ones missed.
            return
        error = helper.apply(self._uri, self._output_dir, self._command_id, view)
        self._last_update_failed = error is not None
        if error and is_last:
            self._error = error
            # Each of a sweep's runs would wait in vain for a server that is down.
            if self._is_closing and "Max retries" in error:
                self._is_on = False


def log_now(output_dir: Path, *views: View) -> list[str]:
    """Sends views to MLflow and waits for them. Returns what to tell the user if that failed."""
    tracker = Tracker(output_dir)
    for view in views:
        tracker.log(view)
    return tracker.close()


def views_of(
    cell: Cell, run: StoredRun, figures: Figures, sweep: View | None, *, has_ended: bool, repeats: Repeats | None = None
) -> Iterator[RunView]:
    """Yields a view of the run for each experiment that it is in. Duplicate cells may name different ones."""
    instances_per_run = run.state.expected
    if repeats:
        instances_per_run //= len(repeats.folders)
    params = _params(cell)
    name = _run_name(cell, params)
    for duplicate in (*cell.duplicates, cell):
        settings = duplicate.settings
        limit = settings.limit if instances_per_run == len(cell.by_position) else instances_per_run
        yield RunView(
            experiment=settings.tracking.experiment,
            name=name,
            key=cell.repeat_group,
            tags=_tags(settings, run.state, limit),
            params=params,
            run=run,
            figures=figures,
            sweep=sweep,
            has_ended=has_ended,
            is_sample=cell.settings.repeats > 1 and not repeats,
            repeats=repeats,
        )


def _params(cell: Cell) -> dict[str, str]:
    """Returns the run's params. Repeats share one MLflow run, so they all give the first seed and their number."""
    if cell.settings.repeats == 1:
        return cell.spec.params
    seeds = {key: str(cell.first_seed) for key in SEEDS if key in cell.spec.params}
    return cell.spec.params | seeds | {"repeats": str(cell.settings.repeats)}


def _run_name(cell: Cell, params: dict[str, str]) -> str:
    """Returns a name such as "cot seed=1 · gpt-6-luna · math500", with the swept settings that it would not show."""
    already_shown = (*cell.spec.labels.values(), cell.settings.model.name)
    strategy_words = [params["strategy"]]
    for key in [*cell.swept, "repeats"]:
        if key in params and params[key] not in already_shown:
            strategy_words.append(setting_in_name(key, params[key]))
    return NAME_SEPARATOR.join([" ".join(strategy_words), params["model"], params["dataset"]])


def _tags(settings: Settings, state: RunState, limit: int | None) -> dict[str, str]:
    """Returns the user's tracking tags, and the settings that a later command may change, which params cannot hold."""
    changeable = {
        "limit": limit,
        "workers": settings.workers,
        "max_cost": settings.max_cost,
        "model.price": state.price.model_dump(),
        "stages": {stage: {"price": price.model_dump()} for stage, price in state.stage_prices.items()},
        "dataset.path": settings.dataset.get("path"),
        "containment": state.containment,
        "thinkrun.version": state.thinkrun_version,
    }
    tracking_tags = {name: str(value) for name, value in settings.tracking.tags.items()}
    return flatten(changeable) | tracking_tags
