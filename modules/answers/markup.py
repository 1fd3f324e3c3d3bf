"""Removing the LaTeX and Markdown that wrap an answer, and giving its characters one spelling."""

import re
import unicodedata
from typing import NamedTuple

# "$$x$$", "$x$", "\(x\)" or "\[x\]".
# Dollar signs also mean money: a closing one follows no space and precedes no digit.
MATH_SPAN = re.compile(
    r"\$\$(.{1,2000}?)\$\$|(?<!\\)\$((?:\\\$|[^$]){1,2000}?)(?<![\s\\])\$(?!\d)"
    r"|\\\(((?:(?!\\\().){1,2000}?)\\\)|\\\[((?:(?!(?<!\\)\\\[).){1,2000}?)\\\]",
    re.DOTALL,
)
# "**seven**", but not Python's power operator, which follows an operand: `2**3 + 4**5`.
BOLD_SPAN = re.compile(r"(?<![\w)\]])\*\*(?=\S)([^*\n]{1,300}?)(?<=\S)\*\*(?![\w(])")
# "*seven*", but not a product: `2*x*y`.
_ITALIC_SPAN = re.compile(r"(?<![^\s(])\*([^\W\d][^*\n]{0,300}?)(?<=\S)\*(?![\w(*])")
# In "Answer: 7** (not 8)", bold type that opened before the answer closes right after it.
_LEFTOVER_BOLD = re.compile(r"^([^*]+)\*\*(?=,| \([A-Za-z]{2}| [-a-z]{2})")
# The stop of "seven.", but not that of an ellipsis or of LaTeX's `\right.`
_FINAL_STOP = re.compile(r"(?<![.\\])(?<!\\right)\.$")
# Emphasis that is left at either end: "**7", "7_". The star of `z^*` stays.
_EDGE_EMPHASIS = re.compile(r"^[*_]+(?=[^*_\s])|(?<=[^*_^\s])[*_]+$")

# The opening "\boxed{", or all of a box without braces, "\boxed 7", whose content is the group.
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*(?:\{|(?<=\s)([^\s$]+))")
# A brace, or an escaped character such as "\{", which is matched so that it is skipped.
_BRACE = re.compile(r"\\.|[{}]")
# "\text{km}", "\mathbf{7}"
_TEXT_COMMAND = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it|tt)|mbox|operatorname)\s*\{([^{}]*)\}")
# "\,", "\quad", "~"
_SPACING = re.compile(r"(?<!\\)\\(?:[,;: ]|q?quad\b)|~")
# Dashes, curly quotation marks and special spaces, with the ASCII character for each.
_LOOK_ALIKES = str.maketrans("−–—‑’‘“”\u00a0\u202f\u2009", "----''\"\"   ")
# The punctuation of other scripts, and invisible characters.
_PUNCTUATION = str.maketrans(
    {"。": ". ", "।": ". ", "，": ",", "、": ", ", "،": ", ", "∕": "/", "º": "°", "˚": "°", "\u200b": "", "\u200e": ""}
    | dict.fromkeys("‐‒˗➖", "-")
    | dict.fromkeys("「」『』«»„", '"')
    | {"【": "[", "】": "]"}
)
# "¾", "³/₁₆"
_SMALL_FRACTION = re.compile("[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,9}[⁄/][₀-₉]{1,9}")
# The power of "x²" or "10⁻³".
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹ⁿ]+")
# The index of "H₂O".
_SUBSCRIPT = re.compile("[₀-₉]+")
# Thai, Japanese, Chinese and Korean set no space around a number or a letter, as in "答案是7个".
_UNSPACED = "[\u0e01-\u0e4e\u3041-\u9fff\uac00-\ud7a3]"
_SCRIPT_BOUNDARY = re.compile(rf"(?<={_UNSPACED})(?=[-(A-Za-z0-9])|(?<=[A-Za-z0-9)%])(?={_UNSPACED})")


