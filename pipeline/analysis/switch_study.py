"""Fits a switch, compares it with the other ways to route, and decides whether it helps."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from thinkrun.modules.pips.fitted import EVEN, FittedSwitch, Fold

from ..grouping import grouped
from .paired import Paired, compare, instances_to_show
from .switch_fit import (
    ByQuestion,
    ByRatings,
    CannotFitError,
    Fitted,
    Observation,
    Part,
    by_datasets,
    by_folds,
    clusters_in,
    fit_parts,
    held_out_forecasts,
)
from .switch_rules import Rule

_SHARE_WORTH_FINDING = 0.25  # of what a perfect switch would gain


@dataclass(frozen=True)
class Plan:
    """The settings of a study.

    Attributes:
        between: The names of two strategies, which stand for text and code. None is PIPS, whose instances are rated.
        penalty: The regression's L2 penalty. None chooses it by cross-validation.
        threshold: The probability above which the switch takes code.
        folds: The number of folds to cross-fit in, where the instances to learn from are the test instances.
        seed: The seed of those folds.
        leave_one_out: Whether each dataset is also routed by a switch that was fitted to the others.
    """

    between: tuple[str, str] | None = None
    penalty: float | None = None
    threshold: float = EVEN
    folds: int | None = None
    seed: int = 0
    leave_one_out: bool = False


class Study:
    """A switch that is fitted to the calibration instances, and the rules that it is compared with on the test ones.

    Attributes:
        text: The rule that always takes text.
        code: The rule that always takes code.
        fallback: The rule that takes code, and then text if code failed.
        zero_shot: The rule that follows the model's last rating, with no fit. None if there are no ratings.
        oracle: The rule that always takes the better route.
        subject: The rule on trial, which follows the fitted switch. None if none could be fitted.
        fitted: The switch's fit to all of `calibration`.
        left_out: The rule that routes each dataset by a fit to the others, if the plan asks for it.
        problem: What could not be fitted, and why.
    """

    subject: Rule | None = None
    fitted: Fitted | None = None
    left_out: Rule | None = None
    problem: str | None = None

    def __init__(self, calibration: Sequence[Observation], test: Sequence[Observation], plan: Plan) -> None:
        self.calibration = calibration
        self.test = test
        self.plan = plan
        self._clusters = clusters_in(test)
        self._compared: dict[tuple[str, str], Paired] = {}
        self._parts = by_folds(test, plan.folds, plan.seed) if plan.folds else [Part("", calibration, test)]

        text_name, code_name = plan.between or ("text", "code")
        self.text = Rule(f"always_{text_name}", test, [0.0] * len(test))
        self.code = Rule(f"always_{code_name}", test, [1.0] * len(test))
        code_answered = [float(not observation.code_failed) for observation in test]
        self.fallback = Rule(f"{code_name}_then_{text_name}", test, code_answered, overhead=_cost_of_failed_code)
        self.zero_shot = None if plan.between else _zero_shot_rule(test)
        self.oracle = Rule("oracle", test, [float(observation.code_wins) for observation in test])
        try:
            self._fit()
        except CannotFitError as error:
            failure = "Leave-one-out was not possible" if self.fitted else "No switch was fitted"
            self.problem = f"{failure}. {error}"

    def _fit(self) -> None:
        """Sets `subject`, `fitted` and `left_out` in turn, so that a fit which fails leaves the earlier ones."""
        plan = self.plan
        fit = partial(ByQuestion if plan.between else ByRatings, penalty=plan.penalty)
        self._fits = fit_parts(self._parts, fit)
        self.subject = self._rule("question" if plan.between else "fitted", self._parts, self._fits)
        self.fitted = fit(self.calibration) if plan.folds else self._fits[0]
        if plan.leave_one_out:
            parts = by_datasets(self.calibration, self.test)
            self.left_out = self._rule("leave_one_out", parts, fit_parts(parts, fit))

    def _rule(self, name: str, parts: Sequence[Part], fits: Sequence[Fitted]) -> Rule:
        """Returns the rule that routes each part of the test instances by its own fit."""
        probabilities = held_out_forecasts(self.test, parts, fits)
        if isinstance(fits[0], ByRatings):
            return Rule(name, self.test, probabilities, self.plan.threshold, overhead=_cost_of_rating)
        return Rule(name, self.test, probabilities, self.plan.threshold)

    @cached_property
    def _word_baselines(self) -> list[Rule]:
        """The rules that show what the question's words achieve with no rating call, beside a switch on ratings.

        They can be fitted wherever the ratings could.
        """
        if self.subject is None or self.plan.between:
            return []
        baselines = [self._rule("question", self._parts, fit_parts(self._parts, ByQuestion))]
        if self.left_out:
            parts = by_datasets(self.calibration, self.test)
            baselines.append(self._rule("question_leave_one_out", parts, fit_parts(parts, ByQuestion)))
        return baselines

    @cached_property
    def unswitched(self) -> list[Rule]:
        """The rules that need no switch. Falling back counts only if there was a failure to fall back from."""
        rules = [self.text, self.code]
        if any(observation.code_failed for observation in self.test):
            rules.append(self.fallback)
        return rules

    @property
    def rules(self) -> list[Rule]:
        """All the rules, in the order in which they are shown."""
        switches = [rule for rule in (self.zero_shot, self.subject, self.left_out) if rule]
        return [*self.unswitched, *switches, *self._word_baselines, self.oracle]

    def _compare(self, rule: Rule, other: Rule) -> Paired:
        """Compares two rules by a paired test. Each pair is done once, since its interval is resampled."""
        pair = (rule.name, other.name)
        if pair not in self._compared:
            self._compared[pair] = compare(rule.gaps_to(other), self._clusters)
        return self._compared[pair]

    @property
    def comparisons(self) -> dict[str, Paired]:
        """The paired comparisons of the subject with other rules, by the other rule's name."""
        if self.subject is None:
            return {}
        others = list(self.unswitched)
        if self.zero_shot:
            others.append(self.zero_shot)
        if self._word_baselines:
            others.append(self._word_baselines[0])
        return {other.name: self._compare(self.subject, other) for other in others}

    def beats_both(self, rule: Rule) -> bool:
        """Tells whether a rule is significantly better than both fixed routes.

        This is an intersection-union test: both must be passed, so neither needs a correction for the other.
        """
        return all(self._compare(rule, fixed).is_gain for fixed in (self.text, self.code))

    @property
    def helps(self) -> bool:
        """Whether a switch was fitted, and beats both fixed routes."""
        return self.subject is not None and self.beats_both(self.subject)

    def gain_to_settle(self) -> tuple[float, int] | None:
        """Returns a gain over the better fixed route, and the number of test instances that would show it.

        The gain is the switch's own, but at least a quarter of a perfect switch's. None if there can be no gain.
        """
        better_fixed = max(self.text, self.code, key=Rule.score)
        greatest_gain = self.oracle.score() - better_fixed.score()
        if greatest_gain <= 0:
            return None
        gain = _SHARE_WORTH_FINDING * greatest_gain
        # A switch that hardly ever switches says nothing of how much one that did would vary.
        possible_gaps = [self.oracle.gaps_to(better_fixed)]
        if self.subject:
            subject_gaps = self.subject.gaps_to(better_fixed)
            gain = max(statistics.fmean(subject_gaps), gain)
            possible_gaps.append(subject_gaps)
        return gain, max(instances_to_show(gain, gaps, self._clusters) for gaps in possible_gaps)

    def switch(self, model: str, criteria: Sequence[str]) -> FittedSwitch | None:
        """Returns the switch in the form that PIPS loads, or None unless one was fitted to ratings."""
        if not isinstance(self.fitted, ByRatings):
            return None
        learned_from = {}
        for dataset, observations in grouped(self.calibration, lambda observation: observation.dataset).items():
            learned_from[dataset] = {observation.id: observation.key for observation in observations}
        return FittedSwitch(
            **dict(self.fitted.saved),
            model=model,
            criteria=list(criteria),
            threshold=self.plan.threshold,
            learned_from=learned_from,
            folds=self._saved_folds() if self.plan.folds else [],
        )

    def _saved_folds(self) -> list[Fold]:
        """Returns each fold's regression, with the keys of the questions that it did not learn from."""
        folds = []
        for part, fitted in zip(self._parts, self._fits, strict=True):
            if isinstance(fitted, ByRatings):
                held_out = sorted({observation.key for observation in part.route})
                folds.append(Fold(**dict(fitted.saved), held_out=held_out))
        return folds


def _zero_shot_rule(test: Sequence[Observation]) -> Rule:
    last_ratings = [observation.scores[-1] if observation.scores else None for observation in test]
    return Rule("zero_shot", test, last_ratings, EVEN, overhead=_cost_of_rating)


def _cost_of_rating(observation: Observation) -> float:
    return observation.costs.rating


def _cost_of_failed_code(observation: Observation) -> float:
    return observation.costs.code if observation.code_failed else 0
