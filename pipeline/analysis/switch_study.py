"""Fitting a switch, setting it against the other ways to route, and deciding whether it helps."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter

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

_WORTH_FINDING = 0.25  # of what a perfect switch would gain
_RATING = attrgetter("costs.rating")


@dataclass(frozen=True)
class Plan:
    """How to fit.

    Attributes:
        between: The names of two strategies, which stand for text and code. None is PIPS, whose instances are rated.
        penalty: None chooses it by cross-validation.
        folds: Cross-fit in so many, where the instances to learn from are the test instances.
    """

    between: tuple[str, str] | None = None
    penalty: float | None = None
    threshold: float = EVEN
    folds: int | None = None
    seed: int = 0
    leave_one_out: bool = False


class Study:
    """`subject` is the rule on trial, and `fitted` its fit to all of `calibration`. `problem` says what is missing."""

    subject: Rule | None = None
    fitted: Fitted | None = None
    left_out: Rule | None = None
    problem: str | None = None

    def __init__(self, calibration: Sequence[Observation], test: Sequence[Observation], plan: Plan) -> None:
        self.calibration, self.test, self.plan = calibration, test, plan
        text, code = plan.between or ("text", "code")
        self.text = Rule(f"always_{text}", test, [0.0] * len(test))
        self.code = Rule(f"always_{code}", test, [1.0] * len(test))
        ran = [float(not seen.code_failed) for seen in test]
        self.fallback = Rule(f"{code}_then_{text}", test, ran, None, lambda seen: seen.code_failed * seen.costs.code)
        last = [seen.scores[-1] if seen.scores else None for seen in test]
        self.zero_shot = None if plan.between else Rule("zero_shot", test, last, EVEN, _RATING)
        self.oracle = Rule("oracle", test, [float(seen.code > seen.text) for seen in test])
        self._parts = by_folds(test, plan.folds, plan.seed) if plan.folds else [Part("", calibration, test)]
        self._clusters = clusters_in(test)
        self._compared: dict[tuple[str, str], Paired] = {}
        fit = partial(ByQuestion if plan.between else ByRatings, penalty=plan.penalty)
        try:
            self._fits = fit_parts(self._parts, fit)
            self.subject = self._rule("question" if plan.between else "fitted", self._parts, self._fits)
            self.fitted = fit(calibration) if plan.folds else self._fits[0]
            if plan.leave_one_out:
                parts = by_datasets(calibration, test)
                self.left_out = self._rule("leave_one_out", parts, fit_parts(parts, fit))
        except CannotFitError as error:
            self.problem = f"{'Leave-one-out was not possible' if self.fitted else 'No switch was fitted'}. {error}"

    def _rule(self, name: str, parts: Sequence[Part], fits: Sequence[Fitted]) -> Rule:
        rule = Rule(name, self.test, held_out_forecasts(self.test, parts, fits), self.plan.threshold)
        return replace(rule, overhead=_RATING) if isinstance(fits[0], ByRatings) else rule

    @cached_property
    def _baselines(self) -> list[Rule]:
        """What the question's words achieve with no rating call. They can be fitted wherever the ratings could."""
        wanted = {"question": self._parts} if self.subject and not self.plan.between else {}
        if wanted and self.left_out:
            wanted["question_leave_one_out"] = by_datasets(self.calibration, self.test)
        return [self._rule(name, parts, fit_parts(parts, ByQuestion)) for name, parts in wanted.items()]

    @cached_property
    def unswitched(self) -> list[Rule]:
        """The rules that need no switch. Falling back counts only if there was a failure to fall back from."""
        return [self.text, self.code, *[self.fallback] * any(seen.code_failed for seen in self.test)]

    @property
    def rules(self) -> list[Rule]:
        switches = filter(None, [self.zero_shot, self.subject, self.left_out])
        return [*self.unswitched, *switches, *self._baselines, self.oracle]

    def _compare(self, rule: Rule, rival: Rule) -> Paired:
        """Once for each pair, since its interval is resampled."""
        if (pair := (rule.name, rival.name)) not in self._compared:
            self._compared[pair] = compare(rule.gaps_to(rival), self._clusters)
        return self._compared[pair]

    @property
    def comparisons(self) -> dict[str, Paired]:
        """Of the subject with each rival."""
        rivals = filter(None, [*self.unswitched, self.zero_shot, *self._baselines[:1]])
        return {rival.name: self._compare(self.subject, rival) for rival in rivals if self.subject}

    def beats_both(self, rule: Rule) -> bool:
        """The fixed routes, beyond noise. Both tests must be passed, so neither needs a correction for the other."""
        return all(self._compare(rule, fixed).is_gain for fixed in (self.text, self.code))

    @property
    def helps(self) -> bool:
        return self.subject is not None and self.beats_both(self.subject)

    def gain_to_settle(self) -> tuple[float, int] | None:
        """A gain over the better fixed route, and the test instances that would show it. None if there can be none."""
        fixed = max(self.text, self.code, key=Rule.score)
        if (most := self.oracle.score() - fixed.score()) <= 0:
            return None
        gaps = (self.subject or self.oracle).gaps_to(fixed)
        gain = max(statistics.fmean(gaps) if self.subject else 0, _WORTH_FINDING * most)
        # A switch that hardly ever switches says nothing of how much one that did would vary.
        needed = (instances_to_show(gain, own, self._clusters) for own in (gaps, self.oracle.gaps_to(fixed)))
        return gain, max(needed)

    def switch(self, model: str, criteria: Sequence[str]) -> FittedSwitch | None:
        if not isinstance(self.fitted, ByRatings):
            return None
        by_dataset = grouped(self.calibration, lambda seen: seen.dataset)
        return FittedSwitch(
            **dict(self.fitted.saved),
            model=model,
            criteria=list(criteria),
            threshold=self.plan.threshold,
            learned_from={dataset: {seen.id: seen.key for seen in own} for dataset, own in by_dataset.items()},
            folds=[
                Fold(**dict(fitted.saved), held_out=sorted({seen.key for seen in part.route}))
                for part, fitted in zip(self._parts, self._fits, strict=True)
                if self.plan.folds and isinstance(fitted, ByRatings)
            ],
        )
