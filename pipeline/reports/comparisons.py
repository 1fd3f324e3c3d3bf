"""Each cell against a baseline, on the instances that both have."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..analysis.paired import LEVEL, Paired, holm
from .baselines import pairs_of
from .formats import Table
from .pairing import Pair
from .panels import Entry, Panel


@dataclass(frozen=True)
class Comparison:
    dataset: str
    ours: Entry
    theirs: Entry
    paired: Paired
    holm_p: float = 1.0

    @property
    def baseline(self) -> str:
        """With its model, where that is another."""
        return self.theirs.strategy if self.theirs.model == self.ours.model else self.theirs.name

    @property
    def failures(self) -> tuple[str, str]:
        return self.ours.series.failures_text(), self.theirs.series.failures_text()

    @property
    def significant(self) -> bool:
        return self.holm_p <= LEVEL

    @property
    def finding(self) -> str:
        if self.paired.range and not self.paired.difference:
            return "depends on the errors"
        if not self.significant:
            return "cannot be told from noise"
        return f"{'better' if self.paired.difference > 0 else 'worse'} than {self.baseline}"

    def record(self) -> dict[str, Any]:
        figures = asdict(self.paired)
        low, high = figures.pop("interval") or (None, None)
        least, most = figures.pop("range") or (self.paired.difference, self.paired.difference)
        names = {"model": self.ours.model, "dataset": self.dataset, "strategy": self.ours.strategy}
        return names | {
            "baseline": self.theirs.strategy,
            **figures,
            "low": low,
            "high": high,
            "holm_p": self.holm_p,
            "finding": self.finding,
            "failures": self.failures[0],
            "baseline_failures": self.failures[1],
            "baseline_model": self.theirs.model,
            "difference_min": least,
            "difference_max": most,
        }


def compare_all(
    panels: Sequence[Panel], baseline: str | None, display: Mapping[str, str] | None = None
) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and a line for each that was refused."""
    comparisons, refusals = [], []
    for dataset, ours, theirs in pairs_of(panels, baseline, display or {}):
        if comparison := _compared(dataset, ours, theirs):
            comparisons.append(comparison)
        elif ours.series.results:
            place = f"{ours.name} and {theirs.name} for {ours.model} on {dataset}"
            refusals.append(f"Not paired: {place} share no scored instances under one grader.")
    for panel in panels:
        if _is_apart(panel, panels):
            refusals.append(f"Not paired: runs of {panel.title} and those with other data or another grader.")
    adjusted = holm([comparison.paired.p_value for comparison in comparisons])
    return [replace(comparison, holm_p=p) for comparison, p in zip(comparisons, adjusted, strict=True)], refusals


def _is_apart(panel: Panel, panels: Sequence[Panel]) -> bool:
    """Whether a dataset of the same label has a cell that this one lacks, as its data or its grader is another."""

    def label(one: Panel) -> str:
        return next(iter(one.whole.values())).runs[0].params["dataset"]

    ours = {(one.model, name) for one in panels if one.dataset == panel.dataset for name in one.whole}
    return any((one.model, name) not in ours for one in panels if label(one) == label(panel) for name in one.whole)


def _compared(dataset: str, ours: Entry, theirs: Entry) -> Comparison | None:
    first = ours.series.with_overtaken_as_gaps([theirs.series])
    second = theirs.series.with_overtaken_as_gaps([ours.series])
    pair = Pair(first.within(second.instances), second.within(first.instances))
    if not (pair.first.results and pair.second.results):
        return None
    return Comparison(dataset, replace(ours, series=pair.first), replace(theirs, series=pair.second), pair.compared())


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    header = "model,dataset,strategy,baseline,finding,difference,n,better,worse,p,Holm p".split(",")
    any_failed = any(any(comparison.failures) for comparison in comparisons)
    header += ["failed", "baseline failed"] * any_failed
    rows = []
    for comparison in comparisons:
        paired = comparison.paired
        rows.append(
            [
                *(comparison.ours.model, comparison.dataset, comparison.ours.strategy, comparison.baseline),
                *(comparison.finding, str(paired)),
                *map(str, (paired.n, paired.better, paired.worse)),
                *(f"{paired.p_value:.3g}", f"{comparison.holm_p:.3g}"),
                *[failures or "0" for failures in comparison.failures] * any_failed,
            ]
        )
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
