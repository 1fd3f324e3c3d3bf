"""Whether two strategies differ, from their scores on the same instances."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .intervals import Z_TO_DETECT, in_brackets

LEVEL = 0.05
_SUBSETS, _FLIPS, _BATCH = 10_000, 20_000, 250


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

    def __str__(self) -> str:
        return f"{self.difference:+.3f}{in_brackets(self.interval, '+.3f')}"

    @property
    def is_gain(self) -> bool:
        return self.difference > 0 and self.p_value <= LEVEL


def compare(differences: Sequence[float], clusters: Sequence[Hashable]) -> Paired:
    """Instances of one cluster, such as a grid, are reversed together."""
    gaps, (p_value, test) = np.round(differences, 12), paired_test(differences, clusters)
    interval = _not_rejected(*_by_cluster(gaps, clusters), p_value <= LEVEL)
    return Paired(len(gaps), float(gaps.mean()), interval, int((gaps > 0).sum()), int((gaps < 0).sum()), p_value, test)


def paired_test(differences: Sequence[float], clusters: Sequence[Hashable]) -> tuple[float, str]:
    """The p-value, and the name of the test."""
    # Here, as it takes a second to load, which a run with nothing to compare should not wait for.
    from scipy import stats

    gaps = np.round(differences, 12)
    sums = (every := _by_cluster(gaps, clusters)[0])[every != 0]
    if len(every) == len(gaps) and set(np.abs(gaps)) <= {0, 1}:
        return float(stats.binomtest(int((sums > 0).sum()), len(sums)).pvalue) if len(sums) else 1.0, "exact McNemar"
    if len(sums) < 2:
        return 1.0, "sign flips"
    # Hoeffding's bound on p goes on below what the resamples can show.
    if (bound := 2 * math.exp(-(sums.sum() ** 2) / (2 * (sums**2).sum()))) < 2 / _FLIPS:
        return bound, "sign flips"
    # If the two are equal, each cluster's gap could as well be reversed.
    flipped = stats.permutation_test(
        (sums,), np.sum, permutation_type="samples", n_resamples=_FLIPS, batch=_BATCH, rng=0
    )
    return float(flipped.pvalue), "sign flips"


def largest_gap(differences: Sequence[float], clusters: Sequence[Hashable], span: float, level: float) -> float:
    """The upper end of an interval for the mean gap, with one cluster added that is won and one that is lost by `span`.

    Without those, strategies that have seldom differed would seem surely equal (Bonett and Price, 2012).
    """
    from scipy.special import stdtrit

    sums, sizes = _by_cluster(np.asarray(differences), clusters)
    sums, sizes = np.append(sums, np.array([span, -span]) * sizes.mean()), np.append(sizes, [sizes.mean()] * 2)
    mean = sums.sum() / sizes.sum()
    error = math.sqrt(((sums - mean * sizes) ** 2).sum()) / sizes.sum()
    return float(max(mean + stdtrit(len(sums) - 1, 1 - level / 2) * error, np.mean(differences)))


def instances_to_show(gain: float, differences: Sequence[float], clusters: Sequence[Hashable]) -> int:
    """How many a test needs to find this gain four times in five, if the gaps vary as these do."""
    sums, sizes = _by_cluster(np.asarray(differences), clusters)
    variance = float(((sums - np.mean(differences) * sizes) ** 2).sum() / sizes.sum())
    return math.ceil(Z_TO_DETECT**2 * variance / gain**2)


def _by_cluster(gaps: np.ndarray, clusters: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """The sum and the size of each."""
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters))}
    members = [numbers[cluster] for cluster in clusters]
    return np.bincount(members, gaps), np.bincount(members)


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


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = min(1.0, max(floor, p_values[index] * (len(p_values) - rank)))
    return adjusted
