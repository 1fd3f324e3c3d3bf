"""Finding the final answer in free text."""

import re

from ..messages import split_thinking
from .markup import BOLD_SPAN, MATH_SPAN, boxes, span_content, unwrap

_SEARCHED_CHARACTERS = 100_000
_PHRASE = re.compile(
    r"\b(?P<firm>(?:final|correct) )?answer(?: to (?:the|this|your) (?:question|problem))?[*_]*[ \t]*"
    r"(?:(?:is|would be|will be|should be|must be)\b[*_]*[ \t]*:?|[:=])"
    r"|^[#* \t]*(?P<heading>(?:final )?answer)[*_ \t]*$"
    r"|^####(?=[ \t]*[-$\d.,]+[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
# "The answer is correct" talks about an answer without giving one.
_REMARK = re.compile(
    r"(?:indeed |also )?(?:(?:in)?correct|right|wrong|consistent|reasonable|verified|confirmed|valid)"
    r"(?: (?:and|as|because|since|with|by)\b.*)?$|not (?:in|among|one of|an?)\b"
    r"|(?:in the form|of the form|expected|supposed|required)\b",
    re.IGNORECASE,
)
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|mistake|wrong|incorrect|correction)\b", re.IGNORECASE)
_BETWEEN_BOXES = re.compile(
    r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|(?:\\text\{\s*)?(?:and|or)\s*\}?|[a-z](?:_\w)?\s*=){1,30}"
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bRs)(?<!\.)[.!](?:\*\*)?\s+(?=[A-Z(*])"
)
_VALUE = re.compile(
    r"(?<![\w.^)])-?[$€£]?(?:\d+(?:[,/:.-]\d+)*|\.\d+)(?:e[-+]?\d+)?%?(?: (?:thousand|million|billion))?"
)
_OPTION = re.compile(r"(?<!\w)\([A-Z]\)|(?<=\b[Oo]ption )[A-Z]\b")
_VERDICT = re.compile(r"(?:(?:so|therefore|thus),? )?(yes|no|true|false)(?:[,.!]|$)", re.IGNORECASE)
_WORD = re.compile(r"(?<![\\\w])[A-Za-z]{3,}(?![\w(])")


def find_answer(reply: str, *, question: str = "", truncated: bool = False) -> str | None:
    """The answer that a reply ends on; None if it states none.

    A box, `<<<...>>>` or "the answer is" marks it. Failing those, it is taken from the closing sentence, unless the
    reply was `truncated` and so has none. There, numbers that only repeat the `question` are passed over.
    """
    text = _visible(reply)
    marked = marked_answer(text, truncated=truncated)
    return marked if marked or truncated else _unmarked(text, question) or None


def marked_answer(reply: str, *, truncated: bool = False) -> str | None:
    """The answer, only if the reply marks it as one."""
    text = _visible(reply)
    enclosed, end = last_enclosed(text)
    for phrase in reversed(list(_PHRASE.finditer(text, end))[-20:]):
        overrules = phrase["firm"] or _SECOND_THOUGHTS.search(text, end, phrase.start())
        if (overrules or not enclosed) and (stated := _stated(text[phrase.end() :], truncated)):
            return stated
    return enclosed


def _visible(reply: str) -> str:
    return split_thinking(reply)[0][-_SEARCHED_CHARACTERS:].replace("\r\n", "\n")


def last_box(text: str) -> tuple[str | None, int]:
    """The last box and where it ends. Boxes side by side, as in "1 and 2", are one list of answers."""
    found = [box for box in boxes(text) if box.content]
    if not found:
        return None, 0
    run = [found.pop()]
    while found and _BETWEEN_BOXES.fullmatch(between := text[found[-1].end : run[0].start]):
        if not re.search(r"(?<!\\),|and|or", between):
            break
        run.insert(0, found.pop())
    return ", ".join(dict.fromkeys(box.content for box in run)), run[-1].end


