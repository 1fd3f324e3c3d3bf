"""Spells a log's questions and reads its replies as a run of thinkrun's own would, so that the two can be paired."""

from collections.abc import Sequence

from thinkrun.modules import Problem

from ..records import StoredCall
from ..tasks.questions.options import Options
from ..tasks.tables.rows import as_text


def problem_of(paragraphs: Sequence[str], choices: Sequence[str] = (), images: Sequence[str] = ()) -> Problem:
    """Returns the question that these paragraphs ask, with its choices lettered below it."""
    text = "\n\n".join(filter(None, map(as_text, paragraphs)))
    options = Options([as_text(choice) for choice in choices])
    if choices and not options.are_listed_in(text):
        text += f"\n\n{options.listed(options.original_order())}"
    return Problem(text, images=tuple(images))


def answer_in(steps: Sequence[StoredCall], question: str) -> str | None:
    """Returns the answer that the last reply states, by thinkrun's rules."""
    if not steps:
        return None
    return Problem(question).answer_in(steps[-1]["reply"], truncated=steps[-1]["truncated"])
