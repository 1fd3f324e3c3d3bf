"""Deciding when so little is left of a model's work that it is not worth another round."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...storage import RecordReader
from ..account import SPEND_FILE, spendings
from ..ledger import Ledger


@dataclass
class Stragglers:
    """Lets the last requests to one model go live, while they come to less than a `share` of its bill so far.

    Attributes:
        ledgers: Those of all the command's runs that call this model.
        let_through: What the requests that it has let go were expected to cost.
    """

    ledgers: Sequence[Ledger]
    share: float
    let_through: float = 0.0

    def may_go_live(self, waiting: Iterable[Ledger]) -> bool:
        """Takes the ledger of each waiting request. A request is expected to cost what its run's calls have so far."""
        costs = {ledger: _costs_of_calls(ledger) for ledger in self.ledgers}
        counts = Counter(waiting)
        if not all(costs[ledger] for ledger in counts):
            # A run that has yet to pay for a call is only beginning.
            return False
        expected = sum(count * statistics.fmean(costs[ledger]) for ledger, count in counts.items())
        bill = sum(map(sum, costs.values()))
        if self.let_through + expected >= self.share * bill:
            return False
        self.let_through += expected
        return True


def _costs_of_calls(ledger: Ledger) -> list[float]:
    """Returns the dollars of each call that was answered. If the model has no price, its tokens stand for them."""
    costs = []
    for line in spendings(RecordReader(ledger.folder / SPEND_FILE)):
        if line.stage == ledger.stage and line.state == "settled" and line.tokens:
            cost = line.amount if ledger.settings.charges else line.tokens
            costs.append(cost or 0.0)
    return costs
