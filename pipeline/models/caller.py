"""Who makes a request to a model, as far as the model needs to know."""

import threading

from ..errors import Halt
from .cache import Expiry


class Caller:
    """A run, or one request to `serve`, that can be told to stop calling its models.

    Attributes:
        stop_error: Why it has stopped, if it has.
        is_isolated: An error that stops it is no reason to stop others who use the same model.
        expiry: Set where its replies are not to be kept for good.
    """

    def __init__(self, *, is_isolated: bool = False, expiry: Expiry | None = None) -> None:
        self.stop_error: Halt | None = None
        self.is_isolated = is_isolated
        self.expiry = expiry
        self._stopped = threading.Event()

    def stop(self, stop_error: Halt) -> None:
        """Forbids further attempts. Calls in flight finish, and are cached. The first reason given stands."""
        self.stop_error = self.stop_error or stop_error
        self._stopped.set()

    def sleep(self, seconds: float) -> None:
        """Waits for so long, or until it is stopped."""
        self._stopped.wait(seconds)
