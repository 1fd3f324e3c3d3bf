"""Reading a numbered list of ratings from a reply."""

import re

_NUMBER = r"-?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"

# A line such as "3: 0.8", "**Criterion 3** - likely" or "| 3 | 0.8 |". The groups are the number and what follows.
_MARKDOWN = r"[\s*#|>-]{0,12}"
_LABEL = r"(?:criterion|statement|question|[cpq])?[ _]?"
_SEPARATOR = r"[*\s]*(?:[):=|]|\.(?!\d)| -(?= ))"
_NUMBERED_LINE = re.compile(rf"{_MARKDOWN}{_LABEL}(\d{{1,3}}){_SEPARATOR}(.*)", re.IGNORECASE)

# A figure such as "0.8" or "80%" that is no part of a word, a fraction or a longer number.
_PROBABILITY = re.compile(rf"(?<![\w./-])(?P<number>{_NUMBER})\s*(?P<percent>%?)(?![\w/]|\.\d)")
# A list such as "[0.8, 0.1, 35%]". The group is what the brackets hold.
_BRACKETED_LIST = re.compile(rf"\[\s*({_NUMBER}%?(?:\s*,\s*{_NUMBER}%?)*)\s*,?\s*\]")


def numbered_lines(reply: str) -> dict[int, str]:
    """Returns what follows each number that opens a line. Of several lines with one number, the last counts."""
    texts = {}
    for line in reply.split("\n"):
        if match := _NUMBERED_LINE.match(line):
            number, text = match.groups()
            texts[int(number)] = text
    return texts


def read_probabilities(reply: str, count: int) -> list[float] | None:
    """Reads `count` probabilities from a reply; None unless all are there. Their range is not checked."""
    probabilities = []
    for text in _rating_texts(reply, count):
        probability = _read_probability(text)
        if probability is None:
            return None
        probabilities.append(probability)
    return probabilities


def _rating_texts(reply: str, count: int) -> list[str]:
    """Returns the text of each rating: from the last bracketed list of the right length, else from numbered lines."""
    for bracketed in reversed(_BRACKETED_LIST.findall(reply)):
        items: list[str] = bracketed.split(",")
        if len(items) == count:
            return items
    lines = numbered_lines(reply)
    return [lines.get(number, "") for number in range(1, count + 1)]


def _read_probability(text: str) -> float | None:
    """Reads the probability in one rating, which may give a reason with numbers of its own.

    Decimals and percentages come before whole numbers. Of those, one that opens the text is taken, else the last.
    """
    figures = list(_PROBABILITY.finditer(text.strip("* ")))
    if not figures:
        return None
    fractional = [figure for figure in figures if "." in figure["number"] or figure["percent"]]
    candidates = fractional or figures
    chosen = candidates[0] if candidates[0].start() == 0 else candidates[-1]
    value = float(chosen["number"])
    return value / 100 if chosen["percent"] else value
