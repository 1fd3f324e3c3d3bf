"""Finding the final answer in a reply, or in what a program printed."""

import re
from dataclasses import dataclass, replace

from .asking import asked_scale
from .closing import closing_answer, closing_grid, is_lone_value, without_label
from .marks import SEARCHED_CHARACTERS, find_mark
from .markup import as_plain_words, unwrap
from .printed_columns import closing_column
from .quantities import SCALES, read_number
from .run_on import answering_part
from .second_thoughts import apply_second_thoughts
from .units import leading_unit

_QUALIFIER_CHARACTERS = 60
# "Include the units" or "with its SI unit", but not `give the units digit`.
_ASKS_FOR_UNIT = re.compile(
    r"(?i)\b(?:give|include|including|state|with|and)(?: the| its| an?)?(?: \w+)? units?\b"
    r"(?! (?:digit|circle|square|cube|vector|length|radius|side))"
)
# " million"
_SCALE = re.compile(rf" (?:{'|'.join(SCALES)})\b")
# A word that says which way a number counts: " due north", " clockwise", " increase", " p.m", " BC".
_DIRECTION = re.compile(
    r" (?:(?:due |to the )?(?:(?:north|south)(?:-?(?:east|west))?|east|west)|(?:counter|anti)?-?clockwise"
    r"|(?:in|de)crease|[AaPp]\.?[Mm]|BCE?|AD|CE)\b"
)
# Digits, perhaps with a short suffix: "4:30", "3 km", "5%".
_DIGITS_AND_SUFFIX = re.compile(r"[\d:.]+(?: ?[a-z]+|%)?")
# What closes a box, a formula or bold type: "}$", "**", "\)".
_CLOSING_MARKUP = re.compile(r"^(?:[}$*]|\\\))+")


@dataclass(frozen=True)
class StatedAnswer:
    """The answer that a text states.

    Attributes:
        answer: The answer, or None if the text states none.
        unsure: Why it may not be what the text means: `unmarked`, `hedge` or `words`. None if it is sure.
        qualifier: A unit or a scale that follows the answer outside its box or its bold type.
    """

    answer: str | None
    unsure: str | None = None
    qualifier: str = ""


def find_answer(reply: str, *, question: str = "", answer_format: str = "", truncated: bool = False) -> str | None:
    """Returns the answer that a reply ends on, or None if it states none."""
    return read_reply(reply, question=question, answer_format=answer_format, truncated=truncated).answer


def read_reply(reply: str, *, question: str = "", answer_format: str = "", truncated: bool = False) -> StatedAnswer:
    """Finds the answer that a reply ends on, and says how sure that reading is.

    A box, `<<<...>>>` or "the answer is" marks it. Failing those, it is taken from the closing sentence, unless the
    reply was `truncated` and so has none. There, numbers that only repeat the `question` are passed over.
    """
    text, truncated = answering_part(reply, question, truncated)
    prompt = f"{question}\n{answer_format}"
    if mark := find_mark(text, truncated, question):
        answer, unsure = apply_second_thoughts(mark, truncated)
        if answer != mark.answer:
            return StatedAnswer(answer, unsure)
        return _with_qualifiers(answer, mark.after, prompt, unsure)
    if truncated:
        return StatedAnswer(None)
    if is_lone_value(text):
        return StatedAnswer(without_label(unwrap(text)))
    guess = closing_answer(text, question)
    if not guess:
        return StatedAnswer(None, "unmarked")
    after = text.rpartition(guess)[2]
    unsure = None if guess == text.strip() else "unmarked"
    return _with_qualifiers(guess, after, prompt, unsure)


def read_printed(output: str, *, question: str = "") -> StatedAnswer:
    """Finds the answer in a program's output as in a reply. If none is found, it is the last line."""
    output = output.strip()
    if grid := closing_grid(output):
        return StatedAnswer(grid)
    if column := closing_column(output):
        return StatedAnswer(column)
    last_line = output.rpartition("\n")[2].strip()
    has_words = re.search(r"[^\W\d]{2}", last_line)
    if not has_words:
        return StatedAnswer(last_line)
    mark = find_mark(output[-SEARCHED_CHARACTERS:], truncated=False, question=question)
    stated = read_reply(output if mark else last_line, question=question)
    if stated.answer in (None, unwrap(last_line)):
        return StatedAnswer(last_line)
    ends_on_another_value = (
        mark and re.search(r"\d", last_line) and not find_mark(last_line, truncated=False, question=question)
    )
    return replace(stated, unsure="hedge") if ends_on_another_value else stated


def marked_answer(reply: str, *, truncated: bool = False) -> str | None:
    """Returns the answer only if the reply marks it as one."""
    text, truncated = answering_part(reply, "", truncated)
    mark = find_mark(text, truncated)
    if not mark:
        return None
    answer, _ = apply_second_thoughts(mark, truncated)
    return answer


def _with_qualifiers(answer: str, after: str, prompt: str, unsure: str | None) -> StatedAnswer:
    """Joins the words after a number to the answer if they give its direction, or if the prompt is particular on them.

    So `**3** km north` is "3 km north", while `**3** km` is "3" with the qualifier " km".
    """
    unit, direction = _unit_and_direction(answer, after)
    scale_is_asked = _SCALE.match(unit) and asked_scale(prompt)
    if direction or scale_is_asked or _ASKS_FOR_UNIT.search(prompt):
        return StatedAnswer(answer + unit + direction, unsure)
    return StatedAnswer(answer, unsure, qualifier=unit)


def _unit_and_direction(answer: str, after: str) -> tuple[str, str]:
    """Returns the scale and unit that follow a number, and then its direction, such as " km" and " north"."""
    is_number = read_number(answer, in_prose=False) or _DIGITS_AND_SUFFIX.fullmatch(answer)
    if not is_number:
        return "", ""
    line = _CLOSING_MARKUP.sub("", after[:_QUALIFIER_CHARACTERS]).partition("\n")[0]
    words = " " + as_plain_words(line.replace("$", ""))
    scale = _SCALE.match(words)
    unit = scale[0] if scale else ""
    if words.startswith(" %"):
        unit += " %"
    elif not _DIRECTION.match(words):
        unit += leading_unit(words[len(unit) :])
    direction = _DIRECTION.match(words, len(unit))
    return unit, direction[0] if direction else ""
