"""Finds the options of a multiple-choice question in a row, and shuffles and lists them."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ..selection import chance
from ..tables.rows import Row, as_text, structured
from .cells import trusted_text
from .references import may_refer_to_another, sums_up_the_others

LETTERS = string.ascii_uppercase
# The letter before an option: "(A) ", "A) ", "a ) ", "A. " or "A: "
_LETTER_PREFIX = re.compile(r"(?:\(([A-Za-z])\)|([A-Za-z])(?: ?\)|[.:]))\s*")
_CAPITAL_PREFIX = re.compile(r"\(?[A-Z][).:]")


@dataclass(frozen=True)
class Options:
    """The options of one question. An order is a list of their indices, in the sequence in which they are shown.

    Attributes:
        texts: The options, without letters.
        labels: The file's own names for them, if it has any.
        lines: The file's own lettered lines, if it has any.
    """

    texts: list[str]
    labels: Sequence[str] = ()
    lines: Sequence[str] = ()

    def original_order(self) -> list[int]:
        return list(range(len(self.texts)))

    def shown_order(self, seed: int | None, question: str) -> list[int]:
        """Returns a shuffled order if there is a seed. All stay where they are if one may refer to another."""
        if seed is None or any(map(may_refer_to_another, self.texts)):
            return self.original_order()
        return self.shuffled_order(seed, question)

    def shuffled_order(self, seed: int, question: str) -> list[int]:
        """Returns a random order, but with options such as "None of the above" last."""
        order = self.original_order()
        order.sort(key=lambda index: chance("options", seed, question, self.texts[index], index))
        closing = [index for index in order if sums_up_the_others(self.texts[index])]
        # By their texts, "All of the above" comes before "None of the above".
        closing.sort(key=lambda index: self.texts[index].casefold())
        return [index for index in order if index not in closing] + closing

    def listed(self, order: Sequence[int]) -> str:
        """Returns a lettered line for each option. In their original order, they keep the file's own lines."""
        if self.lines and list(order) == sorted(order):
            return "\n".join(self.lines)
        return "\n".join(f"({letter}) {self.texts[index]}" for letter, index in zip(LETTERS, order, strict=False))

    def are_listed_in(self, text: str) -> bool:
        """Returns whether the text lists them already, under the same letters."""
        # This test is much quicker than the one below, and settles most questions.
        if not all(option in text for option in self.texts):
            return False
        return all(
            re.search(rf"(?<!\w)(?i:{letter})\W{{1,5}}{re.escape(option)}", text)
            for letter, option in zip(LETTERS, self.texts, strict=False)
        )


def options_in(row: Row, columns: Sequence[str]) -> Options | None:
    """Returns a row's options, from one column or from one each. It is None for an open question, which has none."""
    if len(columns) == 1:
        labels, texts = _labels_and_texts(structured(row.value(columns[0])))
    else:
        labels = list(columns)
        texts = [trusted_text(row, column) for column in columns]
    while texts and not texts[-1]:
        texts.pop()
    if not texts:
        return None
    if fault := _fault_in(texts):
        raise InputError(
            f'{row.place} has {fault} in "{columns[0]}". Give 2 to {len(LETTERS)}, as a list or one on each line. '
            "If these are no options, add dataset.columns.options=false."
        )
    if [_leading_letter(text) for text in texts] != list(LETTERS[: len(texts)]):
        return Options(texts, labels)
    unlettered = [_LETTER_PREFIX.sub("", text, count=1) for text in texts]
    if all(map(_CAPITAL_PREFIX.match, texts)):
        return Options(unlettered, labels, lines=texts)
    return Options(unlettered, labels)


def options_from_wrong(row: Row, right: str, columns: Sequence[str]) -> Options:
    """Returns the right answer, and then the wrong ones that the row has in these columns."""
    first_cell = structured(row.value(columns[0]))
    if len(columns) == 1 and isinstance(first_cell, list):
        texts = list(map(as_text, first_cell))
    else:
        texts = [trusted_text(row, column) for column in columns]
    wrong = [text for text in texts if text]
    if not 0 < len(wrong) < len(LETTERS):
        raise InputError(f'{row.place} has {len(wrong)} wrong options in "{columns[0]}". Give 1 to {len(LETTERS) - 1}.')
    return Options([right, *wrong])


def _fault_in(texts: list[str]) -> str | None:
    """Says why these texts cannot be a question's options, if they cannot."""
    if "" in texts:
        return "an empty option"
    if len(texts) == 1:
        return "only one option"
    if len(texts) > len(LETTERS):
        return f"{len(texts)} options"
    return None


def _leading_letter(option: str) -> str | None:
    """Returns "B" for "(b) Paris". It is None if the option has no such letter, or nothing after it."""
    prefix = _LETTER_PREFIX.match(option)
    if prefix is None or prefix.end() == len(option):
        return None
    return (prefix[1] or prefix[2]).upper()


def _labels_and_texts(value: Any) -> tuple[list[str], list[str]]:
    """Reads a cell that holds all the options. The labels are empty if it has none."""
    match value:
        case {"text": list(texts)} | {"choices": list(texts)}:
            labels = value.get("label") or ()
            return list(map(as_text, labels)), list(map(as_text, texts))
        case dict():
            return _from_mapping({name: as_text(text) for name, text in value.items() if text is not None})
        case [{"text": _}, *_] if all(isinstance(item, dict) for item in value):
            return [as_text(item.get("label")) for item in value], [as_text(item.get("text")) for item in value]
        case list():
            return [], list(map(as_text, value))
    return [], _split_options(as_text(value))


def _from_mapping(mapping: dict[str, str]) -> tuple[list[str], list[str]]:
    """Reads texts by their labels, as in {"A": "Paris"}, or scores by their texts, as in {"Paris": 1}."""
    values = set(mapping.values())
    has_short_labels = all(len(name) == 1 for name in mapping)
    if has_short_labels and not values <= {"0", "1"}:
        labels = sorted(mapping)
        return labels, [mapping[label] for label in labels]
    holds_scores = values <= {"0", "1", "0.0", "1.0"} and not set(mapping) <= set(LETTERS)
    if holds_scores:
        return [], list(mapping)
    return list(mapping), list(mapping.values())


def _split_options(text: str) -> list[str]:
    """Splits a text at its letters, if it opens with the first; else at line ends or bars."""
    starts = _letter_positions(text)
    if len(starts) > 1 and starts[0] == 0:
        ends = [*starts[1:], len(text)]
        options = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        # Two backslashes end a line in LaTeX.
        return [option.strip(" \n\t,;|").removesuffix("\\\\") for option in options]
    separator = r"\n+" if "\n" in text else r"\|"
    return [option.strip() for option in re.split(separator, text)]


def _letter_positions(text: str) -> list[int]:
    """Returns where "(A)", "(B)" and so on start, for as long as they follow each other."""
    if not _LETTER_PREFIX.match(text):
        return []
    uses_capitals = text.lstrip("(")[0].isupper()
    positions = []
    search_from = 0
    for letter in LETTERS if uses_capitals else LETTERS.lower():
        prefix = re.compile(rf"(?:^|(?<=[\s,;|]))\(?{letter} ?[).:]").search(text, search_from)
        if not prefix:
            break
        positions.append(prefix.start())
        search_from = prefix.start() + 1
    return positions
