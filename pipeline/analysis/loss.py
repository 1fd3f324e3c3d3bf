"""A non-inferiority test: whether one cell does as well as another, up to a loss that the user would accept."""

import math
import statistics
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import InputError
from ..records import Interval
from .intervals import POWER
from .paired import PaddedMean, variance_of
from .sign_flips import GAP_DECIMALS

_DEFAULT_SHARE_OF_SPAN = 0.02
_STEPS_TO_THE_BOUND = 30

Outcome = Literal["shown", "refuted", "open"]


@dataclass(frozen=True)
class Loss:
    """How much lower one cell scores than another, and whether that is within `max_loss`.

    Attributes:
        measured: The loss on the instances that both have. Missing scores are taken to make it as large as can be.
        interval: Where the true loss lies, whatever the missing scores are.
        outcome: `shown` if the whole interval is within `max_loss`, `refuted` if none of it is, and else `open`.
        more_questions: If it is open, about how many more would settle it. None if no number is likely to.
    """

    measured: float
    interval: Interval
    outcome: Outcome
    more_questions: int | None


@dataclass(frozen=True)
class _Spread:
    """How the losses of instances vary. The `variance` is that of one instance, and allows for their clusters."""

    mean: float
    variance: float
    cluster_size: float
    span: float

    @classmethod
    def of(cls, losses: np.ndarray, clusters: Sequence[Hashable], span: float) -> "_Spread":
        variance = statistics.fmean(variance_of(row, clusters) for row in np.atleast_2d(losses))
        return cls(float(losses.mean()), variance, len(clusters) / len(set(clusters)), span)

    def variance_if(self, true_mean: float) -> float:
        """Returns the variance that the losses would have under another true mean, as a score test needs it.

        Rare losses vary as counts do, so a sample with few of them by luck also varies too little. As in Tango's
        (1998) test, the rates of wins and of losses are moved to that mean, and their product is kept.
        """
        mean_square = self.variance / self.cluster_size + self.mean**2
        shift = self.span**2 * (true_mean**2 - self.mean**2)
        true_mean_square = math.sqrt(max(0.0, mean_square**2 + shift))
        return self.cluster_size * max(0.0, true_mean_square - true_mean**2)


def checked_max_loss(max_loss: float | None, span: float) -> float:
    """Returns the user's `max_loss` if it is valid, or the default. `span` is the width of the range of the scores."""
    if max_loss is None:
        return _DEFAULT_SHARE_OF_SPAN * span
    if not (isinstance(max_loss, int | float) and 0 <= max_loss < span):
        raise InputError(
            f"max_loss takes a difference in score, from 0 to below {span:g}. On a score from 0 to 1, two points "
            "are 0.02."
        )
    return float(max_loss)


def judge_loss(
    least: np.ndarray, most: np.ndarray, clusters: Sequence[Hashable], span: float, max_loss: float, level: float
) -> Loss:
    """Tests for non-inferiority, with `max_loss` as the margin, by a confidence interval of the mean loss.

    `least` and `most` are the least and the most loss on each instance, which differ where a score is missing.
    Each of the outcomes `shown` and `refuted` is wrong with a probability of about half the `level`, at the most.

    After cross-fitting, they have a row for each partition, and the rows' intervals are averaged. Averaging the losses
    instead would hide how much they vary.
    """
    smallest_mean = round(float(least.mean()), GAP_DECIMALS)
    largest_mean = round(float(most.mean()), GAP_DECIMALS)
    low = -statistics.fmean(_upper_bound(-row, clusters, span, level) for row in np.atleast_2d(least))
    high = statistics.fmean(_upper_bound(row, clusters, span, level) for row in np.atleast_2d(most))
    # The interval stays within what is possible, and always holds what was measured.
    low = min(smallest_mean, max(-span, low))
    high = max(largest_mean, min(span, high))
    if high <= max_loss:
        return Loss(largest_mean, (low, high), "shown", None)
    if low > max_loss:
        return Loss(largest_mean, (low, high), "refuted", None)

    if largest_mean < max_loss:
        needed = _instances_needed(most, clusters, span, max_loss, level)
    elif smallest_mean > max_loss:
        needed = _instances_needed(least, clusters, span, max_loss, level)
    else:
        return Loss(largest_mean, (low, high), "open", None)
    more_questions = _rounded_up(max(1, needed - len(clusters)))
    return Loss(largest_mean, (low, high), "open", more_questions)


def _upper_bound(losses: np.ndarray, clusters: Sequence[Hashable], span: float, level: float) -> float:
    """Returns the upper end of the padded t interval of the mean, or that of the score interval if it is higher.

    The score interval ends at the mean that lies just so many of its own standard errors above the measured one.
    """
    padded = PaddedMean.of(losses, clusters, span)
    _, bound = padded.interval(level)
    spread = _Spread.of(losses, clusters, span)
    critical_value = padded.critical_value(level)
    for _ in range(_STEPS_TO_THE_BOUND):
        standard_error = math.sqrt(spread.variance_if(bound) / len(losses))
        bound = max(bound, spread.mean + critical_value * standard_error)
    return bound


def _instances_needed(
    losses: np.ndarray, clusters: Sequence[Hashable], span: float, max_loss: float, level: float
) -> int:
    """Returns the sample size at which both intervals leave out `max_loss`, with 80% power.

    This is a power analysis by the normal approximation, for instances that are like these. For the padded interval,
    it solves room * n = z * sqrt(variance * n + padding) for n, where the padding is that of `PaddedMean`.
    """
    spread = _Spread.of(losses, clusters, span)
    room = abs(max_loss - spread.mean)
    normal = statistics.NormalDist()
    z_of_level = normal.inv_cdf(1 - level / 2)
    z_of_power = normal.inv_cdf(POWER)

    z = z_of_level + z_of_power
    variance_term = z**2 * spread.variance
    padding_term = z**2 * 2 * (span * spread.cluster_size) ** 2
    discriminant = variance_term**2 + 4 * room**2 * padding_term
    for_the_padded = (variance_term + math.sqrt(discriminant)) / (2 * room**2)

    margin = z_of_level * math.sqrt(spread.variance_if(max_loss)) + z_of_power * math.sqrt(spread.variance)
    for_the_score = (margin / room) ** 2
    return math.ceil(max(for_the_padded, for_the_score))


def _rounded_up(count: int) -> int:
    """Rounds a count up to two significant digits, since it is an estimate."""
    unit = int(10 ** max(0, len(str(count)) - 2))
    return math.ceil(count / unit) * unit
