"""Pools the runs that differ only in their seeds into one `Series`, which gives their score, interval and cost."""

import statistics
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..analysis.intervals import limits_of, mean_interval, range_and_interval
from ..analysis.unsure import unsure_in
from ..grouping import grouped
from ..records import Elimination, Interval, Result, Unsure
from ..records.usage import PricedUsage, by_stage
from ..store.stored import StoredRun
from ..text import first_few, natural
from .instance_keys import Key, clusters_of, key_of, question_of
from .routes import Route, route_of

UNITS = {"dollars": "cost", "tokens": "tokens", "calls": "calls"}  # and their names in a PricedUsage
_FAILURE_KINDS_SHOWN = 2


def failures_in(rows: Iterable[Result]) -> Counter[str]:
    """Counts the results that gave no usable answer, by the kind of failure."""
    return Counter(row.failure for row in rows if row.failure)


@dataclass(frozen=True)
class Gap:
    """An instance that lacks a score in some of its samples.

    Attributes:
        row: Any attempt at it, with its `run`. For an instance that a stop cut short, it is from a compared run.
        scores: One for each sample, with None for those that are missing.
    """

    run: StoredRun
    row: Result
    scores: Sequence[float | None]


@dataclass(frozen=True)
class Series:
    """The results of one cell, over all its seeds.

    Attributes:
        results: The results of the instances that have a score in every sample.
        gaps: The other instances. Gaps fall on hard questions, so a series that has any has a `range` for its score.
        compared_limits: The lowest and the highest score of the series that it is compared with.
    """

    runs: Sequence[StoredRun]
    results: Sequence[tuple[StoredRun, Result]]
    gaps: Sequence[Gap] = ()
    compared_limits: Interval = (0.0, 1.0)

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> "Series":
        """Pools runs. Within one `data_seed`, an instance counts only if every seed that began has attempted it."""
        results = []
        gaps = []
        begun = (run for run in runs if run.all_results)
        for replicates in grouped(begun, lambda run: run.params["data_seed"]).values():
            scored_in_all = set.intersection(*(set(run.rows) for run in replicates))
            other_attempts = []
            for run in replicates:
                results += [(run, row) for row in run.rows.values() if row.id in scored_in_all]
                other_attempts += [attempt for attempt in run.all_results if attempt.id not in scored_in_all]
            for samples in grouped(other_attempts, lambda attempt: attempt.id).values():
                if len(samples) == len(replicates):
                    gaps.append(Gap(replicates[0], samples[0], [sample.score for sample in samples]))
        return cls(runs, results, gaps)

    def where(self, keep: Callable[[StoredRun, Result], bool]) -> "Series":
        """Returns the series with only the results and gaps that `keep` accepts."""
        results = [result for result in self.results if keep(*result)]
        gaps = [gap for gap in self.gaps if keep(gap.run, gap.row)]
        return replace(self, results=results, gaps=gaps)

    def within(self, keys: Container[Key]) -> "Series":
        """Returns the series with only these instances."""
        if all(key in keys for key in self.instances):
            return self
        return self.where(lambda run, row: key_of(run, row) in keys)

    def tagged(self, tag: str) -> dict[str, "Series"]:
        """Splits the series by the values of a tag. Instances that lack the tag are left out."""
        results = grouped(self.results, lambda result: result[1].tags.get(tag))
        gaps = grouped(self.gaps, lambda gap: gap.row.tags.get(tag))
        values = sorted((value for value in results.keys() | gaps.keys() if value is not None), key=natural)
        return {value: replace(self, results=results.get(value, []), gaps=gaps.get(value, [])) for value in values}

    def with_overtaken_as_gaps(self, compared: Iterable["Series"]) -> "Series":
        """Adds a gap for each instance that was still under way at a stop, though a later one had finished.

        These are the slow instances, so leaving them out would bias the score. Only `compared` knows of them.
        """
        if self.is_finished or self.eliminated or not self.instances:
            return self
        last_position = max(row.position for _, row in self.instances.values())
        earlier: dict[Key, tuple[StoredRun, Result]] = {}
        for other in compared:
            earlier |= {key: (run, row) for key, (run, row) in other.instances.items() if row.position < last_position}
        return self.with_gaps_for(earlier)

    def with_gaps_for(self, instances: Mapping[Key, tuple[StoredRun, Result]]) -> "Series":
        """Adds a gap for each of another series' `instances` that this one lacks."""
        no_scores = [None] * max(1, self.repeats)
        lacking = [Gap(run, row, no_scores) for key, (run, row) in instances.items() if key not in self.instances]
        return replace(self, gaps=[*self.gaps, *lacking]) if lacking else self

    @cached_property
    def instances(self) -> dict[Key, tuple[StoredRun, Result]]:
        """One attempt at each instance, in order, be it scored or a gap."""
        attempts = {key: results[0] for key, results in self.by_instance.items()}
        if not self.gaps:
            return attempts
        attempts |= {key_of(gap.run, gap.row): (gap.run, gap.row) for gap in self.gaps}
        in_order = sorted(attempts, key=lambda key: attempts[key][1].position)
        return {key: attempts[key] for key in in_order}

    @cached_property
    def scores(self) -> dict[Key, list[float | None]]:
        """The scores of each instance's samples, with None where one is missing."""
        scores = {key: [row.score for _, row in results] for key, results in self.by_instance.items()}
        for gap in self.gaps:
            scores.setdefault(key_of(gap.run, gap.row), []).extend(gap.scores)
        return scores

    @cached_property
    def limits(self) -> Interval:
        """The least and the most that a missing score can be."""
        return limits_of([*self.compared_limits, *(row.score for row in self.rows if row.score is not None)])

    @cached_property
    def by_instance(self) -> dict[Key, list[tuple[StoredRun, Result]]]:
        return grouped(self.results, lambda result: key_of(*result))

    @cached_property
    def samples(self) -> dict[Key, list[Result]]:
        """Each instance's results, one a seed. Under another `data_seed`, a question and seed give the same reply."""
        samples = {}
        for key, results in self.by_instance.items():
            by_seed = {run.params["seed"]: row for run, row in results}
            samples[key] = list(by_seed.values())
        return samples

    @cached_property
    def repeats(self) -> int:
        """The number of samples that every scored instance has."""
        return min(map(len, self.samples.values()), default=0)

    @cached_property
    def clusters(self) -> list[Hashable]:
        """The cluster of each instance, in the order of `by_instance`."""
        return clusters_of(results[0] for results in self.by_instance.values())

    @property
    def rows(self) -> list[Result]:
        return [row for _, row in self.results]

    @cached_property
    def n(self) -> int:
        """The number of different questions."""
        return len({question_of(*result) for result in self.results})

    @property
    def saw_part(self) -> int:
        """The number of questions for which a model that reasoned in text was shown only a part of the files."""
        return len({question_of(run, row) for run, row in self.results if row.saw_part})

    @property
    def failed(self) -> float:
        """The share of attempts that gave no usable answer."""
        return failures_in(self.rows).total() / len(self.results)

    @cached_property
    def unsure(self) -> Unsure | None:
        return unsure_in(self.rows)

    def failures_text(self) -> str:
        """Describes the failures, as in `32 of 39 (no_code 30, crash 2)`. The text is empty if there are none."""
        counts = failures_in(self.rows)
        if not counts:
            return ""
        kinds = first_few([f"{kind} {count}" for kind, count in counts.most_common()], _FAILURE_KINDS_SHOWN)
        return f"{counts.total()} of {len(self.results)} ({kinds})"

    @property
    def is_scored(self) -> bool:
        """Whether its questions have gold answers. If not, it has answers and costs, but no score."""
        return self.runs[0].spec.is_scored

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    @property
    def is_finished(self) -> bool:
        """Whether every instance that was asked for has a score or an error."""
        return all(len(run.all_results) >= run.expected for run in self.runs)

    @property
    def eliminated(self) -> Elimination | None:
        """How a race eliminated one of its runs, if one did."""
        return next((run.eliminated for run in self.runs if run.eliminated), None)

    @property
    def is_partial(self) -> bool:
        """Whether it lacks scores for any reason other than elimination in a race."""
        return not (self.complete or self.eliminated)

    @cached_property
    def is_share(self) -> bool:
        """Whether its score can be given as a percentage."""
        return all(0 <= row.points <= 1 for row in self.rows)

    @cached_property
    def route(self) -> Route | None:
        """The way in which nearly all its attempts came to their answer. None for a hybrid, or with no model."""
        # A log does not show which programs were run.
        return None if self.runs[0].spec.origin else route_of(self.rows)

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
        """The 95% interval of its score, which holds whatever its gaps would have scored."""
        if self.gaps:
            return self._range_and_interval[1]
        return mean_interval([row.points for row in self.rows], clusters_of(self.results))

    @cached_property
    def _range_and_interval(self) -> tuple[Interval, Interval | None]:
        sample_scores = []
        sample_attempts = []
        for key, scores in self.scores.items():
            sample_scores += scores
            sample_attempts += [self.instances[key]] * len(scores)
        return range_and_interval(sample_scores, clusters_of(sample_attempts), self.limits)

    @property
    def spread(self) -> float | None:
        """The standard deviation of the seeds' scores. None with one seed, or with gaps."""
        by_run = grouped(self.results, lambda result: result[0]).values()
        means = [statistics.fmean(row.points for _, row in results) for results in by_run]
        return statistics.stdev(means) if len(means) > 1 and not self.gaps else None

    def use(self, unit: str) -> float | None:
        """Returns the dollars, tokens or calls of one instance, with its share of any learning; None if unknown."""
        return self._uses[unit] if self.results else None

    @cached_property
    def _uses(self) -> dict[str, float | None]:
        weighted: list[tuple[PricedUsage, float]] = []
        for run, results in grouped(self.results, lambda result: result[0]).items():
            stages = by_stage(stage for _, row in results for stage in row.stages.items())
            weighted.append((run.state.prices.total(stages), 1))
            if learning := run.learning:
                weighted.append((learning, len(results) / run.expected))
        uses: dict[str, float | None] = {}
        for unit, name in UNITS.items():
            if any(getattr(usage, name) is None for usage, _ in weighted):
                uses[unit] = None
            else:
                uses[unit] = sum(getattr(usage, name) * weight for usage, weight in weighted) / len(self.results)
        if any(run.spec.origin and not run.spec.origin.counts_calls for run in self.runs):
            uses["calls"] = None
        return uses


def best_unit(compared: Sequence[Series]) -> str:
    """Returns the first unit that tells the costs of these series apart. Some costs may be unknown in it."""
    with_calls = [series for series in compared if series.results and series.use("calls") != 0]
    for unit in UNITS:
        amounts = [series.use(unit) for series in with_calls]
        is_free_beside_unknown = 0 in amounts and None in amounts
        if any(amounts) or is_free_beside_unknown:
            return unit
    return "calls"
