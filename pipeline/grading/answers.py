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

IS_A_PLAN = "it is a plan, which only its own checker can score"


@dataclass(frozen=True)
class GoldGrader(Grader):
    """Reads each gold answer as its kind, and compares within that kind. Subclasses change how a gold is read.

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
        return Grade(float(match.right), WRONG_FORM if match.is_other_kind else None)

    def objection(self, instance: Instance) -> str | None:
        return IS_A_PLAN if instance.problem.find_plan else None

    def match(self, answer: str, instance: Instance) -> Match:
        """Compare with each accepted answer. A sure match is best, and of mismatches, one that leaves a doubt."""
        rules = self.rules(instance)
        matches = [self.read(gold, rules).compare(answer) for gold in instance.golds]
        if right := [match for match in matches if match.right]:
            return min(right, key=lambda match: bool(match.doubt))
        return max(matches, key=lambda match: bool(match.doubt))

    def describe(self, instance: Instance) -> str:
        """Say of which kind the gold answer is, and how it was read, for a person to check."""
        gold = self.read(instance.gold, self.rules(instance))
        return f"{gold.kind}: {gold.describe()}"

    def rules(self, instance: Instance) -> Rules:
        # A dataset that states its own allowance, as published benchmarks do, gets no other.
        allows_rounding = not (self.tolerance or self.margin)
        return Rules(instance.problem.prompt, self.tolerance, self.margin, allows_rounding, day_first=self.day_first)

    def read(self, gold: str, rules: Rules) -> Gold:
        return read_gold(gold, rules)


def for_dataset(grader: Grader, instances: Iterable[Instance]) -> Grader:
    """Return the grader, told what the whole column of gold answers shows about the order of day and month."""
    if not isinstance(grader, GoldGrader):
        return grader
    return replace(grader, day_first=day_first_in(instance.gold for instance in instances))


class AutoGrader(GoldGrader):
    """The default for a user's own data."""


class MathGrader(GoldGrader):
    """The rule of mathematics benchmarks: an equal value is right in any form, and a rounded gold allows nothing."""

    def rules(self, instance: Instance) -> Rules:
        return replace(super().rules(instance), allows_rounding=False, is_mathematics=True)


class TextGrader(GoldGrader):
    def read(self, gold: str, rules: Rules) -> Gold:
        return read_as_text(gold, rules)


class ChoiceGrader(GoldGrader):
    def read(self, gold: str, rules: Rules) -> Gold:
        return Choice(gold, rules) if read_choices(gold, rules.question) else read_as_text(gold, rules)


class NumberGrader(GoldGrader):
    """The answer must be a number: an expression that has the right value is not one."""

    def read(self, gold: str, rules: Rules) -> Gold:
        number = read_number(gold)
        return Quantity(gold, rules, number, takes_expressions=False) if number else Text(gold, rules)

    def objection(self, instance: Instance) -> str | None:
        return None if read_number(instance.gold) else f'its answer "{instance.gold[:60]}" is not a number'