class Box(NamedTuple):
    """What a `\\boxed{...}` holds, and where the whole command starts and ends in its text."""

    content: str
    start: int
    end: int


def find_boxes(text: str) -> list[Box]:
    """Returns every complete `\\boxed{...}`, in order. A box inside another is part of that one's content."""
    if "box" not in text:
        return []
    boxes = []
    closing_braces = _closing_braces(text)
    position = 0
    while opening := _BOX.search(text, position):
        position = opening.end()
        if unbraced_content := opening[1]:
            boxes.append(Box(unbraced_content.rstrip(".,"), opening.start(), position))
        elif closing := closing_braces.get(opening.end() - 1):
            position = closing + 1
            boxes.append(Box(text[opening.end() : closing].strip(), opening.start(), position))
    return boxes


def _closing_braces(text: str) -> dict[int, int]:
    """Returns the position of each closing brace, by the position of the brace that it closes."""
    closing = {}
    unclosed = []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            unclosed.append(brace.start())
        elif brace[0] == "}" and unclosed:
            closing[unclosed.pop()] = brace.start()
    return closing


def span_content(span: re.Match[str]) -> str:
    """Returns the text between the delimiters of a bold, italic or math span."""
    return next(group for group in span.groups() if group is not None).strip()


def unwrap(answer: str) -> str:
    """Removes boxes, bold, italics, backticks, math delimiters and a final full stop."""
    answer = answer.translate(_LOOK_ALIKES).strip()
    for box in reversed(find_boxes(answer)):
        answer = answer[: box.start] + box.content + answer[box.end :]
    for span in (BOLD_SPAN, _ITALIC_SPAN, MATH_SPAN):
        answer = span.sub(span_content, answer)
    answer = _LEFTOVER_BOLD.sub(r"\1", answer)
    answer = _FINAL_STOP.sub("", answer.strip("` \n"))
    return _EDGE_EMPHASIS.sub("", answer).strip()


def as_words(answer: str) -> str:
    """Unwraps the answer and resolves LaTeX's text commands, spacing and escapes: `5\\,\\text{km}` is "5 km"."""
    return without_latex_text(unwrap(answer))


def without_latex_text(text: str) -> str:
    """Resolves LaTeX's text commands, spacing and escapes, and leaves single spaces."""
    text = text.replace("\\!", "").replace("{,}", ",")
    # Twice, for one command inside another.
    for _ in range(2):
        text = _TEXT_COMMAND.sub(r"\1", text)
    text = _SPACING.sub(" ", text)
    text = re.sub(r"\\([$%&#_])", r"\1", text)
    return " ".join(text.split())


def in_plain_characters(text: str) -> str:
    """Gives one spelling to what Unicode can write in several: ¾, x², the digits of any script, the minus sign."""
    if text.isascii():
        return text
    # After a word, Unicode's minus sign belongs to the number even if a space parts them.
    text = re.sub(r"(?<=[a-z]{2} )− (?=\d)", "-", text)
    text = text.translate(_LOOK_ALIKES).translate(_PUNCTUATION)
    text = _SMALL_FRACTION.sub(_as_latex_fraction, text)
    text = _SUPERSCRIPT.sub(r"^{\g<0>}", text)
    text = _SUBSCRIPT.sub(r"_{\g<0>}", text)
    text = _normalize(text)
    # Normalizing leaves the digits of other scripts, such as ७, as they are.
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    return _SCRIPT_BOUNDARY.sub(" ", text)


def _as_latex_fraction(fraction: re.Match[str]) -> str:
    numerator, denominator = _normalize(fraction[0]).split("/")
    return rf"\frac{{{numerator}}}{{{denominator}}}"


def _normalize(text: str) -> str:
    """Applies Unicode's compatibility forms, which turn ² into 2, and ¾ into 3/4."""
    return unicodedata.normalize("NFKC", text).replace("⁄", "/").replace("−", "-")


def as_plain_words(answer: str) -> str:
    """Returns the form in which answers are compared: plain characters, and no markup."""
    return as_words(in_plain_characters(answer))
