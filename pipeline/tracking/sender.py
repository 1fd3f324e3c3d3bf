"""Hands views to the helper process from a thread of its own, so that MLflow neither slows a run nor fails it."""

import re
import threading
import uuid
from pathlib import Path
from typing import Self

from ..notices import note
from . import helper
from .database import damage_advice, is_damage, local_uri
from .environment import is_tracking, tracking_uri
from .up_to_date import is_up_to_date
from .views import RunView, View

_SECONDS_BETWEEN_UPDATES = 1.0
_SECONDS_BEFORE_NOTE = 5

# The "user:password@" of a URL.
_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")


class Sender:
    """A queue of updates for MLflow, which are sent inside its `with` block. The block's end waits for them all.

    A later update of a run takes the place of one that is still waiting.
    """

    def __init__(self, output_dir: Path) -> None:
        self._output_dir = output_dir
        self._uri = tracking_uri(output_dir)
        self._command_id = uuid.uuid4().hex
        self._is_on = is_tracking()
        self._is_closing = False
        self._has_sent = False
        self._last_update_failed = False
        self._error: str | None = None
        # The waiting updates, by experiment and by the run's folder, or else the view's key.
        self._waiting: dict[tuple[str, Path | str], View] = {}
        self._waiting_lock = threading.Lock()
        self._send_now = threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits until everything is sent."""
        self._is_closing = True
        self._send_now.set()
        try:
            self._thread.join(_SECONDS_BEFORE_NOTE)
            if self._thread.is_alive():
                note("The results are saved. Waiting for MLflow to take them in.")
            self._thread.join()
        except KeyboardInterrupt:
            self._is_on = False
            helper.kill()
            raise

    @property
    def problems(self) -> list[str]:
        """What to tell the user, after the block, if MLflow is not up to date."""
        if self._error is None:
            return []
        if is_damage(self._error) and self._uri == local_uri(self._output_dir):
            return [f"The results are saved, but {damage_advice(self._output_dir)}"]
        message = _CREDENTIALS.sub("", f"MLflow at {self._uri} is not up to date: {self._error}")
        return [f"{message}\nThe results are saved. The same command logs them, and pays for nothing again."]

    def log(self, view: View) -> None:
        """Queues a view to be sent."""
        subject = view.run.folder if isinstance(view, RunView) and not view.repeats else view.key
        with self._waiting_lock:
            if self._is_on:
                self._waiting[view.experiment, subject] = view

    def is_waiting(self, experiment: str, folder: Path) -> bool:
        """Tells whether an update of this run is in the queue."""
        return (experiment, folder) in self._waiting

    def hurry(self) -> None:
        """Sends what is in the queue now, and not at the next interval."""
        self._send_now.set()

    def _keep_sending(self) -> None:
        """Sends the waiting updates at intervals, until the block has ended and none is left."""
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
        # A command that has nothing new to log does not wait for MLflow to load.
        if not self._has_sent and is_up_to_date(self._uri, self._output_dir, view):
            return
        self._has_sent = True
        error = helper.apply(self._uri, self._output_dir, self._command_id, view)
        self._last_update_failed = error is not None
        if error and is_last:
            self._error = error
            # Each of a sweep's runs would wait in vain for a server that is down.
            if self._is_closing and "Max retries" in error:
                self._is_on = False


def log_now(output_dir: Path, *views: View) -> list[str]:
    """Sends views to MLflow and waits for them. Returns what to tell the user if that failed."""
    with Sender(output_dir) as sender:
        for view in views:
            sender.log(view)
    return sender.problems
