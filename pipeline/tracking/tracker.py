"""Keeping MLflow up to date without slowing a run, or failing it."""

import os
import re
import threading
import uuid
from pathlib import Path

from ..engine.events import Observer
from ..engine.run import Run
from ..notices import note
from ..records import Result
from ..text import flatten
from . import helper
from .database import damage_advice, is_damage, local_uri
from .views import RunView, View, tracking_uri

_FOLLOW_SECONDS, _WORTH_A_NOTE_SECONDS = 1.0, 5


class Tracker(Observer):
    """A later update of a run takes the place of one that is still waiting. `close` waits for them all."""

    def __init__(self, output_dir: Path, sweep: View | None = None) -> None:
        self._output_dir, self._uri, self._sweep = output_dir, tracking_uri(output_dir), sweep
        self._is_on = os.environ.get("THINKRUN_TRACKING", "").lower() not in ("off", "0", "false")
        self._due: dict[tuple[str, str], View] = {}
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
        if (run.cell.settings.tracking.experiment, run.cell.id.fingerprint) not in self._due:
            self._show(run, has_ended=False)

    def finished(self, run: Run) -> None:
        self._show(run, has_ended=True)
        self._hurry.set()

    def log(self, view: View) -> None:
        with self._changed:
            self._due |= {(view.experiment, view.key): view} if self._is_on else {}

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
        if not (summary := run.stored):
            return
        for settings in (cell.settings for cell in (*run.cell.twins, run.cell)):
            changeable = {
                "limit": settings.limit if summary.expected == run.summary.expected else summary.expected,
                "workers": settings.workers,
                "max_cost": settings.max_cost,
                "model.price": summary.price.model_dump(),
                "stages": {stage: {"price": price.model_dump()} for stage, price in summary.stage_prices.items()},
                "dataset.path": settings.dataset.get("path"),
                "containment": summary.containment,
                "thinkrun.version": summary.thinkrun_version,
            }
            view = RunView(
                experiment=settings.tracking.experiment,
                name=run.cell.title,
                key=summary.fingerprint,
                tags=flatten(changeable) | {name: str(value) for name, value in settings.tracking.tags.items()},
                folder=run.cell.folder,
                summary=summary,
                sweep=self._sweep,
                has_ended=has_ended,
            )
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


def log_now(output_dir: Path, *views: View) -> list[str]:
    tracker = Tracker(output_dir)
    for view in views:
        tracker.log(view)
    return tracker.close()
