"""Computes what k of one problem's samples are expected to score: at best (pass@k), and by a vote (maj@k).

The samples come in `sides`. A plain vote has one side; a mixed vote, such as of text with code, has two. The same
number of samples, `each`, is drawn from every side, without replacement.
"""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

NO_VOTE = -1  # the answer group of a sample that has no answer
_MAX_DRAWS = 2000

Scores = Sequence[Sequence[float]]


def best_of(sides: Scores, each: int) -> float:
    """Returns the expected maximum of the scores drawn.

    For right-or-wrong scores this is the unbiased estimator of pass@k, 1 - C(n - c, k) / C(n, k).
    """
    expected = 0.0
    chance_below = 0.0
    for value in sorted(set(itertools.chain(*sides))):
        chance_at_most = math.prod(_chance_all_at_most(value, side, each) for side in sides)
        expected += value * (chance_at_most - chance_below)
        chance_below = chance_at_most
    return expected


def _chance_all_at_most(value: float, side: Sequence[float], each: int) -> float:
    """Returns the probability that no score drawn from this side is above `value`."""
    count_at_most = sum(score <= value for score in side)
    return math.comb(count_at_most, each) / math.comb(len(side), each)


def vote_of(sides: Scores, answer_groups: Sequence[int], each: int) -> float:
    """Returns the expected score of a plurality vote among the samples drawn. Tied leaders share the credit.

    `answer_groups` numbers the samples' answers from 0, side after side, with one number for equivalent answers.
    A draw in which no sample has an answer gets the mean of their scores.
    """
    scores = np.concatenate(sides)
    draws = _draws(tuple(len(side) for side in sides), each)  # by draw and sample
    group_numbers = np.arange(max(0, *answer_groups) + 1)
    membership = np.asarray(answer_groups)[:, None] == group_numbers  # by sample and group
    votes = draws @ membership  # by draw and group
    points = draws @ (membership * scores[:, None])  # likewise
    most_votes = votes.max(axis=1)
    leaders = votes == most_votes[:, None]
    votes_of_leaders = most_votes * leaders.sum(axis=1)
    score_of_leaders = (points * leaders).sum(axis=1) / np.maximum(1, votes_of_leaders)
    mean_score = (draws @ scores) / draws.sum(axis=1)
    return float(np.where(most_votes > 0, score_of_leaders, mean_score).mean())


@lru_cache(maxsize=64)
def _draws(side_sizes: tuple[int, ...], each: int) -> np.ndarray:
    """Returns a row for every way to draw, with a 1 for each sample drawn; or a seeded sample, if the ways are many."""
    if math.prod(math.comb(size, each) for size in side_sizes) > _MAX_DRAWS:
        generator = np.random.default_rng(0)
        # Sorting random numbers gives a random permutation, which has `each` items below `each`.
        masks = [generator.random((_MAX_DRAWS, size)).argsort() < each for size in side_sizes]
        return np.hstack(masks).astype(float)
    masks_by_side = [_all_masks(size, each) for size in side_sizes]
    return np.array([np.concatenate(masks) for masks in itertools.product(*masks_by_side)], dtype=float)


def _all_masks(size: int, each: int) -> list[np.ndarray]:
    """Returns a mask for every way to choose `each` of `size` samples."""
    return [np.isin(range(size), chosen) for chosen in itertools.combinations(range(size), each)]
