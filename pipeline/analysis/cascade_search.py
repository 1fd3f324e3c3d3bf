"""Chooses a cascade, and chooses again without each fold of the questions, so that the choice can be judged on that."""

import statistics
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .cascade_rules import Answers, Rule

FOLDS = 10
PARTITIONS = 20
_ALL_QUESTIONS = -1  # the last training set
_MOST_BLOCKS = 1000
_FRONTIER_POINTS = 12
_DECIMALS = 12  # so that equal means are equal as floats
# Of thousands of rules, some look good by luck. So a rule must pass a one-sided test at this level to be chosen.
_Z_TO_CHOOSE = statistics.NormalDist().inv_cdf(0.9)
# A rule right at the limit could never be shown to be within it, so this share of the scores' range is kept free.
_ROOM_FOR_PROOF = 0.01


@dataclass(frozen=True)
class Goal:
    """What a rule must keep to. By default, that is a loss against the best cell.

    Attributes:
        max_loss: The most that the rule may lose.
        against_perfect: Whether the loss is against the highest score that there can be, as it is for a target.
        reference: The cell, as a rule, that stands in place of the best.
    """

    max_loss: float
    against_perfect: bool = False
    reference: Rule | None = None


@dataclass(frozen=True)
class Choice:
    """The rule and the best cell that were chosen on one training set."""

    rule: Rule
    best: Rule


