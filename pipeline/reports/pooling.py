"""Runs that differ only in their seeds, pooled."""

import statistics
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ..analysis.clusters import clusters
from ..analysis.intervals import limits_of, mean_interval, range_and_interval
from ..analysis.unsure import unsure_in
from ..engine.usage import by_stage
from ..grouping import grouped
from ..records import Beaten, Interval, Result, Unsure
from ..records.usage import PricedUsage
from ..store.stored import StoredRun
from ..text import natural

UNITS = {"dollars": "cost", "tokens": "tokens", "calls": "calls"}  # and their names in a PricedUsage
_KINDS_SHOWN = 2
_NEARLY_ALL = 0.9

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


def _route_of(row: Result) -> Literal["text", "code"] | None:
    """An attempt is by code if each of its calls wrote a program, so that no model had the last word."""
    if not row.calls or "switch" in row.stages:
        return None
    if not (row.programs_run or row.without_code):
        return "text"
    return "code" if row.calls <= row.programs_run + row.without_code else None


@dataclass(frozen=True)
class Gap:
    """An instance that lacks a score in some of its samples.

    Attributes:
        row: Any attempt at it, with its `run`. For an instance that a stop cut short, it is a rival's.
        scores: One for each sample, with None for those that are missing.
    """

    run: StoredRun
    row: Result
    scores: Sequence[float | None]


@dataclass(frozen=True)
class Series:
    """The results of one cell, over all its seeds.

    Attributes:
        results: Those of the instances that have a score in every sample.
        gaps: The other instances. Gaps fall on hard questions, so a series that has any has a `range` for its score.
        rivals_limits: The lowest and the highest score of the series beside it.
    """

    runs: Sequence[StoredRun]
    results: Sequence[tuple[StoredRun, Result]]
    gaps: Sequence[Gap] = ()
    rivals_limits: Interval = (0.0, 1.0)

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> "Series":
        """Within one `data_seed`, an instance counts only if every seed that began has attempted it."""
        results, gaps = [], []
        begun = (run for run in runs if run.attempts)
        for replicates in grouped(begun, lambda run: run.params["data_seed"]).values():
            scored = set.intersection(*(set(run.rows) for run in replicates))
            results += [(run, row) for run in replicates for row in run.rows.values() if row.id in scored]
            others = (attempt for run in replicates for attempt in run.attempts if attempt.id not in scored)
            for samples in grouped(others, lambda attempt: attempt.id).values():
                if len(samples) == len(replicates):
                    gaps.append(Gap(replicates[0], samples[0], [sample.score for sample in samples]))
        return cls(runs, results, gaps)

    def where(self, keep: Callable[[StoredRun, Result], bool]) -> "Series":
        results = [result for result in self.results if keep(*result)]
        return replace(self, results=results, gaps=[gap for gap in self.gaps if keep(gap.run, gap.row)])

    def within(self, keys: Container[Key]) -> "Series":
        is_whole = all(key in keys for key in self.instances)
        return self if is_whole else self.where(lambda run, row: key_of(run, row) in keys)

    def tagged(self, tag: str) -> dict[str, "Series"]:
        results = grouped(self.results, lambda result: result[1].tags.get(tag))
        gaps = grouped(self.gaps, lambda gap: gap.row.tags.get(tag))
        values = sorted((value for value in results.keys() | gaps.keys() if value is not None), key=natural)
        return {value: replace(self, results=results.get(value, []), gaps=gaps.get(value, [])) for value in values}

    def with_holes(self, rivals: Iterable["Series"]) -> "Series":
        """After a stop, the instances that later ones had overtaken are gaps too, for they are the slow ones."""
        if self.is_finished or self.beaten or not self.instances:
            return self
        reach = max(row.position for _, row in self.instances.values())
        missing = [None] * max(1, self.repeats)
        holes = {
            key: Gap(run, row, missing)
            for rival in rivals
            for key, (run, row) in rival.instances.items()
            if key not in self.instances and row.position < reach
        }
        return replace(self, gaps=[*self.gaps, *holes.values()]) if holes else self

    @cached_property
    def instances(self) -> dict[Key, tuple[StoredRun, Result]]:
        """One attempt at each instance, in order, be it scored or a gap."""
        found = {key: own[0] for key, own in self.by_instance.items()}
        if not self.gaps:
            return found
        found |= {key_of(gap.run, gap.row): (gap.run, gap.row) for gap in self.gaps}
        return dict(sorted(found.items(), key=lambda item: item[1][1].position))

    @cached_property
    def scores(self) -> dict[Key, list[float | None]]:
        """Those of each instance's samples, with None where one is missing."""
        scores = {key: [row.score for _, row in own] for key, own in self.by_instance.items()}
        for gap in self.gaps:
            scores.setdefault(key_of(gap.run, gap.row), []).extend(gap.scores)
        return scores

    @cached_property
    def limits(self) -> Interval:
        """What a missing score can be at least, and at most."""
        return limits_of([*self.rivals_limits, *(row.points for row in self.rows)])

    @cached_property
    def by_instance(self) -> dict[Key, list[tuple[StoredRun, Result]]]:
        return grouped(self.results, lambda result: key_of(*result))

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
    def is_finished(self) -> bool:
        """Whether every instance that was asked for has a score or an error."""
        return all(len(run.attempts) >= run.expected for run in self.runs)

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

    @cached_property
    def route(self) -> Literal["text", "code"] | None:
        """The way in which nearly all its attempts came to their answer. None for a hybrid, or with no model."""
        route, count = Counter(map(_route_of, self.rows)).most_common(1)[0]
        return route if count >= _NEARLY_ALL * len(self.results) else None

    @cached_property
    def score(self) -> float:
        """The mean of its scored instances. If it has gaps, go by `range` instead."""
        return statistics.fmean(row.points for row in self.rows)

    @property
    def range(self) -> Interval | None:
        """Its score if all gaps were wrong, and if all were right. None if it has no gaps."""
        return self._range_and_interval[0] if self.gaps else None

    @property
    def least(self) -> float:
        """Its score, with any gaps counted as wrong."""
        return self.range[0] if self.range else self.score

    @cached_property
    def interval(self) -> Interval | None:
        if self.gaps:
            return self._range_and_interval[1]
        return mean_interval([row.points for row in self.rows], clusters_of(self.results))

    @cached_property
    def _range_and_interval(self) -> tuple[Interval, Interval | None]:
        samples = [(self.instances[key], score) for key, own in self.scores.items() for score in own]
        groups = clusters_of(attempt for attempt, _ in samples)
        return range_and_interval([score for _, score in samples], groups, self.limits)

    @property
    def spread(self) -> float | None:
        """The standard deviation of the seeds' scores."""
        by_run = grouped(self.results, lambda result: result[0]).values()
        means = [statistics.fmean(row.points for _, row in results) for results in by_run]
        return statistics.stdev(means) if len(means) > 1 and not self.gaps else None

    def use(self, unit: str) -> float | None:
        """Dollars, tokens or calls for one instance, with its share of any learning. None if any part is unknown."""
        return self._uses[unit] if self.results else None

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
    """The first that tells their costs apart. Those that are unknown in it are shown as unknown."""
    asking = [series for series in rivals if series.use("calls")]
    for unit in UNITS:
        amounts = [series.use(unit) for series in asking]
        is_free_beside_unknown = 0 in amounts and None in amounts
        if any(amounts) or is_free_beside_unknown:
            return unit
    return "calls"
