"""What a run has really spent.

Each run has a `spend.jsonl`. An attempt at a call first writes its worst case there, and later what it came to; the
last line of a call counts. So a process that dies mid-call leaves the worst case standing.
"""

from pathlib import Path
from typing import Literal

import pydantic

from ..errors import damaged
from ..records.usage import Prices, Usage
from ..storage import RecordReader

SPEND_FILE = "spend.jsonl"


class Spending(Usage):
    """One line of the spend file. `amount` is in dollars, and None if the model had no price then."""

    call: str
    state: Literal["reserved", "settled", "assumed"]
    amount: float | None = pydantic.Field(alias="dollars")
    stage: str | None = None
    process: str = ""
    key: str | None = None


def spendings(reader: RecordReader) -> list[Spending]:
    """The lines that are new since the reader's last pass."""
    try:
        return [Spending.model_validate(line) for line in reader]
    except pydantic.ValidationError as error:
        raise damaged(
            reader.place, error, "Put the line back as it was. Without it, its call counts as unpaid"
        ) from error


class Account:
    """The running total of one run's spend file."""

    def __init__(self, folder: Path, prices: Prices) -> None:
        self._reader, self._prices = RecordReader(folder / SPEND_FILE), prices
        self.open: dict[str, tuple[str, float]] = {}  # call -> its process, its worst case
        self.confirmed = self.assumed = 0.0
        self._unpriced: set[str] = set()

    def refresh(self) -> "Account":
        for line in spendings(self._reader):
            amount = line.amount
            if amount is None:
                amount = line.dollars(self._prices.of(line.stage))
            # A model with no price has no worst case, but its provider may then report the cost.
            if amount is None:
                self._unpriced.add(line.call)
            else:
                self._unpriced.discard(line.call)
            self.open.pop(line.call, None)
            if line.state == "reserved":
                self.open[line.call] = (line.process, amount or 0.0)
            elif line.state == "assumed":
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
