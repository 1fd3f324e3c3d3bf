"""95% intervals."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

Z_95 = statistics.NormalDist().inv_cdf(0.975)
Z_TO_DETECT = Z_95 + statistics.NormalDist().inv_cdf(0.8)  # standard errors in a gap that is found four times in five


def mean_interval(
    scores: Sequence[float], groups: Sequence[Hashable] | None = None, trials: int = 1
) -> tuple[float, float] | None:
    """Wilson's interval for right-or-wrong scores, else Student's. None if there are too few to say.

    Scores that share a group, such as a grid, are not independent, so the spread is then taken between groups.
    With `trials`, each score is a chance of being right that was estimated from so many samples.
    """
    if not scores:
        return None
    n, mean = len(scores), statistics.fmean(scores)
    residuals: dict[Hashable, float] = defaultdict(float)
    for group, score in zip(range(n) if groups is None else groups, scores, strict=True):
        residuals[group] += score - mean
    count, binary = len(residuals), set(scores) <= {0, 1}
    if binary and (count == n or mean in (0, 1)):
        return _wilson(mean, count)
    if count < 2:
        return None
    variance = sum(residual**2 for residual in residuals.values()) / n**2 * count / (count - 1)
    if binary or trials > 1:
        # As many independent scores as would give this variance.
        return _wilson(mean, min(n * trials, mean * (1 - mean) / variance) if variance else n)
    return _around(mean, variance, count)


def limits_of(scores: Iterable[float]) -> tuple[float, float]:
    """The lowest and the highest score that there can be, as far as these show."""
    listed = [0.0, 1.0, *scores]
    return min(listed), max(listed)


def range_of(scores: Sequence[float | None], limits: tuple[float, float]) -> tuple[float, float]:
    """The mean with every missing score at the lower limit, and with every one at the upper."""
    return statistics.fmean(filled(scores, limits[0])), statistics.fmean(filled(scores, limits[1]))


def filled(scores: Sequence[float | None], missing: float) -> list[float]:
    """The scores, with `missing` in place of each None."""
    return [missing if score is None else score for score in scores]


def range_and_interval(
    scores: Sequence[float | None], groups: Sequence[Hashable], limits: tuple[float, float]
) -> tuple[tuple[float, float], tuple[float, float] | None]:
    """The range of the mean, and a 95% interval that covers both its ends."""
    of_worst = mean_interval(filled(scores, limits[0]), groups)
    of_best = mean_interval(filled(scores, limits[1]), groups)
    return range_of(scores, limits), of_worst and of_best and (of_worst[0], of_best[1])


def score_text(score: float | None, score_range: tuple[float, float] | None, form: str = ".3f") -> str:
    """The range if there is one, since a mean that leaves out errors flatters. Else the score, if there is one."""
    if score_range:
        return f"{score_range[0]:{form}} to {score_range[1]:{form}}"
    return "" if score is None else f"{score:{form}}"


def student_interval(values: Sequence[float]) -> tuple[float, float] | None:
    count = len(values)
    return _around(statistics.fmean(values), statistics.variance(values) / count, count) if count > 1 else None


def in_brackets(interval: tuple[float, float] | None, form: str = ".3f") -> str:
    """To follow a figure. Empty if there is no interval."""
    return f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""


def _around(mean: float, variance: float, count: int) -> tuple[float, float]:
    from scipy.special import stdtrit

    margin = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance)
    return mean - margin, mean + margin


def _wilson(mean: float, n: float) -> tuple[float, float]:
    centre = (mean + Z_95**2 / (2 * n)) / (1 + Z_95**2 / n)
    margin = Z_95 * math.sqrt(mean * (1 - mean) / n + Z_95**2 / (4 * n**2)) / (1 + Z_95**2 / n)
    return (0.0 if mean == 0 else centre - margin), (1.0 if mean == 1 else centre + margin)
