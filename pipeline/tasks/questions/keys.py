"""Which options a gold answer names. One reading must fit the whole table, and leave no doubt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thinkrun.modules.answers.quantities import read_number

from ...errors import InputError
from ..tables.rows import bare_name
from .options import LETTERS, Options

_SEPARATOR = re.compile(r"\s*(?:[,;|/&+]\s*(?:and\b)?|\band\b)\s*|\s+")
_LETTER = re.compile(r"(?i:option|choice)?[ _]?\(?([A-Za-z])(?:\)|[.:]|$)\s*(.*)", re.DOTALL)
_FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
MEANINGS = {
    "letter": "it is the option's letter or label",
    "text": "it is the option's text",
    "from_0": "0 is the first option",
    "from_1": "1 is the first option",
    "flags": "it has a 1 or a 0 for each option",
}


@dataclass(frozen=True)
class Key:
    """The gold of one row, as one or several items."""

    place: str
    items: Sequence[str]
    options: Options

    def read_as(self, kind: str) -> list[int] | None:
        if kind == "flags":
            flags = [_FLAGS.get(item.casefold()) for item in self.items]
            is_flags = len(flags) == len(self.options.texts) and None not in flags
            return ([n for n, flag in enumerate(flags) if flag] or None) if is_flags else None
        for items in (self.items, *([] if self.items[1:] else _parts(self.items[0], kind))):
            places = [_READERS[kind](item, self.options) for item in items]
            if places and None not in places and len(set(places)) == len(places):
                return [place for place in places if place is not None]
        return None


def _parts(gold: str, kind: str) -> list[list[str]]:
    """The ways in which one cell may hold several."""
    if kind == "text":
        return [gold.split(separator) for separator in "\n|;"]
    return [
        _SEPARATOR.split(gold.strip("[]")),
        *[list(gold)] * (kind == "letter" and gold.isalpha() and gold.isupper()),
    ]


def _by_letter(gold: str, options: Options) -> int | None:
    labels = list(map(bare_name, options.labels))
    if bare_name(gold) in labels:
        return labels.index(bare_name(gold))
    if not (found := _LETTER.fullmatch(gold)) or (place := LETTERS.index(found[1].upper())) >= len(options.texts):
        return None
    return place if _plain(found[2]) in ("", _plain(options.texts[place])) else None


def _by_text(gold: str, options: Options) -> int | None:
    forms: tuple[Callable[[str], object], ...] = (str.strip, _plain, _value)
    for form in forms:
        if (wanted := form(gold)) is not None and wanted in (texts := list(map(form, options.texts))):
            return texts.index(wanted)
    return None


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold().rstrip(".")


def _value(text: str) -> object:
    return number.value if (number := read_number(text, in_prose=False)) else None


def _by_number(first: int) -> Callable[[str, Options], int | None]:
    def read(gold: str, options: Options) -> int | None:
        found = re.fullmatch(r"(\d{1,2})(?:\.0+)?", gold)
        return int(found[1]) - first if found and 0 <= int(found[1]) - first < len(options.texts) else None

    return read


_READERS = {"letter": _by_letter, "text": _by_text, "from_0": _by_number(0), "from_1": _by_number(1)}


def right_options(keys: Sequence[Key], asked: str | None) -> list[list[int]]:
    readings: dict[str, list[list[int]]] = {}
    for kind in [asked] if asked else MEANINGS:
        readings[kind] = []
        for key in keys:
            if (places := key.read_as(kind)) is None:
                break
            readings[kind].append(places)
    best = max(readings, key=lambda kind: len(readings[kind]))
    if len(readings[best]) < len(keys):
        key = keys[len(readings[best])]
        how = f" if, as {'dataset.answer_is says' if asked else 'in the rows above'}, {MEANINGS[best]}"
        raise InputError(
            f'{key.place} has the answer "{", ".join(key.items)[:60]}", which is none of its {len(key.options.texts)} '
            f"options{how * bool(asked or readings[best])}. Correct it. If the question has no options, add "
            "dataset.columns.options=false."
        )
    fitting = {kind: places for kind, places in readings.items() if len(places) == len(keys)}
    for n, key in enumerate(keys):
        if any(places[n] != readings[best][n] for places in fitting.values()):
            ways = ", or ".join(f"dataset.answer_is={kind} if {MEANINGS[kind]}" for kind in fitting)
            raise InputError(
                f'{key.place} has the answer "{", ".join(key.items)[:60]}", which is ambiguous. Add {ways}.'
            )
    return readings[best]
