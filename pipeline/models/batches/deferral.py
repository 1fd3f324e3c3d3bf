"""Putting an instance aside until a batch has brought the replies that it lacks.

No thread waits for a batch. The instance is run again from its start in each round, on cached replies, and gets one
call further each time.
"""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..cache import is_worth_keeping
from ..completion import Body, Completion
from ..ledger import Ledger
from .collecting import Outcome


class Deferred(BaseException):
    """Ends a pass over an instance, which needs a reply that a batch will bring.

    It is no Exception, since a strategy that catches those would go on to make calls that it never makes live.
    """


@dataclass(frozen=True)
class Miss:
    """A request that the cache could not answer, with the ledger of the run that made it."""

    body: Body
    ledger: Ledger


@dataclass(eq=False)
class Deferral:
    """What one instance is waiting for. Requests are known by their keys in the cache.

    Attributes:
        outcomes: The errors and the replies that are never cached. All the instances of a command share it.
        in_flight: The requests that are in some batch.
        is_live: Whether it makes its remaining calls live.
        has_strayed: Whether a pass has failed to repeat the one before, as when a program prints the time.
        awaited: The requests that ended its latest pass.
        unsent: Those of them that the desk has not yet dealt with.
        asked: All the requests of its latest pass.
    """

    outcomes: dict[str, Outcome]
    in_flight: Container[str]
    is_live: bool
    has_strayed: bool = False
    awaited: set[str] = field(default_factory=set)
    unsent: dict[str, Miss] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)

    @property
    def can_go_on(self) -> bool:
        return not self.unsent and not any(key in self.in_flight for key in self.awaited)

    def may_batch(self, miss: Miss) -> bool:
        return miss.ledger.settings.batch and not self.is_live

    @contextmanager
    def next_pass(self) -> Iterator[None]:
        """Lets the calls inside the block be deferred."""
        awaited_before = self.awaited
        self.awaited = set()
        token = current_deferral.set(self)
        try:
            yield
        except Deferred:
            # Each further round would pay for a reply that the next pass does not ask for.
            if not awaited_before <= self.asked:
                self.has_strayed = True
                self.is_live = True
            raise
        finally:
            current_deferral.reset(token)
            self.asked = set()

    def fetch(self, key: str, miss: Miss, call_live: Callable[[], Completion]) -> Completion:
        """Returns the reply to a request that is not cached. Raises Deferred if a batch is to bring it."""
        outcome = self.outcomes.get(key)
        if isinstance(outcome, Exception):
            raise outcome.with_traceback(None)
        if outcome:
            return outcome
        if key in self.in_flight or self.may_batch(miss):
            self.awaited.add(key)
            self.unsent[key] = miss
            raise Deferred
        reply = call_live()
        if not is_worth_keeping(reply):
            self.outcomes[key] = reply
        return reply


# That of the instance which is being worked on. Without one, every call is live.
current_deferral: ContextVar[Deferral | None] = ContextVar("current_deferral", default=None)
