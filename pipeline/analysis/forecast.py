"""Forecasts, from a pilot, the cost and the time of a whole run, and the smallest difference that it could detect."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ..records import Instance, Result
from ..records.usage import Prices
from .intervals import Z_TO_DETECT, student_interval

_MIN_RELATIVE_MARGIN = 0.1
_RELATIVE_INTERVAL_OF_ONE_COST = (0, 2)


@dataclass(frozen=True)
class Forecast:
    """The forecast for the instances of a run that are still to be run.

    Attributes:
        piloted: The number of instances that it is based on.
        remaining: The number that are still to be run.
        dollars: Their low, expected and high cost, or None if a price is unknown.
        seconds: This run's share of the time of a sweep, with live calls. None if the pilot came from batches.
        detectable: The smallest difference in score that the whole run would detect, or None if that is unknown.
        rounds: With batches, the most rounds that it can take, or None if its strategy does not say.
    """

    piloted: int
    remaining: int
    dollars: tuple[float, float, float] | None
    seconds: float | None
    detectable: float | None
    rounds: int | None = None


def forecast(
    instances: Sequence[Instance], pilot: Sequence[Result], prices: Prices, workers: int, rpm: float | None
) -> Forecast:
    """Returns the forecast for a run of `instances`, of which `pilot` are done. `rpm` limits its requests a minute."""
    remaining = len(instances) - len(pilot)
    costs = [prices.cost(result.stages) for result in pilot]
    known_costs = [cost for cost in costs if cost is not None]
    timed = [result for result in pilot if result.is_timed]
    cluster_count = len({instance.cluster for instance in instances})
    return Forecast(
        piloted=len(pilot),
        remaining=remaining,
        dollars=_dollars(known_costs, remaining) if len(known_costs) == len(costs) else None,
        seconds=_seconds(timed, remaining, workers, rpm) if timed else None,
        detectable=_detectable([result.score for result in pilot if result.score is not None], cluster_count),
    )


def _seconds(pilot: Sequence[Result], remaining: int, workers: int, rpm: float | None) -> float:
    """Returns the time that the workers need, or that the rate limit imposes if that is longer."""
    seconds_per_instance = statistics.fmean(result.uncached_seconds for result in pilot)
    working_seconds = seconds_per_instance * remaining / workers
    if not rpm:
        return working_seconds
    calls = remaining * statistics.fmean(result.calls for result in pilot)
    return max(working_seconds, 60 * calls / rpm)


def _dollars(costs: Sequence[float], remaining: int) -> tuple[float, float, float]:
    """Returns the expected sum of the remaining costs, between the ends of a 95% prediction interval (Student's t).

    Costs have a long tail, so the margin is a factor to divide and multiply by. It is never less than 10%.
    """
    mean = statistics.fmean(costs)
    if mean == 0 or remaining == 0:
        return 0.0, 0.0, 0.0
    low, high = student_interval([cost / mean for cost in costs]) or _RELATIVE_INTERVAL_OF_ONE_COST
    # The remaining costs vary too, besides the pilot's mean.
    relative_margin = (high - low) / 2 * math.sqrt(1 + len(costs) / remaining)
    factor = 1 + max(_MIN_RELATIVE_MARGIN, relative_margin)
    expected = remaining * mean
    return expected / factor, expected, expected * factor


def _detectable(scores: Sequence[float], cluster_count: int) -> float | None:
    """Returns the minimum detectable effect of a z-test at the 5% level with 80% power.

    It assumes that two strategies err independently, so that their gap has twice the variance of a score.
    """
    if not scores:
        return None
    if all(0 <= score <= 1 for score in scores):
        # One more right and one more wrong, so that a pilot with no spread promises nothing.
        variance = statistics.pvariance([*scores, 0, 1])
        return min(1.0, Z_TO_DETECT * math.sqrt(2 * variance / cluster_count))
    if len(set(scores)) < 2:
        return None
    return Z_TO_DETECT * math.sqrt(2 * statistics.variance(scores) / cluster_count)
