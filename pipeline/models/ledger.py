"""What was really spent, and the cap on it.

Each run has a `spend.jsonl`. An attempt at a call first writes its worst case there, and later what it came to; the
last line of a call counts. So a process that dies mid-call leaves the worst case standing.
"""

import threading
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cli.console import dollars
from ..errors import CapReached, InputError
from ..storage import RecordReader, append_record, is_held, locked, presence
from .settings import ModelSettings, Price

SPEND_FILE = "spend.jsonl"
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Cap:
    """`max_cost` over a set of runs, given as each run's folder and its model's price."""

    dollars: float
    runs: Mapping[Path, Price]

    @classmethod
    def over(cls, dollars: float, models: Mapping[Path, ModelSettings]) -> "Cap":
        for model in models.values():
            if model.price.of(1, 1) is None:
                raise InputError(
                    f"max_cost cannot be kept, because {model.name} has no price. "
                    "Set model.price.input and model.price.output, in dollars per million tokens."
                )
        return cls(dollars, {folder: model.price for folder, model in models.items()})


class Account:
    """The running total of one run's spend file."""

    def __init__(self, folder: Path, price: Price) -> None:
        self._reader, self._price = RecordReader(folder / SPEND_FILE), price
        self.open: dict[str, tuple[str, float]] = {}  # call -> its process, its worst case
        self.confirmed = self.assumed = 0.0
        self.priced = True

    def refresh(self) -> "Account":
        for entry in self._reader:
            amount = entry["dollars"]
            if amount is None:
                amount = self._price.of(entry["input_tokens"], entry["output_tokens"])
                self.priced &= amount is not None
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
    def paid(self) -> float | None:
        return self.confirmed + self.unconfirmed if self.priced else None


class Ledger:
    def __init__(self, folder: Path, price: Price, locks: Path, cap: Cap | None) -> None:
        self._file, self._price, self._locks, self._cap = folder / SPEND_FILE, price, locks, cap
        self._accounts = [Account(*run) for run in cap.runs.items()] if cap else []
        self._queue = threading.Lock()

    def reserve(self, input_tokens: int, output_tokens: int, check_running: Callable[[], None]) -> str:
        """Set aside a call's worst case, waiting while calls in flight may yet leave room. Raises Halt at the cap."""
        call, worst = uuid.uuid4().hex[:16], self._price.of(input_tokens, output_tokens)
        with self._queue:
            while True:
                check_running()
                with locked(self._locks / "spend"):
                    if not worst or self._has_room(worst):
                        self._write(call, "reserved", input_tokens, output_tokens, process=presence(self._locks).name)
                        return call
                time.sleep(_POLL_SECONDS)

    def settle(self, call: str, input_tokens: int, output_tokens: int, *, assumed: bool = False) -> None:
        """`assumed` marks a worst case that stands because the provider gave no count."""
        self._write(call, "assumed" if assumed else "settled", input_tokens, output_tokens)

    def _write(self, call: str, state: str, input_tokens: int, output_tokens: int, **more: Any) -> None:
        tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        append_record(self._file, {"call": call, "state": state, **tokens, "dollars": self._price.of(**tokens), **more})

    def _has_room(self, worst: float) -> bool:
        if self._cap is None:
            return True
        committed = sum(account.refresh().confirmed + account.unconfirmed for account in self._accounts)
        if committed + worst <= self._cap.dollars:
            return True
        reservations = [reservation for account in self._accounts for reservation in account.open.values()]
        alive = {process for process in {process for process, _ in reservations} if is_held(self._locks / process)}
        spent = committed - sum(amount for process, amount in reservations if process in alive)
        if spent + worst > self._cap.dollars:
            raise CapReached(
                f"Reached max_cost={self._cap.dollars:g}: {dollars(spent)} is spent, and the next call could cost "
                f"{dollars(worst)}. Run the same command with a higher max_cost to go on."
            )
        return False
