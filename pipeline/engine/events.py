"""What happens in a sweep, for those who show it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from .. import notices
from ..records import Result
from .run import Run


class Observer:
    """Its methods are called from many threads, and should return quickly."""

    def planned(self, runs: Sequence[Run]) -> None:
        """Before any is opened."""

    def started(self, run: Run) -> None:
        """Its journal holds what earlier commands scored."""

    def result(self, run: Run, result: Result) -> None:
        pass

    def finished(self, run: Run) -> None:
        """Once for each run that was planned, even if it never started."""

    def notice(self, text: str, is_warning: bool) -> None:
        pass


watchers: ContextVar[tuple[Observer, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching(observer: Observer) -> Iterator[None]:
    """The observer hears of whatever work is started inside the block."""
    watched, heard = watchers.set((observer,)), notices.listener.set(observer.notice)
    try:
        yield
    finally:
        watchers.reset(watched)
        notices.listener.reset(heard)
