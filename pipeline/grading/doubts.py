"""Which verdicts the rules are unsure of. No verdict is changed here."""

from typing import NamedTuple

from thinkrun.modules import Problem
from thinkrun.modules.answers.extraction import Stated, read_printed, read_reply

from ..records import Instance, Result, StoredStep
from .answers import GoldGrader
from .grade import Grader

_SHOWN_CHARACTERS = 3_000


class Doubt(NamedTuple):
    """Why a verdict is unsure, and what a judge must read: the answer, or the end of the text that it came from."""

    kind: str
    given: str


def doubt_about(result: Result, instance: Instance, grader: Grader) -> Doubt | None:
    """Doubt how the answer was found, or else how it was compared. Only graders with a gold answer have doubts."""
    if not isinstance(grader, GoldGrader):
        return None
    if result.answer is None:
        return _doubt_about_no_answer(result, instance.problem)
    text, stated = _source(result, instance.problem)
    if stated.doubt:
        return Doubt(stated.doubt, text[-_SHOWN_CHARACTERS:])
    match = grader.match(result.answer, instance)
    if match.right and stated.qualifier and not grader.match(result.answer + stated.qualifier, instance).right:
        return Doubt("unit", text[-_SHOWN_CHARACTERS:])
    return Doubt(match.doubt, result.answer[-_SHOWN_CHARACTERS:]) if match.doubt else None


def _doubt_about_no_answer(result: Result, problem: Problem) -> Doubt | None:
    """The last reply may state an answer that the rules did not find."""
    calls = [step for step in result.steps if step["kind"] == "call"]
    if result.failure != "no_answer" or not calls:
        return None
    text, stated = _reading_of(calls[-1], problem)
    return Doubt(stated.doubt, text[-_SHOWN_CHARACTERS:]) if stated.doubt else None


def _source(result: Result, problem: Problem) -> tuple[str, Stated]:
    """The reply or the printed output that gave the answer, and how it reads. Of several, one without a doubt."""
    doubtful = []
    for step in reversed(result.steps):
        if step["kind"] == "program" and step["value"] == result.answer:
            return "", Stated(result.answer)
        text, stated = _reading_of(step, problem)
        if stated.answer != result.answer:
            continue
        if not stated.doubt:
            return text, stated
        doubtful.append((text, stated))
    return doubtful[0] if doubtful else ("", Stated(result.answer))


def _reading_of(step: StoredStep, problem: Problem) -> tuple[str, Stated]:
    """A call's reply or a program's output, and the answer that it states."""
    if step["kind"] == "program":
        return step["output"], read_printed(step["output"], question=problem.text)
    reply = step["reply"]
    stated = read_reply(reply, question=problem.text, answer_format=problem.answer_format, truncated=step["truncated"])
    return reply, stated
