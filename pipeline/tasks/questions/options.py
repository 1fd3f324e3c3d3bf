"""The options of a multiple-choice question: found in a row, shuffled and listed."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ..selection import chance
from ..tables.rows import Row, as_text, structured
from .cells import trusted
from .references import may_refer_to_another, sums_up_the_others

LETTERS = string.ascii_uppercase
_MARK = re.compile(r"(?:\(([A-Za-z])\)|([A-Za-z])(?: ?\)|[.:]))\s*")


@dataclass(frozen=True)
class Options:
    """`labels` are the file's own names for them, and `lines` its own lettered lines, if it has either."""

    texts: list[str]
    labels: Sequence[str] = ()
    lines: Sequence[str] = ()

    def order(self, seed: int | None, question: str) -> list[int]:
        """The options by their new places. All stay where they are if one may refer to another."""
        if seed is None or any(map(may_refer_to_another, self.texts)):
            return list(range(len(self.texts)))
        return self.dealt(seed, question)

    def dealt(self, seed: int, question: str) -> list[int]:
        """The options in a random order, but with those such as "None of the above" last."""
        drawn = sorted(range(len(self.texts)), key=lambda n: chance("options", seed, question, self.texts[n], n))
        closing = [n for n in drawn if sums_up_the_others(self.texts[n])]
        # By their texts, "All of the above" comes before "None of the above".
        return [n for n in drawn if n not in closing] + sorted(closing, key=lambda n: self.texts[n].casefold())

    def listed(self, order: Sequence[int]) -> str:
        if self.lines and list(order) == sorted(order):
            return "\n".join(self.lines)
        return "\n".join(f"({letter}) {self.texts[n]}" for letter, n in zip(LETTERS, order, strict=False))

    def are_in(self, text: str) -> bool:
        """Whether the text lists them already, under the same letters."""
        return all(option in text for option in self.texts) and all(
            re.search(rf"(?<!\w)(?i:{letter})\W{{1,5}}{re.escape(option)}", text)
            for letter, option in zip(LETTERS, self.texts, strict=False)
        )


def options_in(row: Row, columns: Sequence[str]) -> Options | None:
    """None for a row that has none, which is then an open question."""
    if len(columns) == 1:
        labels, texts = _of_one_cell(structured(row.value(columns[0])))
    else:
        labels, texts = list(columns), [trusted(row, column) for column in columns]
    while texts and not texts[-1]:
        texts.pop()
    if not texts:
        return None
    if not (2 <= len(texts) <= len(LETTERS) and all(texts)):
        fault = "an empty option" if "" in texts else f"{len(texts)} options" if texts[1:] else "only one option"
        raise InputError(
            f'{row.place} has {fault} in "{columns[0]}". Give 2 to {len(LETTERS)}, as a list or one on each line. '
            "If these are no options, add dataset.columns.options=false."
        )
    marks = [_MARK.match(text) for text in texts]
    letters = [mark and mark.end() < len(mark.string) and "".join(mark.groups("")) for mark in marks]
    if [str(letter).upper() for letter in letters] != list(LETTERS[: len(texts)]):
        return Options(texts, labels)
    bare = [_MARK.sub("", text, count=1) for text in texts]
    return Options(bare, labels, texts if all(re.match(r"\(?[A-Z][).:]", text) for text in texts) else ())


def with_wrong(row: Row, right: str, columns: Sequence[str]) -> Options:
    """The right one comes first."""
    cells = [structured(row.value(column)) for column in columns]
    is_list = len(cells) == 1 and isinstance(cells[0], list)
    wrong = list(filter(None, map(as_text, cells[0]) if is_list else (trusted(row, name) for name in columns)))
    if not 0 < len(wrong) < len(LETTERS):
        raise InputError(f'{row.place} has {len(wrong)} wrong options in "{columns[0]}". Give 1 to {len(LETTERS) - 1}.')
    return Options([right, *wrong])


def _of_one_cell(value: Any) -> tuple[list[str], list[str]]:
    match value:
        case {"text": list(texts)} | {"choices": list(texts)}:
            return list(map(as_text, value.get("label") or ())), list(map(as_text, texts))
        case dict():
            held = {name: as_text(text) for name, text in value.items() if text is not None}
            if all(len(name) == 1 for name in held) and not set(held.values()) <= {"0", "1"}:
                return sorted(held), [held[name] for name in sorted(held)]
            is_scored = set(held.values()) <= {"0", "1", "0.0", "1.0"} and not set(held) <= set(LETTERS)
            return ([], list(held)) if is_scored else (list(held), list(held.values()))
        case [{"text": _}, *_] if all(isinstance(item, dict) for item in value):
            return [as_text(item.get("label")) for item in value], [as_text(item.get("text")) for item in value]
        case list():
            return [], list(map(as_text, value))
    return [], _split(as_text(value))


def _split(text: str) -> list[str]:
    """At the letters, if it opens with the first; else at line ends or bars."""
    starts: list[int] = []
    for letter in LETTERS if _MARK.match(text) else ():
        mark = re.compile(rf"(?:^|(?<=[\s,;|]))\(?{letter if text.lstrip('(')[0].isupper() else letter.lower()} ?[).:]")
        if not (found := mark.search(text, starts[-1] + 1 if starts else 0)):
            break
        starts.append(found.start())
    if starts[1:] and starts[0] == 0:
        return [
            text[start:end].strip(" \n\t,;|").removesuffix("\\\\")
            for start, end in zip(starts, [*starts[1:], None], strict=True)
        ]
    return [part.strip() for part in re.split(r"\n+" if "\n" in text else r"\|", text)]
