"""The rows of a dataset, with the look-ups that find a column by its name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..tables.rows import Row, bare_name, column_name, missing_column

_SAMPLED_ROWS = 200
_MAX_DEPTH = 3


class Table:
    """The rows of one or several files.

    Attributes:
        name: What messages call it.
        rows: All its rows.
        sample: Its first rows, for guesses that need not see them all.
        header: The names of its top-level columns.
        columns: The header, and then the fields within its columns, as in `a.b`.
    """

    def __init__(self, name: str, rows: Sequence[Row]) -> None:
        self.name = name
        self.rows = rows
        self.sample = rows[:_SAMPLED_ROWS]
        self.header = list(dict.fromkeys(column for row in rows for column in row.values))
        nested = [path for row in self.sample for path in _dotted_paths(row.values) if "." in path]
        self.columns = list(dict.fromkeys([*self.header, *nested]))

    def has(self, column: str) -> bool:
        return column in self.header or self.is_filled(column)

    def require(self, columns: Iterable[str], config_key: str) -> None:
        """Refuses the config key that names these columns, if one of them is missing."""
        for column in columns:
            if not self.has(column_name(column)):
                raise missing_column(self.name, f'column "{column}"', self.columns, f"Correct {config_key}.")

    def is_filled(self, column: str) -> bool:
        """Returns whether any row has a value in the column."""
        return any(row.value(column) not in (None, "", []) for row in self.rows)

    def find_columns(self, names: Sequence[str], *, nested: bool = False) -> list[str]:
        """Returns the filled columns that have these names, in the names' order.

        With `nested`, a field within another column is known by its last part, so `b` finds `a.b`.
        """
        column_by_name: dict[str, str] = {}
        for column in self.columns:
            name = last_part(column) if nested else column
            column_by_name.setdefault(bare_name(name), column)
        matching = [column_by_name.get(bare_name(name)) for name in names]
        return [column for column in matching if column and self.is_filled(column)]


def last_part(column: str) -> str:
    """Returns `c` for `a.b.c`. A top-level column is its own last part."""
    return column.rpartition(".")[2]


def parent_of(column: str) -> str:
    """Returns `a.b` for `a.b.c`, and an empty text for a top-level column."""
    return column.rpartition(".")[0]


def _dotted_paths(values: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[str]:
    for name, value in values.items():
        path = prefix + column_name(name)
        yield path
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from _dotted_paths(value, f"{path}.", depth + 1)
