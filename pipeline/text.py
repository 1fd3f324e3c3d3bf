"""Formats values as text for people to read."""

import importlib.metadata
import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

MAX_QUESTION_CHARACTERS = 2_000_000

# All control characters but the tab and the line break.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Splits "k=2.5 of 10" into "k=", "2.5", " of " and "10".
_NUMBER_OR_WORDS = re.compile(r"\d{1,30}(?:\.\d{1,30})?|\D+")
# Text that a spreadsheet would run as a formula, after any apostrophes.
_START_OF_A_FORMULA = re.compile(
    r"'*(?:\s*[=@]"
    r"|\s*[-+](?!\d+(?:\.\d+)?$)"  # a sign, unless the text is a plain number such as -1.5
    r"|[\t\r])"
)


@cache
def version() -> str:
    """Returns the installed version of thinkrun."""
    return importlib.metadata.version("thinkrun")


def printable(text: str) -> str:
    """Replaces control characters, so that those in a question or a reply cannot drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def for_spreadsheet(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula, or that looks as if it had got one."""
    return f"'{text}" if _START_OF_A_FORMULA.match(text) else text


def from_spreadsheet(text: str) -> str:
    """Undoes `for_spreadsheet`."""
    return text.removeprefix("'") if _START_OF_A_FORMULA.match(text) else text


def one_line(thing: object, most: int = 200) -> str:
    """Returns the text of something on one line, of at most `most` characters.

    An exception that has no message goes by its name.
    """
    text = " ".join(str(thing).split())[:most]
    if not text and isinstance(thing, BaseException):
        return type(thing).__name__
    return text


def shortened(text: str, most: int) -> str:
    """Returns a text of at most `most` characters, which ends in "…" if it was cut."""
    return text if len(text) <= most else text[: most - 1] + "…"


def first_few(names: Sequence[str], most: int) -> str:
    """Returns the names with commas between them. If there are over `most`, "..." stands for the rest."""
    shown = [*names[:most], "..."] if len(names) > most else names
    return ", ".join(shown)


def dollars(amount: float | None) -> str:
    """Formats an amount as "$1,234.50", a small one as "$0.0123", and None as "unknown"."""
    if amount is None:
        return "unknown"
    if amount >= 1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}"


def calls_text(count: int) -> str:
    return "1 call" if count == 1 else f"{count} calls"


def paid_text(paid: float | None, unconfirmed: float) -> str:
    """Returns the dollars that were paid, marked if a part of them is only a worst case."""
    return f"up to {dollars(paid)}" if paid and unconfirmed else dollars(paid)


def natural(text: str) -> list[tuple[int, float, str]]:
    """Returns a key for natural sorting, which puts 2 before 10, and numbers before words."""
    key = []
    for part in _NUMBER_OR_WORDS.findall(text):
        if part[0].isdecimal():
            key.append((0, float(part), ""))
        else:
            key.append((1, 0, part))
    return key


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Returns nested settings as the command line spells them: {"a": {"b": True}} as {"a.b": "true"}."""
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, bool):
            flat[f"{prefix}{key}"] = json.dumps(value)
        else:
            flat[f"{prefix}{key}"] = str(value)
    return flat
