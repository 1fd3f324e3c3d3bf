"""Which verdicts the rules are unsure of. No verdict is changed here."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from thinkrun.modules import Execution
from thinkrun.modules.answers.equivalence import YES_OR_NO, kind_of
from thinkrun.modules.answers.extraction import marked_answer
from thinkrun.modules.answers.markup import as_plain_words, unwrap
from thinkrun.modules.answers.options import read_choices
from thinkrun.modules.answers.quantities import SCALES, Number, read_number, same_number
from thinkrun.modules.answers.sequences import read_items

from ..records import Instance, Result
from .answers import GoldGrader
from .grade import WRONG_FORM, Grader

_SHOWN_CHARACTERS = 3_000
_WORD = re.compile(r"(?<![\\\w])(?!(?:sqrt|sin|cos|tan|log|exp|and)\b)[^\W\d_]{3,}(?![\w(])")
_SCALES = {"percent|%": 100} | SCALES


class Doubt(NamedTuple):
    """`given` is what a judge must read: the answer, or the end of a reply that marks none."""

    kind: str
    given: str


def doubt_about(result: Result, instance: Instance, grader: Grader) -> Doubt | None:
    """Only the graders that compare with a gold answer have doubts."""
    if not isinstance(grader, GoldGrader):
        return None
    if reply := _unmarked_reply(result, instance):
        return Doubt("unmarked", reply[-_SHOWN_CHARACTERS:])
    if result.score or not result.answer:
        return None
    kinds = (_difference(gold, result.answer, instance.problem.prompt, grader) for gold in instance.golds)
    kind = "form" if result.failure == WRONG_FORM else next(filter(None, kinds), None)
    return Doubt(kind, result.answer[-_SHOWN_CHARACTERS:]) if kind else None


def _unmarked_reply(result: Result, instance: Instance) -> str | None:
    """The reply whose answer had to be guessed from its closing words, or could not be."""
    replies = [step["reply"] for step in reversed(result.steps) if step["kind"] == "call" and not step["truncated"]]
    if result.answer is None:
        return next(iter(replies), None) if result.failure == "no_answer" else None
    values = [step["value"] for step in result.steps if step["kind"] == "program"]
    if any(result.answer in (value, instance.problem.result_of(Execution(value)).value) for value in values):
        return None
    if any(marked_answer(reply) == result.answer for reply in replies):
        return None
    source = next((reply for reply in replies if instance.problem.answer_in(reply) == result.answer), None)
    return source if source and unwrap(source) != result.answer and not marked_answer(source) else None


def _difference(gold: str, answer: str, question: str, grader: GoldGrader) -> str | None:
    """How a wrong answer might yet mean the same as the gold."""
    kind, wanted, given = kind_of(gold, question), _words(gold), _words(answer)
    if kind == "choice":
        return "order" if sorted(read_choices(gold, question)) == sorted(read_choices(answer, question)) else None
    if wanted in YES_OR_NO:
        return None if given in YES_OR_NO else "form"
    if (number := read_number(gold)) and (other := read_number(answer)):
        return _between_numbers(number, other, f"{question[-300:]} {gold} {answer}", grader)
    items, others = (sorted(map(_words, read_items(text)[1])) for text in (gold, answer))
    if items[1:] and items == others:
        return "order"
    if kind == "text" and not re.search(r"[$\\=^]", f"{gold} {given}"):
        return "form" if _one_holds_the_other(re.findall(r"\w+", wanted), re.findall(r"\w+", given)) else None
    # No rule compares mathematics with words, or evaluates it to a rounded decimal.
    return "form" if _WORD.search(f"{wanted} {given}") or (number and number.last_place) else None


def _between_numbers(gold: Number, answer: Number, context: str, grader: GoldGrader) -> str | None:
    def is_scaled_by(factor: int) -> bool:
        scaled = (Number(answer.value * scale) for scale in (Fraction(factor), Fraction(1, factor)))
        return any(same_number(Number(gold.value), one, grader.tolerance or grader.margin) for one in scaled)

    if same_number(gold, answer, grader.tolerance) or (gold.unit and answer.unit and gold.unit != answer.unit):
        return "unit"
    factors = [factor for word, factor in _SCALES.items() if re.search(word, context)]
    if any(map(is_scaled_by, [*factors, *[10, 60, 100, 1000] * bool(answer.unit)])):
        return "unit"
    place = max(gold.last_place or 0, answer.last_place or 0)
    return "rounding" if gold.value.denominator > 1 and abs(gold.value - answer.value) <= place / 2 else None


def _words(text: str) -> str:
    return as_plain_words(text[:_SHOWN_CHARACTERS]).casefold().strip("'\" .")


def _one_holds_the_other(some: Sequence[str], others: Sequence[str]) -> bool:
    return bool(some and others) and (set(some) <= set(others) or set(others) <= set(some))
