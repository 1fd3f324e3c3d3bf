"""Each strategy against a baseline, on the instances that both have scored."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..analysis.intervals import in_brackets
from ..analysis.paired import LEVEL, Paired, compare, holm
from ..errors import InputError
from ..grouping import grouped
from .formats import Table
from .pooling import Key, Panel, Series, clusters_of, on_shared, question_of


@dataclass(frozen=True)
class Comparison:
    panel: Panel
    strategy: str
    baseline: str
    gaps: dict[Key, float]
    paired: Paired
    failures: tuple[str, str]  # the strategy's and the baseline's, on the instances that are paired
    holm_p: float = 1.0

    @property
    def significant(self) -> bool:
        return self.holm_p <= LEVEL

    @property
    def finding(self) -> str:
        if not self.significant:
            return "cannot be told from noise"
        return f"{'better' if self.paired.difference > 0 else 'worse'} than {self.baseline}"

    def record(self) -> dict[str, Any]:
        figures = asdict(self.paired)
        low, high = figures.pop("interval") or (None, None)
        names = {"model": self.panel.model, "dataset": self.panel.dataset, "strategy": self.strategy}
        return names | {
            "baseline": self.baseline,
            **figures,
            "low": low,
            "high": high,
            "holm_p": self.holm_p,
            "finding": self.finding,
            "failures": self.failures[0],
            "baseline_failures": self.failures[1],
        }


def compare_all(panels: Sequence[Panel], baseline: str | None) -> tuple[list[Comparison], list[str]]:
    """The comparisons, and a line for each that was refused."""
    names = list(dict.fromkeys(name for panel in panels for name in panel.whole))
    if baseline and baseline not in names:
        raise InputError(f"There is no strategy {baseline} among these runs. --baseline takes: {'; '.join(names)}.")
    comparisons, refusals = [], []
    for panel in panels:
        base = baseline or next((name for name in ("optimal", "cot") if name in panel.whole), next(iter(panel.whole)))
        for name, series in panel.whole.items():
            if name == base or not series.results:
                continue
            if base in panel.whole and (comparison := _pair(panel, name, base)):
                comparisons.append(comparison)
            else:
                refusals.append(f"Not paired: {name} and {base} for {panel.title} share no instances under one grader.")
        if any(
            _same_label(panel, other) and other.dataset != panel.dataset and other.whole.keys() - panel.whole.keys()
            for other in panels
        ):
            refusals.append(f"Not paired: runs of {panel.title} and those with other data or another grader.")
    adjusted = holm([comparison.paired.p_value for comparison in comparisons])
    return [replace(comparison, holm_p=p) for comparison, p in zip(comparisons, adjusted, strict=True)], refusals


def _same_label(*panels: Panel) -> bool:
    return len({(panel.model, next(iter(panel.whole.values())).runs[0].params["dataset"]) for panel in panels}) == 1


def _pair(panel: Panel, name: str, base: str) -> Comparison | None:
    ours, theirs = on_shared([panel.whole[name], panel.whole[base]])
    if not theirs.results:
        return None
    gaps = {key: _mean(ours, key) - _mean(theirs, key) for key in ours.by_instance}
    firsts = {key: attempts[0] for key, attempts in ours.by_instance.items()}
    by_question = grouped(gaps, lambda key: question_of(*firsts[key])).values()
    leads = [round(sum(gaps[key] for key in keys), 12) for keys in by_question]
    paired = replace(
        compare(list(gaps.values()), clusters_of(firsts.values())),
        n=len(leads),
        better=sum(lead > 0 for lead in leads),
        worse=sum(lead < 0 for lead in leads),
    )
    return Comparison(panel, name, base, gaps, paired, (ours.failures_text(), theirs.failures_text()))


def _mean(series: Series, key: Key) -> float:
    return statistics.fmean(row.points for _, row in series.by_instance[key])


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    header = [
        "model",
        "dataset",
        "strategy",
        "baseline",
        "n",
        "difference",
        "better",
        "worse",
        "p",
        "Holm p",
        "finding",
    ]
    any_failed = any(any(comparison.failures) for comparison in comparisons)
    header += ["failed", "baseline failed"] * any_failed
    rows = []
    for comparison in comparisons:
        paired = comparison.paired
        difference = f"{paired.difference:+.3f}{in_brackets(paired.interval, '+.3f')}"
        rows.append(
            [
                *(comparison.panel.model, comparison.panel.dataset, comparison.strategy, comparison.baseline),
                *(str(paired.n), difference, str(paired.better), str(paired.worse)),
                *(f"{paired.p_value:.3g}", f"{comparison.holm_p:.3g}", comparison.finding),
                *[failures or "0" for failures in comparison.failures] * any_failed,
            ]
        )
    tests = " or ".join(sorted({comparison.paired.test for comparison in comparisons}))
    note = (
        "Each 95% interval holds the differences that the test would not reject. "
        "Better and worse count the questions on which the two differ. "
        f"p is by {tests}, and a finding needs Holm's correction of it over this table to be at most {LEVEL}."
    )
    return Table("Paired comparisons", header, rows, [note])
