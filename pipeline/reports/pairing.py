"""Setting series side by side. One series' gaps never change what is said of two others."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis.betting import greatest_wealth
from ..analysis.clusters import firsts_of
from ..analysis.intervals import filled, limits_of
from ..analysis.loss import Loss, judge_loss
from ..analysis.paired import Paired, compare, paired_test
from ..grouping import grouped
from ..records import Interval
from .instance_keys import Key, clusters_of, question_of
from .pooling import Series

_MOST = 0.8


def on_shared(rivals: Sequence[Series]) -> list[Series]:
    """Each series, less the instances on which it has nothing to be compared with.

    One that was stopped or dropped takes nothing from those that were finished.
    """
    begun = [series for series in rivals if series.instances]
    finished = [series for series in begun if series.is_finished]
    deciding = finished if finished[1:] else [series for series in begun if not series.beaten] or begun
    counts = Counter(key for series in deciding for key in series.instances)
    shared = {key for key, count in counts.items() if count >= min(2, len(deciding))}
    if len(finished) == 1:
        shared.update(finished[0].instances)
    limits = limits_of(limit for series in begun for limit in series.limits)
    with_holes = [series.with_overtaken_as_gaps(begun) for series in rivals]
    alike = [replace(series, compared_limits=limits) if series.gaps else series for series in with_holes]
    return [series.within(shared) for series in alike]


def has_most_instances(series: Series, rivals: Sequence[Series]) -> bool:
    """Whether its score can stand beside theirs."""
    return len(series.instances) >= _MOST * max(len(rival.instances) for rival in rivals)


@dataclass(frozen=True)
class Pair:
    """Two series on the instances that both have. A lead is that of the first."""

    first: Series
    second: Series

    @cached_property
    def keys(self) -> list[Key]:
        return [key for key in self.first.instances if key in self.second.instances]

    @cached_property
    def clusters(self) -> list[Hashable]:
        return clusters_of(self.first.instances[key] for key in self.keys)

    @cached_property
    def limits(self) -> Interval:
        return limits_of([*self.first.limits, *self.second.limits])

    @property
    def span(self) -> float:
        return self.limits[1] - self.limits[0]

    @cached_property
    def least(self) -> np.ndarray:
        """The lead on each instance, if the first's gaps are wrong and the second's right."""
        return self._leads(self.limits[0], self.limits[1])

    @cached_property
    def most(self) -> np.ndarray:
        """The lead on each instance, if the first's gaps are right and the second's wrong."""
        if not (self.first.gaps or self.second.gaps):
            return self.least
        return self._leads(self.limits[1], self.limits[0])

    @property
    def lead_range(self) -> Interval:
        return _mean(self.least), _mean(self.most)

    @cached_property
    def lead_so_far(self) -> float:
        """If the gaps of both are wrong."""
        return _mean(self._leads(self.limits[0], self.limits[0]))

    @property
    def _nearest_to_zero(self) -> np.ndarray:
        """The leads that a claim for either side must hold with. All 0 if the gaps decide who is ahead."""
        least, most = self.lead_range
        if least > 0 or least == most:
            return self.least
        return self.most if most < 0 else np.zeros(len(self.keys))

    @property
    def _was_raced(self) -> bool:
        """A race stopped when the lead looked large, and an ordinary test would be fooled by that."""
        return bool(self.first.beaten or self.second.beaten)

    @cached_property
    def p_value(self) -> float:
        """Against the two being equal, whatever their gaps hold."""
        if not self.keys:
            return 1.0
        if self._was_raced:
            return min(1.0, 2 / max(self.wealth, self._wealth_from(-self.most)))
        return paired_test(self._nearest_to_zero, self.clusters)[0]

    @property
    def wealth(self) -> float:
        """The evidence that the first is better, as a race would weigh it."""
        return self._wealth_from(self.least)

    def compared(self) -> Paired:
        """Counted by question. There must be an instance that both have."""
        paired = compare(self._nearest_to_zero, self.clusters)
        least, most = self.lead_range
        if least != most:
            lower = compare(self.least, self.clusters).interval
            upper = compare(self.most, self.clusters).interval
            paired = replace(paired, range=(least, most), interval=lower and upper and (lower[0], upper[1]))
        if self._was_raced:
            paired = replace(paired, p_value=self.p_value, interval=None, test="betting, after a race")
        places = grouped(range(len(self.keys)), lambda place: question_of(*self.first.instances[self.keys[place]]))
        better = sum(_mean(self.least[own]) > 0 for own in places.values())
        worse = sum(_mean(self.most[own]) < 0 for own in places.values())
        return replace(paired, n=len(places), better=better, worse=worse)

    def loss(self, max_loss: float, level: float) -> Loss:
        """That of taking the second in place of the first. There must be an instance that both have."""
        return judge_loss(self.least, self.most, self.clusters, self.span, max_loss, level)

    def _wealth_from(self, leads: np.ndarray) -> float:
        beaten = self.first.beaten or self.second.beaten
        span = max(self.span, beaten.span if beaten else 0)
        return greatest_wealth([lead / span for lead in firsts_of(self.clusters, leads.tolist())])

    def _leads(self, missing_first: float, missing_second: float) -> np.ndarray:
        """With these scores in place of those that each lacks."""
        first = [_filled_mean(self.first.scores[key], missing_first) for key in self.keys]
        second = [_filled_mean(self.second.scores[key], missing_second) for key in self.keys]
        return np.subtract(first, second)


def _filled_mean(scores: Sequence[float | None], missing: float) -> float:
    return sum(filled(scores, missing)) / len(scores)


def _mean(values: np.ndarray) -> float:
    """Rounded, so that equal scores are equal."""
    return round(float(values.mean()), 12) if len(values) else 0.0
