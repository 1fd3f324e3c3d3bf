"""Graders that compare an answer with the gold one."""

from dataclasses import dataclass
from typing import ClassVar

from thinkrun.modules.answers import equivalent
from thinkrun.modules.answers.equivalence import kind_of, same_choice, same_math, same_text
from thinkrun.modules.answers.options import read_choices
from thinkrun.modules.answers.quantities import read_number, same_quantity

from ..records import Instance
from .grade import WRONG_FORM, Grade, Grader

IS_A_PLAN = "it is a plan, which only its own checker can score"


@dataclass(frozen=True)
class GoldGrader(Grader):
    """`tolerance` is a relative margin for gold numbers that are not whole."""

    version: ClassVar[int] = 2
    tolerance: float = 0.0

    def grade(self, answer: str, instance: Instance) -> Grade:
        question = instance.problem.prompt
        if any(self.same(gold, answer, question) for gold in (instance.gold, *instance.alternatives)):
            return Grade(1.0)
        return Grade(0.0, None if self.readable(instance.gold, answer, question) else WRONG_FORM)

    def objection(self, instance: Instance) -> str | None:
        return IS_A_PLAN if instance.problem.find_plan else None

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
    def same(self, gold: str, answer: str, question: str) -> bool:
        return same_math(gold, answer, question, self.tolerance)


class TextGrader(GoldGrader):
    def same(self, gold: str, answer: str, question: str) -> bool:
        return same_text(gold, answer)


class ChoiceGrader(GoldGrader):
    def same(self, gold: str, answer: str, question: str) -> bool:
        return same_choice(gold, answer, question)


class NumberGrader(GoldGrader):
    """The answer must be a number: an expression that has the right value is not one."""

    def same(self, gold: str, answer: str, question: str) -> bool:
        wanted, given = read_number(gold), read_number(answer)
        return wanted is not None and given is not None and same_quantity(wanted, given, question, self.tolerance)

    def readable(self, gold: str, answer: str, question: str) -> bool:
        return read_number(answer) is not None

    def objection(self, instance: Instance) -> str | None:
        return None if read_number(instance.gold) else f'its answer "{instance.gold[:60]}" is not a number'
