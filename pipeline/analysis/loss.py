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
    Each of the outcomes `shown` and `refuted` is wrong with a probability of at most half the `level`.
    """
    smallest_mean = round(float(least.mean()), GAP_DECIMALS)
    largest_mean = round(float(most.mean()), GAP_DECIMALS)
    low, _ = PaddedMean.of(least, clusters, span).interval(level)
    _, high = PaddedMean.of(most, clusters, span).interval(level)
    # The interval stays within what is possible, and always holds what was measured.
    low = min(smallest_mean, max(-span, low))
    high = max(largest_mean, min(span, high))
    if high <= max_loss:
        return Loss(largest_mean, (low, high), "shown", None)
    if low > max_loss:
        return Loss(largest_mean, (low, high), "refuted", None)

    if largest_mean < max_loss:
        needed = _instances_needed(most, clusters, span, max_loss - largest_mean, level)
    elif smallest_mean > max_loss:
        needed = _instances_needed(least, clusters, span, smallest_mean - max_loss, level)
    else:
        return Loss(largest_mean, (low, high), "open", None)
    more_questions = _rounded_up(max(1, needed - len(most)))
    return Loss(largest_mean, (low, high), "open", more_questions)


def _instances_needed(losses: np.ndarray, clusters: Sequence[Hashable], span: float, room: float, level: float) -> int:
    """Returns the sample size that brings the interval within `room` of the mean, with 80% power.

    This is a power analysis by the normal approximation, for instances that are like these. It solves
    room * n = z * sqrt(variance * n + padding) for n, where the padding is that of `PaddedMean`.
    """
    normal = statistics.NormalDist()
    z = normal.inv_cdf(1 - level / 2) + normal.inv_cdf(POWER)
    cluster_size = len(clusters) / len(set(clusters))
    variance_term = z**2 * variance_of(losses, clusters)
    padding_term = z**2 * 2 * (span * cluster_size) ** 2
    discriminant = variance_term**2 + 4 * room**2 * padding_term
    return math.ceil((variance_term + math.sqrt(discriminant)) / (2 * room**2))


def _rounded_up(count: int) -> int:
    """Rounds a count up to two significant digits, since it is an estimate."""
    unit = int(10 ** max(0, len(str(count)) - 2))
    return math.ceil(count / unit) * unit
