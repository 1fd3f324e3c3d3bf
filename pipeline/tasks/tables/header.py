"""Telling a table's header from a title, from a wrapper, and from its first question."""

import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...notices import note
from .rows import bare_name, column_name, missing_column

MAX_TITLE_ROWS = 50
_QUESTION = re.compile(r".*[?？]|(?:\S+\s+){3,}\S+\.\s*$", re.DOTALL)


@dataclass(frozen=True)
class Header:
    """What is known of a table's columns before it is read.

    Attributes:
        required: The columns that it must have.
        likely: The bare names of columns that it may have.
        shared: The bare names of columns that hold a context. An object that has one is no mere wrapper of rows.
        given: The names of all its columns, if the user says that it has no row of them.
    """

    required: Sequence[str] = ()
    likely: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()
    given: Sequence[str] = ()

    def merit(self, names: Iterable[str]) -> tuple[int, int]:
        """How many of the required columns these names have, and how many of the likely ones."""
        found = set(map(column_name, names))
        return len(found.intersection(self.required)), len(self.likely & set(map(bare_name, found)))

    def rank(self, names: Sequence[str], line: int) -> tuple[tuple[int, int], bool, int]:
        """Of lines with equal merit, one of several cells beats a title, and then the earliest wins."""
        return self.merit(names), sum(map(bool, names)) > 1, -line

    def check(self, path: Path, found: Sequence[str]) -> None:
        if missing := [name for name in self.required if name not in found]:
            raise missing_column(path, f'column "{missing[0]}"', found)

    def of_no_header(self, path: Path, ways: Sequence[Sequence[Sequence[str]]]) -> tuple[int, list[str]] | None:
        """For a file without a header: which of these ways to split its first lines fits, and the columns' names."""
        for number, lines in enumerate(ways):
            rows = [_trimmed(line) for line in lines if any(line)]
            if self.given and rows and max(map(len, rows)) == len(self.given):
                return number, list(map(column_name, self.given))
            if not self.given and (names := self._usual_names(rows)):
                note(f"{path} has no header, so its columns are read as: {', '.join(names)}.")
                return number, names
        if self.given:
            raise InputError(f"dataset.header has {len(self.given)} names, but {path} has another number of columns.")
        return None

    def _usual_names(self, rows: list[Sequence[str]]) -> list[str] | None:
        """Two layouts need no header: a question and its answer, or a question, its options and the right letter."""
        if self.required or not rows or not _QUESTION.match(rows[0][0]) or any(any(self.merit(row)) for row in rows):
            return None
        width = len(rows[0])
        if any(not 0 < len(row) <= width for row in rows):
            return None
        letters = list(string.ascii_lowercase[: max(0, width - 2)])
        has_options = len(letters) > 1 and all(column_name(row[-1]) in letters for row in rows)
        return ["question", *letters, "answer"] if width == 2 or has_options else None


def _trimmed(line: Sequence[str]) -> Sequence[str]:
    """Spreadsheets pad a row with empty cells."""
    return line[: max(place for place, cell in enumerate(line) if cell) + 1]
