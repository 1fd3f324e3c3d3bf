"""Whether two strategies differ, from their scores on the same instances."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

_RESAMPLES = 4_000


@dataclass(frozen=True)
class Paired:
    """`better` and `worse` count the instances on which the two differ."""

    n: int
    difference: float
    interval: tuple[float, float] | None
    better: int
    worse: int
    p_value: float
    test: str


def compare(differences: Sequence[float], clusters: Sequence[Hashable]) -> Paired:
    """Instances of one cluster, such as a grid, are resampled together."""
    gaps = np.round(differences, 12)
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters))}
    members = [numbers[cluster] for cluster in clusters]
    sums, sizes = np.bincount(members, gaps), np.bincount(members)
    better, worse = int((gaps > 0).sum()), int((gaps < 0).sum())
    if len(sums) == len(gaps) and set(np.abs(gaps)) <= {0, 1}:
        p_value, test = stats.binomtest(better, better + worse).pvalue if better + worse else 1, "exact McNemar"
    else:
        p_value, test = _sign_flip_p(sums[sums != 0]), "sign flips"
    return Paired(len(gaps), float(gaps.mean()), _bootstrap(sums, sizes), better, worse, float(p_value), test)


def _bootstrap(sums: np.ndarray, sizes: np.ndarray) -> tuple[float, float] | None:
    """None if nothing varies, since the interval would then claim certainty."""
    if (count := len(sums)) < 2 or len(set(sums / sizes)) < 2:
        return None
    # Plain percentiles are too narrow in small samples. Hesterberg's expansion takes the level from Student's t.
    tail = stats.norm.cdf(math.sqrt(count / (count - 1)) * stats.t.ppf(0.025, count - 1))
    result = stats.bootstrap(
        (sums, sizes),
        lambda drawn_sums, drawn_sizes, axis: drawn_sums.sum(axis) / drawn_sizes.sum(axis),
        paired=True,
        n_resamples=_RESAMPLES,
        batch=250,
        method="percentile",
        rng=0,
    )
    means = result.bootstrap_distribution
    if set(sizes) == {1} and set(np.abs(sums)) <= {0, 1}:
        # Right-or-wrong means lie a whole step apart, and an end that rests on a step covers too much.
        spread = means + np.random.default_rng(0).uniform(-0.5, 0.5, len(means)) / count
        means = np.clip(spread, means.min(), means.max())
    low, high = np.quantile(means, [tail, 1 - tail])
    return float(low), float(high)


def _sign_flip_p(sums: np.ndarray) -> float:
    """McNemar's test for scores of any kind: if the two are equal, each cluster's gap could as well be reversed."""
    if len(sums) < 2:
        return 1.0
    return float(
        stats.permutation_test((sums,), np.sum, permutation_type="samples", n_resamples=20_000, batch=250, rng=0).pvalue
    )


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = min(1.0, max(floor, p_values[index] * (len(p_values) - rank)))
    return adjusted
