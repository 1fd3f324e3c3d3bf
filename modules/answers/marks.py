"""Finding the answer that a text marks as one: in a box, in a JSON field, or after a phrase such as "the answer is"."""

import re
from typing import NamedTuple

from .closing import closing_answer
from .markup import as_plain_words, find_boxes
from .number_comparison import same_number
from .options import read_choices
from .phrases import (
    ANY_PHRASE,
    CHECKS,
    CONCLUDES,
    ENGLISH_PHRASE,
    SECOND_THOUGHTS,
    find_statements,
    is_label,
    is_remark,
    is_supposition,
    remark_is_the_answer,
)
from .quantities import read_number
from .sentences import closing_sentences, word_count

# How much of a text's end is searched for a mark.
SEARCHED_CHARACTERS = 100_000
_ENCLOSURES = (("<<<", ">>>"), ("<answer>", "</answer>"), ("<|begin_of_box|>", "<|end_of_box|>"))
# What may stand between boxes that are side by side: "$ and $", ", x_2 = ", "\quad \text{or} \quad".
_BETWEEN_BOXES = re.compile(
    r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|(?:\\text\{\s*)?(?:and|or)\s*\}?|[a-z](?:_\w)?\s*=){1,30}"
)
# Boxes side by side are a list only if a comma or a word joins them. LaTeX's `\,` is a space.
_JOINS_BOXES = re.compile(r"(?<!\\),|and|or")
# The field of {"answer": "seven"} or {'final_answer': [1, 2]}. Its value is the group `string` or `other`.
_JSON_ANSWER = re.compile(
    r"""[{,]\s*(["'])(?:final[_ ]?)?answer\1\s*:\s*"""
    r"""(?:(["'])(?P<string>(?:\\.|(?!\2)[^\\]){1,2000})\2"""
    r"|(?P<other>\[[^{}:]{1,2000}\]|-?\d[-+.\w/]*|true|false|null))\s*[,}]",
    re.IGNORECASE,
)
# The opening of a worked solution: "Let's see", "First, we add", "To find x", "We know", or steps numbered 1 and 2.
_STARTS_WORKING = re.compile(
    r"[*\s]*(?:(?i:let(?:'s| us| me)|first(?:,| we)|to (?:find|solve)|step 1)|[Ww]e [a-z]|(?<=\n)1[.)] .*\n+2[.)] )"
)
# "3 are red, so 7 are blue"
_REASONS_TO_A_VALUE = re.compile(r"\d.*\b(?:so|therefore|thus|hence|leaving)\b.*\d")
# Signs that the answer came first and its reasons follow: "Explanation:", "This is because".
_EXPLAINS = re.compile(r"\b(?:explanation|reasoning|this is because|this follows|here's (?:why|how)|check)\b", re.I)
# "about 7", "≈ 7"
_APPROXIMATE = re.compile(r"\b(?:about|around|roughly|approx\w*|nearly)\b|[≈~]", re.IGNORECASE)
# The start of a number or a formula: "7", "x = -2", "\frac12", "(1, 2)".
_STARTS_VALUE = re.compile(r"(?:[a-z] ?= ?)?[-\d$\\(\[√π¼-¾]")
_CJK_CHARACTER = re.compile("[\u3041-\u9fff]")


class Mark(NamedTuple):
    """A marked answer, with the text before and after it."""

    answer: str
    before: str = ""
    after: str = ""


def marked_in_line(line: str) -> str | None:
    """Returns the answer that one printed line marks. Prompts quote it, so a new reading costs cached replies."""
    line = line.strip()[-SEARCHED_CHARACTERS:]
    enclosed, box_end = last_enclosed(line)
    for phrase, stated in find_statements(line, box_end, ENGLISH_PHRASE, truncated=False):
        if not is_remark(stated) and (not enclosed or _is_firm(phrase, box_end)):
            return stated
    return enclosed


def find_mark(text: str, truncated: bool, question: str = "") -> Mark | None:
    """Returns the last answer that the text marks as one: in JSON, in a box, or after "the answer is"."""
    enclosed, box_end = last_enclosed(text)
    if json_answer := _json_answer(text, box_end):
        return Mark(json_answer)
    for phrase, stated in find_statements(text, box_end, ANY_PHRASE, truncated):
        if is_supposition(phrase):
            continue
        if is_remark(stated) and not remark_is_the_answer(stated, phrase, question):
            continue
        if enclosed:
            is_the_answer = _is_firm(phrase, box_end) or _replaces_box(phrase, stated, enclosed, box_end)
        else:
            is_the_answer = not _heads_the_working(phrase, stated, truncated)
        if is_the_answer:
            return _mark_after(phrase, stated)
    if not enclosed:
        return None
    start = max(text.rfind(enclosed, 0, box_end), 0)
    return Mark(enclosed, text[:start], text[box_end:])


def last_box(text: str) -> tuple[str | None, int]:
    """Returns the last box's content and where it ends. Boxes side by side, as in "1 and 2", are one list."""
    boxes = [box for box in find_boxes(text) if box.content]
    if not boxes:
        return None, 0
    adjacent = [boxes.pop()]
    while boxes:
        between = text[boxes[-1].end : adjacent[0].start]
        if not (_BETWEEN_BOXES.fullmatch(between) and _JOINS_BOXES.search(between)):
            break
        adjacent.insert(0, boxes.pop())
    distinct_contents = dict.fromkeys(box.content for box in adjacent)
    return ", ".join(distinct_contents), adjacent[-1].end


