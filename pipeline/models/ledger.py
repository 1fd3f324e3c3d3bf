"""What was really spent, and the cap on it.

Each run has a `spend.jsonl`. An attempt at a call first writes its worst case there, and later what it came to; the
last line of a call counts. So a process that dies mid-call leaves the worst case standing.
"""

import os
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import CapReached, InputError
from ..records import Prices, Usage
from ..storage import RecordReader, append_record, is_held, locked, presence
from ..text import dollars
from .bills import Bill, worst_bill
from .completion import Body
from .settings import Roster

SPEND_FILE = "spend.jsonl"
_POLL_SECONDS = 0.02
_BILLED = {"input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "charge"}

Line = dict[str, Any]  # of the spend file


class Account:
    """The running total of one run's spend file."""

    def __init__(self, folder: Path, prices: Prices) -> None:
        self._reader, self._prices = RecordReader(folder / SPEND_FILE), prices
        self.open: dict[str, tuple[str, float]] = {}  # call -> its process, its worst case
        self.confirmed = self.assumed = 0.0
        self._unpriced: set[str] = set()

    def refresh(self) -> "Account":
        for entry in self._reader:
            amount = entry["dollars"]
            if amount is None:
                amount = Usage.model_validate(entry).dollars(self._prices.of(entry.get("stage")))
            # A model with no price has no worst case, but its provider may then report the cost.
            (self._unpriced.add if amount is None else self._unpriced.discard)(entry["call"])
            self.open.pop(entry["call"], None)
            if entry["state"] == "reserved":
                self.open[entry["call"]] = (entry["process"], amount or 0.0)
            elif entry["state"] == "assumed":
                self.assumed += amount or 0.0
            else:
                self.confirmed += amount or 0.0
        return self

    @property
    def unconfirmed(self) -> float:
        return self.assumed + sum(amount for _, amount in self.open.values())

    @property
    def committed(self) -> float:
        return self.confirmed + self.unconfirmed

    @property
    def paid(self) -> float | None:
        return None if self._unpriced else self.committed


class Cap:
    """`max_cost` over a set of runs, given as each run's folder and its models.

    Once reached, it stays reached; but unless it `is_final`, a cheaper call may still go after a dear one was refused.
    """

    def __init__(self, limit: float, rosters: Mapping[Path, Roster], is_final: bool = True) -> None:
        for roster in rosters.values():
            for key, model in roster.by_key.items():
                if None in (model.price.input, model.price.output):
                    raise InputError(
                        f"max_cost cannot be kept, because {model.name} has no price. "
                        f"Set {key}.price.input and {key}.price.output, in dollars per million tokens."
                    )
        self.limit, self._rosters, self._is_final = limit, rosters, is_final
        self._accounts = {folder: Account(folder, roster.prices) for folder, roster in rosters.items()}
        self.name, self.turn = uuid.uuid4().bytes, threading.Lock()
        self.changed: set[Path] = set()
        self.committed, self._reached = 0.0, ""

    def __reduce__(self) -> tuple[Any, ...]:
        return Cap, (self.limit, self._rosters, self._is_final)

    def has_room(self, worst: float, locks: Path, last_to_reserve: bytes) -> bool:
        """False while calls in flight may yet leave room. Raises CapReached if they cannot."""
        if self._reached and self._is_final:
            raise CapReached(self._reached)
        # Unless another process has reserved since, only our own files are read, whatever the size of the sweep.
        while last_to_reserve == self.name and self.changed:
            if account := self._accounts.get(self.changed.pop()):
                self.committed += -account.committed + account.refresh().committed
        if last_to_reserve != self.name or self.committed + worst > self.limit:
            self.committed = sum(account.refresh().committed for account in self._accounts.values())
        if self.committed + worst <= self.limit:
            return True
        reservations = [reservation for account in self._accounts.values() for reservation in account.open.values()]
        alive = {process for process in {process for process, _ in reservations} if is_held(locks / process)}
        spent = self.committed - sum(amount for process, amount in reservations if process in alive)
        if spent + worst > self.limit:
            self._reached = (
                f"Reached max_cost={self.limit:g}: {dollars(spent)} is spent, and the next call could cost "
                f"{dollars(worst)}. Run the same command with a higher max_cost to go on."
            )
            raise CapReached(self._reached)
        return False


class Ledger:
    """Of the calls to one model of a run: the model of `stage`, or with None the run's own."""

    def __init__(self, folder: Path, roster: Roster, stage: str | None, locks: Path, cap: Cap | None) -> None:
        self._folder, self._settings, self._locks, self._cap = folder, roster.of(stage), locks, cap
        self._stage = {"stage": stage} if stage else {}
        self._markup = 1.0  # the most that the provider has asked, as a multiple of the price

    def reserve(self, body: Body, check_running: Callable[[], None]) -> Line:
        """Set aside a call's worst case, waiting while calls in flight may yet leave room."""
        call: Line = {"call": uuid.uuid4().hex[:16]} | self._amounts(worst_bill(body, self._settings))
        amount = call["dollars"] = call["dollars"] and call["dollars"] * self._markup
        write = partial(self._write, call, "reserved", process=presence(self._locks).name)
        if not (amount and (cap := self._cap)):
            check_running()
            write()
            if amount != 0:
                # Another command's cap may cover this run, and must read its files again.
                with suppress(FileNotFoundError):
                    os.truncate(self._locks / "spend", 0)
            return call
        with cap.turn:
            while True:
                check_running()
                with locked(self._locks / "spend") as last_to_reserve:
                    last_to_reserve.seek(0)
                    if cap.has_room(amount, self._locks, last := last_to_reserve.read()):
                        if last != cap.name:
                            last_to_reserve.truncate(0)
                            last_to_reserve.write(cap.name)
                        write()
                        return call
                time.sleep(_POLL_SECONDS)

    def settle(self, reserved: Line, key: str, bill: Bill) -> None:
        """The worst case stands if the provider gave no count. `key` is the cache's."""
        if bill.reported_cost and (listed := self._amounts(replace(bill, reported_cost=None))["dollars"]):
            self._markup = max(self._markup, bill.reported_cost / listed)
        if bill.is_known:
            self._write({"call": reserved["call"]} | self._amounts(bill), "settled", key=key)
        else:
            self._write(reserved, "assumed", key=key)

    def _write(self, call: Line, state: str, **more: str) -> None:
        append_record(self._folder / SPEND_FILE, {**call, "state": state, **self._stage, **more})
        if self._cap:
            self._cap.changed.add(self._folder)

    def _amounts(self, bill: Bill) -> Line:
        used = bill.usage(self._settings)
        counts = {"input_tokens": 0, "output_tokens": 0} | used.model_dump(include=_BILLED, exclude_defaults=True)
        return counts | {"dollars": used.dollars(self._settings.price)}
