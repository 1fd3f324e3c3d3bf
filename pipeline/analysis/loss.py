"""Whether one cell does as well as another, up to a loss that the user would accept."""

import math
import statistics
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import InputError
from ..records import Interval
from .paired import PaddedMean, variance_of

_USUAL_SHARE = 0.02  # of the range of the scores
_POWER = 0.8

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
    """`span` is the width of the range of the scores."""
    if max_loss is None:
        return _USUAL_SHARE * span
    if not (isinstance(max_loss, int | float) and 0 <= max_loss < span):
        raise InputError(
            f"max_loss takes a difference in score, from 0 to below {span:g}. On a score from 0 to 1, two points "
            "are 0.02."
        )
    return float(max_loss)


def judge_loss(
    least: np.ndarray, most: np.ndarray, clusters: Sequence[Hashable], span: float, max_loss: float, level: float
) -> Loss:
    """From the least and the most loss on each instance, which differ where a score is missing.

    Each of the outcomes `shown` and `refuted` is wrong with a probability of at most half the `level`.
    """
    smallest = round(float(least.mean()), 12)
    largest = round(float(most.mean()), 12)
    low = min(smallest, max(-span, PaddedMean.of(least, clusters, span).interval(level)[0]))
    high = max(largest, min(span, PaddedMean.of(most, clusters, span).interval(level)[1]))
    if high <= max_loss:
        return Loss(largest, (low, high), "shown", None)
    if low > max_loss:
        return Loss(largest, (low, high), "refuted", None)
    needed = None
    if largest < max_loss:
        needed = _instances_needed(most, clusters, span, max_loss - largest, level)
    elif smallest > max_loss:
        needed = _instances_needed(least, clusters, span, smallest - max_loss, level)
    return Loss(largest, (low, high), "open", needed and _rounded_up(max(1, needed - len(most))))


def _instances_needed(losses: np.ndarray, clusters: Sequence[Hashable], span: float, room: float, level: float) -> int:
    """How many in all would bring the interval within `room` of the mean four times in five, if they are like these.

    It solves room * n = z * sqrt(variance * n + padding) for n.
    """
    normal = statistics.NormalDist()
    z = normal.inv_cdf(1 - level / 2) + normal.inv_cdf(_POWER)
    cluster_size = len(clusters) / len(set(clusters))
    spread = z**2 * variance_of(losses, clusters)
    padding = z**2 * 2 * (span * cluster_size) ** 2
    return math.ceil((spread + math.sqrt(spread**2 + 4 * room**2 * padding)) / (2 * room**2))


def _rounded_up(count: int) -> int:
    """To two digits, since it is an estimate."""
    unit = int(10 ** max(0, len(str(count)) - 2))
    return math.ceil(count / unit) * unit
