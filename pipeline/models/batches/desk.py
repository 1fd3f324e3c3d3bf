"""Sending what the waiting instances of a command lack."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...errors import Halt
from ...grouping import grouped
from ...notices import note, warn
from ...storage import locked
from ..cache import ReplyCache
from ..cap import Cap
from ..ledger import Ledger, reserving_alone
from .deferral import Deferral, Miss
from .flight import Flight
from .packing import PricedRequest, enough_for, new_batches, service_key, within
from .stragglers import Stragglers


class Desk:
    """Makes batches of the requests of all the command's runs.

    Args:
        ledgers: Those of all the runs.
        straggler_share: The share of a model's bill below which its waiting requests go live.
    """

    def __init__(self, output_dir: Path, cap: Cap | None, ledgers: Sequence[Ledger], straggler_share: float) -> None:
        self.flight = Flight(output_dir, ledgers)
        self._output_dir = output_dir
        self._locks = output_dir / "locks"
        self._cap = cap
        self._service_of = {ledger: service_key(ledger.settings) for ledger in ledgers}
        self._stragglers = {
            service: Stragglers(own_ledgers, straggler_share)
            for service, own_ledgers in grouped(ledgers, self._service_of.__getitem__).items()
        }
        self._rounds: dict[str, int] = {}
        self._has_warned_of_cap = False

    def new_deferral(self, *, is_live: bool) -> Deferral:
        return Deferral(self.flight.outcomes, self.flight.batch_of, is_live)

    def pick_up(self) -> None:
        """Finds the batches that earlier commands have left, and collects those that have ended."""
        self.flight.look_for_stored()
        for batch, service in list(self.flight.followed.items()):
            self._rounds[service] = max(batch.record.round, self._rounds.get(service, 0))
            self.flight.poll(batch)

    def send(self, waiting: Sequence[Deferral]) -> None:
        """Puts the unsent requests into batches, in this order. Those for which there is no room stay unsent."""
        # Commands take turns, so that two never send one request.
        with locked(self._locks / "batches"):
            self.flight.look_for_stored()
            self._strike_off(waiting)
            self._strike_off_cached(waiting)
            self._let_stragglers_go(waiting)
            self._strike_off(waiting)
            if requests := [PricedRequest.of(key, miss) for key, miss in _unsent(waiting).items()]:
                self._send_under_cap(self._within_queue_limits(requests))
                self._strike_off(waiting)

    def _strike_off(self, waiting: Sequence[Deferral]) -> None:
        """Takes off the lists each request that is in a batch, has an outcome, or is to go live."""
        for deferral in waiting:
            for key, miss in list(deferral.unsent.items()):
                if batch := self.flight.batch_of.get(key):
                    self.flight.follow(batch)
                if batch or key in self.flight.outcomes or not deferral.may_batch(miss):
                    del deferral.unsent[key]

    def _strike_off_cached(self, waiting: Sequence[Deferral]) -> None:
        """Takes off the lists each request whose reply has reached the cache since it was asked for."""
        for deferral in waiting:
            for key, miss in list(deferral.unsent.items()):
                cache = ReplyCache(miss.ledger.settings, self._output_dir, max_open_entries=1, offline=True)
                if cache.holds(key, miss.body):
                    del deferral.unsent[key]

    def _let_stragglers_go(self, waiting: Sequence[Deferral]) -> None:
        by_service = grouped(_unsent(waiting).values(), lambda miss: self._service_of[miss.ledger])
        for service, misses in by_service.items():
            ledgers = [miss.ledger for miss in misses]
            if self.flight.requests_to(service) or not self._stragglers[service].may_go_live(ledgers):
                continue
            count = 0
            for deferral in waiting:
                if any(self._service_of[miss.ledger] == service for miss in deferral.unsent.values()):
                    deferral.is_live = True
                    count += 1
            instances = "instance" if count == 1 else f"{count:,} instances"
            note(f"{ledgers[0].settings.label}: finishing the last {instances} live, to save further rounds.")

    def _within_queue_limits(self, requests: Sequence[PricedRequest]) -> list[PricedRequest]:
        counts = Counter({service: self.flight.requests_to(service) for service in self.flight.most_requests})
        chosen = []
        for request in requests:
            service = self._service_of[request.miss.ledger]
            counts[service] += 1
            if counts[service] <= self.flight.most_requests.get(service, math.inf):
                chosen.append(request)
        return chosen

    def _send_under_cap(self, requests: Sequence[PricedRequest]) -> None:
        with reserving_alone(self._locks):
            room = self._cap.room() if self._cap else math.inf
            chosen = within(room, requests)
            if self._cap and len(chosen) < len(requests):
                self._meet_cap(self._cap, room, requests, len(chosen))
            for service, own in grouped(chosen, lambda request: self._service_of[request.miss.ledger]).items():
                self._start_round(service, own)

    def _meet_cap(self, cap: Cap, room: float, requests: Sequence[PricedRequest], fitting: int) -> None:
        """Warns that the cap makes more rounds, or stops the requests if no call in flight can leave room for one."""
        if fitting and not self._has_warned_of_cap:
            self._has_warned_of_cap = True
            warn(
                f"max_cost={cap.limit:g} has room for the worst cases of only {fitting:,} of {len(requests):,} "
                f"requests, so the others wait for later rounds. max_cost={enough_for(cap.limit, room, requests)} "
                "would send them all at once."
            )
        if not fitting and not self.flight.followed:
            try:
                cap.room_for(requests[0].dollars, requests[0].dollars, self._locks, b"")
            except Halt as error:
                self.flight.refuse([request.key for request in requests], error)

    def _start_round(self, service: str, requests: Sequence[PricedRequest]) -> None:
        if service not in self._rounds:
            requests[0].ledger.note_if_outside_cap()
        self._rounds[service] = self._rounds.get(service, 0) + 1
        try:
            for batch in new_batches(requests, self._rounds[service], self._output_dir):
                self.flight.add(batch)
                self.flight.follow(batch)
        except Halt as error:
            self.flight.refuse([request.key for request in requests], error)


def _unsent(waiting: Sequence[Deferral]) -> dict[str, Miss]:
    """Returns each unsent request once. The first instance that asks pays."""
    misses: dict[str, Miss] = {}
    for deferral in waiting:
        for key, miss in deferral.unsent.items():
            misses.setdefault(key, miss)
    return misses
