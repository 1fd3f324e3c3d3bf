"""Compares each cell with its baseline, on the instances that both have."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..analysis.paired import LEVEL, Paired, holm
from .baselines import matchups_of
from .formats import Table
from .pairing import Pair
from .panels import Entry, Panel


@dataclass(frozen=True)
class Comparison:
    """A paired test of one cell against its baseline.

    Attributes:
        holm_p: The p-value after Holm's correction over all the comparisons of a report.
    """

    dataset: str
    cell: Entry
    baseline: Entry
    paired: Paired
    holm_p: float = 1.0

    @property
    def baseline_name(self) -> str:
        """The baseline's strategy, with its model if that is not the cell's."""
        return self.baseline.strategy if self.baseline.model == self.cell.model else self.baseline.name

    @property
    def failures(self) -> tuple[str, str]:
        """The failures of the cell and those of the baseline, as text."""
        return self.cell.series.failures_text(), self.baseline.series.failures_text()

    @property
    def significant(self) -> bool:
        return self.holm_p <= LEVEL

    @property
    def finding(self) -> str:
        """What the test shows, in a few words."""
        if self.paired.range and not self.paired.difference:
            return "depends on the errors"
        if not self.significant:
            return "cannot be told from noise"
        direction = "better" if self.paired.difference > 0 else "worse"
        return f"{direction} than {self.baseline_name}"

    def record(self) -> dict[str, Any]:
        """Returns its line of comparisons.csv."""
        figures = asdict(self.paired)
        low, high = figures.pop("interval") or (None, None)
        difference_min, difference_max = figures.pop("range") or (self.paired.difference, self.paired.difference)
        failures, baseline_failures = self.failures
        return {
            "model": self.cell.model,
            "dataset": self.dataset,
            "strategy": self.cell.strategy,
            "baseline": self.baseline.strategy,
            **figures,
            "low": low,
            "high": high,
            "holm_p": self.holm_p,
            "finding": self.finding,
            "failures": failures,
            "baseline_failures": baseline_failures,
            "baseline_model": self.baseline.model,
            "difference_min": difference_min,
            "difference_max": difference_max,
        }


def compare_all(
    panels: Sequence[Panel], baseline: str | None, display: Mapping[str, str] | None = None
) -> tuple[list[Comparison], list[str]]:
    """Returns the comparisons with the baseline, and a warning for each that could not be made."""
    comparisons = []
    refusals = []
    for dataset, cell, baseline_cell in matchups_of(panels, baseline, display or {}):
        if comparison := _compare(dataset, cell, baseline_cell):
            comparisons.append(comparison)
        elif cell.series.results:
            subject = f"{cell.name} and {baseline_cell.name} for {cell.model} on {dataset}"
            refusals.append(f"Not paired: {subject} share no scored instances under one grader.")
    for panel in panels:
        if _lacks_cells_of_another_version(panel, panels):
            refusals.append(f"Not paired: runs of {panel.title} and those with other data or another grader.")
    adjusted = holm([comparison.paired.p_value for comparison in comparisons])
    return [replace(comparison, holm_p=p) for comparison, p in zip(comparisons, adjusted, strict=True)], refusals


def _compare(dataset: str, cell: Entry, baseline: Entry) -> Comparison | None:
    """Returns the comparison, or None if either has no score on the instances that both have."""
    first = cell.series.with_overtaken_as_gaps([baseline.series])
    second = baseline.series.with_overtaken_as_gaps([cell.series])
    pair = Pair(first.within(second.instances), second.within(first.instances))
    if not (pair.first.results and pair.second.results):
        return None
    return Comparison(dataset, replace(cell, series=pair.first), replace(baseline, series=pair.second), pair.compared())


def _lacks_cells_of_another_version(panel: Panel, panels: Sequence[Panel]) -> bool:
    """Returns whether a dataset with this label, but other data or another grader, has a cell that this one lacks."""
    same_dataset = [other for other in panels if other.dataset == panel.dataset]
    same_label = [other for other in panels if _dataset_label(other) == _dataset_label(panel)]
    return bool(_cells_in(same_label) - _cells_in(same_dataset))


def _dataset_label(panel: Panel) -> str:
    any_series = next(iter(panel.unfiltered.values()))
    return any_series.runs[0].params["dataset"]


def _cells_in(panels: Sequence[Panel]) -> set[tuple[str, str]]:
    return {(panel.model, strategy) for panel in panels for strategy in panel.unfiltered}


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    header = ["model", "dataset", "strategy", "baseline", "finding", "difference"]
    header += ["n", "better", "worse", "p", "Holm p"]
    any_failed = any(any(comparison.failures) for comparison in comparisons)
    if any_failed:
        header += ["failed", "baseline failed"]
    rows = [_row(comparison, with_failures=any_failed) for comparison in comparisons]
    tests = " or ".join(sorted({comparison.paired.test for comparison in comparisons}))
    note = (
        "Each 95% interval holds the differences that the test would not reject. "
        "Better and worse count the questions on which the two differ. "
        f"p is by {tests}, and a finding needs Holm's correction of it over this table to be at most {LEVEL}."
    )
    notes = [note]
    if any(comparison.paired.range for comparison in comparisons):
        notes.append("With errors, the difference has a range, and a finding must hold across it.")
    return Table("Paired comparisons", header, rows, notes)


def _row(comparison: Comparison, *, with_failures: bool) -> list[str]:
    paired = comparison.paired
    row = [
        comparison.cell.model,
        comparison.dataset,
        comparison.cell.strategy,
        comparison.baseline_name,
        comparison.finding,
        str(paired),
        str(paired.n),
        str(paired.better),
        str(paired.worse),
        f"{paired.p_value:.3g}",
        f"{comparison.holm_p:.3g}",
    ]
    if with_failures:
        row += [failures or "0" for failures in comparison.failures]
    return row
