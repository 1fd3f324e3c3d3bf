"""Whether two strategies differ, from their scores on the same instances."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

LEVEL = 0.05
_SUBSETS, _BATCH = 10_000, 250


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
    """Instances of one cluster, such as a grid, are reversed together."""
    gaps = np.round(differences, 12)
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters))}
    members = [numbers[cluster] for cluster in clusters]
    sums, sizes = np.bincount(members, gaps), np.bincount(members)
    better, worse = int((gaps > 0).sum()), int((gaps < 0).sum())
    if len(sums) == len(gaps) and set(np.abs(gaps)) <= {0, 1}:
        p_value, test = stats.binomtest(better, better + worse).pvalue if better + worse else 1, "exact McNemar"
    else:
        p_value, test = _sign_flip_p(sums[sums != 0]), "sign flips"
    interval = _not_rejected(sums, sizes, p_value <= LEVEL)
    return Paired(len(gaps), float(gaps.mean()), interval, better, worse, float(p_value), test)


def _not_rejected(sums: np.ndarray, sizes: np.ndarray, rejects_zero: bool) -> tuple[float, float] | None:
    """The differences that the test would not reject: the middle 95% of the means of random subsets (Hartigan, 1969).

    None if there are too few clusters to reject any, or if nothing varies, which would claim certainty.
    """
    if 2 / 2 ** min(len(sums), 64) > LEVEL or len(set(sums / sizes)) < 2:
        return None
    draw, means = np.random.default_rng(0), []
    for _ in range(_SUBSETS // _BATCH):
        subsets = draw.integers(2, size=(_BATCH, len(sums)), dtype=np.int8)
        subsets = subsets[subsets.any(axis=1)]
        means.append(np.round(subsets @ sums / (subsets @ sizes), 12))
    drawn, sign = np.concatenate(means), 1 if sums.sum() >= 0 else -1
    # The empty subset counts against every difference, on either side.
    tail = (LEVEL / 2 - 0.5 ** len(sums)) / (1 - 0.5 ** len(sums))
    near, far = np.quantile(sign * drawn, [tail, 1 - tail], method="inverted_cdf")
    # The subsets are a sample and p may be exact, so at the margin the test decides on which side zero falls.
    near = max(near, min(sign * drawn[sign * drawn > 0])) if rejects_zero else min(near, 0.0)
    low, high = sorted((sign * near, sign * far))
    return float(low) + 0.0, float(high) + 0.0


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
