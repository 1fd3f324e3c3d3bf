"""Which of the cells on one dataset is best, and which others might yet be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..analysis.betting import RISK
from ..analysis.paired import LEVEL
from .pairing import Pair, has_most_instances
from .panels import Entry


@dataclass(frozen=True)
class Ranking:
    """Of cells that have a score.

    Attributes:
        unit: That of the costs, which break ties.
        cells: How many are compared, with those that have no score. The tests allow for the choice among them.
    """

    entries: Sequence[Entry]
    unit: str
    cells: int

    @cached_property
    def dropped(self) -> list[Entry]:
        """Those that a race dropped, if a cell that is here beats them. Without one, a dropped cell counts."""
        raced = [entry for entry in self.entries if entry.series.beaten]
        beaten = [
            entry
            for entry in raced
            if any(Pair(rival.series, entry.series).wealth >= 1 / RISK for rival in self.entries if rival is not entry)
        ]
        return beaten if len(beaten) < len(self.entries) else []

    @cached_property
    def _running(self) -> list[Entry]:
        return [entry for entry in self.entries if all(entry is not other for other in self.dropped)]

    def is_measured_enough(self, entry: Entry) -> bool:
        """Whether it counts by its score alone. One with far fewer instances than the others needs a test as well."""
        return bool(entry.series.beaten) or has_most_instances(entry.series, [other.series for other in self._running])

    @cached_property
    def best(self) -> Entry:
        """The one that no other leads, on the instances that the two have. Gaps count as wrong."""
        best, *others = sorted(self._running, key=lambda one: (-len(one.series.instances), *self._tie_break(one)))
        for entry in others:
            pair = Pair(entry.series, best.series)
            if self.is_measured_enough(entry):
                is_better = pair.lead_so_far > 0
            else:
                is_better = entry.series.is_finished and pair.lead_range[0] > 0 and self.p_value(pair) <= LEVEL
            if is_better:
                best = entry
        return best

    @cached_property
    def against_best(self) -> dict[str, Pair]:
        """For each other cell, by its name. The best comes first in each pair."""
        return {entry.name: Pair(self.best.series, entry.series) for entry in self.entries if entry is not self.best}

    @cached_property
    def order(self) -> list[Entry]:
        """Those that count, the best first."""

        def place(entry: Entry) -> tuple[float, ...]:
            lag = self.against_best[entry.name].lead_so_far
            return not self.is_measured_enough(entry), lag, *self._tie_break(entry)

        return [self.best, *sorted((entry for entry in self._running if entry is not self.best), key=place)]

    def could_be_best(self, entry: Entry) -> bool:
        """Whether its gaps could put it ahead of the best, or it is ahead on too few instances to count."""
        return entry is not self.best and self.against_best[entry.name].lead_range[0] < 0

    @property
    def has_a_best(self) -> bool:
        """One that has gaps is named only if it leads across its range."""
        rivals = [entry for entry in self.order if self.is_measured_enough(entry)]
        return not (self.best.series.gaps and any(map(self.could_be_best, rivals)))

    def p_value(self, pair: Pair) -> float:
        """Any two cells might have come out furthest apart by chance, so p is multiplied by the number of pairs."""
        return min(1.0, pair.p_value * max(1, self.cells * (self.cells - 1) // 2))

    def _tie_break(self, entry: Entry) -> tuple[bool, bool, float]:
        cost = entry.series.use(self.unit)
        return bool(entry.series.gaps), cost is None, cost or 0
