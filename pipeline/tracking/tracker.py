"""Keeping MLflow up to date without slowing a run, or failing it.

The work is done by a helper process (mirror.py): MLflow takes seconds to load, and a trace costs more processor time
than the call that it shows.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .views import QUIET_ENVIRONMENT, Figures, RunView, SweepView, Update, tracking_uri

_FOLLOW_SECONDS = 1.0


class _Mirror:
    """One helper serves the whole process."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._turn = threading.Lock()

    def apply(self, update: Update) -> str | None:
        """What went wrong, if anything."""
        with self._turn:
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", f"{__package__}.mirror"],
                    env={**QUIET_ENVIRONMENT, **os.environ},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    text=True,
                    start_new_session=True,
                )
            assert self._process.stdin is not None
            assert self._process.stdout is not None
            try:
                print(json.dumps(update.model_dump(mode="json")), file=self._process.stdin, flush=True)
                error: str | None = json.loads(self._process.stdout.readline())
            except (OSError, ValueError):
                self._process.kill()
                self._process.wait()
                return "its helper process ended"
            return error

    def kill(self) -> None:
        if self._process:
            self._process.kill()


_mirror = _Mirror()


class Tracker:
    """Updates are queued and applied in order. `close` waits for them."""

    def __init__(self, output_dir: Path) -> None:
        self._output_dir, self._uri = output_dir, tracking_uri(output_dir)
        self._queue = ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None
        self._followed_at = -_FOLLOW_SECONDS
        self._following = True
        self._error: str | None = None

    def follow(self, view: RunView) -> None:
        """Show the traces so far, unless the last update is recent or still under way."""
        idle = self._latest is None or self._latest.done()
        if self._following and idle and time.monotonic() >= self._followed_at + _FOLLOW_SECONDS:
            self._followed_at = time.monotonic()
            self._latest = self._queue.submit(self._apply, view)

    def finish(self, view: RunView, summary: dict[str, Any]) -> None:
        self._latest = self._queue.submit(self._apply, view, summary=summary)

    def log(self, view: SweepView, figures: Figures) -> None:
        self._latest = self._queue.submit(self._apply, view, figures=figures)

    def close(self) -> str | None:
        """What to tell the user, if MLflow is not up to date."""
        try:
            self._queue.shutdown()
        except KeyboardInterrupt:
            self._queue.shutdown(wait=False, cancel_futures=True)
            _mirror.kill()
            raise
        if self._error is None:
            return None
        message = f"MLflow at {self._uri} is not up to date: {self._error}"
        without_login = re.sub(r"(?<=://)[^/@\s]+@", "", message)
        return f"{without_login}\nThe results are saved. The same command logs them, and pays for nothing again."

    def _apply(self, view: SweepView, **content: Any) -> None:
        error = _mirror.apply(Update(uri=self._uri, output_dir=self._output_dir, view=view, **content))
        # The last update of a run sends whatever the earlier ones missed.
        self._following = error is None
        if content and error:
            self._error = error
