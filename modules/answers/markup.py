"""The LaTeX and Markdown that wrap an answer."""

import re
import unicodedata
from typing import NamedTuple

# Dollar signs also mean money: a closing one follows no space and precedes no digit.
MATH_SPAN = re.compile(
    r"\$\$(.{1,2000}?)\$\$|(?<!\\)\$((?:\\\$|[^$]){1,2000}?)(?<![\s\\])\$(?!\d)"
    r"|\\\(((?:(?!\\\().){1,2000}?)\\\)|\\\[((?:(?!(?<!\\)\\\[).){1,2000}?)\\\]",
    re.DOTALL,
)
# Not Python's power operator, which follows an operand.
BOLD_SPAN = re.compile(r"(?<![\w)\]])\*\*(?=\S)([^*\n]{1,300}?)(?<=\S)\*\*(?![\w(])")
_ITALIC_SPAN = re.compile(r"(?<![^\s(])\*([^\W\d][^*\n]{0,300}?)(?<=\S)\*(?![\w(*])")

_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*(?:\{|(?<=\s)([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]")
_TEXT_COMMAND = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it|tt)|mbox|operatorname)\s*\{([^{}]*)\}")
_SPACING = re.compile(r"(?<!\\)\\(?:[,;: ]|q?quad\b)|~")
_SAME_CHARACTERS = str.maketrans("−–—‑’‘“”\u00a0\u202f\u2009", "----''\"\"   ")
_PUNCTUATION = str.maketrans(
    {"。": ". ", "।": ". ", "，": ",", "、": ", ", "،": ", ", "∕": "/", "º": "°", "˚": "°", "\u200b": "", "\u200e": ""}
    | dict.fromkeys("‐‒˗➖", "-")
    | dict.fromkeys("「」『』«»„", '"')
    | {"【": "[", "】": "]"}
)
_SMALL_FRACTION = re.compile("[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,9}[⁄/][₀-₉]{1,9}")
_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹ⁿ]+")
_LOWERED = re.compile("[₀-₉]+")
# Thai, Japanese, Chinese and Korean set no space round a number or a letter.
_UNSPACED = "[\u0e01-\u0e4e\u3041-\u9fff\uac00-\ud7a3]"
_SCRIPT_BOUNDARY = re.compile(rf"(?<={_UNSPACED})(?=[-(A-Za-z0-9])|(?<=[A-Za-z0-9)%])(?={_UNSPACED})")


class Box(NamedTuple):
    content: str
    start: int
    end: int


def boxes(text: str) -> list[Box]:
    """Every complete `\\boxed{...}`, in order."""
    found: list[Box] = []
    position = 0
    closing = _closing_braces(text) if "box" in text else {}
    while opening := _BOX.search(text, position):
        if opening[1]:
            found.append(Box(opening[1].rstrip(".,"), opening.start(), opening.end()))
        elif close := closing.get(opening.end() - 1):
            found.append(Box(text[opening.end() : close].strip(), opening.start(), close + 1))
        position = max(opening.end(), found[-1].end if found else 0)
    return found


def _closing_braces(text: str) -> dict[int, int]:
    """Where each opening brace is closed."""
    closing, unclosed = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            unclosed.append(brace.start())
        elif brace[0] == "}" and unclosed:
            closing[unclosed.pop()] = brace.start()
    return closing


def span_content(span: re.Match[str]) -> str:
    return next(group for group in span.groups() if group is not None).strip()


def unwrap(answer: str) -> str:
    """Remove boxes, bold, italics, backticks, math delimiters and a final full stop."""
    answer = answer.translate(_SAME_CHARACTERS).strip()
    for box in reversed(boxes(answer)):
        answer = answer[: box.start] + box.content + answer[box.end :]
    for span in (BOLD_SPAN, _ITALIC_SPAN, MATH_SPAN):
        answer = span.sub(span_content, answer)
    # In "**Answer: 7** (not 8)", the bold type opens before the answer does.
    answer = re.sub(r"^([^*]+)\*\*(?=,| \([A-Za-z]{2}| [-a-z]{2})", r"\1", answer)
    answer = re.sub(r"(?<![.\\])(?<!\\right)\.$", "", answer.strip("` \n"))
    return re.sub(r"^[*_]+(?=[^*_\s])|(?<=[^*_^\s])[*_]+$", "", answer).strip()


def as_words(answer: str) -> str:
    """The answer with LaTeX's text commands, escapes and spacing resolved."""
    text = unwrap(answer).replace("\\!", "").replace("{,}", ",")
    for _ in range(2):
        text = _TEXT_COMMAND.sub(r"\1", text)
    text = re.sub(r"\\([$%&#_])", r"\1", _SPACING.sub(" ", text))
    return " ".join(text.split())


def in_plain_characters(text: str) -> str:
    """One spelling for what Unicode can write in several: ¾, x², the digits of any script, the minus sign."""
    if text.isascii():
        return text
    text = re.sub(r"(?<=[a-z]{2} )− (?=\d)", "-", text).translate(_SAME_CHARACTERS).translate(_PUNCTUATION)
    text = _SMALL_FRACTION.sub(lambda found: "\\frac{{{}}}{{{}}}".format(*_compatible(found[0]).split("/")), text)
    for pattern, sign in ((_RAISED, "^"), (_LOWERED, "_")):
        text = pattern.sub(rf"{sign}{{\g<0>}}", text)
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), _compatible(text))
    return _SCRIPT_BOUNDARY.sub(" ", text)


def _compatible(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("⁄", "/").replace("−", "-")


def as_plain_words(answer: str) -> str:
    """The form in which answers are compared."""
    return as_words(in_plain_characters(answer))
