"""From a pilot to the cost, the time and the resolving power of a whole run."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ..records import Instance, Result
from ..records.usage import Prices
from .intervals import Z_TO_DETECT, student_interval

_MIN_MARGIN = 0.1


@dataclass(frozen=True)
class Forecast:
    """For the instances that are still to be run. Dollars are the low, expected and high figures, or unknown.

    `seconds` is this run's share of the time of a sweep.
    """

    piloted: int
    remaining: int
    dollars: tuple[float, float, float] | None
    seconds: float
    detectable: float | None


def forecast(
    instances: Sequence[Instance], pilot: Sequence[Result], prices: Prices, workers: int, rpm: float | None
) -> Forecast:
    remaining, costs = len(instances) - len(pilot), [prices.cost(row.stages) for row in pilot]
    known = [cost for cost in costs if cost is not None]
    # A cached reply takes no time now, but remembers how long it took.
    seconds = statistics.fmean(max(row.seconds, sum(use.seconds for use in row.stages.values())) for row in pilot)
    calls = remaining * statistics.fmean(row.calls for row in pilot)
    return Forecast(
        len(pilot),
        remaining,
        _dollars(known, remaining) if len(known) == len(costs) else None,
        max(seconds * remaining / workers, 60 * calls / rpm if rpm else 0),
        _detectable([row.points for row in pilot], len({instance.cluster for instance in instances})),
    )


def _dollars(costs: Sequence[float], remaining: int) -> tuple[float, float, float]:
    """A 95% range for the sum. Costs have a long tail, so it is taken in proportion, and never narrower than 10%."""
    mean = statistics.fmean(costs)
    if not (mean and remaining):
        return 0.0, 0.0, 0.0
    low, high = student_interval([cost / mean for cost in costs]) or (0, 2)
    factor = 1 + max(_MIN_MARGIN, (high - low) / 2 * math.sqrt(1 + len(costs) / remaining))
    return remaining * mean / factor, remaining * mean, remaining * mean * factor


def _detectable(scores: Sequence[float], independent: int) -> float | None:
    """The gap found 80% of the time at the 5% level, if two strategies err independently."""
    if all(0 <= score <= 1 for score in scores):
        # One more right and one more wrong, so that a pilot with no spread promises nothing.
        return min(1.0, Z_TO_DETECT * math.sqrt(2 * statistics.pvariance([*scores, 0, 1]) / independent))
    return Z_TO_DETECT * math.sqrt(2 * statistics.variance(scores) / independent) if len(set(scores)) > 1 else None