class Search:
    """Measures every rule on every training set: the questions outside one fold of one partition, or all of them.

    Questions go in blocks, which keep a cluster together. A block counts as one observation, so the work after
    the first pass does not grow with the number of questions.

    Attributes:
        rules: All the candidates. The single cells come first, and so win a tie.
        folds: For each partition, the fold of each question.
    """

    def __init__(self, answers: Answers, goal: Goal) -> None:
        self._answers = answers
        self._goal = goal
        blocks = np.array(answers.clusters) % _MOST_BLOCKS
        self._by_block = np.argsort(blocks, kind="stable")
        block_sizes = np.bincount(blocks)
        self._block_starts = np.cumsum(block_sizes) - block_sizes

        draw = np.random.default_rng(0)
        folds_of_blocks = np.array([draw.permutation(len(block_sizes)) % FOLDS for _ in range(PARTITIONS)])
        self.folds = folds_of_blocks[:, blocks]
        without_a_fold = [folds != fold for folds in folds_of_blocks for fold in range(FOLDS)]
        # A row for each block and a column for each training set, with 1 where the set has the block.
        self._training = np.column_stack([*without_a_fold, np.ones(len(block_sizes))])
        self._sizes = block_sizes @ self._training

        self.rules = list(answers.singles)
        sources = [rule.steps[0] for rule in answers.singles]
        self._best = self._best_cells(answers.scores[sources])
        self._bar = self._bars(answers.scores[sources])
        measured = [self._measure(answers.scores[sources], answers.costs[sources])]
        for family in answers.families():
            self.rules += family.rules
            measured.append(self._measure(*answers.scores_and_costs(family)))
        # Each has a row for each rule and a column for each training set.
        self._scores, self._costs, self._is_good_enough = map(np.concatenate, zip(*measured, strict=True))

    def _block_sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[:, self._by_block], self._block_starts, axis=1)

    def _means(self, block_sums: np.ndarray) -> np.ndarray:
        return np.asarray(np.round(block_sums @ self._training / self._sizes, _DECIMALS))

    def _best_cells(self, cell_scores: np.ndarray) -> np.ndarray:
        """Returns the number of the best cell on each training set. Of equal ones, it is the cheapest."""
        if self._goal.reference:
            return np.full(len(self._sizes), self.rules.index(self._goal.reference))
        means = self._means(self._block_sums(self._answers.at_least(cell_scores)))
        return np.asarray(means.argmax(axis=0))

    def _bars(self, cell_scores: np.ndarray) -> np.ndarray:
        """Returns the score that a loss is measured from, summed over each block that each training set has."""
        if self._goal.against_perfect:
            cell_scores = np.full_like(cell_scores, self._answers.limits[1])
        block_sums = self._block_sums(self._answers.at_most(cell_scores))
        return np.asarray(block_sums[self._best].T * self._training)

    def _measure(self, scores: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns some rules' mean scores and mean costs, and whether each keeps to the goal, on each training set."""
        sums = self._block_sums(self._answers.at_least(scores))
        mean_scores = self._means(sums)
        losses = self._bar.sum(axis=0) - mean_scores * self._sizes
        # This is the sum of (bar - sums) ** 2, multiplied out so that matrix products can work it out.
        squares = (self._bar**2).sum(axis=0) - 2 * sums @ self._bar + sums**2 @ self._training
        deviations = np.maximum(0, squares - losses**2 / self._training.sum(axis=0))
        standard_errors = np.sqrt(deviations) / self._sizes

        room = min(_ROOM_FOR_PROOF * self._answers.span, self._goal.max_loss / 2)
        cautious_losses = losses / self._sizes + np.maximum(_Z_TO_CHOOSE * standard_errors, room)
        is_good_enough = cautious_losses <= self._goal.max_loss + 1e-9
        return mean_scores, self._means(self._block_sums(costs)), is_good_enough

    @cached_property
    def _choices(self) -> list[Choice]:
        """The cheapest rule that keeps to the goal on each training set.

        If none does, it is the best cell; or for a target, the rule that scores most.
        """
        training_sets = np.arange(len(self._sizes))
        allowed = self._is_good_enough.copy()
        if self._goal.against_perfect:
            allowed[_least(-self._scores, self._costs), training_sets] |= ~allowed.any(axis=0)
        else:
            allowed[self._best, training_sets] = True
        chosen = _least(np.where(allowed, self._costs, np.inf), -self._scores)
        return [Choice(self.rules[rule], self.rules[best]) for rule, best in zip(chosen, self._best, strict=True)]

    @property
    def choice(self) -> Choice:
        """What is chosen on all the questions."""
        return self._choices[_ALL_QUESTIONS]

    @property
    def share_that_choose_alike(self) -> float:
        """The share of the folds without which the same rule is chosen as on all the questions."""
        return statistics.fmean(choice.rule == self.choice.rule for choice in self._choices[:_ALL_QUESTIONS])

    def choice_without(self, partition: int, fold: int) -> Choice:
        """Returns what is chosen on the questions outside a fold."""
        return self._choices[partition * FOLDS + fold]

    def best_rule_under(self, share: float) -> Rule | None:
        """Returns the rule that scores most on all the questions, of those under this share of the best cell's cost."""
        costs = self._costs[:, _ALL_QUESTIONS]
        is_cheaper = costs < share * costs[self._best[_ALL_QUESTIONS]]
        if not is_cheaper.any():
            return None
        return self.rules[int(np.where(is_cheaper, self._scores[:, _ALL_QUESTIONS], -np.inf).argmax())]

    def frontier(self) -> list[tuple[float, float]]:
        """Returns, for growing budgets, the held-out cost and score of the rule that scores most within each."""
        cell_costs = self._costs[: len(self._answers.singles), _ALL_QUESTIONS]
        above_zero = cell_costs[cell_costs > 0]
        if not len(above_zero):
            return []
        points = set()
        for budget in np.geomspace(above_zero.min(), above_zero.max(), _FRONTIER_POINTS):
            # A budget is in proportion to the dearest cell's cost, which differs a little from set to set.
            scale = self._costs[cell_costs.argmax()] / cell_costs.max()
            is_affordable = self._costs <= np.maximum(budget * scale + 1e-12, self._costs.min(axis=0))
            chosen = _least(np.where(is_affordable, -self._scores, np.inf), self._costs)
            points.add((self._held_out_mean(self._costs, chosen), self._held_out_mean(self._scores, chosen)))
        return sorted(points)

    def _held_out_mean(self, means: np.ndarray, chosen: np.ndarray) -> float:
        """Returns the mean, over all partitions, of what each chosen rule has on the fold that did not choose it."""
        count = self._sizes[_ALL_QUESTIONS]
        on_all = means[chosen, _ALL_QUESTIONS] * count
        on_its_training_set = means[chosen, np.arange(len(chosen))] * self._sizes
        return round(float((on_all - on_its_training_set).sum() / (PARTITIONS * count)), _DECIMALS - 2)


def _least(values: np.ndarray, tie_breaks: np.ndarray) -> np.ndarray:
    """Returns the row of the least value in each column. Of equal ones, it is that of the least tie-break."""
    is_least = values == values.min(axis=0)
    return np.asarray(np.where(is_least, tie_breaks, np.inf).argmin(axis=0))
