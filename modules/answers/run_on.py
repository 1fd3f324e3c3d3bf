"""Trimming a reply to the part that answers the question.

A base model often runs on: it answers, then sets itself a new question and answers that too.
"""

import re
from itertools import islice

from .marks import SEARCHED_CHARACTERS, find_mark, last_enclosed
from .phrases import CONCLUDES, SECOND_THOUGHTS
from .sentences import closing_sentences
from .thinking import split_thinking

_MAX_LABELS = 3
# The header of a field in DSPy's chat format: "[[ ## answer ## ]]".
_FIELD = re.compile(r"\[\[ *## *(\w+) *## *\]\]")
# A label such as "Q:" or "**Problem 2:**", a heading such as "## Question", or an end token such as "<|im_end|>".
_NEW_QUESTION = re.compile(
    r"^[#*\[ ]{0,6}(?:Q|(?:New |Next )?(?:Question|Problem)|Exercise|Human|User|Frage|Pregunta|问题)(?: ?\d+)?"
    r"\**(?:[:：\]]|(?<=\w{7})$)|(?<=\. )Question:|(?P<end><\|(?:end|endoftext|im_end|eot_id)\|>)",
    re.MULTILINE,
)
# A label such as "A:" or "**Answer:**", or a heading such as "## Solution".
_NEW_ANSWER = re.compile(r"^[#*\[ ]{0,6}(?:A|Answer|Solution|Assistant)\**(?:[:\]]|(?<=\w{6})$)", re.MULTILINE)
# A sentence that only announces what follows: "Sure, here are 3 ways", "The steps:".
_PREAMBLE = re.compile(r"(?i)\b(?:sure|okay|here(?:'s| is| are)|let(?:'s| us| me)|I(?:'ll| will))\b|:$")


def answering_part(reply: str, question: str, truncated: bool) -> tuple[str, bool]:
    """Returns the reply without thinking and without a question that the model set itself, and whether that is cut off.

    A reply that ran on had finished its answer, so that part is whole even if the reply was `truncated`.
    """
    visible, _ = split_thinking(reply)
    text = _FIELD.sub(_field_as_label, visible.replace("\r\n", "\n"))
    question_opening = " ".join(question.split())[:40]
    for label in islice(_NEW_QUESTION.finditer(text), _MAX_LABELS):
        before = text[: label.start()][-SEARCHED_CHARACTERS:]
        after = text[label.end() :]
        repeats_question = bool(question_opening) and question_opening in " ".join(after[:200].split())
        ends_the_turn = label["end"] and before.strip()
        if ends_the_turn or _runs_on(before, after, unmarked_counts=not repeats_question):
            return before.strip(), False
        # A reply that asks itself a question before it has answered works that way throughout.
        if not repeats_question:
            break
    return text[-SEARCHED_CHARACTERS:], truncated


def _field_as_label(field: re.Match[str]) -> str:
    """Turns the header of an answer field into a label that marks the answer, and drops any other header."""
    return "\nFinal answer:\n" if field[1].lower().endswith("answer") else "\n"


def _runs_on(before: str, after: str, unmarked_counts: bool) -> bool:
    """Returns whether the text `before` a question's label has given its answer, and that `after` is a new problem.

    With `unmarked_counts`, a closing sentence that draws a conclusion is enough of an answer.
    """
    answers_anew = _NEW_ANSWER.search(after)
    if not answers_anew and (SECOND_THOUGHTS.search(after) or "?" not in after[:1_000]):
        return False
    # The only box of a reply is seldom in a problem of its own making.
    only_box_is_after = last_enclosed(after)[0] and not last_enclosed(before)[0]
    if find_mark(before, truncated=False):
        return bool(answers_anew or not only_box_is_after)
    if not unmarked_counts or not answers_anew or only_box_is_after:
        return False
    return before.endswith("\n\n") and _ends_on_a_conclusion(before)


def _ends_on_a_conclusion(text: str) -> bool:
    """Returns whether the last sentence is like "So she is right" or "She has 7 pens"."""
    sentences = closing_sentences(text)
    if not sentences:
        return False
    last_sentence = sentences[-1]
    states_a_number = re.search(r"\d", last_sentence) and not _PREAMBLE.search(last_sentence)
    return bool(states_a_number or CONCLUDES.search(last_sentence))
