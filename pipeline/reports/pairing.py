"""Sets series side by side, on the instances that they share. One series' gaps never change what is said of others."""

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
from ..figures.instance_keys import Key, clusters_of, question_of
from ..figures.series import Series
from ..grouping import grouped
from ..records import Interval

DECIMALS = 12  # to which figures are rounded before they are compared, so that equal ones are equal as floats
_ENOUGH_INSTANCES = 0.8  # as a share of those of the largest series


def on_shared(compared: Sequence[Series]) -> list[Series]:
    """Returns each series without the instances on which it has nothing to be compared with.

    One that was stopped or eliminated takes nothing from those that were finished.
    """
    begun = [series for series in compared if series.instances]
    shared = _shared_instances(begun)
    limits = limits_of(limit for series in begun for limit in series.limits)
    narrowed = []
    for series in compared:
        with_gaps = series.with_overtaken_as_gaps(begun)
        if with_gaps.gaps:
            with_gaps = replace(with_gaps, compared_limits=limits)
        narrowed.append(with_gaps.within(shared))
    return narrowed


def _shared_instances(begun: Sequence[Series]) -> set[Key]:
    """Returns the instances that at least two series have, counting only the finished ones if there are two."""
    finished = [series for series in begun if series.is_finished]
    not_eliminated = [series for series in begun if not series.eliminated]
    deciding: Sequence[Series]
    if len(finished) > 1:
        deciding = finished
    elif not_eliminated:
        deciding = not_eliminated
    else:
        deciding = begun
    counts = Counter(key for series in deciding for key in series.instances)
    shared = {key for key, count in counts.items() if count >= min(2, len(deciding))}
    if len(finished) == 1:
        shared.update(finished[0].instances)
    return shared


def has_most_instances(series: Series, compared: Sequence[Series]) -> bool:
    """Returns whether a series has enough instances for its score to stand beside the others'."""
    return len(series.instances) >= _ENOUGH_INSTANCES * max(len(other.instances) for other in compared)


@dataclass(frozen=True)
class Pair:
    """Two series on the instances that both have. A lead is the first's score less the second's."""

    first: Series
    second: Series

    @cached_property
    def keys(self) -> list[Key]:
        """The instances that both have."""
        return [key for key in self.first.instances if key in self.second.instances]

    @cached_property
    def clusters(self) -> list[Hashable]:
        return clusters_of(self.first.instances[key] for key in self.keys)

    @cached_property
    def limits(self) -> Interval:
        """The least and the most that a missing score can be."""
        return limits_of([*self.first.limits, *self.second.limits])

    @property
    def span(self) -> float:
        """The width of the range that scores can take."""
        wrong, right = self.limits
        return right - wrong

    @cached_property
    def lowest_leads(self) -> np.ndarray:
        """The lead on each instance, if the first's gaps are wrong and the second's right."""
        wrong, right = self.limits
        return self._leads(missing_first=wrong, missing_second=right)

    @cached_property
    def highest_leads(self) -> np.ndarray:
        """The lead on each instance, if the first's gaps are right and the second's wrong."""
        if not (self.first.gaps or self.second.gaps):
            return self.lowest_leads
        wrong, right = self.limits
        return self._leads(missing_first=right, missing_second=wrong)

    @property
    def lead_range(self) -> Interval:
        """The least and the most that the mean lead can be, whatever the gaps hold."""
        return _mean(self.lowest_leads), _mean(self.highest_leads)

    @cached_property
    def lead_so_far(self) -> float:
        """The mean lead if the gaps of both are wrong."""
        wrong, _ = self.limits
        return _mean(self._leads(missing_first=wrong, missing_second=wrong))

    @property
    def _leads_nearest_to_zero(self) -> np.ndarray:
        """The leads that a claim for either side must hold with. All are 0 if the gaps decide who is ahead."""
        lowest, highest = self.lead_range
        if lowest > 0 or lowest == highest:
            return self.lowest_leads
        if highest < 0:
            return self.highest_leads
        return np.zeros(len(self.keys))

    @property
    def _was_raced(self) -> bool:
        """Whether a race eliminated either. It stopped when the lead looked large, which fools an ordinary test."""
        return bool(self.first.eliminated or self.second.eliminated)

    @cached_property
    def p_value(self) -> float:
        """The p-value against the two being equal, whatever their gaps hold."""
        if not self.keys:
            return 1.0
        if self._was_raced:
            # 1 / wealth is a one-sided p-value, and there is a bet on each side.
            wealth_for_second = self._wealth_from(-self.highest_leads)
            return min(1.0, 2 / max(self.wealth, wealth_for_second))
        return paired_test(self._leads_nearest_to_zero, self.clusters)[0]

    @property
    def wealth(self) -> float:
        """The evidence that the first is better, as a race would weigh it. See `analysis.betting`."""
        return self._wealth_from(self.lowest_leads)

    def compared(self) -> Paired:
        """Returns the paired comparison, with its counts by question. There must be an instance that both have."""
        paired = compare(self._leads_nearest_to_zero, self.clusters)
        lowest, highest = self.lead_range
        if lowest != highest:
            paired = replace(paired, range=(lowest, highest), interval=self._interval_over_gaps())
        if self._was_raced:
            paired = replace(paired, p_value=self.p_value, interval=None, test="betting, after a race")
        questions = [question_of(*self.first.instances[key]) for key in self.keys]
        indexes_by_question = grouped(range(len(questions)), questions.__getitem__)
        better = sum(_mean(self.lowest_leads[indexes]) > 0 for indexes in indexes_by_question.values())
        worse = sum(_mean(self.highest_leads[indexes]) < 0 for indexes in indexes_by_question.values())
        return replace(paired, n=len(indexes_by_question), better=better, worse=worse)

    def loss(self, max_loss: float, level: float) -> Loss:
        """Returns the loss of taking the second in place of the first. There must be an instance that both have."""
        return judge_loss(self.lowest_leads, self.highest_leads, self.clusters, self.span, max_loss, level)

    def _interval_over_gaps(self) -> Interval | None:
        """Returns an interval of the lead that holds whatever the gaps would have scored."""
        lower = compare(self.lowest_leads, self.clusters).interval
        upper = compare(self.highest_leads, self.clusters).interval
        if lower is None or upper is None:
            return None
        return lower[0], upper[1]

    def _wealth_from(self, leads: np.ndarray) -> float:
        """Bets on one lead from each cluster, scaled to lie between -1 and 1."""
        elimination = self.first.eliminated or self.second.eliminated
        span = max(self.span, elimination.span if elimination else 0)
        return greatest_wealth([lead / span for lead in firsts_of(self.clusters, leads.tolist())])

    def _leads(self, missing_first: float, missing_second: float) -> np.ndarray:
        """Returns the lead on each instance, with these scores in place of those that each series lacks."""
        first = [_filled_mean(self.first.scores[key], missing_first) for key in self.keys]
        second = [_filled_mean(self.second.scores[key], missing_second) for key in self.keys]
        return np.subtract(first, second)


def _filled_mean(scores: Sequence[float | None], missing: float) -> float:
    return sum(filled(scores, missing)) / len(scores)


def _mean(values: np.ndarray) -> float:
    """Returns the mean, rounded so that equal scores are equal. That of no values is 0."""
    return round(float(values.mean()), DECIMALS) if len(values) else 0.0
