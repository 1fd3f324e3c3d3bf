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

MAX_RETRY_AFTER_SECONDS = 120.0  # the longest wait that a server may ask for
_FIRST_HOLD_SECONDS = 0.2
_POLL_SECONDS = 0.05
# Replies that come in one burst queue for the interpreter, and then leave in another. So the first are spread out.
_RAMP_SECONDS = 0.008
_TICKETS_KEPT = 5000
_LONGEST_WINDOW_SECONDS = 60  # over which a provider is taken to count requests

# The limit is set anew when, of so many recent attempts, as many as the tolerance were refused.
_RECENT_ATTEMPTS = 10
_MIN_TOLERANCE = 2.0
_MAX_TOLERANCE = 7.0
_TOLERANCE_RISE = 2.0
_TOLERANCE_FALL = 0.5

# A limit grows by a factor that depends on the spans of time since it was set.
_REQUESTS_IN_A_SPAN = 50
_SHORTEST_SPAN_SECONDS = 10.0
_MAX_SPANS = 3.0
_NEGLIGIBLE_GROWTH = 1.05
_FORGOTTEN_AT_GROWTH = 32


@dataclass
class Ticket:
    """The permission for one attempt.

    Attributes:
        sent: When it was given, by the limiter's clock.
        hold: The pause between requests that was then in force, in seconds.
        others_in_flight: How many other attempts were then under way.
    """

    sent: float
    hold: float
    others_in_flight: int
    was_refused: bool = False


