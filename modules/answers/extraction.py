"""Finding the final answer in a reply, or in what a program printed."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from .asking import asked_scale
from .closing import closing_answer, closing_grid, closing_sentences, is_lone_value, without_label
from .marks import CONCLUDES, SEARCHED_CHARACTERS, SECOND_THOUGHTS, find_mark, last_enclosed
from .markup import as_plain_words, unwrap
from .quantities import SCALES, read_number
from .second_thoughts import reconsidered
from .thinking import split_thinking
from .units import leading_unit

_FIELD = re.compile(r"\[\[ *## *(\w+) *## *\]\]")
_NEW_QUESTION = re.compile(
    r"^[#*\[ ]{0,6}(?:Q|(?:New |Next )?(?:Question|Problem)|Exercise|Human|User|Frage|Pregunta|问题)(?: ?\d+)?"
    r"\**(?:[:：\]]|(?<=\w{7})$)|(?<=\. )Question:|(?P<end><\|(?:end|endoftext|im_end|eot_id)\|>)",
    re.MULTILINE,
)
_NEW_ANSWER = re.compile(r"^[#*\[ ]{0,6}(?:A|Answer|Solution|Assistant)\**(?:[:\]]|(?<=\w{6})$)", re.MULTILINE)
_PREAMBLE = re.compile(r"(?i)\b(?:sure|okay|here(?:'s| is| are)|let(?:'s| us| me)|I(?:'ll| will))\b|:$")
_ASKS_FOR_UNIT = re.compile(
    r"(?i)\b(?:give|include|including|state|with|and)(?: the| its| an?)?(?: \w+)? units?\b"
    r"(?! (?:digit|circle|square|cube|vector|length|radius|side))"
)
_SCALE = re.compile(rf" (?:{'|'.join(SCALES)})\b")
_BEARING = re.compile(
    r" (?:(?:due |to the )?(?:(?:north|south)(?:-?(?:east|west))?|east|west)|(?:counter|anti)?-?clockwise"
    r"|(?:in|de)crease|[AaPp]\.?[Mm]|BCE?|AD|CE)\b"
)


@dataclass(frozen=True)
class Stated:
    """The answer that a text states.

    Attributes:
        answer: None if it states none.
        doubt: Why it may not be what the text means: `unmarked`, `hedge` or `words`.
        qualifier: A unit or a scale that follows the answer outside its box or its bold type.
    """

    answer: str | None
    doubt: str | None = None
    qualifier: str = ""


def find_answer(reply: str, *, question: str = "", answer_format: str = "", truncated: bool = False) -> str | None:
    """The answer that a reply ends on; None if it states none."""
    return read_reply(reply, question=question, answer_format=answer_format, truncated=truncated).answer


def read_reply(reply: str, *, question: str = "", answer_format: str = "", truncated: bool = False) -> Stated:
    """Find the answer that a reply ends on.

    A box, `<<<...>>>` or "the answer is" marks it. Failing those, it is taken from the closing sentence, unless the
    reply was `truncated` and so has none. There, numbers that only repeat the `question` are passed over.
    """
    text, truncated = _own_part(reply, question, truncated)
    asked = f"{question}\n{answer_format}"
    if mark := find_mark(text, truncated, question):
        answer, doubt = reconsidered(mark, truncated)
        return _qualified(answer, mark.after, asked, doubt) if answer == mark.answer else Stated(answer, doubt)
    if truncated:
        return Stated(None)
    if is_lone_value(text):
        return Stated(without_label(unwrap(text)))
    guess = closing_answer(text, question)
    if not guess:
        return Stated(None, "unmarked")
    return _qualified(guess, text.rpartition(guess)[2], asked, None if guess == text.strip() else "unmarked")


def read_printed(output: str, *, question: str = "") -> Stated:
    """Find the answer in a program's output as in a reply. If none is found, it is the last line."""
    output = output.strip()
    last_line = output.rpartition("\n")[2].strip()
    if grid := closing_grid(output):
        return Stated(grid)
    if not re.search(r"[^\W\d]{2}", last_line):
        return Stated(last_line)
    is_marked = find_mark(output[-SEARCHED_CHARACTERS:], False, question)
    stated = read_reply(output if is_marked else last_line, question=question)
    if stated.answer in (None, unwrap(last_line)):
        return Stated(last_line)
    ends_on_another_value = is_marked and re.search(r"\d", last_line) and not find_mark(last_line, False, question)
    return replace(stated, doubt="hedge") if ends_on_another_value else stated


