"""Telling a server that is down from a request that fails by itself.

Failures fall on hard questions, so several in a row need not be an outage. What counts is whether the server answers
anything that was sent later. A first attempt is never held back, since it may bring that evidence.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .completion import TransientError
from .rate_limiter import MAX_RETRY_AFTER_SECONDS

_QUESTIONS_IN_AN_OUTAGE = 5
_FIRST_PROBE_INTERVAL_SECONDS = 0.2
_POLL_SECONDS = 0.05


@dataclass
class Attempts:
    """The attempts at one request. Times are those of `time.monotonic`.

    Attributes:
        question: What it is about. The requests of several cells about one hard question tend to fail together.
        failures: How many failures count against its retries. Refusals at a rate limit usually do not.
        costly_failures: How many failures were probably billed in full.
    """

    question: str
    first_sent: float = math.inf
    first_failure: float = math.inf
    failures: int = 0
    costly_failures: int = 0


class Outages:
    """What the failures of one model's requests say about its server."""

    def __init__(self, longest_probe_interval: float) -> None:
        self._changed = threading.Condition()
        self._last_known_up = -math.inf  # when the latest request that got an answer was sent
        self._failing: dict[str, float] = {}  # by question, when it was sent; nothing sent since has been answered
        self._given_up: set[str] = set()
        self._longest_probe_interval = longest_probe_interval
        self._probe_interval = _FIRST_PROBE_INTERVAL_SECONDS
        self._last_probe: float | None = None

    @property
    def has_answered(self) -> bool:
        """Whether the server has answered any request."""
        return self._last_known_up > -math.inf

    @property
    def is_widespread(self) -> bool:
        """Whether more questions fail in a row than hard ones would explain. Each that failed alone raises the bar."""
        with self._changed:
            return len(self._failing) >= _QUESTIONS_IN_AN_OUTAGE + len(self._failed_alone())

    def answered(self, sent: float) -> None:
        """Records the answer to a request that was sent at that time. Earlier failures were then no outage."""
        with self._changed:
            if sent > self._last_known_up:
                self._last_known_up = sent
                self._failing = {question: when for question, when in self._failing.items() if when > sent}
                self._probe_interval = _FIRST_PROBE_INTERVAL_SECONDS
                self._last_probe = None
                self._changed.notify_all()

    def failed(self, attempts: Attempts) -> None:
        """Records a failure as a sign of an outage, unless something sent later has been answered."""
        with self._changed:
            if attempts.question not in self._given_up and attempts.first_sent > self._last_known_up:
                self._failing.setdefault(attempts.question, attempts.first_sent)

    def give_up(self, questions: Iterable[str]) -> None:
        """Records questions that have used up their retries. If they fail again, that says nothing about the server."""
        with self._changed:
            self._given_up.update(questions)

    def explain(self, error: TransientError, attempts: Attempts) -> bool:
        """Returns whether the server, and not the request, is the likely cause of the error."""
        with self._changed:
            if error.cause == "unreachable":
                # A server that has answered may be restarting. One that never did is probably not there.
                return self.has_answered
            if error.is_costly or self._last_known_up > attempts.first_failure:
                return False
            says_it_is_down = error.cause == "down"
            if not self.has_answered:
                return says_it_is_down and attempts.question not in self._given_up
            # The server's word is taken until some question has failed while others were answered.
            if says_it_is_down and self._failing and not self._failed_alone():
                return True
            return self.is_widespread

    def wait(self, error: TransientError, attempts: Attempts, check_running: Callable[[], None]) -> None:
        """Waits until the outage is over, or it is this request's turn to probe. Probes get ever rarer."""
        earliest = time.monotonic() + min(error.retry_after, MAX_RETRY_AFTER_SECONDS)
        with self._changed:
            last_known_up = self._last_known_up
            while self._last_known_up == last_known_up and self.explain(error, attempts):
                check_running()
                now = time.monotonic()
                self._last_probe = self._last_probe or now
                if now >= max(earliest, self._last_probe + self._probe_interval):
                    self._last_probe = now
                    self._probe_interval = min(2 * self._probe_interval, self._longest_probe_interval)
                    return
                self._changed.wait(_POLL_SECONDS)

    def _failed_alone(self) -> set[str]:
        """Returns the questions that were given up although the server answered something later."""
        return self._given_up - self._failing.keys()