def last_enclosed(text: str) -> tuple[str | None, int]:
    """What the last box or pair of answer brackets holds, and where it ends."""
    boxed, end = last_box(text)
    for opening, closing in (("<<<", ">>>"), ("<answer>", "</answer>")):
        close = text.rfind(closing)
        start = text.rfind(opening, 0, max(close, 0))
        if start >= end and (content := text[start + len(opening) : close].strip()):
            boxed, end = content, close + len(closing)
    return boxed, end


def _stated(rest: str, truncated: bool) -> str | None:
    """The answer at the start of `rest`, which follows a phrase such as "the answer is"."""
    rest = re.sub(r"^[*_]+(?=\s)", "", rest).lstrip(" \t\n:")
    if fenced := re.match(r"```\w*\n(.*?)```", rest, re.DOTALL):
        return fenced[1].strip() or None
    if rest.startswith(("$$", "\\[")) and (display := MATH_SPAN.match(rest)):
        return span_content(display) or None
    line = _first_line(rest)
    sentence = _SENTENCE_END.split(line, maxsplit=1)[0].strip()
    if (truncated and sentence == rest.strip()) or _REMARK.match(unwrap(sentence)):
        return None
    return _highlighted(sentence) or unwrap(sentence) or None


def _first_line(text: str) -> str:
    """Or all the lines of a list that opens on the first."""
    lines, depth = text.split("\n", 500)[:500], 0
    for count, line in enumerate(lines, start=1):
        depth += line.count("[") - line.count("]")
        if depth <= 0 or not text.startswith("["):
            return "\n".join(lines[:count])
    return lines[0]


def _highlighted(sentence: str) -> str | None:
    """The one stretch that bold or math sets apart from a sentence. Two would be a list or a hedge."""
    for pattern in (BOLD_SPAN, MATH_SPAN):
        spans = [span for span in pattern.finditer(sentence) if not span_content(span).endswith(":")]
        rest = pattern.sub("", sentence)
        qualified = re.search(r"\b(?:or|not|million|billion|thousand)\b", rest)
        if len(spans) == 1 and not qualified and (pattern is BOLD_SPAN or not re.search(r"\d", rest)):
            return unwrap(span_content(spans[0])) or None
    return None


def _unmarked(text: str, question: str) -> str | None:
    # Numbers inside a program are not an answer in words.
    prose = re.sub(r"```.*?(?:```|\Z)", "", text, flags=re.DOTALL).strip()
    if "\n" not in prose and len(prose) < 2_000 and len(_WORD.findall(prose)) <= 2 and not _SENTENCE_END.search(prose):
        return unwrap(prose) if re.search(r"\w", prose) else None
    ending = MATH_SPAN.sub(lambda span: span[0].replace("\n", " "), prose[-2_000:])
    sentences = [part for line in ending.split("\n") for part in _SENTENCE_END.split(line) if re.search(r"\w", part)]
    if not sentences:
        return None
    closing = sentences[-1].strip()
    if found := _in_sentence(closing, question):
        return found
    emphasized = [span_content(span) for span in BOLD_SPAN.finditer(" ".join(sentences[-3:]))]
    emphasized = [span for span in emphasized if not re.search(r":|^step\b", span, re.IGNORECASE)]
    return unwrap(emphasized[-1]) if emphasized else None


def _in_sentence(sentence: str, question: str) -> str | None:
    if verdict := _VERDICT.match(unwrap(sentence)):
        return verdict[1]
    if len(options := set(_OPTION.findall(sentence))) == 1:
        return str(options.pop())
    if highlighted := _highlighted(sentence):
        return highlighted
    spans = list(MATH_SPAN.finditer(sentence))
    if spans and not _VALUE.search(sentence, spans[-1].end()):
        return span_content(spans[-1])
    values = _VALUE.findall(sentence.rpartition("=")[2])
    given = {value.lstrip("$€£") for value in _VALUE.findall(question)}
    new = [value for value in values if value.lstrip("$€£") not in given]
    return str((new or values)[-1]) if values else None
