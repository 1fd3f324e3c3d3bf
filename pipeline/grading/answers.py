"""Graders that compare an answer with the gold one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

from thinkrun.modules.answers.dates import day_first_in
from thinkrun.modules.answers.golds import read_as_text, read_gold
from thinkrun.modules.answers.kinds.choice import Choice
from thinkrun.modules.answers.kinds.gold import Gold, Match, Rules
from thinkrun.modules.answers.kinds.number import Quantity
from thinkrun.modules.answers.kinds.text import Text
from thinkrun.modules.answers.options import read_choices
from thinkrun.modules.answers.quantities import read_number

from ..records import Instance
from .grade import WRONG_FORM, Grade, Grader

# The objection of a `GoldGrader` to an instance whose answer is a plan.
PLAN_OBJECTION = "it is a plan, which only its own checker can score"


@dataclass(frozen=True)
class GoldGrader(Grader):
    """A grader that reads each gold answer as its kind, and compares within that kind.

    Subclasses change how a gold is read, or the rules of the comparison. Their names are part of a run's fingerprint.

    Attributes:
        tolerance: The relative error that is allowed for gold numbers that are not whole.
        margin: The relative error that is allowed for all gold numbers.
        day_first: Whether the dataset's dates put the day before the month. None if they do not show it.
    """

    version: ClassVar[int] = 3
    tolerance: float = 0.0
    margin: float = 0.0
    day_first: bool | None = None

    def grade(self, answer: str, instance: Instance) -> Grade:
        match = self.match(answer, instance)
        failure = WRONG_FORM if match.is_other_kind else None
        return Grade(float(match.right), failure)

    def objection(self, instance: Instance) -> str | None:
        return PLAN_OBJECTION if instance.problem.find_plan else None

    def match(self, answer: str, instance: Instance) -> Match:
        """Compares the answer with each accepted gold, and returns the outcome that is best for it.

        From best to worst, that is: surely right, right but unsure, wrong but unsure, surely wrong.
        """
        rules = self.rules(instance)
        matches = [self.read(gold, rules).compare(answer) for gold in instance.golds]
        right_matches = [match for match in matches if match.right]
        if right_matches:
            return min(right_matches, key=lambda match: bool(match.unsure))
        return max(matches, key=lambda match: bool(match.unsure))

    def describe(self, instance: Instance) -> str:
        """Says of which kind the gold answer is, and how it was read, for a person to check."""
        gold = self.read(instance.gold, self.rules(instance))
        return f"{gold.kind}: {gold.describe()}"

    def rules(self, instance: Instance) -> Rules:
        """Returns the rules by which answers to this instance are compared."""
        # A dataset that states its own allowance, as published benchmarks do, gets no other.
        allows_rounding = not (self.tolerance or self.margin)
        return Rules(instance.problem.question, self.tolerance, self.margin, allows_rounding, day_first=self.day_first)

    def read(self, gold: str, rules: Rules) -> Gold:
        """Reads a gold answer as the kind by which it is compared."""
        return read_gold(gold, rules)


def with_date_order(grader: Grader, instances: Iterable[Instance]) -> Grader:
    """Returns the grader, told what the whole column of gold answers shows about the order of day and month."""
    if not isinstance(grader, GoldGrader):
        return grader
    return replace(grader, day_first=day_first_in(instance.gold for instance in instances))


class AutoGrader(GoldGrader):
    """The default grader for a user's own data, which reads each gold as the first kind that fits it."""


class MathGrader(GoldGrader):
    """A grader for mathematics benchmarks: an equal value is right in any form, and a rounded gold allows nothing."""

    def rules(self, instance: Instance) -> Rules:
        return replace(super().rules(instance), allows_rounding=False, is_mathematics=True)


class TextGrader(GoldGrader):
    """A grader that reads every gold as words or as a label, so that nothing is calculated."""

    def read(self, gold: str, rules: Rules) -> Gold:
        return read_as_text(gold, rules)


class ChoiceGrader(GoldGrader):
    """A grader that reads every gold as the question's options, or as text if it names none."""

    def read(self, gold: str, rules: Rules) -> Gold:
        return Choice(gold, rules) if read_choices(gold, rules.question) else read_as_text(gold, rules)


class NumberGrader(GoldGrader):
    """A grader for which the answer must be a number: an expression that has the right value is not one."""

    def read(self, gold: str, rules: Rules) -> Gold:
        number = read_number(gold)
        return Quantity(gold, rules, number, takes_expressions=False) if number else Text(gold, rules)

    def objection(self, instance: Instance) -> str | None:
        return None if read_number(instance.gold) else f'its answer "{instance.gold[:60]}" is not a number'
