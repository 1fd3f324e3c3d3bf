"""Keeping MLflow up to date without slowing a run, or failing it."""

import os
import re
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from ..engine.cell import Cell
from ..engine.events import Observer
from ..engine.run import Run
from ..engine.run_id import SEEDS
from ..notices import note
from ..records import Result, Summary
from ..text import flatten, one_line
from . import helper
from .database import damage_advice, is_damage, local_uri
from .views import Repeats, RunView, View, tracking_uri

_FOLLOW_SECONDS, _WORTH_A_NOTE_SECONDS = 1.0, 5


def is_tracking() -> bool:
    return os.environ.get("THINKRUN_TRACKING", "").lower() not in ("off", "0", "false")


class Tracker(Observer):
    """A later update of a run takes the place of one that is still waiting. `close` waits for them all."""

    def __init__(self, output_dir: Path, sweep: View | None = None) -> None:
        self._output_dir, self._uri, self._sweep = output_dir, tracking_uri(output_dir), sweep
        self._is_on = is_tracking()
        self._due: dict[tuple[str, object], View] = {}
        self._changed, self._hurry = threading.Lock(), threading.Event()
        self._is_closing, self._is_following = False, True
        self._error: str | None = None
        self._sender = threading.Thread(target=self._send, args=(uuid.uuid4().hex,), daemon=True)
        self._sender.start()

    def started(self, run: Run) -> None:
        if run.pending():
            self._show(run, has_ended=False)
            self._hurry.set()

    def result(self, run: Run, result: Result) -> None:
        if (run.cell.settings.tracking.experiment, run.cell.folder) not in self._due:
            self._show(run, has_ended=False)

    def finished(self, run: Run) -> None:
        self._show(run, has_ended=True)
        self._hurry.set()

    def log(self, view: View) -> None:
        with self._changed:
            self._due |= {(view.experiment, getattr(view, "folder", view.key)): view} if self._is_on else {}

    def close(self) -> list[str]:
        """What to tell the user, if MLflow is not up to date."""
        self._is_closing = True
        self._hurry.set()
        try:
            self._sender.join(_WORTH_A_NOTE_SECONDS)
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
        message = re.sub(r"(?<=://)[^/@\s]+@", "", f"MLflow at {self._uri} is not up to date: {self._error}")
        return [f"{message}\nThe results are saved. The same command logs them, and pays for nothing again."]

    def _show(self, run: Run, *, has_ended: bool) -> None:
        for view in views_of(run.cell, run.stored, self._sweep, has_ended=has_ended) if run.stored else ():
            self.log(view)

    def _send(self, command: str) -> None:
        while self._is_on and not (self._is_closing and not self._due):
            self._hurry.wait(0 if self._is_closing else _FOLLOW_SECONDS)
            self._hurry.clear()
            for key in list(self._due):
                with self._changed:
                    view = self._due.pop(key)
                is_last = not isinstance(view, RunView) or view.has_ended
                # The last update of a run sends whatever the earlier ones missed.
                if self._is_on and (is_last or self._is_following):
                    error = helper.apply(self._uri, self._output_dir, command, view)
                    self._is_following = error is None
                    self._error = error if error and is_last else self._error
                    # Each of a sweep's runs would wait in vain for a server that is down.
                    self._is_on &= not (is_last and self._is_closing and "Max retries" in (error or ""))


def views_of(
    cell: Cell, summary: Summary, sweep: View | None, *, has_ended: bool, repeats: Repeats | None = None
) -> Iterator[RunView]:
    """One for each experiment that the run is in."""
    expected, params = summary.expected // len(repeats.folders if repeats else [cell]), summary.params
    if (count := cell.settings.repeats) > 1:
        params = params | {key: str(cell.first_seed) for key in SEEDS if key in params} | {"repeats": str(count)}
    told = [
        f"{key}={one_line(params[key], 40)}"
        for key in [*cell.swept, "repeats"]
        if key in params and params[key] not in (*cell.id.labels.values(), cell.settings.model.name)
    ]
    for settings in (one.settings for one in (*cell.twins, cell)):
        changeable = {
            "limit": settings.limit if expected == len(cell.by_position) else expected,
            "workers": settings.workers,
            "max_cost": settings.max_cost,
            "model.price": summary.price.model_dump(),
            "stages": {stage: {"price": price.model_dump()} for stage, price in summary.stage_prices.items()},
            "dataset.path": settings.dataset.get("path"),
            "containment": summary.containment,
            "thinkrun.version": summary.thinkrun_version,
        }
        yield RunView(
            experiment=settings.tracking.experiment,
            name=" · ".join([" ".join([params["strategy"], *told]), params["model"], params["dataset"]]),
            key=cell.line,
            tags=flatten(changeable) | {name: str(value) for name, value in settings.tracking.tags.items()},
            params=params,
            folder=cell.folder,
            summary=summary,
            sweep=sweep,
            has_ended=has_ended,
            is_sample=count > 1 and not repeats,
            repeats=repeats,
        )


def log_now(output_dir: Path, *views: View) -> list[str]:
    tracker = Tracker(output_dir)
    for view in views:
        tracker.log(view)
    return tracker.close()
