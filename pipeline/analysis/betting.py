"""Testing by betting: a sequential test that one cell beats another, which stays valid however often it is looked at.

A bettor stakes a fixed share of their wealth on each instance's gap in score. If the challenger is no better, the
wealth is not expected to grow (it is a test supermartingale, or e-process), and so it ever reaches W with a
probability of at most 1 / W (Ville's inequality). The same holds for a mean of such wealths: here over the stakes,
and over the challengers.
"""

from collections.abc import Sequence

import numpy as np

RISK = 0.05
_STAKE_COUNT = 20
_STAKES = (np.arange(_STAKE_COUNT) + 0.5) / _STAKE_COUNT  # evenly spaced between 0 and 1
_MAX_LOG_WEALTH = 600  # below what a float holds


def greatest_wealth(gaps: Sequence[float]) -> float:
    """Returns the most that a wealth of 1 ever reaches by betting on these gaps in turn. Each is from -1 to 1.

    Its reciprocal is an anytime-valid p-value.
    """
    log_wealth = np.log1p(np.outer(gaps, _STAKES)).cumsum(axis=0)
    return float(_mean_over_stakes(log_wealth).max(initial=1))


def _mean_over_stakes(log_wealth: np.ndarray) -> np.ndarray:
    """Returns the mean wealth, from an array whose last axis has the logarithm of the wealth at each stake."""
    return np.asarray(np.exp(np.minimum(log_wealth, _MAX_LOG_WEALTH)).mean(axis=-1))


class Bets:
    """The bets of a race, in which each contestant challenges each other one.

    A contestant is eliminated once the mean wealth of its challengers reaches 1 / RISK. So the best is ever eliminated
    with a probability of at most RISK.

    Attributes:
        living: The numbers, from 0, of the contestants that are still in the race.
    """

    def __init__(self, contestants: int) -> None:
        self.living = list(range(contestants))
        # The mean is over all the first challengers: one that has left counts with a wealth of 0.
        self._total_to_eliminate = (contestants - 1) / RISK
        # By the position in `living` of the one challenged, then by that of its challenger, then by stake.
        self._log_wealth = np.zeros((contestants, contestants, len(_STAKES)))

    def settle(self, scores: Sequence[float], at_most: Sequence[float] | None = None) -> dict[int, int]:
        """Settles the bets on one instance, and returns those now eliminated, each with its richest challenger.

        `scores` are those of the living, from 0 to 1. A score that is missing lies from its item in `scores` to that in
        `at_most`. A challenger gets the least, and the one whom it challenges the most.
        """
        if at_most is None:
            at_most = scores
        gaps = np.asarray(scores) - np.asarray(at_most)[:, None]
        self._log_wealth += np.log1p(gaps[..., None] * _STAKES)
        wealth = _mean_over_stakes(self._log_wealth)
        np.fill_diagonal(wealth, 0)  # nobody challenges themselves
        eliminated = {}
        for position in np.flatnonzero(wealth.sum(axis=1) >= self._total_to_eliminate):
            eliminated[self.living[position]] = self.living[wealth[position].argmax()]
        for contestant in eliminated:
            self.withdraw(contestant)
        return eliminated

    def withdraw(self, contestant: int) -> None:
        """Takes a contestant out of the race, with its bets and those against it."""
        position = self.living.index(contestant)
        self._log_wealth = np.delete(self._log_wealth, position, axis=0)
        self._log_wealth = np.delete(self._log_wealth, position, axis=1)
        del self.living[position]
