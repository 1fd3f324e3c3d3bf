"""Protects texts from MLflow, which shows every string as Markdown, so that 2*3*4 would read 234."""

import json
import re
from contextlib import suppress

_SHORTEST_FENCE = 3

# One line of words, with single spaces and only the signs that mean nothing in Markdown.
_WORD = r"""(?:[^\W_]|(?<=[^\W_])_|[-+=^%$/.,;:?!(){}'"]|\\(?=[A-Za-z]))+"""
_PLAIN_LINE = re.compile(rf"{_WORD}(?: {_WORD})*")
_LIST_OR_RULE = re.compile(r"(?:[-+]|\d+[.)])(?: |$)|[- ]+$")
_SIGN = re.compile(r"[\\`*\[\]<>|&~#]|(?<![^\W_])_")


def verbatim(text: str, language: str = "text") -> str:
    """Returns a text in a code fence, unless Markdown is sure to leave it as it is."""
    is_plain = _PLAIN_LINE.fullmatch(text) and not _LIST_OR_RULE.match(text)
    return text if is_plain or not text else fenced(text, language)


def fenced(text: str, language: str = "text") -> str:
    most_backticks = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(_SHORTEST_FENCE, most_backticks + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def as_message(text: str) -> str:
    """Returns the text of a chat message, such that MLflow shows it as it is."""
    # MLflow writes a message that is JSON anew, which turns 1.50 into 1.5 and rounds a long number.
    with suppress(ValueError, RecursionError):
        json.loads(text, parse_int=str)
        return fenced(text)
    return verbatim(text)


def as_paragraph(text: str) -> str:
    """Returns sentences with their signs escaped. Unlike a fence, a paragraph wraps."""
    return _SIGN.sub(lambda sign: f"&#{ord(sign[0])};", text)
