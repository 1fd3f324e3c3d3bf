"""What a report says of cells that have no gold answers: how often each two agree, and what each costs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..figures.agreement import Sample, agreement_among, allowances_of, samples_of
from ..figures.instance_keys import Key
from ..figures.series import best_unit
from ..grouping import grouped
from ..store.stored import StoredRun
from .formats import Table, cost_scale, shown_cost
from .panels import Entry, Panel, entries_of


@dataclass(frozen=True)
class Agreements:
    """How often the cells on one dataset agree.

    Attributes:
        samples: The answers of each cell.
        equivalent: For two places in `cells` and one in `keys`: whether they agree on that instance.
    """

    dataset: str
    cells: list[Entry]
    samples: list[Sample]
    keys: list[Key]
    equivalent: np.ndarray

    def disagreements(self) -> Iterator[tuple[StoredRun, Key, str]]:
        """Yields a run, an instance, and the name of a cell that answered it otherwise."""
        for first, second in itertools.permutations(range(len(self.cells)), 2):
            for place in np.flatnonzero(~self.equivalent[first, second]):
                key = self.keys[place]
                if key in self.samples[first] and key in self.samples[second]:
                    run, _ = self.samples[first][key]
                    yield run, key, self.cells[second].name

    def records(self) -> list[dict[str, Any]]:
        """Returns its lines of agreement.csv."""
        records = []
        for first, second in itertools.combinations(range(len(self.cells)), 2):
            agreeing, shared = self._counts(first, second)
            if shared:
                names = {"cell": self.cells[first].name, "other": self.cells[second].name}
                records.append({"dataset": self.dataset, **names, "agreement": agreeing / shared, "n": shared})
        return records

    def table(self) -> Table:
        """Returns a row for each cell, with its agreement with each other cell under that one's number."""
        unit = best_unit([entry.series for entry in self.cells])
        places = range(len(self.cells))
        rows = []
        for place, entry in enumerate(self.cells):
            series = entry.series
            cost = series.use(unit)
            shown = "unknown" if cost is None else shown_cost(cost, unit)
            facts = [f"{len(series.by_instance):,}", f"{series.failed:.0%}", shown]
            rows.append([f"{place + 1}. {entry.name}", *facts, *(self._share_text(place, other) for other in places)])
        cost_label, _ = cost_scale(unit)
        header = ["cell", "n", "no answer", cost_label, *(f"with {place + 1}" for place in places)]
        notes = [
            "There are no gold answers, so this is how often two cells agree, and not how often either is right.",
            "`thinkrun cascade --reference CELL` finds the cheapest way to get the answers of the cell that you trust.",
        ]
        return Table(f"Agreement on {self.dataset}", header, rows, notes, labels=1)

    def _share_text(self, first: int, second: int) -> str:
        agreeing, shared = self._counts(first, second)
        return f"{agreeing / shared:.1%}" if shared and first != second else ""

    def _counts(self, first: int, second: int) -> tuple[int, int]:
        """Returns on how many instances two cells agree, and how many both have without an error."""
        shared = self.samples[first].keys() & self.samples[second].keys()
        return int(self.equivalent[first, second].sum()), len(shared)


def agreements_of(panels: Sequence[Panel]) -> list[Agreements]:
    """Returns the agreement on each dataset of these panels. Of a cell's repeats, the first counts."""
    found = []
    for dataset, dataset_panels in grouped(panels, lambda panel: panel.dataset).items():
        cells = [entry for entry in entries_of(dataset_panels) if entry.series.results]
        if not cells:
            continue
        samples = [samples_of(entry.series, 1)[0] for entry in cells]
        keys = list(dict.fromkeys(key for sample in samples for key in sample))
        equivalent = agreement_among(samples, keys, allowances_of(cells[0].series.runs[0])).equivalent
        found.append(Agreements(dataset, cells, samples, keys, equivalent))
    return found