def last_enclosed(text: str) -> tuple[str | None, int]:
    """Returns what the last box or pair of answer brackets, such as `<<<7>>>`, holds, and where it ends."""
    enclosed, end = last_box(text)
    for opening, closing in _ENCLOSURES:
        closing_start = text.rfind(closing)
        opening_start = text.rfind(opening, 0, max(closing_start, 0))
        if opening_start < end:
            continue
        if content := text[opening_start + len(opening) : closing_start].strip():
            enclosed = content
            end = closing_start + len(closing)
    return enclosed, end


def _mark_after(phrase: re.Match[str], answer: str) -> Mark:
    """Returns the answer that follows a phrase, with the text around it."""
    text = phrase.string
    start = text.find(answer, phrase.end())
    # An answer from which markup has been taken out is not found again.
    if start < 0:
        return Mark(answer)
    return Mark(answer, text[:start], text[start + len(answer) :])


def _json_answer(text: str, box_end: int) -> str | None:
    """Returns the field `answer` of a JSON object that opens or ends the reply, unless a box follows it.

    No JSON parser is used, because models seldom escape their LaTeX.
    """
    fields = list(_JSON_ANSWER.finditer(text))
    if not fields or fields[-1].end() < box_end:
        return None
    field = fields[-1]
    opens_the_reply = text.startswith(("{", "```json")) and not ANY_PHRASE.search(text, field.end())
    ends_the_reply = text.rstrip("`\n ").endswith("}")
    if not (opens_the_reply or ends_the_reply):
        return None
    if field["other"]:
        return field["other"]
    unescaped = re.sub(r"""\\([\\"'])""", r"\1", field["string"])
    return unescaped.strip()


def _is_firm(phrase: re.Match[str], box_end: int) -> bool:
    """Returns whether a phrase overrides the box before it: it says "final answer", or follows a word like "wait"."""
    return bool(phrase["firm"] or SECOND_THOUGHTS.search(phrase.string, box_end, phrase.start()))


def _replaces_box(phrase: re.Match[str], stated: str, boxed: str, box_end: int) -> bool:
    """Returns whether a later sentence plainly gives another answer than a box, which may hold a step of the work."""
    between = phrase.string[box_end : phrase.start()]
    is_in_code = between.count("```") % 2 == 1 or phrase[0].endswith("=")
    is_in_same_sentence = not re.search(r"[\n.。]", between)
    if is_in_code or is_in_same_sentence or CHECKS.search(between[-80:]) or _APPROXIMATE.search(stated):
        return False
    if letters := read_choices(stated):
        return letters != read_choices(boxed)
    is_plain = is_label(phrase) or _STARTS_VALUE.match(stated)
    return bool(is_plain) and word_count(stated) <= 2 and not _restates(stated, as_plain_words(boxed))


def _restates(stated: str, boxed: str) -> bool:
    """Returns whether the box is only said again: as its option's text, a word with its article, or a decimal."""
    box_is_an_option = re.fullmatch(r"\(?[A-Z]\)?", boxed)
    repeats_boxed_word = boxed.isalpha() and len(boxed) > 1 and boxed.lower() in stated.lower()
    if box_is_an_option or repeats_boxed_word:
        return True
    number = read_number(stated)
    if number is None:
        return False
    box_is_a_formula = re.search(r"[\\/]", boxed)
    if box_is_a_formula and (number.last_place or number.percent):
        return True
    boxed_number = read_number(boxed)
    return boxed_number is not None and same_number(boxed_number, number)


def _heads_the_working(phrase: re.Match[str], stated: str, truncated: bool) -> bool:
    """Returns whether `Answer:` opens a whole solution, which ends on its result: "Answer: 3 + 4 = 7. So 14 legs"."""
    if phrase["firm"] or not is_label(phrase):
        return False
    before = phrase.string[: phrase.start()]
    after = phrase.string[phrase.end() :]
    if _STARTS_WORKING.match(after):
        return True
    if _REASONS_TO_A_VALUE.search(stated[:500]) and not _opens_on_its_answer(stated):
        return True
    sentences = closing_sentences(after)
    opens_the_reply = not re.search(r"\w", before)
    if not opens_the_reply or len(sentences) < 2 or _EXPLAINS.search(after) or _is_bare_answer(stated):
        return False
    # "27 parcels are left" gives the answer, unless the reply goes on to a conclusion.
    gives_an_amount = stated[0].isdigit() and read_number(stated) and "=" not in stated
    is_a_step = re.search(r"\d", stated) and not gives_an_amount
    if not (is_a_step or CONCLUDES.search(sentences[-1])):
        return False
    return truncated or bool(closing_answer(sentences[-1], ""))


def _opens_on_its_answer(stated: str) -> bool:
    """Returns whether the answer comes first, whatever reasons follow: "7, as 3 left and so 7 remain"."""
    opens_on_a_number = re.match(r"\W*\d", stated) and "=" not in stated
    return bool(opens_on_a_number) or _is_bare_answer(stated)


def _is_bare_answer(stated: str) -> bool:
    """Returns whether it is a value, an option, or yes or no, rather than a sentence."""
    if read_choices(stated) or re.match(r"(?:yes|no|true|false)\b", stated, re.IGNORECASE):
        return True
    # A Chinese or Japanese word has about two characters.
    length = word_count(stated) + len(_CJK_CHARACTER.findall(stated)) // 2
    # A capital is a sign of a sentence, and weighs as much as a word.
    if stated[0].isupper():
        length += 1
    return length <= 2 and "=" not in stated
