"""Tells a table's header from a title, from a wrapper, and from its first question."""

import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...notices import note
from .rows import bare_name, column_name, missing_column

Cells = Sequence[str]
Rank = tuple[tuple[int, int], bool, int]

MAX_TITLE_ROWS = 50
# Text with a question mark, or a sentence of four or more words that ends on a full stop.
_QUESTION = re.compile(r".*[?？]|(?:\S+\s+){3,}\S+\.\s*$", re.DOTALL)


class Headerless(NamedTuple):
    """How to read a file that has no header: the index of the way to split it that fits, and its columns' names."""

    splitting: int
    names: list[str]


@dataclass(frozen=True)
class HeaderHints:
    """What is known of a table's columns before it is read.

    Attributes:
        required: The columns that it must have.
        likely: The bare names of columns that it may have.
        context: The bare names of columns that hold a context. An object that has one is no mere wrapper of rows.
        given: The names of all its columns, if the user says that it has no row of them.
    """

    required: Sequence[str] = ()
    likely: frozenset[str] = frozenset()
    context: frozenset[str] = frozenset()
    given: Sequence[str] = ()

    def matches(self, names: Iterable[str]) -> tuple[int, int]:
        """Returns how many of the required columns these names have, and how many of the likely ones."""
        columns = set(map(column_name, names))
        required = columns.intersection(self.required)
        likely = self.likely & set(map(bare_name, columns))
        return len(required), len(likely)

    def rank(self, names: Sequence[str], row_number: int) -> Rank:
        """Returns a sort key that is highest for the row most likely to be the header.

        Of rows with equally many matches, one of several cells beats a title, and then the earliest wins.
        """
        has_several_cells = sum(map(bool, names)) > 1
        return self.matches(names), has_several_cells, -row_number

    def check_required(self, path: Path, columns: Sequence[str]) -> None:
        """Refuses a file whose columns lack a required one."""
        for name in self.required:
            if name not in columns:
                raise missing_column(path, f'column "{name}"', columns)

    def find_headerless(self, path: Path, splittings: Sequence[Sequence[Cells]]) -> Headerless | None:
        """Returns how to read the file if it has no header, and else None.

        `splittings` has the file's first rows once for each way of splitting them into cells.
        """
        for index, first_rows in enumerate(splittings):
            rows = [_without_padding(row) for row in first_rows if any(row)]
            if self.given:
                if rows and max(map(len, rows)) == len(self.given):
                    return Headerless(index, list(map(column_name, self.given)))
            elif names := self._guess_names(rows):
                note(f"{path} has no header, so its columns are read as: {', '.join(names)}.")
                return Headerless(index, names)
        if self.given:
            raise InputError(f"dataset.header has {len(self.given)} names, but {path} has another number of columns.")
        return None

    def _guess_names(self, rows: list[Cells]) -> list[str] | None:
        """Returns the columns' names if the rows have a layout that needs no header.

        There are two: a question and its answer; or a question, its options and the right letter.
        """
        if self.required or not rows or not _QUESTION.match(rows[0][0]):
            return None
        if any(any(self.matches(row)) for row in rows):
            return None
        width = len(rows[0])
        if not all(0 < len(row) <= width for row in rows):
            return None
        if width == 2:
            return ["question", "answer"]
        option_count = max(0, width - 2)
        letters = list(string.ascii_lowercase[:option_count])
        if len(letters) > 1 and all(column_name(row[-1]) in letters for row in rows):
            return ["question", *letters, "answer"]
        return None


def _without_padding(row: Cells) -> Cells:
    """Returns a row without the empty cells that spreadsheets add at its end."""
    last_filled = max(index for index, cell in enumerate(row) if cell)
    return row[: last_filled + 1]
