"""What a run has really spent.

Each run has a `spend.jsonl`. An attempt at a call first writes its worst case there, and later what it came to; the
last line of a call counts. So a process that dies mid-call leaves the worst case standing.
"""

from pathlib import Path
from typing import Literal, NamedTuple

import pydantic

from ..errors import damaged
from ..records.usage import Prices, Usage
from ..storage import RecordReader

SPEND_FILE = "spend.jsonl"

# A call is `reserved` at its worst case. It ends `settled` by the provider's count, or `assumed` if there was none.
CallState = Literal["reserved", "settled", "assumed"]


class Spending(Usage):
    """One line of the spend file.

    Attributes:
        call: The id of the attempt.
        amount: The dollars, or None if the model had no price then.
        stage: Set if the call went to a stage's own model.
        process: On a reservation, the name of the lock file that is held while a process waits for the call.
        key: On a call's last line, its key in the cache.
    """

    call: str
    state: CallState
    amount: float | None = pydantic.Field(alias="dollars")
    stage: str | None = None
    process: str = ""
    key: str | None = None


class Reservation(NamedTuple):
    """The worst case of a call that has not ended, and the process that makes it."""

    process: str
    dollars: float


def spendings(reader: RecordReader) -> list[Spending]:
    """Reads the lines that are new since the reader's last pass."""
    try:
        return [Spending.model_validate(line) for line in reader]
    except pydantic.ValidationError as error:
        remedy = "Put the line back as it was. Without it, its call counts as unpaid"
        raise damaged(reader.place, error, remedy) from error


class Account:
    """The running total of one run's spend file, in dollars.

    Attributes:
        open: The reservations that no later line has replaced, by call.
        confirmed: The total of the calls that their provider counted.
        assumed: The total of the worst cases of the calls that ended with no count.
    """

    def __init__(self, folder: Path, prices: Prices) -> None:
        self._reader = RecordReader(folder / SPEND_FILE)
        self._prices = prices
        self._unpriced_calls: set[str] = set()
        self.open: dict[str, Reservation] = {}
        self.confirmed = 0.0
        self.assumed = 0.0

    def refresh(self) -> "Account":
        """Adds the lines that were written since it last read the file, and returns itself."""
        for line in spendings(self._reader):
            self._add(line)
        return self

    def _add(self, line: Spending) -> None:
        amount = line.amount
        if amount is None:
            amount = line.dollars(self._prices.of(line.stage))
        # A model with no price has no worst case, but its provider may then report the cost.
        if amount is None:
            self._unpriced_calls.add(line.call)
            amount = 0.0
        else:
            self._unpriced_calls.discard(line.call)
        self.open.pop(line.call, None)
        if line.state == "reserved":
            self.open[line.call] = Reservation(line.process, amount)
        elif line.state == "assumed":
            self.assumed += amount
        else:
            self.confirmed += amount

    @property
    def unconfirmed(self) -> float:
        """The worst cases that stand: of the calls that have not ended, and of those that ended with no count."""
        return self.assumed + sum(reservation.dollars for reservation in self.open.values())

    @property
    def committed(self) -> float:
        """The most that the calls with a known price can have cost."""
        return self.confirmed + self.unconfirmed

    @property
    def paid(self) -> float | None:
        """The same as `committed`, or None if some call has no price."""
        return None if self._unpriced_calls else self.committed
