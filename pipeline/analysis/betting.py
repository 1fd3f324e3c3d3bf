"""Evidence that one cell beats another, which stays valid however often it is looked at.

A bettor stakes a fixed share of their wealth on each instance's gap in score. If the challenger is no better, the
wealth is not expected to grow, and so it ever reaches W with a probability of at most 1 / W (Ville's inequality).
The same holds for a mean of such wealths: here over the stakes, and over the challengers.
"""

from collections.abc import Sequence

import numpy as np

RISK = 0.05
_STAKES = (np.arange(20) + 0.5) / 20
_MOST_LOG_WEALTH = 600  # below what a float holds


def greatest_wealth(gaps: Sequence[float]) -> float:
    """The most that it ever reaches from 1, while betting on these gaps in turn. Each is between -1 and 1."""
    return float(_over_stakes(np.log1p(np.outer(gaps, _STAKES)).cumsum(axis=0)).max(initial=1))


def _over_stakes(logs: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(np.minimum(logs, _MOST_LOG_WEALTH)).mean(axis=-1))


class Bets:
    """Of each living contestant against each other. The best is ever beaten with a probability of at most RISK."""

    def __init__(self, contestants: int) -> None:
        self.living, self._enough = list(range(contestants)), (contestants - 1) / RISK
        self._logs = np.zeros((contestants, contestants, len(_STAKES)))

    def settle(self, scores: Sequence[float], at_most: Sequence[float] | None = None) -> dict[int, int]:
        """Take the scores of the living on one instance, from 0 to 1. Gives those now beaten, each with its victor.

        A score that is missing lies from its item in `scores` to that in `at_most`. A challenger gets the least, and
        the one whom it challenges the most.
        """
        gaps = np.asarray(scores) - np.asarray(scores if at_most is None else at_most)[:, None]
        self._logs += np.log1p(gaps[..., None] * _STAKES)
        against = _over_stakes(self._logs) * (1 - np.eye(len(scores)))
        beaten = {
            self.living[loser]: self.living[against[loser].argmax()]
            for loser in np.flatnonzero(against.sum(axis=1) >= self._enough)
        }
        for loser in beaten:
            self.withdraw(loser)
        return beaten

    def withdraw(self, contestant: int) -> None:
        place = self.living.index(contestant)
        self._logs = np.delete(np.delete(self._logs, place, axis=0), place, axis=1)
        del self.living[place]
