"""The sign-flip permutation test of paired gaps, and the confidence interval that inverts it.

If two strategies are equal, the sum of the gaps in each cluster could as well have the other sign.
"""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

GAP_DECIMALS = 12  # gaps are rounded to these, so that the noise of floating point breaks no tie
_TOTAL_DECIMALS = 9
_DRAWS_FOR_P_VALUE = 20_000
_DRAWS_FOR_INTERVAL = 10_000
_DRAWS_PER_BATCH = 250
_MAX_EXPONENT = 64  # beyond it, a power of two is large enough for any level


def sign_flip_p_value(sums: np.ndarray) -> float:
    """Returns the two-sided p-value for the clusters' sums of gaps, of which none is 0.

    It is exact for few clusters, and a Monte Carlo estimate for many. scipy's own test is much slower.
    """
    if len(sums) < 2:
        return 1.0
    # Hoeffding's bound on p goes on below what the draws can show.
    bound = 2 * math.exp(-(sums.sum() ** 2) / (2 * (sums**2).sum()))
    if bound < 2 / _DRAWS_FOR_P_VALUE:
        return bound
    return _share_as_extreme(sums)


def _share_as_extreme(sums: np.ndarray) -> float:
    """Returns the share of the ways to flip signs that give a total at least as far from 0 as the observed one."""
    count = len(sums)
    batches: Iterable[np.ndarray]
    if 2**count <= _DRAWS_FOR_P_VALUE:
        batches = [_all_subsets(count)]
    else:
        # What was observed counts as one of the draws.
        nothing_flipped = np.zeros((1, count))
        batches = itertools.chain([nothing_flipped], _random_subsets(count, _DRAWS_FOR_P_VALUE))
    observed = sums.sum()
    totals = np.concatenate([observed - 2 * (flipped @ sums) for flipped in batches])
    return float(np.mean(np.abs(totals).round(_TOTAL_DECIMALS) >= abs(observed).round(_TOTAL_DECIMALS)))


def sign_flip_interval(
    sums: np.ndarray, sizes: np.ndarray, level: float, *, rejects_zero: bool
) -> tuple[float, float] | None:
    """Returns the mean differences that the test would not reject, by Hartigan's (1969) typical values.

    They are the middle of the means of random subsets of the clusters: 95% of them at a `level` of 0.05.

    Args:
        sums: The sum of the gaps in each cluster.
        sizes: The number of gaps in each.
        level: The test's level of significance.
        rejects_zero: Whether the test found a difference. The interval is made to agree with it.

    Returns:
        None if there are too few clusters to reject any difference, or if nothing varies, which would claim certainty.
    """
    smallest_p_value = 2 / 2 ** min(len(sums), _MAX_EXPONENT)
    if smallest_p_value > level or len(set(sums / sizes)) < 2:
        return None
    # A loss is mirrored into a gain, so that the lower end is always the one nearer to 0.
    sign = 1 if sums.sum() >= 0 else -1
    means = sign * _means_of_subsets(sums, sizes)
    # The empty subset counts against every difference, on either side.
    chance_of_empty = 0.5 ** len(sums)
    tail = (level / 2 - chance_of_empty) / (1 - chance_of_empty)
    near, far = np.quantile(means, [tail, 1 - tail], method="inverted_cdf")
    # The subsets are a sample and p may be exact, so at the margin the test decides on which side zero falls.
    near = max(near, min(means[means > 0])) if rejects_zero else min(near, 0.0)
    low, high = sorted((sign * near, sign * far))
    # Adding 0.0 turns -0.0 into 0.0.
    return float(low) + 0.0, float(high) + 0.0


def _means_of_subsets(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Returns the mean gap in each random subset of the clusters that is not empty."""
    means = []
    for batch in _random_subsets(len(sums), _DRAWS_FOR_INTERVAL):
        subsets = batch[batch.any(axis=1)]
        means.append(np.round((subsets @ sums) / (subsets @ sizes), GAP_DECIMALS))
    return np.concatenate(means)


def _all_subsets(size: int) -> np.ndarray:
    """Returns a row for each subset of `size` things, with a 1 for its members: the bits of the row's number."""
    return (np.arange(2**size)[:, None] >> np.arange(size)) & 1


def _random_subsets(size: int, count: int) -> Iterator[np.ndarray]:
    """Yields `count` such rows at random, in batches. They are the same on every call."""
    generator = np.random.default_rng(0)
    for _ in range(count // _DRAWS_PER_BATCH):
        yield generator.integers(2, size=(_DRAWS_PER_BATCH, size), dtype=np.int8)
