"""Works out what a cascade would have answered, scored and cost, from the answers that its cells have stored.

`engine/cascade.py` follows the same rule with live calls.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..records import Interval


class Rule(NamedTuple):
    """A cascade: one source alone, or two that are asked first and a third for when they disagree.

    Attributes:
        steps: The number of each step's source.
        exact: Whether two answers agree only if they are the same text.
    """

    steps: tuple[int, ...]
    exact: bool = False


class Family(NamedTuple):
    """The rules that begin with the same two steps. They are worked out together, which is far quicker."""

    first: int
    second: int
    lasts: list[int]
    exact: bool

    @property
    def rules(self) -> list[Rule]:
        return [Rule((self.first, self.second, last), self.exact) for last in self.lasts]


@dataclass(frozen=True)
class Answers:
    """What each source gave on each question. A source is one sample of one cell.

    Each array has a row for each source and a column for each question. The last two have two axes of sources.

    Attributes:
        sources: For each cell, the numbers of its sources. The cheapest cell comes first.
        clusters: The number of each question's cluster, from 0 on.
        limits: The least and the most that a score can be.
        scores: NaN stands for an error.
        has_answer: An error counts as an answer, whose score is unknown.
        identical: Whether two sources gave the same text.
        equivalent: Whether their answers mean the same.
    """

    sources: Sequence[Sequence[int]]
    clusters: Sequence[int]
    limits: Interval
    scores: np.ndarray
    costs: np.ndarray
    seconds: np.ndarray
    has_answer: np.ndarray
    identical: np.ndarray
    equivalent: np.ndarray

    @cached_property
    def singles(self) -> list[Rule]:
        """Each cell alone, the cheapest first."""
        return [Rule((samples[0],)) for samples in self.sources]

    def families(self) -> Iterator[Family]:
        """Yields all the rules of three steps in which no step is cheaper than the one before it."""
        for first, second in itertools.combinations_with_replacement(range(len(self.sources)), 2):
            candidates = [self._sources_of(first, second, last) for last in range(second, len(self.sources))]
            steps = [sources for sources in candidates if sources]
            if not steps:
                continue
            first_source, second_source, _ = steps[0]
            family = Family(first_source, second_source, [last for _, _, last in steps], exact=False)
            yield family
            # A grader that is strict about form scores equivalent answers differently.
            if (self.identical[first_source, second_source] != self.equivalent[first_source, second_source]).any():
                yield family._replace(exact=True)

    def _sources_of(self, *cells: int) -> list[int] | None:
        """Returns a source for each cell, or None if a cell occurs more often than it has samples."""
        sources = []
        for place, cell in enumerate(cells):
            sample = cells[:place].count(cell)
            if sample == len(self.sources[cell]):
                return None
            sources.append(self.sources[cell][sample])
        return sources

    def scores_and_costs(self, family: Family) -> tuple[np.ndarray, np.ndarray]:
        """Returns the score and the cost of each of the family's rules on each question.

        The first answer stands if the second agrees with it, and else the last. If the last step has none, the
        earliest answer stands. A score is NaN if a step that was asked had an error.
        """
        first, second, lasts, exact = family
        escalates = self._escalates(first, second, exact)
        early_scores = np.where(self.has_answer[first], self.scores[first], self.scores[second])
        scores = np.where(escalates & self.has_answer[lasts], self.scores[lasts], early_scores)
        scores[:, np.isnan(self.scores[first] + self.scores[second])] = np.nan
        costs = self.costs[first] + self.costs[second] + np.where(escalates, self.costs[lasts], 0)
        return scores, costs

    def outcome(self, rule: Rule) -> "Outcome":
        """Returns what one rule does on each question."""
        if len(rule.steps) == 1:
            [only] = rule.steps
            never = np.zeros(len(self.clusters))
            return Outcome(self.scores[only], self.costs[only], self.seconds[only], escalated=never)
        first, second, last = rule.steps
        [scores], [costs] = self.scores_and_costs(Family(first, second, [last], rule.exact))
        escalates = self._escalates(first, second, rule.exact)
        # The first two steps are asked at once.
        seconds = np.maximum(self.seconds[first], self.seconds[second]) + np.where(escalates, self.seconds[last], 0)
        return Outcome(scores, costs, seconds, escalates.astype(float))

    def _escalates(self, first: int, second: int, exact: bool) -> np.ndarray:
        agreement = self.identical if exact else self.equivalent
        return np.asarray(~agreement[first, second])

    def at_least(self, scores: np.ndarray) -> np.ndarray:
        """Returns the scores with each error counted as wrong."""
        return np.where(np.isnan(scores), self.limits[0], scores)

    def at_most(self, scores: np.ndarray) -> np.ndarray:
        """Returns the scores with each error counted as right."""
        return np.where(np.isnan(scores), self.limits[1], scores)

    @property
    def span(self) -> float:
        """The width of the range that scores can take."""
        return self.limits[1] - self.limits[0]


class Outcome(NamedTuple):
    """What a rule does on each question. `escalated` is 1 where its last step is reached, and else 0."""

    scores: np.ndarray
    costs: np.ndarray
    seconds: np.ndarray
    escalated: np.ndarray
