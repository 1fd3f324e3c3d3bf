"""Finds which options a gold answer names. One notation must fit the whole table, and leave no doubt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from thinkrun.modules.answers.quantities import read_number

from ...errors import InputError
from ..tables.rows import bare_name
from .options import LETTERS, Options

# What stands between the items of "A, C", "A and C", "1/3" or "A C".
_SEPARATOR = re.compile(r"\s*(?:[,;|/&+]\s*(?:and\b)?|\band\b)\s*|\s+")
# "B", "(b)", "Option B" or "B. Paris"
_LETTER = re.compile(r"(?i:option|choice)?[ _]?\(?(?P<letter>[A-Za-z])(?:\)|[.:]|$)\s*(?P<text>.*)", re.DOTALL)
_NUMBER = re.compile(r"(\d{1,2})(?:\.0+)?")  # "2" or "2.0"
_FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
# The values of `dataset.answer_is`, and how messages explain them.
NOTATIONS = {
    "letter": "it is the option's letter or label",
    "text": "it is the option's text",
    "from_0": "0 is the first option",
    "from_1": "1 is the first option",
    "flags": "it has a 1 or a 0 for each option",
}


@dataclass(frozen=True)
class AnswerKey:
    """The gold answer of the row at `place`, as one or several items, with the row's options."""

    place: str
    items: Sequence[str]
    options: Options

    @property
    def shown(self) -> str:
        """The answer as a message quotes it."""
        return ", ".join(self.items)[:60]

    def read_as(self, notation: str) -> list[int] | None:
        """Returns the indices of the options that it names in this notation, or None if it does not fit."""
        if notation == "flags":
            return self._read_flags()
        find_option = _OPTION_FINDERS[notation]
        item_lists = [self.items]
        if len(self.items) == 1:
            item_lists += _ways_to_split(self.items[0], notation)
        for items in item_lists:
            indices = [find_option(item, self.options) for item in items]
            are_distinct = len(set(indices)) == len(indices)
            if indices and None not in indices and are_distinct:
                return [index for index in indices if index is not None]
        return None

    def _read_flags(self) -> list[int] | None:
        flags = [_FLAGS.get(item.casefold()) for item in self.items]
        if len(flags) != len(self.options.texts) or None in flags or not any(flags):
            return None
        return [index for index, flag in enumerate(flags) if flag]


def _ways_to_split(gold: str, notation: str) -> list[list[str]]:
    """Returns the ways in which one cell may name several options."""
    if notation == "text":
        return [gold.split(separator) for separator in "\n|;"]
    ways = [_SEPARATOR.split(gold.strip("[]"))]
    if notation == "letter" and gold.isalpha() and gold.isupper():
        ways.append(list(gold))  # as in "ACD"
    return ways


def _find_by_letter(gold: str, options: Options) -> int | None:
    """Finds an option by the file's label or by its letter. Any text after the letter must be that option's."""
    labels = list(map(bare_name, options.labels))
    if bare_name(gold) in labels:
        return labels.index(bare_name(gold))
    match = _LETTER.fullmatch(gold)
    if not match:
        return None
    index = LETTERS.index(match["letter"].upper())
    if index < len(options.texts) and _normalized(match["text"]) in ("", _normalized(options.texts[index])):
        return index
    return None


def _find_by_text(gold: str, options: Options) -> int | None:
    """Finds the option with the same text; failing that, with nearly the same; failing that, with the same number."""
    conversions: tuple[Callable[[str], object], ...] = (str.strip, _normalized, _numeric_value)
    for convert in conversions:
        wanted = convert(gold)
        if wanted is None:
            continue
        converted = list(map(convert, options.texts))
        if wanted in converted:
            return converted.index(wanted)
    return None


def _find_by_number(gold: str, options: Options, first_number: int) -> int | None:
    match = _NUMBER.fullmatch(gold)
    if not match:
        return None
    index = int(match[1]) - first_number
    return index if 0 <= index < len(options.texts) else None


def _normalized(text: str) -> str:
    return " ".join(text.split()).casefold().rstrip(".")


def _numeric_value(text: str) -> object:
    number = read_number(text, in_prose=False)
    return number.value if number else None


_OPTION_FINDERS: dict[str, Callable[[str, Options], int | None]] = {
    "letter": _find_by_letter,
    "text": _find_by_text,
    "from_0": partial(_find_by_number, first_number=0),
    "from_1": partial(_find_by_number, first_number=1),
}


def right_options(keys: Sequence[AnswerKey], given_notation: str | None) -> list[list[int]]:
    """Returns the indices of each key's right options, in the user's notation or else in the one that fits all keys."""
    notations = [given_notation] if given_notation else list(NOTATIONS)
    readings = {notation: _read_while_it_fits(keys, notation) for notation in notations}
    best_notation = max(readings, key=lambda notation: len(readings[notation]))
    best = readings[best_notation]
    if len(best) < len(keys):
        condition = ""
        if given_notation:
            condition = f" if, as dataset.answer_is says, {NOTATIONS[best_notation]}"
        elif best:
            condition = f" if, as in the rows above, {NOTATIONS[best_notation]}"
        key = keys[len(best)]
        raise InputError(
            f'{key.place} has the answer "{key.shown}", which is none of its {len(key.options.texts)} '
            f"options{condition}. Correct it. If the question has no options, add dataset.columns.options=false."
        )
    fitting = {notation: reading for notation, reading in readings.items() if len(reading) == len(keys)}
    for index, key in enumerate(keys):
        if any(reading[index] != best[index] for reading in fitting.values()):
            remedies = ", or ".join(f"dataset.answer_is={notation} if {NOTATIONS[notation]}" for notation in fitting)
            raise InputError(f'{key.place} has the answer "{key.shown}", which is ambiguous. Add {remedies}.')
    return best


def _read_while_it_fits(keys: Sequence[AnswerKey], notation: str) -> list[list[int]]:
    """Returns the right options of each key, up to the first that the notation does not fit."""
    reading = []
    for key in keys:
        indices = key.read_as(notation)
        if indices is None:
            break
        reading.append(indices)
    return reading