class RateLimiter:
    """Gives out a ticket for each attempt at one model. Every ticket comes back through `done` or `refused`."""

    def __init__(self, workers: int, longest_hold: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._workers = workers
        self._longest_hold = longest_hold
        self._clock = clock
        self._changed = threading.Condition()
        self._queue = threading.Lock()  # held by the request that goes next
        self._tickets: deque[Ticket] = deque(maxlen=_TICKETS_KEPT)
        self.in_flight = 0
        self._peak_in_flight = 0
        self._next_send_at = -math.inf

        # The pause that follows a refusal.
        self._hold = 0.0
        self._refused_at = -math.inf

        # The limit that was found: a number of requests at once, or else an interval between them.
        self._max_at_once: int | None = None
        self._limits_by_rate = False
        self._interval = 0.0
        self._tolerance = _MIN_TOLERANCE
        self._limit_set_at = -math.inf
        self._resumed_at = -math.inf  # when requests could go again after that
        self._cycle_start = -math.inf  # of the latest series of accepted requests that ended in a new limit

    def wait_turn(self, check_running: Callable[[], None]) -> Ticket:
        """Waits until a request may go. Requests go in the order that they came."""
        with self._queue, self._changed:
            while True:
                check_running()
                if ticket := self.take():
                    return ticket
                delay = self._next_send_at - self._clock()
                self._changed.wait(min(delay, _POLL_SECONDS) if delay > 0 else _POLL_SECONDS)

    def take(self) -> Ticket | None:
        """Returns a ticket, or None if no request may go now."""
        now = self._clock()
        growth = self._growth(now)
        if growth >= _FORGOTTEN_AT_GROWTH:
            self._forget_limit()
        limit = self._max_at_once or self._workers
        allowed_at_once = min(self._workers, int(limit * growth))
        if now < self._next_send_at or self.in_flight >= allowed_at_once:
            return None
        ticket = Ticket(now, self._hold, self.in_flight)
        self._tickets.append(ticket)
        self.in_flight += 1
        # A slow reply must not be waited for to learn that the hold is over, so it also halves with each request.
        self._hold = self._hold / 2 if self._hold >= _FIRST_HOLD_SECONDS else 0.0
        pause = self._hold
        if self.in_flight > self._peak_in_flight:
            self._peak_in_flight = self.in_flight
            pause = max(pause, _RAMP_SECONDS)
        if self._limits_by_rate:
            pause = max(pause, self._interval / growth)
        self._next_send_at = now + pause
        return ticket

    def done(self, ticket: Ticket, *, answered: bool) -> None:
        """Takes back the ticket of an attempt that met no rate limit."""
        with self._changed:
            self.in_flight -= 1
            if answered and ticket.sent > self._refused_at:
                self._hold = 0.0
            self._changed.notify()

    def refused(self, ticket: Ticket, retry_after: float) -> None:
        """Takes back the ticket of an attempt that met a rate limit, and slows down."""
        with self._changed:
            self.in_flight -= 1
            ticket.was_refused = True
            self._refused_at = self._clock()
            self._hold = min(self._longest_hold, max(_FIRST_HOLD_SECONDS, 2 * ticket.hold, self._hold))
            pause = max(self._hold, min(retry_after, MAX_RETRY_AFTER_SECONDS))
            self._next_send_at = max(self._next_send_at, self._refused_at + pause)
            self._changed.notify()
            recent = itertools.islice(reversed(self._tickets), _RECENT_ATTEMPTS)
            if sum(other.was_refused for other in recent) >= self._tolerance:
                self._set_limit(ticket)

    def _set_limit(self, refused: Ticket) -> None:
        """Sets the limit at what the provider has just accepted."""
        accepted_times = [ticket.sent for ticket in self._tickets if not ticket.was_refused]
        since_last_limit = [sent for sent in accepted_times if sent > self._limit_set_at]
        if since_last_limit:
            self._adapt_tolerance(refused, len(since_last_limit))
            self._cycle_start = since_last_limit[0]
        self._limits_by_rate = bool(accepted_times) and self._points_to_a_rate(refused)
        if self._limits_by_rate or not self.in_flight:
            self._max_at_once = None
        else:
            self._max_at_once = self.in_flight
        if accepted_times:
            self._interval = self._accepted_interval(accepted_times)
        self._limit_set_at = self._refused_at
        self._resumed_at = self._next_send_at

    def _forget_limit(self) -> None:
        self._max_at_once = None
        self._limits_by_rate = False
        self._interval = 0.0

    def _adapt_tolerance(self, refused: Ticket, accepted_since_last_limit: int) -> None:
        """Raises the tolerance if the refusal came before the last limit was passed, and else lowers it.

        Such refusals may be random, and a lower limit for each would end at a standstill.
        """
        came_early = (
            self._limits_by_rate and accepted_since_last_limit > 1 and self._growth(refused.sent) < _NEGLIGIBLE_GROWTH
        )
        if came_early:
            self._tolerance = min(self._tolerance + _TOLERANCE_RISE, _MAX_TOLERANCE)
        else:
            self._tolerance = max(_MIN_TOLERANCE, self._tolerance - _TOLERANCE_FALL)

    def _points_to_a_rate(self, refused: Ticket) -> bool:
        """Returns whether the provider seems to limit the rate: the number of requests at once explains nothing."""
        if self._limits_by_rate or not self.in_flight:
            return True
        if not self._max_at_once:
            return False
        return refused.sent > self._limit_set_at and refused.others_in_flight < self._max_at_once

    def _accepted_interval(self, accepted_times: list[float]) -> float:
        """Returns the mean seconds between the requests that were lately accepted, counting the pause now to come."""
        first_recent = accepted_times[-_RECENT_ATTEMPTS:][0]
        window_start = accepted_times[-1] - _LONGEST_WINDOW_SECONDS
        start = max(min(self._cycle_start, first_recent), window_start)
        counted = [sent for sent in accepted_times if sent >= start]
        return (self._next_send_at - counted[0]) / len(counted)

    def _growth(self, now: float) -> float:
        """Returns the factor by which the limit has risen: 1.4 after some fifty requests, 16 after twice as long."""
        span = min(max(_SHORTEST_SPAN_SECONDS, _REQUESTS_IN_A_SPAN * self._interval), _LONGEST_WINDOW_SECONDS)
        spans_passed = min(_MAX_SPANS, max(0.0, now - self._resumed_at) / span)
        return float(2 ** (spans_passed**3 / 2))
