"""Runs that differ only in their seeds, pooled, on the instances that they share with their rivals."""

import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..analysis.clusters import clusters
from ..analysis.intervals import mean_interval
from ..analysis.unsure import unsure_in
from ..grouping import grouped
from ..records import NO_MODEL, PricedUsage, Result, Unsure
from ..store.stored import StoredRun
from ..text import natural
from .naming import Names, name_runs

_KINDS_SHOWN = 2

Key = tuple[str, str]  # the data's digest, and an id in it


def key_of(run: StoredRun, row: Result) -> Key:
    return run.about.digests["data"], row.id


def question_of(run: StoredRun, row: Result) -> Hashable:
    """The same wherever a question occurs. A row that has only its id to go by may be of data that a seed drew."""
    by_id = row.question_key == f"id {row.id}"
    return key_of(run, row) if by_id and row.group else row.question_key


def clusters_of(results: Iterable[tuple[StoredRun, Result]]) -> list[Hashable]:
    """A group's name holds within its own data only."""
    return clusters(
        (question_of(run, row), row.group and (run.about.digests["data"], row.group)) for run, row in results
    )


def failures_in(rows: Iterable[Result]) -> Counter[str]:
    return Counter(row.failure for row in rows if row.failure)


@dataclass(frozen=True)
class Series:
    runs: Sequence[StoredRun]
    results: Sequence[tuple[StoredRun, Result]]

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> "Series":
        """Within one `data_seed`, an instance counts only if every seed that began has scored it."""
        results = []
        for replicates in grouped((run for run in runs if run.rows), lambda run: run.params["data_seed"]).values():
            common = set.intersection(*(set(run.rows) for run in replicates))
            results += [(run, row) for run in replicates for row in run.rows.values() if row.id in common]
        return cls(runs, results)

    def where(self, keep: Callable[[StoredRun, Result], bool]) -> "Series":
        return replace(self, results=[result for result in self.results if keep(*result)])

    def tagged(self, tag: str) -> dict[str, "Series"]:
        parts = grouped(
            (result for result in self.results if tag in result[1].tags), lambda result: result[1].tags[tag]
        )
        return {value: replace(self, results=parts[value]) for value in sorted(parts, key=natural)}

    @cached_property
    def by_instance(self) -> dict[Key, list[tuple[StoredRun, Result]]]:
        return grouped(self.results, lambda result: key_of(*result))

    @property
    def rows(self) -> list[Result]:
        return [row for _, row in self.results]

    @cached_property
    def n(self) -> int:
        """The number of different questions."""
        return len({question_of(*result) for result in self.results})

    @property
    def failed(self) -> float:
        """The share of attempts that gave no usable answer."""
        return failures_in(self.rows).total() / len(self.results)

    @cached_property
    def unsure(self) -> Unsure | None:
        return unsure_in(self.rows)

    def failures_text(self) -> str:
        """Such as `32 of 39 (no_code 30, crash 2)`; empty if there are none."""
        counts = failures_in(self.rows)
        kinds = [f"{kind} {count}" for kind, count in counts.most_common(_KINDS_SHOWN)]
        kinds += ["..."] * (len(counts) > _KINDS_SHOWN)
        return f"{counts.total()} of {len(self.results)} ({', '.join(kinds)})" if counts else ""

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    @cached_property
    def score(self) -> float:
        return statistics.fmean(row.points for row in self.rows)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        return mean_interval([row.points for row in self.rows], clusters_of(self.results))

    @property
    def spread(self) -> float | None:
        """The standard deviation of the seeds' scores."""
        by_run = grouped(self.results, lambda result: result[0]).values()
        means = [statistics.fmean(row.points for _, row in results) for results in by_run]
        return statistics.stdev(means) if len(means) > 1 else None

    def use(self, unit: str) -> float | None:
        """Dollars, tokens or calls for one instance, with its share of any learning. None if any part is unknown."""
        amounts = []
        for run, results in grouped(self.results, lambda result: result[0]).items():
            amounts += [_amount(run.about.prices.total(row.stages), unit) for _, row in results]
            if (fit := run.about.fit) is not None:
                learning = _amount(fit, unit)
                amounts.append(None if learning is None else learning * len(results) / run.expected)
        return None if None in amounts else sum(amount or 0 for amount in amounts) / len(self.results)


def _amount(used: PricedUsage, unit: str) -> float | None:
    return used.cost if unit == "dollars" else used.tokens if unit == "tokens" else used.calls


def on_shared(rivals: Sequence[Series]) -> list[Series]:
    """A series with no result at all is missing, and takes nothing from the others."""
    covered = [set(series.by_instance) for series in rivals if series.results]
    shared = set.intersection(*covered) if covered else set()
    return [series.where(lambda run, row: key_of(run, row) in shared) for series in rivals]


def placed(runs: Sequence[StoredRun], axes: Sequence[str] = ()) -> list[tuple[StoredRun, Names]]:
    """Each run with its names. A run that uses no model stands beside every model."""
    names = name_runs(runs, axes)
    models = list(dict.fromkeys(names[run]["model"] for run in runs if run.params["model"] != NO_MODEL)) or [NO_MODEL]
    return [
        (run, names[run] | {"model": model})
        for run in runs
        for model in (models if run.params["model"] == NO_MODEL else [names[run]["model"]])
    ]


@dataclass(frozen=True)
class Panel:
    """The strategies of one model on one dataset: each on all its results, and on the instances that all share."""

    model: str
    dataset: str
    whole: dict[str, Series]
    shared: dict[str, Series]

    @property
    def title(self) -> str:
        return f"{self.model} on {self.dataset}"


def panels_of(runs: Sequence[StoredRun]) -> list[Panel]:
    panels = []
    for (model, dataset), members in grouped(placed(runs), lambda pair: (pair[1]["model"], pair[1]["dataset"])).items():
        by_strategy = grouped(members, lambda pair: pair[1]["strategy"])
        whole = {name: Series.of([run for run, _ in pairs]) for name, pairs in by_strategy.items()}
        shared = dict(zip(whole, on_shared(list(whole.values())), strict=True))
        panels.append(Panel(model, dataset, whole, {name: series for name, series in shared.items() if series.results}))
    return panels
