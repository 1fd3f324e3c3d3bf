"""Runs that differ only in their seeds, pooled, on the instances that they share with their rivals."""

import statistics
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..analysis.clusters import clusters
from ..analysis.intervals import mean_interval
from ..analysis.unsure import unsure_in
from ..engine.usage import by_stage
from ..grouping import grouped
from ..records import Beaten, PricedUsage, Result, Unsure
from ..store.stored import StoredRun
from ..text import natural

UNITS = {"dollars": "cost", "tokens": "tokens", "calls": "calls"}  # and their names in a PricedUsage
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

    def within(self, keys: Container[Key]) -> "Series":
        is_whole = all(key in keys for key in self.by_instance)
        return self if is_whole else self.where(lambda run, row: key_of(run, row) in keys)

    def tagged(self, tag: str) -> dict[str, "Series"]:
        parts = grouped(
            (result for result in self.results if tag in result[1].tags), lambda result: result[1].tags[tag]
        )
        return {value: replace(self, results=parts[value]) for value in sorted(parts, key=natural)}

    @cached_property
    def by_instance(self) -> dict[Key, list[tuple[StoredRun, Result]]]:
        return grouped(self.results, lambda result: key_of(*result))

    @cached_property
    def means(self) -> dict[Key, float]:
        return {key: statistics.fmean(row.points for _, row in own) for key, own in self.by_instance.items()}

    def gaps_to(self, other: "Series") -> dict[Key, float]:
        """Its lead on each of its instances, all of which the other must have."""
        return {key: mean - other.means[key] for key, mean in self.means.items()}

    @cached_property
    def samples(self) -> dict[Key, list[Result]]:
        """One for each seed. Under another `data_seed`, the same question and seed give the same reply."""
        by_seed = ({run.params["seed"]: row for run, row in own} for own in self.by_instance.values())
        return {key: list(own.values()) for key, own in zip(self.by_instance, by_seed, strict=True)}

    @cached_property
    def repeats(self) -> int:
        return min(map(len, self.samples.values()), default=0)

    @cached_property
    def clusters(self) -> list[Hashable]:
        """One for each instance, in the order of `by_instance`."""
        return clusters_of(own[0] for own in self.by_instance.values())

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

    @property
    def beaten(self) -> Beaten | None:
        return next((run.beaten for run in self.runs if run.beaten), None)

    @property
    def is_partial(self) -> bool:
        return not (self.complete or self.beaten)

    @cached_property
    def is_share(self) -> bool:
        """Whether its score can be given as a percentage."""
        return all(0 <= row.points <= 1 for row in self.rows)

    @property
    def writes_code(self) -> bool:
        """Whether most attempts ended with a program, or were meant to."""
        return statistics.fmean(row.program_quality is not None or row.without_code for row in self.rows) > 0.5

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
        return self._uses[unit]

    @cached_property
    def _uses(self) -> dict[str, float | None]:
        shares: list[tuple[PricedUsage, float]] = []
        for run, results in grouped(self.results, lambda result: result[0]).items():
            shares.append((run.about.prices.total(by_stage(i for _, row in results for i in row.stages.items())), 1))
            shares += [(run.about.fit, len(results) / run.expected)] if run.about.fit else []
        return {
            unit: None
            if any(getattr(used, name) is None for used, _ in shares)
            else sum(getattr(used, name) * share for used, share in shares) / len(self.results)
            for unit, name in UNITS.items()
        }


def best_unit(rivals: Sequence[Series]) -> str:
    """The first in which all their costs are known."""
    amounts = {unit: [series.use(unit) for series in rivals] for unit in UNITS}
    return next((unit for unit, own in amounts.items() if None not in own and any(own)), "calls")


def on_shared(rivals: Sequence[Series]) -> list[Series]:
    """A series that a race dropped, or that has no result at all, takes nothing from the others."""
    begun = [series for series in rivals if series.results]
    covered = [set(series.by_instance) for series in begun if not series.beaten]
    shared = set.intersection(*covered) if covered else {key for series in begun for key in series.by_instance}
    return [series.within(shared) for series in rivals]
