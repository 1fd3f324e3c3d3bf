"""Reading a numbered list of ratings from a reply."""

import re

_NUMBER = r"-?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"
_NUMBERED = re.compile(
    r"[\s*#|>-]{0,12}(?:criterion|statement|question|[cpq])?[ _]?(\d{1,3})[*\s]*(?:[):=|]|\.(?!\d)| -(?= ))(.*)", re.I
)
_PROBABILITY = re.compile(rf"(?<![\w./-])({_NUMBER})\s*(%?)(?![\w/]|\.\d)")
_LIST = re.compile(rf"\[\s*({_NUMBER}%?(?:\s*,\s*{_NUMBER}%?)*)\s*,?\s*\]")


def numbered_lines(reply: str) -> dict[int, str]:
    """What follows each number that opens a line. Of several lines with one number, the last counts."""
    return {int(found[1]): found[2] for line in reply.split("\n") if (found := _NUMBERED.match(line))}


def read_probabilities(reply: str, count: int) -> list[float] | None:
    """From a bracketed list, else from numbered lines. None unless all are there. Their range is not checked."""
    lists = [items for found in _LIST.findall(reply) if len(items := found.split(",")) == count]
    lines = numbered_lines(reply)
    texts = lists[-1] if lists else [lines.get(number, "") for number in range(1, count + 1)]
    values = [value for text in texts if (value := _probability(text)) is not None]
    return values if len(values) == count else None


def _probability(text: str) -> float | None:
    """A line may give a reason too, so a number that opens it or has a decimal point is preferred."""
    text = text.strip("* ")
    found = list(_PROBABILITY.finditer(text))
    likely = [number for number in found if "." in number[1] or number[2]] or found
    if not likely:
        return None
    chosen = likely[0] if likely[0].start() == 0 else likely[-1]
    return float(chosen[1]) / (100 if chosen[2] else 1)
