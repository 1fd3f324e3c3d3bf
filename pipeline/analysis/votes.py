"""What k of one problem's samples are expected to score: at best, and by a vote.

The samples come in `sides`, of which a mixed vote has two, and `each` are drawn from every side.
"""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

_DRAWS = 2000
NO_VOTE = -1

Scores = Sequence[Sequence[float]]


def best_of(sides: Scores, each: int) -> float:
    """For right-or-wrong scores this is pass@k, 1 - C(n - c, k) / C(n, k)."""
    expected = below = 0.0
    for value in sorted(set(itertools.chain(*sides))):
        at_most = math.prod(
            math.comb(sum(score <= value for score in side), each) / math.comb(len(side), each) for side in sides
        )
        expected, below = expected + value * (at_most - below), at_most
    return expected


def vote_of(sides: Scores, camps: Sequence[int], each: int) -> float:
    """`camps` numbers the samples' answers, side after side, with equivalent ones alike. Tied leaders share credit."""
    scores, drawn = np.concatenate(sides), _subsets(tuple(map(len, sides)), each)
    members = np.asarray(camps)[:, None] == np.arange(max(0, *camps) + 1)
    votes, points = drawn @ members, drawn @ (members * scores[:, None])
    most = votes.max(axis=1)
    leaders = votes == most[:, None]
    elected = (points * leaders).sum(axis=1) / np.maximum(1, most * leaders.sum(axis=1))
    return float(np.where(most > 0, elected, drawn @ scores / drawn.sum(axis=1)).mean())


@lru_cache(maxsize=64)
def _subsets(sizes: tuple[int, ...], each: int) -> np.ndarray:
    """A row of 0s and 1s for every way to draw, or for a seeded sample of the ways if they are many."""
    if math.prod(math.comb(size, each) for size in sizes) > _DRAWS:
        draw = np.random.default_rng(0)
        return np.hstack([draw.random((_DRAWS, size)).argsort() < each for size in sizes]).astype(float)
    ways = [[np.isin(range(size), way) for way in itertools.combinations(range(size), each)] for size in sizes]
    return np.array([np.concatenate(parts) for parts in itertools.product(*ways)], dtype=float)
