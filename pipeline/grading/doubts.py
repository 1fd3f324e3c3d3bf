"""Which verdicts the rules are unsure of. No verdict is changed here."""

from typing import NamedTuple

from thinkrun.modules.answers.extraction import Stated, read_printed, read_reply

from ..records import Instance, Result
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
    text, stated = _source(result, instance)
    if stated.doubt:
        return Doubt(stated.doubt, text[-_SHOWN_CHARACTERS:])
    if not result.answer:
        return None
    match = grader.match(result.answer, instance)
    if match.right and stated.qualifier and not grader.match(result.answer + stated.qualifier, instance).right:
        return Doubt("unit", text[-_SHOWN_CHARACTERS:])
    return Doubt(match.doubt, result.answer[-_SHOWN_CHARACTERS:]) if match.doubt else None


def _source(result: Result, instance: Instance) -> tuple[str, Stated]:
    """The reply or the printed output that gave the answer, and how it reads. Of several, one without a doubt."""
    problem = instance.problem
    sources = []
    for step in reversed(result.steps):
        if step["kind"] == "call":
            text = step["reply"]
            stated = read_reply(
                text, question=problem.text, answer_format=problem.answer_format, truncated=step["truncated"]
            )
            if result.answer is None:
                return (text, stated) if result.failure == "no_answer" else ("", Stated(None))
        elif step["value"] is not None and step["value"] == result.answer:
            return "", Stated(result.answer)
        else:
            text = step["output"]
            stated = read_printed(text, question=problem.text)
        if result.answer is None or stated.answer != result.answer:
            continue
        if not stated.doubt:
            return text, stated
        sources.append((text, stated))
    return sources[0] if sources else ("", Stated(result.answer))
