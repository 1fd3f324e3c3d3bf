"""What follows a failed attempt at a request: how long to wait for the next, and when to give up."""

import math
import random
import time
from collections.abc import Callable

from ..errors import Halt, ProviderError
from ..notices import note
from .caller import Caller
from .completion import TransientError
from .outages import Attempts, Outages
from .rate_limiter import MAX_RETRY_AFTER_SECONDS, RateLimiter, Ticket
from .settings import ModelSettings

_DEFAULT_RETRIES = 3
_CONNECTION_RETRIES_AT_START = 2
COSTLY_RETRIES = 1
_FIRST_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 30.0
_MAX_DOUBLINGS = 10
_LONGEST_HOLD_SECONDS = 10.0
_LONGEST_HOLD_SECONDS_WITH_NO_RETRY = 0.25
_NOTE_EVERY_SECONDS = 30


class RetryPolicy:
    """Decides, for all the requests to one model, when an attempt may go and whether a failed one is repeated.

    Rate limits and outages are waited out, for up to `model.patience`. Other failures use up a request's retries.
    If the user has set `model.retries`, every failure does.
    """

    def __init__(self, settings: ModelSettings, workers: int) -> None:
        self._settings = settings
        self._retries = retries_of(settings)
        longest_hold = _longest_hold(settings.retries)
        self.rate_limiter = RateLimiter(workers, longest_hold)
        self.outages = Outages(longest_hold)
        self._last_note = -math.inf
        self._waiting_since = math.inf

    def after_reply(self, ticket: Ticket) -> None:
        """Records that an attempt was answered, which ends any wait for the model."""
        self.rate_limiter.done(ticket, answered=True)
        self.outages.answered(ticket.sent)
        self._waiting_since = math.inf

    def after_failure(
        self,
        error: TransientError,
        ticket: Ticket,
        attempts: Attempts,
        caller: Caller,
        check_running: Callable[[], None],
    ) -> None:
        """Waits for the request's next attempt, or raises if it is not to have one."""
        attempts.first_failure = min(attempts.first_failure, time.monotonic())
        if error.cause == "limit":
            # The rate limiter holds back the next attempt.
            self.rate_limiter.refused(ticket, error.retry_after)
            self._keep_waiting(error)
            if self._settings.retries is not None or self._is_overdue(attempts):
                self._use_up_a_retry(error, attempts, caller)
            return

        self.rate_limiter.done(ticket, answered=False)
        # A client of `serve` would rather hear of its error than wait for others to have one too.
        if not (caller.is_isolated or error.is_costly):
            self.outages.failed(attempts)
        if self._is_worth_waiting_out(error, attempts):
            self._keep_waiting(error)
            if self._settings.retries is None:
                # The request goes on for as long as the outage does, but has had its retries if that was none.
                attempts.failures += 1
            else:
                self._use_up_a_retry(error, attempts, caller)
            self.outages.wait(error, attempts, check_running)
        else:
            self._use_up_a_retry(error, attempts, caller)
            caller.sleep(_backoff_seconds(error, attempts))

    def _is_overdue(self, attempts: Attempts) -> bool:
        return time.monotonic() > attempts.first_failure + self._settings.patience

    def _is_worth_waiting_out(self, error: TransientError, attempts: Attempts) -> bool:
        """Returns whether the failure is taken for an outage."""
        is_overdue = self._is_overdue(attempts)
        # With one worker, nothing else could show that the server is up, and one question would stop the run.
        request_may_be_at_fault = error.cause == "down" and not self.outages.is_widespread
        return self.outages.explain(error, attempts) and not (is_overdue and request_may_be_at_fault)

    def _use_up_a_retry(self, error: TransientError, attempts: Attempts, caller: Caller) -> None:
        """Counts a failure against its request, and raises if that was the last attempt."""
        attempts.failures += 1
        if error.is_costly:
            attempts.costly_failures += 1
        if error.cause == "unreachable":
            retries = self._retries if self.outages.has_answered else _CONNECTION_RETRIES_AT_START
            if attempts.failures > retries:
                raise Halt(f"{error} Check model.base_url, and that the server is up.") from error
        elif attempts.failures > self._retries or attempts.costly_failures > COSTLY_RETRIES:
            if not caller.is_isolated:
                self.outages.give_up([attempts.question])
            raise ProviderError(f"{error} (tried {attempts.failures} times)") from error

    def _keep_waiting(self, error: TransientError) -> None:
        """Tells the user now and then that the model is being waited for, and raises once patience has run out."""
        now = time.monotonic()
        label = self._settings.label
        patience = self._settings.patience
        self._waiting_since = min(self._waiting_since, now)
        if now > self._waiting_since + patience and not self.rate_limiter.in_flight:
            raise Halt(f"{label} has answered nothing for model.patience={patience:g} seconds. {error}") from error
        if self._retries and now > self._last_note + _NOTE_EVERY_SECONDS:
            self._last_note = now
            awaited = "its rate limit, and slowing down" if error.cause == "limit" else "it to come back"
            note(f"{label}: waiting for {awaited}. {error}")


def retries_of(settings: ModelSettings) -> int:
    """Returns how many further attempts a request gets."""
    return _DEFAULT_RETRIES if settings.retries is None else settings.retries


def _longest_hold(retries: int | None) -> float:
    """Returns the longest pause, in seconds, at a rate limit or in an outage. Few retries make it short."""
    if retries is None:
        return _LONGEST_HOLD_SECONDS
    return min(_LONGEST_HOLD_SECONDS, _doubled(_LONGEST_HOLD_SECONDS_WITH_NO_RETRY, retries))


def _backoff_seconds(error: TransientError, attempts: Attempts) -> float:
    """Returns the wait that the server asked for, plus a random one whose range doubles with each failure."""
    requested = min(MAX_RETRY_AFTER_SECONDS, max(0.0, error.retry_after))
    ceiling = min(_MAX_BACKOFF_SECONDS, _doubled(_FIRST_BACKOFF_SECONDS, attempts.failures - 1))
    return requested + random.uniform(0, ceiling)


def _doubled(seconds: float, times: int) -> float:
    return seconds * 2.0 ** min(times, _MAX_DOUBLINGS)
