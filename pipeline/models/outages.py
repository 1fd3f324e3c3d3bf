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
from .pace import MAX_RETRY_AFTER_SECONDS

_QUESTIONS_IN_AN_OUTAGE = 5
_FIRST_REST_SECONDS = 0.2
_POLL_SECONDS = 0.05


@dataclass
class Tries:
    """The attempts at one request. Times are those of `time.monotonic`.

    Attributes:
        question: What it is about. The requests of several cells about one hard question tend to fail together.
        counted: Its failures, apart from those at a rate limit.
        costly: The failures that were probably billed in full.
    """

    question: str
    first_sent: float = math.inf
    first_failure: float = math.inf
    counted: int = 0
    costly: int = 0


class Outages:
    """What the failures of one model's requests say about its server."""

    def __init__(self, longest_rest: float) -> None:
        self._changed = threading.Condition()
        self._last_answered_was_sent = -math.inf
        self._failing: dict[str, float] = {}  # by question, when it was sent; nothing sent since has been answered
        self._given_up: set[str] = set()
        self._longest_rest = longest_rest
        self._rest = _FIRST_REST_SECONDS
        self._last_probe: float | None = None

    @property
    def has_answered(self) -> bool:
        return self._last_answered_was_sent > -math.inf

    @property
    def is_widespread(self) -> bool:
        """Whether more questions fail in a row than hard ones would explain. Each that failed alone raises the bar."""
        with self._changed:
            return len(self._failing) >= _QUESTIONS_IN_AN_OUTAGE + len(self._failed_alone())

    def answered(self, sent: float) -> None:
        with self._changed:
            if sent > self._last_answered_was_sent:
                self._last_answered_was_sent = sent
                self._failing = {question: when for question, when in self._failing.items() if when > sent}
                self._rest = _FIRST_REST_SECONDS
                self._last_probe = None
                self._changed.notify_all()

    def failed(self, tries: Tries) -> None:
        with self._changed:
            if tries.question not in self._given_up and tries.first_sent > self._last_answered_was_sent:
                self._failing.setdefault(tries.question, tries.first_sent)

    def give_up(self, questions: Iterable[str]) -> None:
        """If these fail again, that says nothing about the server."""
        with self._changed:
            self._given_up.update(questions)

    def explain(self, error: TransientError, tries: Tries) -> bool:
        """Whether the server, and not the request, is the likely cause of the error."""
        with self._changed:
            if error.cause == "unreachable":
                # A server that has answered may be restarting. One that never did is probably not there.
                return self.has_answered
            if error.is_costly or self._last_answered_was_sent > tries.first_failure:
                return False
            if not self.has_answered:
                return error.cause == "down" and tries.question not in self._given_up
            is_believed = error.cause == "down" and bool(self._failing) and not self._failed_alone()
            return is_believed or self.is_widespread

    def wait(self, error: TransientError, tries: Tries, check_running: Callable[[], None]) -> None:
        """Wait until the outage is over, or it is this request's turn to probe. Probes get ever rarer."""
        earliest = time.monotonic() + min(error.retry_after, MAX_RETRY_AFTER_SECONDS)
        with self._changed:
            last_answered = self._last_answered_was_sent
            while self._last_answered_was_sent == last_answered and self.explain(error, tries):
                check_running()
                now = time.monotonic()
                self._last_probe = self._last_probe or now
                if now >= max(earliest, self._last_probe + self._rest):
                    self._last_probe = now
                    self._rest = min(2 * self._rest, self._longest_rest)
                    return
                self._changed.wait(_POLL_SECONDS)

    def _failed_alone(self) -> set[str]:
        return self._given_up - self._failing.keys()
