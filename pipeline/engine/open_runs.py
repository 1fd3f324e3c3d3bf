"""Opening the runs of a command, no more of them at once than there can be open files for."""

import threading

from ..notices import note
from .run import Run


class OpenRuns:
    """The runs that are open. Many threads may use it."""

    def __init__(self, most_open: int) -> None:
        self._opening = threading.Lock()
        self._room = threading.Semaphore(most_open)
        self._opened: set[Run] = set()
        self._has_told_of_waiting = False

    def open(self, run: Run) -> bool:
        """Opens the run. Returns False if too many are open, or another process has this one."""
        # One at a time, which is no slower, and lets the first runs send their requests meanwhile.
        with self._opening:
            if not self._room.acquire(blocking=False):
                return False
            self._opened.add(run)
            if run.open():
                return True
            self._opened.remove(run)
            self._room.release()
            if not self._has_told_of_waiting:
                self._has_told_of_waiting = True
                note(f"Waiting for another process that is running {run.cell.folder.name}")
            return False

    def note_closed(self, run: Run) -> None:
        if run in self._opened:
            self._room.release()
