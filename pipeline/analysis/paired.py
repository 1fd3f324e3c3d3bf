"""Whether two strategies differ, from their scores on the same instances."""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .intervals import Z_TO_DETECT, in_brackets

LEVEL = 0.05
_MCNEMAR = "exact McNemar"
_PADDING_OF_A_TEST = 0.5  # clusters, as in the interval of Agresti and Min (2005)
_SUBSETS, _FLIPS, _BATCH = 10_000, 20_000, 250


@dataclass(frozen=True)
class Paired:
    """The comparison of two strategies.

    Attributes:
        better: With `worse`, counts the instances on which the two differ.
        range: Where scores are missing, the least and the most that the difference can be. `difference` is then the
            value in it that is nearest to 0.
    """

    n: int
    difference: float
    interval: tuple[float, float] | None
    better: int
    worse: int
    p_value: float
    test: str
    range: tuple[float, float] | None = None

    def __str__(self) -> str:
        difference = "{:+.3f} to {:+.3f}".format(*self.range) if self.range else f"{self.difference:+.3f}"
        return f"{difference}{in_brackets(self.interval, '+.3f')}"

    @property
    def is_gain(self) -> bool:
        return self.difference > 0 and self.p_value <= LEVEL


@dataclass(frozen=True)
class PaddedMean:
    """A mean gap, with made-up clusters added that are won and lost by as much as can be.

    Without those, strategies that have seldom differed by much would seem certain never to (Bonett and Price, 2012).
    """

    mean: float
    error: float
    degrees_of_freedom: int

    @classmethod
    def of(cls, gaps: np.ndarray, clusters: Sequence[Hashable], span: float, padding: float = 1) -> "PaddedMean":
        """`padding` is how many clusters are added on each side, and `span` the widest possible gap."""
        sums, sizes = _by_cluster(gaps, clusters)
        usual_size = sizes.mean()
        count = sizes.sum() + 2 * padding * usual_size
        mean = sums.sum() / count
        squares = ((sums - mean * sizes) ** 2).sum()
        squares += padding * usual_size**2 * ((span - mean) ** 2 + (span + mean) ** 2)
        return cls(float(mean), math.sqrt(squares) / count, len(sums) + 1)

    def interval(self, level: float) -> tuple[float, float]:
        from scipy.special import stdtrit

        margin = float(stdtrit(self.degrees_of_freedom, 1 - level / 2)) * self.error
        return self.mean - margin, self.mean + margin

    @property
    def p_value(self) -> float:
        from scipy.special import stdtr

        return 2 * float(stdtr(self.degrees_of_freedom, -abs(self.mean) / self.error))


def compare(differences: Sequence[float] | np.ndarray, clusters: Sequence[Hashable]) -> Paired:
    """Instances of one cluster, such as a grid, are reversed together."""
    gaps = np.round(differences, 12)
    p_value, test = _test_of_symmetry(gaps, clusters)
    interval = _not_rejected(*_by_cluster(gaps, clusters), p_value <= LEVEL)
    if guard := _guard_against_skew(gaps, clusters, test):
        p_value = max(p_value, guard.p_value)
        low, high = guard.interval(LEVEL)
        interval = interval and (min(interval[0], low), max(interval[1], high))
    return Paired(len(gaps), float(gaps.mean()), interval, int((gaps > 0).sum()), int((gaps < 0).sum()), p_value, test)


def paired_test(differences: Sequence[float] | np.ndarray, clusters: Sequence[Hashable]) -> tuple[float, str]:
    """The p-value, and the name of the test."""
    gaps = np.round(differences, 12)
    p_value, test = _test_of_symmetry(gaps, clusters)
    guard = _guard_against_skew(gaps, clusters, test)
    return max(p_value, guard.p_value if guard else 0.0), test


def _guard_against_skew(gaps: np.ndarray, clusters: Sequence[Hashable], test: str) -> PaddedMean | None:
    """Many small gains can hide a rare large loss, as with repeats. Sign flips alone would be fooled by that."""
    if test == _MCNEMAR or np.abs(gaps).max() > 1:
        return None
    return PaddedMean.of(gaps, clusters, 1, _PADDING_OF_A_TEST)


def _test_of_symmetry(gaps: np.ndarray, clusters: Sequence[Hashable]) -> tuple[float, str]:
    # Here, as it takes a second to load, which a run with nothing to compare should not wait for.
    from scipy import stats

    sums = (every := _by_cluster(gaps, clusters)[0])[every != 0]
    if len(every) == len(gaps) and set(np.abs(gaps)) <= {0, 1}:
        return float(stats.binomtest(int((sums > 0).sum()), len(sums)).pvalue) if len(sums) else 1.0, _MCNEMAR
    if len(sums) < 2:
        return 1.0, "sign flips"
    # Hoeffding's bound on p goes on below what the resamples can show.
    if (bound := 2 * math.exp(-(sums.sum() ** 2) / (2 * (sums**2).sum()))) < 2 / _FLIPS:
        return bound, "sign flips"
    return _share_as_extreme(sums), "sign flips"


def _share_as_extreme(sums: np.ndarray) -> float:
    """If the two are equal, each cluster's gap could as well be reversed. scipy's own test is much slower."""
    count = len(sums)
    if 2**count <= _FLIPS:
        batches: Iterable[np.ndarray] = [np.arange(2**count)[:, None] >> np.arange(count) & 1]
    else:
        # What was observed counts as one of the draws.
        batches = itertools.chain([np.zeros((1, count))], _random_subsets(count, _FLIPS))
    totals = np.concatenate([sums.sum() - 2 * (reversed_ones @ sums) for reversed_ones in batches])
    return float(np.mean(np.abs(totals).round(9) >= abs(sums.sum()).round(9)))


def _random_subsets(size: int, count: int) -> Iterator[np.ndarray]:
    """In batches of rows, each with a 1 for the members of one subset. They are the same on every call."""
    draw = np.random.default_rng(0)
    for _ in range(count // _BATCH):
        yield draw.integers(2, size=(_BATCH, size), dtype=np.int8)


def instances_to_show(gain: float, differences: Sequence[float], clusters: Sequence[Hashable]) -> int:
    """How many a test needs to find this gain four times in five, if the gaps vary as these do."""
    return math.ceil(Z_TO_DETECT**2 * variance_of(np.asarray(differences), clusters) / gain**2)


def variance_of(gaps: np.ndarray, clusters: Sequence[Hashable]) -> float:
    """For one instance, allowing for the dependence within clusters."""
    sums, sizes = _by_cluster(gaps, clusters)
    return float(((sums - gaps.mean() * sizes) ** 2).sum() / sizes.sum())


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
    means = []
    for subsets in _random_subsets(len(sums), _SUBSETS):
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
