"""Decides which of the cells on one dataset is best, and which others might yet be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..analysis.betting import RISK
from ..analysis.paired import LEVEL
from .pairing import Pair, has_most_instances
from .panels import Entry


@dataclass(frozen=True)
class Ranking:
    """The order of the cells on one dataset.

    Attributes:
        entries: The cells that have a score.
        unit: The unit of the costs, which break ties.
        cell_count: How many are compared, with those that have no score. The tests allow for the choice among them.
    """

    entries: Sequence[Entry]
    unit: str
    cell_count: int

    @cached_property
    def eliminated(self) -> list[Entry]:
        """The cells that a race eliminated, if a cell that is here beats them. Without one, they still count."""
        eliminated = [entry for entry in self.entries if entry.series.eliminated and self._loses_a_race_here(entry)]
        return eliminated if len(eliminated) < len(self.entries) else []

    def _loses_a_race_here(self, entry: Entry) -> bool:
        others = (other for other in self.entries if other is not entry)
        return any(Pair(other.series, entry.series).wealth >= 1 / RISK for other in others)

    @cached_property
    def _remaining(self) -> list[Entry]:
        return [entry for entry in self.entries if all(entry is not other for other in self.eliminated)]

    def is_measured_enough(self, entry: Entry) -> bool:
        """Returns whether a cell counts by its score alone. One with far fewer instances needs a test as well."""
        if entry.series.eliminated:
            return True
        return has_most_instances(entry.series, [other.series for other in self._remaining])

    @cached_property
    def best(self) -> Entry:
        """The cell that no other leads, on the instances that the two have. Gaps count as wrong."""

        def most_instances_first(entry: Entry) -> tuple[float, ...]:
            return -len(entry.series.instances), *self._tie_break(entry)

        best, *challengers = sorted(self._remaining, key=most_instances_first)
        for challenger in challengers:
            if self._displaces(challenger, best):
                best = challenger
        return best

    def _displaces(self, challenger: Entry, best: Entry) -> bool:
        pair = Pair(challenger.series, best.series)
        if self.is_measured_enough(challenger):
            return pair.lead_so_far > 0
        return challenger.series.is_finished and pair.lead_range[0] > 0 and self.p_value(pair) <= LEVEL

    @cached_property
    def against_best(self) -> dict[str, Pair]:
        """The best paired with each other cell, by that cell's name. The best comes first in each pair."""
        return {entry.name: Pair(self.best.series, entry.series) for entry in self.entries if entry is not self.best}

    @cached_property
    def order(self) -> list[Entry]:
        """The cells that are not eliminated, the best first. Those with too few instances come last."""

        def place(entry: Entry) -> tuple[float, ...]:
            behind = self.against_best[entry.name].lead_so_far
            return not self.is_measured_enough(entry), behind, *self._tie_break(entry)

        others = [entry for entry in self._remaining if entry is not self.best]
        return [self.best, *sorted(others, key=place)]

    def could_be_best(self, entry: Entry) -> bool:
        """Returns whether a cell's gaps could put it ahead of the best, or it is ahead on too few instances."""
        return entry is not self.best and self.against_best[entry.name].lead_range[0] < 0

    @property
    def has_a_best(self) -> bool:
        """Whether a best cell can be named. One that has gaps is named only if it leads across its range."""
        if not self.best.series.gaps:
            return True
        return not any(self.is_measured_enough(entry) and self.could_be_best(entry) for entry in self.order)

    def p_value(self, pair: Pair) -> float:
        """Returns the pair's p-value times the number of pairs, since any two might be furthest apart by chance."""
        pair_count = self.cell_count * (self.cell_count - 1) // 2
        return min(1.0, pair.p_value * max(1, pair_count))

    def _tie_break(self, entry: Entry) -> tuple[bool, bool, float]:
        """Returns a sort key that prefers no gaps, then a known cost, then a low cost."""
        cost = entry.series.use(self.unit)
        return bool(entry.series.gaps), cost is None, cost or 0
