"""Graders that compare an answer with the gold one."""

from dataclasses import dataclass
from typing import ClassVar

from thinkrun.modules.answers import equivalent
from thinkrun.modules.answers.equivalence import kind_of, same_choice, same_math, same_text, within_margin
from thinkrun.modules.answers.markup import as_plain_words
from thinkrun.modules.answers.options import read_choices
from thinkrun.modules.answers.quantities import read_number, same_quantity

from ..records import Instance
from .grade import WRONG_FORM, Grade, Grader

IS_A_PLAN = "it is a plan, which only its own checker can score"


@dataclass(frozen=True)
class GoldGrader(Grader):
    """`tolerance` is a relative margin for gold numbers that are not whole, and `margin` for all."""

    version: ClassVar[int] = 2
    tolerance: float = 0.0
    margin: float = 0.0
    kind: ClassVar[str | None] = None

    def grade(self, answer: str, instance: Instance) -> Grade:
        question = instance.problem.prompt
        if any(self.same(gold, answer, question) for gold in instance.golds):
            return Grade(1.0)
        if self.margin and any(within_margin(gold, answer, question, self.margin) for gold in instance.golds):
            return Grade(1.0)
        return Grade(0.0, None if self.readable(instance.gold, answer, question) else WRONG_FORM)

    def objection(self, instance: Instance) -> str | None:
        return IS_A_PLAN if instance.problem.find_plan else None

    def describe(self, instance: Instance) -> str:
        """How it reads the gold answer, for a person to check."""
        gold, question = instance.gold, instance.problem.prompt
        kind, number = self.kind or kind_of(gold, question), read_number(gold)
        if kind == "choice":
            return f"the option {' and '.join(read_choices(gold, question)) or gold}, by letter or by text"
        if kind in ("number", "math") and number and "=" not in gold:
            share = self.margin_for(gold)
            value = number.value if number.last_place is None else f"{float(number.value):.15g}"
            return f"the number {value}{'%' * number.percent}, " + (f"within {share * 100:g}%" if share else "exactly")
        words = as_plain_words(gold)
        return f"the mathematics {words}, in any equal form" if kind == "math" else f'the text "{words}", in any case'

    def margin_for(self, gold: str) -> float:
        number = read_number(gold)
        return max(self.margin, self.tolerance if number and number.value.denominator > 1 else 0)

    def same(self, gold: str, answer: str, question: str) -> bool:
        raise NotImplementedError

    def readable(self, gold: str, answer: str, question: str) -> bool:
        match kind_of(gold, question):
            case "number":
                return any(map(str.isnumeric, answer))
            case "choice":
                return bool(read_choices(answer, question))
        return True


class AutoGrader(GoldGrader):
    def same(self, gold: str, answer: str, question: str) -> bool:
        return equivalent(gold, answer, question, self.tolerance)


class MathGrader(GoldGrader):
    kind = "math"

    def same(self, gold: str, answer: str, question: str) -> bool:
        return same_math(gold, answer, question, self.tolerance)


class TextGrader(GoldGrader):
    kind = "text"

    def same(self, gold: str, answer: str, question: str) -> bool:
        return same_text(gold, answer)


class ChoiceGrader(GoldGrader):
    kind = "choice"

    def same(self, gold: str, answer: str, question: str) -> bool:
        return same_choice(gold, answer, question)


class NumberGrader(GoldGrader):
    """The answer must be a number: an expression that has the right value is not one."""

    kind = "number"

    def same(self, gold: str, answer: str, question: str) -> bool:
        wanted, given = read_number(gold), read_number(answer)
        return wanted is not None and given is not None and same_quantity(wanted, given, question, self.tolerance)

    def readable(self, gold: str, answer: str, question: str) -> bool:
        return read_number(answer) is not None

    def objection(self, instance: Instance) -> str | None:
        return None if read_number(instance.gold) else f'its answer "{instance.gold[:60]}" is not a number'
