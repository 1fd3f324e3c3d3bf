"""Text for people to read."""

import importlib.metadata
import json
import re
from functools import cache
from typing import Any

MAX_QUESTION_CHARACTERS = 2_000_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@cache
def version() -> str:
    return importlib.metadata.version("thinkrun")


def printable(text: str) -> str:
    """Control characters in a question or a reply must not drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def one_line(thing: object, most: int = 200) -> str:
    """An exception that has no message goes by its name."""
    return " ".join(str(thing).split())[:most] or type(thing).__name__ * isinstance(thing, BaseException)


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${amount:.4f}"


def natural(text: str) -> list[tuple[int, float, str]]:
    """A sort key that puts 2 before 10."""
    parts = re.findall(r"\d{1,30}(?:\.\d{1,30})?|\D+", text)
    return [(0, float(part), "") if part[0].isdecimal() else (1, 0, part) for part in parts]


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Nested settings as keys and values of the command line."""
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, bool):
            flat[f"{prefix}{key}"] = json.dumps(value)
        else:
            flat[f"{prefix}{key}"] = str(value)
    return flat
