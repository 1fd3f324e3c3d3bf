"""Finding how fast a provider lets requests go, from its refusals alone.

Every refusal holds all requests for a moment, and twice as long each time that the next is refused too. Several close
together set a limit at what the provider has just accepted: so many at once, or else so many a second. That limit then
rises, slowly at first and ever faster, until it is refused again or has ceased to matter.
"""

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_FIRST_HOLD_SECONDS, MAX_RETRY_AFTER_SECONDS = 0.2, 120.0
_LONGEST_WINDOW_SECONDS = 60
_RECENT = 10
_FORGOTTEN_AT_GROWTH = 32
_POLL_SECONDS = 0.05
# Replies that come in one burst queue for the interpreter, and then leave in another. So the first are spread out.
_RAMP_SECONDS = 0.008


@dataclass
class Ticket:
    """One attempt: when it was sent, after what hold, and beside how many others."""

    sent: float
    hold: float
    others: int
    failed: bool = False


class Pace:
    def __init__(self, most: int, longest_hold: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._most, self._longest_hold, self._clock = most, longest_hold, clock
        self._changed, self._line = threading.Condition(), threading.Lock()
        self._tickets: deque[Ticket] = deque(maxlen=5000)
        self._tolerance = 2.0
        self._hold = self._interval = 0.0
        self._next = self._held_at = self._cut_at = self._resumed_at = self._cycle_start = -math.inf
        self._at_once: int | None = None
        self._by_rate = False
        self.in_flight = self._widest = 0

    def wait_turn(self, check_running: Callable[[], None]) -> Ticket:
        """Requests go in the order that they came."""
        with self._line, self._changed:
            while True:
                check_running()
                if ticket := self.take():
                    return ticket
                delay = self._next - self._clock()
                self._changed.wait(min(delay, _POLL_SECONDS) if delay > 0 else _POLL_SECONDS)

    def take(self) -> Ticket | None:
        """None if no request may go now."""
        now = self._clock()
        if (growth := self._growth(now)) >= _FORGOTTEN_AT_GROWTH:
            self._at_once, self._by_rate, self._interval = None, False, 0.0
        if now < self._next or self.in_flight >= min(self._most, int((self._at_once or self._most) * growth)):
            return None
        self._tickets.append(Ticket(now, self._hold, self.in_flight))
        self.in_flight += 1
        # A slow reply must not be waited for to learn that the hold is over, so it also halves with each request.
        self._hold = self._hold / 2 if self._hold >= _FIRST_HOLD_SECONDS else 0.0
        ramp, self._widest = _RAMP_SECONDS * (self.in_flight > self._widest), max(self._widest, self.in_flight)
        self._next = now + max(ramp, self._hold, self._interval / growth * self._by_rate)
        return self._tickets[-1]

    def done(self, ticket: Ticket, *, answered: bool) -> None:
        """For an attempt that says nothing against the pace."""
        with self._changed:
            self.in_flight -= 1
            if answered and ticket.sent > self._held_at:
                self._hold = 0.0
            self._changed.notify()

    def refused(self, ticket: Ticket, retry_after: float) -> None:
        """For an attempt that met a limit on requests."""
        with self._changed:
            self.in_flight -= 1
            ticket.failed, self._held_at = True, self._clock()
            hold = max(_FIRST_HOLD_SECONDS, 2 * ticket.hold, self._hold)
            self._hold = min(self._longest_hold, hold)
            self._next = max(self._next, self._held_at + max(self._hold, min(retry_after, MAX_RETRY_AFTER_SECONDS)))
            recent = itertools.islice(reversed(self._tickets), _RECENT)
            self._changed.notify()
            if sum(other.failed for other in recent) >= self._tolerance:
                self._cut(ticket)

    def _cut(self, ticket: Ticket) -> None:
        accepted = [other.sent for other in self._tickets if not other.failed]
        if cycle := [sent for sent in accepted if sent > self._cut_at]:
            # Refusals below the last limit may be random, and cutting for each would end at a standstill.
            early = self._by_rate and len(cycle) > 1 and self._growth(ticket.sent) < 1.05
            self._tolerance = min(self._tolerance + 2, _RECENT - 3) if early else max(2, self._tolerance - 0.5)
            self._cycle_start = cycle[0]
        fitted_before = self._at_once and ticket.sent > self._cut_at and ticket.others < self._at_once
        self._by_rate = bool(accepted and (self._by_rate or fitted_before or not self.in_flight))
        self._at_once = None if self._by_rate else self.in_flight or None
        if accepted:
            start = max(min(self._cycle_start, accepted[-_RECENT:][0]), accepted[-1] - _LONGEST_WINDOW_SECONDS)
            counted = [sent for sent in accepted if sent >= start]
            self._interval = (self._next - counted[0]) / len(counted)
        self._cut_at, self._resumed_at = self._held_at, self._next

    def _growth(self, now: float) -> float:
        """1.4 after some fifty requests, and 16 after twice as long."""
        span = min(max(10.0, 50 * self._interval), _LONGEST_WINDOW_SECONDS)
        return float(2 ** (min(3.0, max(0.0, now - self._resumed_at) / span) ** 3 / 2))
