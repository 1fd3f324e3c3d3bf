"""95% intervals."""

import math
import statistics
from collections.abc import Sequence

_Z = statistics.NormalDist().inv_cdf(0.975)


def mean_interval(scores: Sequence[float]) -> tuple[float, float] | None:
    """Wilson's interval for right-or-wrong scores, else Student's. None if there are too few to say."""
    if not scores:
        return None
    n, mean = len(scores), statistics.fmean(scores)
    if set(scores) <= {0, 1}:
        centre = (mean + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
        margin = _Z * math.sqrt(mean * (1 - mean) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
        return (0.0 if mean == 0 else centre - margin), (1.0 if mean == 1 else centre + margin)
    if n < 2:
        return None
    from scipy.special import stdtrit

    margin = float(stdtrit(n - 1, 0.975)) * statistics.stdev(scores) / math.sqrt(n)
    return mean - margin, mean + margin
