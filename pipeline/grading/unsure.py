"""Finding the grades that the rules are unsure of, which a judge may then review. No grade is changed here."""

from typing import NamedTuple

from thinkrun.modules import Problem
from thinkrun.modules.answers.extraction import StatedAnswer, read_printed, read_reply

from ..records import Instance, Result, StoredStep, calls_among
from .answers import GoldGrader
from .grade import Grader

# How much of a text's end a judge is shown.
_SHOWN_CHARACTERS = 3_000


class Uncertainty(NamedTuple):
    """Why a grade is unsure, and what a judge must read to settle it.

    Attributes:
        kind: The reason, which is stored as the result's `unsure`. docs/grading.md lists the reasons.
        given: The answer, or the end of the text that it came from if it may have been misread there.
    """

    kind: str
    given: str


def uncertainty_of(result: Result, instance: Instance, grader: Grader) -> Uncertainty | None:
    """Returns why a result's grade is unsure, or None if it is sure.

    The reason lies in how the answer was found, or else in how it was compared. Only a `GoldGrader` is ever unsure.
    """
    if not isinstance(grader, GoldGrader):
        return None
    if result.answer is None:
        return _uncertainty_of_no_answer(result, instance.problem)
    text, stated = _source_of_answer(result, instance.problem)
    if stated.unsure:
        return _uncertainty(stated.unsure, text)
    match = grader.match(result.answer, instance)
    # For the gold "5 hours", the answer of "\boxed{5} minutes" is right only without the unit that follows it.
    if match.right and stated.qualifier and not grader.match(result.answer + stated.qualifier, instance).right:
        return _uncertainty("unit", text)
    return _uncertainty(match.unsure, result.answer) if match.unsure else None


def _uncertainty(kind: str, text: str) -> Uncertainty:
    return Uncertainty(kind, text[-_SHOWN_CHARACTERS:])


def _uncertainty_of_no_answer(result: Result, problem: Problem) -> Uncertainty | None:
    """Returns an uncertainty if the last reply may state an answer that the rules did not find."""
    calls = calls_among(result.steps)
    if result.failure != "no_answer" or not calls:
        return None
    text, stated = _read_step(calls[-1], problem)
    return _uncertainty(stated.unsure, text) if stated.unsure else None


def _source_of_answer(result: Result, problem: Problem) -> tuple[str, StatedAnswer]:
    """Returns the reply or the printed output that gave the answer, and how it reads.

    Of several, it is the last whose reading is sure, or else the last. An answer that was not read from any text, such
    as a program's value, has an empty text and is sure.
    """
    not_from_text = ("", StatedAnswer(result.answer))
    unsure_sources = []
    for step in reversed(result.steps):
        if step["kind"] == "program" and step["value"] == result.answer:
            return not_from_text
        text, stated = _read_step(step, problem)
        if stated.answer != result.answer:
            continue
        if not stated.unsure:
            return text, stated
        unsure_sources.append((text, stated))
    return unsure_sources[0] if unsure_sources else not_from_text


def _read_step(step: StoredStep, problem: Problem) -> tuple[str, StatedAnswer]:
    """Returns a call's reply or a program's output, and the answer that it states."""
    if step["kind"] == "program":
        return step["output"], read_printed(step["output"], question=problem.text)
    reply = step["reply"]
    stated = read_reply(reply, question=problem.text, answer_format=problem.answer_format, truncated=step["truncated"])
    return reply, stated
