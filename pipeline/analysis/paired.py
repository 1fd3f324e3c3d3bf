"""Tests whether two strategies differ, from their scores on the same instances.

A gap is the difference between their two scores on one instance.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .clusters import numbered
from .intervals import Z_TO_DETECT, in_brackets
from .sign_flips import GAP_DECIMALS, sign_flip_interval, sign_flip_p_value

LEVEL = 0.05
_MCNEMAR = "exact McNemar"
_SIGN_FLIPS = "sign flips"
_PADDING_OF_A_TEST = 0.5  # clusters, as in the interval of Agresti and Min (2005)


@dataclass(frozen=True)
class Paired:
    """The comparison of two strategies.

    Attributes:
        n: The number of instances that both have.
        difference: The mean gap.
        interval: A 95% confidence interval for it, or None if the gaps are too few, or do not vary.
        better: The number of instances on which the first scores higher.
        worse: The number on which it scores lower.
        p_value: The two-sided p-value.
        test: The name of the test that gave it.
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
        if self.range:
            least, most = self.range
            difference = f"{least:+.3f} to {most:+.3f}"
        else:
            difference = f"{self.difference:+.3f}"
        return f"{difference}{in_brackets(self.interval, '+.3f')}"

    @property
    def is_gain(self) -> bool:
        """Whether the first strategy is significantly better."""
        return self.difference > 0 and self.p_value <= LEVEL


@dataclass(frozen=True)
class PaddedMean:
    """A mean gap with its cluster-robust standard error, for an adjusted Wald interval and t-test.

    The adjustment adds made-up clusters that are won and lost by as much as can be. Without those, strategies that
    have seldom differed by much would seem certain never to (Bonett and Price, 2012).
    """

    mean: float
    standard_error: float
    degrees_of_freedom: int

    @classmethod
    def of(cls, gaps: np.ndarray, clusters: Sequence[Hashable], span: float, padding: float = 1) -> "PaddedMean":
        """Pads the gaps with `padding` clusters of the mean size on each side. `span` is the widest possible gap."""
        sums, sizes = _sums_and_sizes(gaps, clusters)
        mean_size = sizes.mean()
        count = sizes.sum() + 2 * padding * mean_size
        mean = sums.sum() / count
        squares = ((sums - mean * sizes) ** 2).sum()
        squares += padding * mean_size**2 * ((span - mean) ** 2 + (span + mean) ** 2)
        return cls(mean=float(mean), standard_error=math.sqrt(squares) / count, degrees_of_freedom=len(sums) + 1)

    def interval(self, level: float) -> tuple[float, float]:
        """Returns Student's t interval, which misses the true mean with a probability of `level`."""
        margin = self.critical_value(level) * self.standard_error
        return self.mean - margin, self.mean + margin

    def critical_value(self, level: float) -> float:
        """Returns how many standard errors that interval reaches on each side."""
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees_of_freedom, 1 - level / 2))

    @property
    def p_value(self) -> float:
        """The two-sided p-value of Student's t-test that the true mean is 0."""
        from scipy.special import stdtr

        return 2 * float(stdtr(self.degrees_of_freedom, -abs(self.mean) / self.standard_error))


def compare(differences: Sequence[float] | np.ndarray, clusters: Sequence[Hashable]) -> Paired:
    """Compares two strategies by the test of `paired_test`, and adds the interval that goes with it."""
    gaps = np.round(differences, GAP_DECIMALS)
    p_value, test = _test_of_symmetry(gaps, clusters)
    sums, sizes = _sums_and_sizes(gaps, clusters)
    interval = sign_flip_interval(sums, sizes, LEVEL, rejects_zero=p_value <= LEVEL)
    if guard := _guard_against_skew(gaps, clusters, test):
        p_value = max(p_value, guard.p_value)
        if interval:
            low, high = guard.interval(LEVEL)
            interval = (min(interval[0], low), max(interval[1], high))
    return Paired(
        n=len(gaps),
        difference=float(gaps.mean()),
        interval=interval,
        better=int((gaps > 0).sum()),
        worse=int((gaps < 0).sum()),
        p_value=p_value,
        test=test,
    )


def paired_test(differences: Sequence[float] | np.ndarray, clusters: Sequence[Hashable]) -> tuple[float, str]:
    """Returns the two-sided p-value, and the name of the test.

    Independent right-or-wrong scores get McNemar's exact test. Others get a sign-flip permutation test, in which the
    instances of one cluster, such as a grid, are flipped together; a padded t-test must then agree with it.
    """
    gaps = np.round(differences, GAP_DECIMALS)
    p_value, test = _test_of_symmetry(gaps, clusters)
    if guard := _guard_against_skew(gaps, clusters, test):
        p_value = max(p_value, guard.p_value)
    return p_value, test


def _test_of_symmetry(gaps: np.ndarray, clusters: Sequence[Hashable]) -> tuple[float, str]:
    """Tests whether the gaps are symmetric about 0, and returns the p-value and the name of the test."""
    sums, _ = _sums_and_sizes(gaps, clusters)
    untied = sums[sums != 0]
    are_independent = len(sums) == len(gaps)
    if not (are_independent and set(np.abs(gaps)) <= {0, 1}):
        return sign_flip_p_value(untied), _SIGN_FLIPS
    return _binomial_p_value(wins=int((untied > 0).sum()), losses=int((untied < 0).sum())), _MCNEMAR


def _binomial_p_value(wins: int, losses: int) -> float:
    """Returns the two-sided p-value that a fair coin gave these counts. scipy.stats would take long to load."""
    from scipy.special import betainc

    fewer, more = sorted((wins, losses))
    if more - fewer <= 1:
        return 1.0
    # The binomial distribution function is the regularized incomplete beta function.
    return 2 * float(betainc(more, fewer + 1, 0.5))


def _guard_against_skew(gaps: np.ndarray, clusters: Sequence[Hashable], test: str) -> PaddedMean | None:
    """Returns the padded mean that must confirm a sign-flip test of gaps from -1 to 1, or else None.

    Many small gains can hide a rare large loss, as with repeats. Sign flips alone would be fooled by that.
    """
    if test == _MCNEMAR or np.abs(gaps).max() > 1:
        return None
    return PaddedMean.of(gaps, clusters, span=1, padding=_PADDING_OF_A_TEST)


def instances_to_show(gain: float, differences: Sequence[float], clusters: Sequence[Hashable]) -> int:
    """Returns the sample size at which a z-test finds this gain with 80% power, if the gaps vary as these do."""
    return math.ceil(Z_TO_DETECT**2 * variance_of(np.asarray(differences), clusters) / gain**2)


def variance_of(gaps: np.ndarray, clusters: Sequence[Hashable]) -> float:
    """Returns the cluster-robust variance of one instance's gap, which allows for the dependence within clusters."""
    sums, sizes = _sums_and_sizes(gaps, clusters)
    return float(((sums - gaps.mean() * sizes) ** 2).sum() / sizes.sum())


def _sums_and_sizes(gaps: np.ndarray, clusters: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the sum of the gaps in each cluster, and their number."""
    cluster_numbers = numbered(clusters)
    return np.bincount(cluster_numbers, gaps), np.bincount(cluster_numbers)


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns the p-values, in their order, adjusted for multiple tests by the Holm-Bonferroni step-down method."""
    count = len(p_values)
    adjusted = [1.0] * count
    previous = 0.0
    for rank, index in enumerate(sorted(range(count), key=lambda index: p_values[index])):
        adjusted[index] = min(1.0, max(previous, p_values[index] * (count - rank)))
        previous = adjusted[index]
    return adjusted
