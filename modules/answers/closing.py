"""The answer of a reply that marks none: the value, option or verdict of its closing sentence."""

import re

from .dates import last_date_in
from .markup import BOLD_SPAN, MATH_SPAN, in_plain_characters, span_content, unwrap
from .options import listed_letters, read_choices
from .remarks import alternative_in, before_any_remark
from .spelled import with_parts_as_fractions
from .units import known_unit, leading_unit
from .words import NEGATION, is_direction, meaningful, words_in

SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bRs)(?<!\bv)(?<!\bvs)(?<!\bMt)"
    r"(?<!\.)[.!](?:\*\*)?\s+(?=[A-Z(*])(?!(?<=\d\. )[A-Z]\w+ \d{4}\.?$)|。"
)
_FRACTION = r"\\[dt]?frac\{\d+\}\{\d+\}"
_VALUE = re.compile(
    rf"(?<![\w.^)])(?:-|minus |negative )?[$€£]?(?:\d+ (?:and )?\d+/\d+|(?:\d+ ?)?{_FRACTION}|\d{{1,3}}(?: \d{{3}})+\b"
    r"|\d+ or \d+(?![\d%/]|[.,]\d)|\d+(?:[,/:.-]\d+)*|\.\d+)(?:e[-+]?\d+|(?: ?[x×*] ?10)?\^\{?-?\d+\}?)?%?"
    r"(?: (?:thousand|million|billion|[千万亿])|(?: degrees|°)? below zero)?"
)
_ITEM = r"-?\d+(?:[./]\d+)?"
_LIST = re.compile(
    rf"(?:\b(?:is|are|be|gives|get|becomes)|:|^) ?([\[(]?{_ITEM}(?:(?:,? (?:and |or )?){_ITEM}){{1,200}}[\])]?)\.?$"
)
# Before any other word it may be no unit: "3 second prizes".
_AFTER_UNIT = re.compile(
    r"(?! [a-z])| (?:to|in|for|of|on|at|by|from|with|after|before|each|altogether|left|away|long)\b"
)
_GRID = re.compile(r"(?:^|\n)((?:(?:-?\d+ +)+-?\d+ *(?:\n|$)){2,})\Z")
_OPTION = re.compile(r"(?<!\w)\([A-Z]\)|\b(?:[Oo]ption|[Cc]hoice)\b")
_VERDICT = re.compile(r"(?:(?:so|therefore|thus),? )?(yes|no|true|false)(?:[,.!]|$)", re.IGNORECASE)
_WORD = re.compile(r"(?<![\\\w])[A-Za-z]{3,}(?![\w(])")
# Python in a fence is a program to run, and never an answer.
_CLOSING_FENCE = re.compile(
    r"(?:```(?!py)\w+\n(?P<line>[^\n]+)|(?:output|prints?|result)[^\n]{0,20}:\W*?```(?:text)?\n(?P<output>[^`]+))\n```\Z",
    re.IGNORECASE,
)
_CLOSING_ITEMS = re.compile(r":\**\s*((?:\n(?:[-*•]|\d+[.)]) (?:[^\s:=]+ ){0,3}[^\s:=]+ *){2,})\Z")
_CONCESSION = re.compile(r", (?:although|though|whereas|not|rather than)\b")
_LABEL = re.compile(r"^[A-Za-z][A-Za-z ]{2,60}: +")
_NAMED_AT_THE_END = re.compile(r"(?P<subject>[A-Z].*?) (?:is|was|are|were|be) (?P<rest>[^\W\d].*)")


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def highlighted(sentence: str) -> str | None:
    """The one stretch that bold or math sets apart from a sentence. Two would be a list or a hedge."""
    for pattern in (BOLD_SPAN, MATH_SPAN):
        spans = [span for span in pattern.finditer(sentence) if not span_content(span).endswith(":")]
        rest = pattern.sub("", sentence)
        qualified = re.search(r"\b(?:or|not|million|billion|thousand)\b", rest)
        if len(spans) == 1 and not qualified and (pattern is BOLD_SPAN or not re.search(r"\d", rest)):
            return unwrap(span_content(spans[0])) or None
    return None


def closing_sentences(text: str) -> list[str]:
    ending = MATH_SPAN.sub(lambda span: span[0].replace("\n", " "), _prose(text)[-2_000:])
    return [part.strip() for line in ending.split("\n") for part in SENTENCE_END.split(line) if re.search(r"\w", part)]


def _prose(text: str) -> str:
    # Numbers inside a program are not an answer in words.
    return re.sub(r"```.*?(?:```|\Z)", "", text, flags=re.DOTALL).strip()


def closing_grid(text: str) -> str | None:
    """The rows of numbers on which the text ends, if it does."""
    grid = _GRID.search(text[-2_000:].rstrip("`\n. "))
    return grid[1] if grid else None


def without_label(line: str) -> str:
    """Take off a label such as "Total:"."""
    return _LABEL.sub("", line)