def marked_answer(reply: str, *, truncated: bool = False) -> str | None:
    """The answer, only if the reply marks it as one."""
    text, truncated = _own_part(reply, "", truncated)
    mark = find_mark(text, truncated)
    return reconsidered(mark, truncated)[0] if mark else None


def _qualified(answer: str, after: str, asked: str, doubt: str | None) -> Stated:
    """The words after a number join the answer if they give its bearing, or the question is particular about them."""
    unit, bearing = _qualifiers(answer, after)
    if bearing or _ASKS_FOR_UNIT.search(asked) or (_SCALE.match(unit) and asked_scale(asked)):
        return Stated(answer + unit + bearing, doubt)
    return Stated(answer, doubt, unit)


def _qualifiers(answer: str, after: str) -> tuple[str, str]:
    """The scale and unit that follow a number, and then its bearing, such as " km" and " north"."""
    if not (read_number(answer, in_prose=False) or re.fullmatch(r"[\d:.]+(?: ?[a-z]+|%)?", answer)):
        return "", ""
    rest = " " + as_plain_words(re.sub(r"^(?:[}$*]|\\\))+", "", after[:60]).partition("\n")[0].replace("$", ""))
    scale = _SCALE.match(rest)
    unit = scale[0] if scale else ""
    if not _BEARING.match(rest):
        unit += " %" if rest.startswith(" %") else leading_unit(rest[len(unit) :])
    bearing = _BEARING.match(rest, len(unit))
    return unit, bearing[0] if bearing else ""


def _own_part(reply: str, question: str, truncated: bool) -> tuple[str, bool]:
    """The reply without thinking or a further question that the model set itself, and whether that was cut off."""
    text = split_thinking(reply)[0].replace("\r\n", "\n")
    text = _FIELD.sub(lambda field: "\nFinal answer:\n" if field[1].lower().endswith("answer") else "\n", text)
    asked = " ".join(question.split())[:40]
    for label in islice(_NEW_QUESTION.finditer(text), 3):
        own, rest = text[: label.start()][-SEARCHED_CHARACTERS:], text[label.end() :]
        repeats_question = bool(asked) and asked in " ".join(rest[:200].split())
        if (label["end"] and own.strip()) or _runs_on(own, rest, unmarked_counts=not repeats_question):
            return own.strip(), False
        # A reply that asks itself a question before it has answered works that way throughout.
        if not repeats_question:
            break
    return text[-SEARCHED_CHARACTERS:], truncated


def _runs_on(own: str, rest: str, unmarked_counts: bool) -> bool:
    """Whether `own` has given its answer, and `rest` is a new problem."""
    answers_anew = _NEW_ANSWER.search(rest)
    if not answers_anew and (SECOND_THOUGHTS.search(rest) or "?" not in rest[:1_000]):
        return False
    # The only box of a reply is seldom in a problem of its own making.
    only_box = last_enclosed(rest)[0] and not last_enclosed(own)[0]
    if find_mark(own, truncated=False):
        return bool(answers_anew or not only_box)
    closing = "".join(closing_sentences(own)[-1:])
    concluded = CONCLUDES.search(closing) or (re.search(r"\d", closing) and not _PREAMBLE.search(closing))
    return bool(unmarked_counts and concluded and answers_anew and not only_box and own.endswith("\n\n"))
