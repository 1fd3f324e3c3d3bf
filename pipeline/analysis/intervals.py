"""Computes 95% confidence intervals for a mean score, and the range that missing scores leave it."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

POWER = 0.8
Z_95 = statistics.NormalDist().inv_cdf(0.975)
# The standard errors in a gap that a test at the 5% level finds with that power.
Z_TO_DETECT = Z_95 + statistics.NormalDist().inv_cdf(POWER)


def mean_interval(
    scores: Sequence[float], groups: Sequence[Hashable] | None = None, trials: int = 1
) -> tuple[float, float] | None:
    """Returns a 95% interval for the mean: Wilson's score interval for right-or-wrong scores, else Student's t.

    Args:
        scores: One for each instance.
        groups: The cluster of each, such as its grid. Scores that share one are not independent, so the variance is
            then the cluster-robust one, and Wilson's interval takes the effective sample size that goes with it.
        trials: If above 1, each score is a chance of being right that was estimated from so many samples.

    Returns:
        The two ends, or None if there are too few scores to say.
    """
    if not scores:
        return None
    n = len(scores)
    mean = statistics.fmean(scores)
    residuals = _residuals_by_cluster(scores, mean, range(n) if groups is None else groups)
    cluster_count = len(residuals)
    is_binary = set(scores) <= {0, 1}
    if is_binary and (cluster_count == n or mean in (0, 1)):
        return _wilson_interval(mean, cluster_count)
    if cluster_count < 2:
        return None
    variance_of_mean = sum(residual**2 for residual in residuals) / n**2 * cluster_count / (cluster_count - 1)
    if is_binary or trials > 1:
        # As many independent scores as would give this variance.
        effective_n = min(n * trials, mean * (1 - mean) / variance_of_mean) if variance_of_mean else n
        return _wilson_interval(mean, effective_n)
    return _t_interval(mean, variance_of_mean, cluster_count)


def student_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Returns Student's 95% t interval for the mean of independent values, or None for fewer than two."""
    count = len(values)
    if count < 2:
        return None
    return _t_interval(statistics.fmean(values), statistics.variance(values) / count, count)


def _residuals_by_cluster(scores: Sequence[float], mean: float, clusters: Iterable[Hashable]) -> list[float]:
    """Returns, for each cluster, the sum of its scores' deviations from the mean."""
    residuals: dict[Hashable, float] = defaultdict(float)
    for cluster, score in zip(clusters, scores, strict=True):
        residuals[cluster] += score - mean
    return list(residuals.values())


def _t_interval(mean: float, variance_of_mean: float, count: int) -> tuple[float, float]:
    from scipy.special import stdtrit

    margin = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance_of_mean)
    return mean - margin, mean + margin


def _wilson_interval(mean: float, n: float) -> tuple[float, float]:
    centre = (mean + Z_95**2 / (2 * n)) / (1 + Z_95**2 / n)
    margin = Z_95 * math.sqrt(mean * (1 - mean) / n + Z_95**2 / (4 * n**2)) / (1 + Z_95**2 / n)
    # At 0 and at 1, rounding would leave the end just beside the mean.
    low = 0.0 if mean == 0 else centre - margin
    high = 1.0 if mean == 1 else centre + margin
    return low, high


def limits_of(scores: Iterable[float]) -> tuple[float, float]:
    """Returns the lowest and the highest score that there can be: 0 and 1, unless these scores go beyond them."""
    candidates = [0.0, 1.0, *scores]
    return min(candidates), max(candidates)


def filled(scores: Sequence[float | None], missing: float) -> list[float]:
    """Returns the scores, with `missing` in place of each None."""
    return [missing if score is None else score for score in scores]


def range_of(scores: Sequence[float | None], limits: tuple[float, float]) -> tuple[float, float]:
    """Returns the worst-case bounds of the mean: with every missing score at the lower limit, and at the upper."""
    lowest, highest = limits
    return statistics.fmean(filled(scores, lowest)), statistics.fmean(filled(scores, highest))


def range_and_interval(
    scores: Sequence[float | None], groups: Sequence[Hashable], limits: tuple[float, float]
) -> tuple[tuple[float, float], tuple[float, float] | None]:
    """Returns the range of the mean where scores are missing, and a 95% interval that covers both its ends."""
    lowest, highest = limits
    score_range = range_of(scores, limits)
    worst_case = mean_interval(filled(scores, lowest), groups)
    best_case = mean_interval(filled(scores, highest), groups)
    if worst_case is None or best_case is None:
        return score_range, None
    return score_range, (worst_case[0], best_case[1])


def score_text(score: float | None, score_range: tuple[float, float] | None, form: str = ".3f") -> str:
    """Formats the range if there is one, since a mean that leaves out errors flatters; else the score, if any."""
    if score_range:
        low, high = score_range
        return f"{low:{form}} to {high:{form}}"
    return "" if score is None else f"{score:{form}}"


def in_brackets(interval: tuple[float, float] | None, form: str = ".3f") -> str:
    """Formats an interval to follow a figure, as in " (0.120 to 0.480)". With no interval, the text is empty."""
    if not interval:
        return ""
    low, high = interval
    return f" ({low:{form}} to {high:{form}})"
