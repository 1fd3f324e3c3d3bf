"""Ctrl-C and SIGTERM: stop asking, and give the calls in flight, which are already paid for, a moment to land."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

GRACE_SECONDS = 10
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


@contextmanager
def graceful_stop(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal calls `stop`. A second, or the end of the grace period, raises KeyboardInterrupt."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def first(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.default_int_handler)
        signal.alarm(GRACE_SECONDS)
        stop()

    earlier = {number: signal.signal(number, first) for number in _SIGNALS}
    try:
        yield
    finally:
        signal.alarm(0)
        for number, handler in earlier.items():
            signal.signal(number, handler)