def is_lone_value(text: str) -> bool:
    """Whether the text is one line that only gives a value, a name or a list, and is no sentence."""
    line = without_label(text.strip())
    if "\n" in line or "```" in line or len(line) > 2_000 or not re.search(r"\w", line) or SENTENCE_END.search(line):
        return False
    if word_count(line) <= 2 or line[0] + line[-1] in ("[]", "()", "{}", "''", '""'):
        return True
    items = line.split(",")
    if len(items) > 2 and all(len(item.split()) <= 2 for item in items):
        return True
    plain_words = re.findall(r"(?<![^ ])[a-z]{2,}(?![^ .,])", line)
    return all(map(_may_be_in_a_value, plain_words))


def _may_be_in_a_value(word: str) -> bool:
    return word in ("and", "of", "the", "at") or is_direction(word) or bool(known_unit(word))


def closing_answer(text: str, question: str) -> str | None:
    if grid := closing_grid(text):
        return grid
    if set_apart := _set_apart_at_the_end(text[-2_000:].rstrip()):
        return set_apart
    if is_lone_value(_prose(text)):
        return unwrap(_prose(text))
    sentences = closing_sentences(text)[-3:]
    if not sentences:
        return None
    # The options that were rejected are often explained after the right one.
    is_explaining = sentences[-1].startswith("- ")
    last = _CONCESSION.split(in_plain_characters(sentences[-1]))[0]
    found = _in_sentence(last, question)
    if is_explaining or not found:
        found = _called_correct(closing_sentences(text)[-6:] if is_explaining else sentences, question) or found
    if found:
        return found
    emphasized = [span_content(span) for span in BOLD_SPAN.finditer(" ".join(sentences))]
    emphasized = [span for span in emphasized if not re.search(r":|^step\b", span, re.IGNORECASE)]
    if emphasized:
        return unwrap(emphasized[-1])
    return _named_at_the_end(sentences[-1], question)


def _set_apart_at_the_end(text: str) -> str | None:
    """A closing fence with a command or a program's output, or a closing list of short items."""
    if fence := _CLOSING_FENCE.search(text):
        return (fence["line"] or fence["output"]).strip()
    if items := _CLOSING_ITEMS.search(text):
        return ", ".join(line.partition(" ")[2].strip() for line in items[1].strip().split("\n"))
    return None


def _called_correct(sentences: list[str], question: str) -> str | None:
    """The option of the last sentence that calls one correct."""
    for sentence in reversed(sentences):
        if re.search(r"\b(?:correct|best)\b", sentence) and (found := _options(sentence, question)):
            return found
    return None


def _named_at_the_end(sentence: str, question: str) -> str | None:
    """The words that end a sentence such as "The largest town is Birch", if it speaks of what was asked."""
    found = _NAMED_AT_THE_END.fullmatch(unwrap(sentence))
    if not found or NEGATION.search(sentence) or alternative_in(sentence):
        return None
    name = before_any_remark(found["rest"])
    if len(name.split()) > 4:
        return None
    is_about_the_question = meaningful(words_in(found["subject"])).keys() & meaningful(words_in(question)).keys()
    is_about_the_answer = words_in(found["subject"])[-1:] in (["it"], ["answer"])
    return name if is_about_the_question or is_about_the_answer else None


def _in_sentence(sentence: str, question: str) -> str | None:
    if verdict := _VERDICT.match(unwrap(sentence)):
        return verdict[1]
    # The whole part of a mixed number may stand outside the mathematics.
    sentence = re.sub(r"(?<![\w.])(\d+) ?(\$|\\\()(?=\\[dt]?frac)", r"\2\1", sentence)
    sentence = with_parts_as_fractions(sentence)
    if found := _options(sentence, question) or highlighted(sentence):
        return found
    if code := re.search(r"`([^`]+)`\.?$", sentence):
        return code[1]
    spans = list(MATH_SPAN.finditer(sentence))
    if spans and not _VALUE.search(sentence, spans[-1].end()):
        return span_content(spans[-1])
    result = sentence.rpartition("=")[2]
    if several := _LIST.search(result):
        return several[1]
    values = list(_VALUE.finditer(result))
    given = {value.lstrip("$€£") for value in _VALUE.findall(in_plain_characters(question))}
    new = [value for value in values if value[0].lstrip("$€£") not in given]
    if not values:
        return None
    date = last_date_in(result)
    if date and date.end() >= values[-1].end() and date[0] not in question:
        return date[0]
    value = (new or values)[-1]
    unit = leading_unit(rest := result[value.end() :])
    return value[0] + unit if _AFTER_UNIT.match(rest, len(unit)) else value[0]


def _options(sentence: str, question: str) -> str | None:
    letters = read_choices(sentence, question)
    listed = listed_letters(question)
    if not (listed.issuperset(letters) if listed else _OPTION.search(sentence)):
        return None
    return ", ".join(f"({letter})" if f"({letter})" in sentence else letter for letter in letters) or None
