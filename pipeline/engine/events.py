"""What happens in a sweep, for those who show it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from .. import notices
from ..models.batches.batch import Batch
from ..records import Result
from .run import Run


class Observer:
    """Hears of a sweep's progress. Its methods are called from many threads, and should return quickly."""

    def planned(self, runs: Sequence[Run]) -> None:
        """Called before any run is opened."""

    def started(self, run: Run) -> None:
        """Called when a run is open. Its journal holds what earlier commands scored."""

    def result(self, run: Run, result: Result) -> None:
        """Called when a result is in the journal."""

    def batch(self, batch: Batch, *, has_ended: bool) -> None:
        """Called when a batch has been polled."""

    def finished(self, run: Run) -> None:
        """Called once for each run that was planned, even if it never started."""

    def notice(self, text: str, is_warning: bool) -> None:
        """Called with anything that the user should hear meanwhile."""


watchers: ContextVar[tuple[Observer, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching(observer: Observer) -> Iterator[None]:
    """Lets the observer hear of whatever work is started inside the block."""
    watchers_token = watchers.set((observer,))
    listener_token = notices.listener.set(observer.notice)
    try:
        yield
    finally:
        watchers.reset(watchers_token)
        notices.listener.reset(listener_token)
