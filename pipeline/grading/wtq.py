"""WikiTableQuestions' own matching rule, so that scores compare with published ones.

A gold is written as the benchmark publishes it, with `|` between its items. Where an item stands for a number or a date
that its text does not spell, as `17 years` does, the instance's one alternative has the canonical form of each item.
"""

import ast
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import Gold, Match, Rules
from thinkrun.modules.answers.markup import without_latex_text
from thinkrun.modules.programs.syntax import parse

from ..records import Instance
from .answers import GoldGrader
from .official import OfficialGold

_TOLERANCE = 1e-6
_MAX_ITEM_CHARACTERS = 1000  # of one in which notes are looked for, which takes long in a huge text
_ESCAPES = {"n": "\n", "p": "|", "\\": "\\"}
_PLAIN_SIGNS = str.maketrans(dict.fromkeys("‘’`", "'") | dict.fromkeys("“”", '"') | dict.fromkeys("‐‑‒–—−", "-"))
# What may close an item without changing it: "[2]", "[note]", a footnote's sign, or " (ESP)".
_CLOSING_NOTE = re.compile(r"(?:\[\d+\]|(?<=.)\[[^\]]*\]|[•♦†‡*#+]|(?<=.) \([^)]*\))\Z", re.DOTALL)
_QUOTED = re.compile(r'"([^"]*)"')
_NUMBER = re.compile(r"[-+]?(?:\d{1,300}\.?\d{0,300}|\.\d{1,300})(?:e[-+]?\d{1,2})?", re.IGNORECASE)
# Year, month and day, with "xx" for one that is unknown.
_DATE = re.compile(r"(\d{1,9}|xx|xxxx)-(0?[1-9]|1[0-2]|xx)-(0?[1-9]|[12]\d|3[01]|xx)", re.IGNORECASE)
_SEPARATOR = re.compile(r"\\?\||\\(?:mid|vert|textbar)(?![a-z])")  # a bar, also as LaTeX writes it

_Meaning = float | tuple[int | None, ...] | str  # a number, a date, or else the normalized text


class WTQGrader(GoldGrader):
    """A grader that follows the official rule of WikiTableQuestions: the answer must have just the gold's items."""

    def read(self, gold: str, rules: Rules) -> Gold:
        return _WTQGold(gold, rules, canonical=gold)

    def match(self, answer: str, instance: Instance) -> Match:
        return _WTQGold(instance.gold, self.rules(instance), canonical=instance.golds[-1]).compare(answer)


@dataclass(frozen=True)
class _WTQGold(OfficialGold):
    """A set of items, each with its canonical form."""

    canonical: str

    def describe(self) -> str:
        return f"{self.text}, by the rule of WikiTableQuestions"

    def is_official_match(self, answer: str) -> bool:
        # Two items may have one canonical form, as 5 km and 5 mi do, and the rule would then reject the gold itself.
        if answer == self.text:
            return True
        # A bar or a bracket may also be a part of one item, as the table writes it.
        readings = (_answer_items(answer), answer.split("|"), [answer])
        return any(self._has_the_same_items(items) for items in readings)

    def usual_match(self, answer: str) -> Match:
        return read_gold(", ".join(_gold_items(self.text)), self.rules).compare(", ".join(_answer_items(answer)))

    def _has_the_same_items(self, items: Sequence[str]) -> bool:
        expected = _distinct(_gold_items(self.text), _gold_items(self.canonical))
        given = _distinct(items, items)
        if len(expected) != len(given):
            return False
        return all(
            text in given.values() or any(_is_same(meaning, other) for other in given)
            for meaning, text in expected.items()
        )


def unescaped(cell: str) -> str:
    """Returns a cell of the benchmark's files with its line breaks, bars and backslashes."""
    return re.sub(r"\\([np\\])", lambda escape: _ESCAPES[escape[1]], cell)


def canonical_forms(gold: str, canonical: str) -> tuple[str, ...]:
    """Returns an instance's alternatives: its canonical form, unless the gold itself means the same."""
    is_implied = list(map(_meaning, _gold_items(gold))) == list(map(_meaning, _gold_items(canonical)))
    return () if is_implied or not canonical else (canonical,)


def _gold_items(gold: str) -> list[str]:
    return [unescaped(item) for item in gold.split("|")]


def _answer_items(answer: str) -> list[str]:
    """Returns the items of a program's list, or of a text with bars between them, less any LaTeX."""
    if answer.startswith(("[", "(", "{")):
        match parse(answer):
            case ast.Module(body=[ast.Expr(value=ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items))]):
                with suppress(ValueError, TypeError):
                    return [str(ast.literal_eval(item)) for item in items]
    if "\\" in answer or "{,}" in answer:
        answer = without_latex_text(answer)
    return _SEPARATOR.split(answer)


def _distinct(items: Sequence[str], canonical_items: Sequence[str]) -> dict[_Meaning, str]:
    """Returns the normalized text of each item, by what it means. Of those that mean the same, the first is kept."""
    texts: dict[_Meaning, str] = {}
    for item, canonical in zip(items, canonical_items, strict=False):
        meaning = _meaning(canonical or item)
        text = _normalized(item)
        texts.setdefault(text if isinstance(meaning, str) else meaning, text)
    return texts


def _meaning(item: str) -> _Meaning:
    """Reads an item as a number or a date, or else as text. A date that has only its year is a number."""
    item = item.strip()
    if _NUMBER.fullmatch(item):
        return float(item)
    if date := _DATE.fullmatch(item):
        year, month, day = (int(part) if part.isdigit() else None for part in date.groups())
        if month or day:
            return year, month, day
        if year is not None:
            return float(year)
    return _normalized(item)


def _is_same(expected: _Meaning, given: _Meaning) -> bool:
    if isinstance(expected, float) and isinstance(given, float):
        return abs(expected - given) < _TOLERANCE
    return expected == given


def _normalized(item: str) -> str:
    """Returns an item without accents, case, closing notes, outer quotes and, last of all, a final full stop."""
    letters = [letter for letter in unicodedata.normalize("NFKD", item) if unicodedata.category(letter) != "Mn"]
    text = "".join(letters).translate(_PLAIN_SIGNS).strip()
    while len(text) <= _MAX_ITEM_CHARACTERS:
        quoted = _QUOTED.fullmatch(text)
        shorter = quoted[1] if quoted else _CLOSING_NOTE.sub("", text)
        if shorter == text:
            break
        text = shorter.strip()
    return " ".join(text.removesuffix(".").lower().split())
