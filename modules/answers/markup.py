"""The LaTeX and Markdown that wrap an answer."""

import re
from typing import NamedTuple

# Dollar signs also mean money: a closing one follows no space and precedes no digit.
MATH_SPAN = re.compile(
    r"\$\$(.{1,2000}?)\$\$|(?<!\\)\$((?:\\\$|[^$]){1,2000}?)(?<![\s\\])\$(?!\d)|\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]",
    re.DOTALL,
)
# Not Python's power operator, which follows an operand.
BOLD_SPAN = re.compile(r"(?<![\w)\]])\*\*(?=\S)([^*\n]{1,300}?)(?<=\S)\*\*(?![\w(])")

_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*(?:\{|(?<=\s)([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]")
_TEXT_COMMAND = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it|tt)|mbox|operatorname)\s*\{([^{}]*)\}")
_SPACING = re.compile(r"(?<!\\)\\(?:[,;: ]|q?quad\b)|~")
_SAME_CHARACTERS = str.maketrans("−–—‑’‘“”\u00a0\u202f\u2009", "----''\"\"   ")


class Box(NamedTuple):
    content: str
    start: int
    end: int


def boxes(text: str) -> list[Box]:
    """Every complete `\\boxed{...}`, in order."""
    found: list[Box] = []
    position = 0
    while opening := _BOX.search(text, position):
        if opening[1]:
            found.append(Box(opening[1].rstrip(".,"), opening.start(), opening.end()))
        elif (close := _closing_brace(text, opening.end())) is not None:
            found.append(Box(text[opening.end() : close].strip(), opening.start(), close + 1))
        position = max(opening.end(), found[-1].end if found else 0)
    return found


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start, start + 20_000):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
    return None


def span_content(span: re.Match[str]) -> str:
    return next(group for group in span.groups() if group is not None).strip()


def unwrap(answer: str) -> str:
    """Remove boxes, bold, backticks, math delimiters and a final full stop."""
    answer = answer.translate(_SAME_CHARACTERS).strip()
    for box in reversed(boxes(answer)):
        answer = answer[: box.start] + box.content + answer[box.end :]
    answer = MATH_SPAN.sub(span_content, BOLD_SPAN.sub(span_content, answer))
    answer = re.sub(r"(?<![.\\])(?<!\\right)\.$", "", answer.strip("` \n"))
    return re.sub(r"^[*_]+(?=[^*_\s])|(?<=[^*_^\s])[*_]+$", "", answer).strip()


def as_words(answer: str) -> str:
    """The answer with LaTeX's text commands, escapes and spacing resolved."""
    text = unwrap(answer).replace("\\!", "").replace("{,}", ",")
    for _ in range(2):
        text = _TEXT_COMMAND.sub(r"\1", text)
    text = re.sub(r"\\([$%&#_])", r"\1", _SPACING.sub(" ", text))
    return " ".join(text.split())
