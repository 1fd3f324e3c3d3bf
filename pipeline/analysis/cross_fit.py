"""Judges the search for a cascade by cross-fitting: each question is scored by a choice that was made without it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..records import Interval
from .cascade_rules import Answers, Outcome, Rule
from .cascade_search import FOLDS, PARTITIONS, Choice, Goal, Search
from .intervals import student_interval
from .loss import Loss, judge_loss
from .paired import LEVEL

# Of two cells that cost the same, one always looks a little cheaper.
_LEAST_SAVING = 0.05


@dataclass(frozen=True)
class Summary:
    """What a rule, or a way of choosing one, gives on the average question.

    Attributes:
        score: With any errors counted as wrong.
        interval: Where the true score lies, whatever the errors would have scored.
        seconds: 0 if no times are stored.
        escalated: The share of the questions that reach a third step.
    """

    score: float
    interval: Interval
    cost: float
    seconds: float
    escalated: float


@dataclass(frozen=True)
class CrossFit:
    """A cascade that was chosen on all the questions, and how well that way of choosing does on others.

    Attributes:
        saved: The chosen rule on the questions that chose it, which flatter its score.
        share_of_folds: The share of the folds that chose the same rule.
        cascade: The rules of all folds, each on the questions that did not choose it. `best` is their best cells.
        loss: The held-out loss against the best cell.
        is_cheaper: Whether it is shown to save 5% of the best cell's cost.
        evidence: Whether a cheaper rule is shown to keep to the goal, or that is refuted or open. None if no rule is
            so much cheaper.
        cells: The cost and the score of each cell alone, on all the questions.
        frontier: The held-out cost and score of the best rule within each of some budgets.
    """

    choice: Choice
    saved: Summary
    share_of_folds: float
    cascade: Summary
    best: Summary
    loss: Loss
    is_cheaper: bool
    evidence: Loss | None
    cells: list[tuple[float, float]]
    frontier: list[tuple[float, float]]

    @property
    def helps(self) -> bool:
        """Whether the cascade is cheaper than the best cell, and shown to keep to the goal."""
        return self.is_cheaper and self.evidence is not None and self.evidence.outcome == "shown"


def cross_fit(answers: Answers, goal: Goal) -> CrossFit:
    """Chooses a cascade, and judges the choice. There must be at least as many clusters as folds.

    The folds may choose other rules than the one that is saved, so each claim must hold for that one as well.
    """
    search = Search(answers, goal)
    outcome_of = cache(answers.outcome)
    cascade = _held_out(search, lambda choice: outcome_of(choice.rule))
    best = _held_out(search, lambda choice: outcome_of(choice.best))
    choice = search.choice
    saved = outcome_of(choice.rule)
    best_on_all = outcome_of(choice.best)

    # Where cells nearly tie, the held-out best scores too little, and the best on all questions too much.
    bars = [best.scores, best_on_all.scores]
    loss = _also_for_the_saved(
        _loss(answers, cascade.scores, goal.max_loss, bars), _loss(answers, saved.scores, goal.max_loss, bars)
    )
    is_cheaper = _saves(answers, cascade, best) and _saves(answers, saved, best_on_all)
    evidence: Loss | None
    if goal.against_perfect:
        evidence = _also_for_the_saved(
            _shortfall(answers, cascade.scores, goal.max_loss), _shortfall(answers, saved.scores, goal.max_loss)
        )
    elif is_cheaper:
        evidence = loss
    else:
        most_promising = search.best_rule_under(1 - _LEAST_SAVING)
        evidence = _hope_for_a_cheaper_rule(answers, most_promising, choice.best, goal.max_loss)
    return CrossFit(
        choice=choice,
        saved=_summed_up(answers, saved),
        share_of_folds=search.share_that_choose_alike,
        cascade=_summed_up(answers, cascade),
        best=_summed_up(answers, best),
        loss=loss,
        is_cheaper=is_cheaper,
        evidence=evidence,
        cells=[_cost_and_score(answers, rule) for rule in answers.singles],
        frontier=search.frontier(),
    )


def _also_for_the_saved(held_out: Loss, saved: Loss) -> Loss:
    """Returns the held-out loss, with the saved rule's worse end if that is worse, though its questions flatter it."""
    if saved.interval[1] <= held_out.interval[1] or held_out.outcome == "refuted":
        return held_out
    interval = (held_out.interval[0], saved.interval[1])
    return replace(saved, interval=interval, outcome="shown" if saved.outcome == "shown" else "open")


def _held_out(search: Search, outcome_of: Callable[[Choice], Outcome]) -> Outcome:
    """Returns arrays with a row for each partition, in which each question has the outcome that its fold was given."""
    held_out = np.zeros((len(Outcome._fields), *search.folds.shape))
    for partition in range(PARTITIONS):
        for fold in range(FOLDS):
            questions = np.flatnonzero(search.folds[partition] == fold)
            outcome = outcome_of(search.choice_without(partition, fold))
            held_out[:, partition, questions] = [values[questions] for values in outcome]
    return Outcome(*held_out)


def _loss(answers: Answers, scores: np.ndarray, max_loss: float, bars: Sequence[np.ndarray]) -> Loss:
    """Judges how far the scores fall below a bar, whichever of `bars` it is, and whatever errors would have scored."""
    least = min(map(answers.at_least, bars), key=np.mean) - answers.at_most(scores)
    most = max(map(answers.at_most, bars), key=np.mean) - answers.at_least(scores)
    return judge_loss(least, most, answers.clusters, answers.span, max_loss, LEVEL)


def _shortfall(answers: Answers, scores: np.ndarray, max_loss: float) -> Loss:
    """Judges how far the scores fall below the highest that there can be."""
    return _loss(answers, scores, max_loss, bars=[np.full_like(scores, answers.limits[1])])


def _summed_up(answers: Answers, outcome: Outcome) -> Summary:
    lowest, highest = answers.limits
    least_shortfall, most_shortfall = _shortfall(answers, outcome.scores, 0).interval
    return Summary(
        score=float(answers.at_least(outcome.scores).mean()),
        interval=(max(lowest, highest - most_shortfall), min(highest, highest - least_shortfall)),
        cost=float(outcome.costs.mean()),
        seconds=float(outcome.seconds.mean()),
        escalated=float(outcome.escalated.mean()),
    )


def _cost_and_score(answers: Answers, rule: Rule) -> tuple[float, float]:
    outcome = answers.outcome(rule)
    return float(outcome.costs.mean()), float(answers.at_least(outcome.scores).mean())


def _saves(answers: Answers, rule: Outcome, best: Outcome) -> bool:
    """Returns whether the 95% interval of the saving is above the least that counts. A cluster is one observation."""
    savings = np.atleast_2d((1 - _LEAST_SAVING) * best.costs - rule.costs).mean(axis=0)
    interval = student_interval(np.bincount(answers.clusters, savings).tolist())
    return interval is not None and interval[0] > 0


def _hope_for_a_cheaper_rule(answers: Answers, rule: Rule | None, best: Rule, max_loss: float) -> Loss | None:
    """Judges the most promising of the cheaper rules, on the questions that chose it.

    That flatters it, so it can be refuted, and with it all the others, but never shown.
    """
    if rule is None:
        return None
    loss = _loss(answers, answers.outcome(rule).scores, max_loss, bars=[answers.outcome(best).scores])
    return replace(loss, outcome="open") if loss.outcome == "shown" else loss
