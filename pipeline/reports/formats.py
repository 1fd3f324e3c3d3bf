"""A report's tables, their Markdown and CSV forms, and how they show costs. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..errors import InputError
from ..figures.series import UNITS
from ..text import for_spreadsheet, printable

DOLLARS_FOR = 1000  # instances, since one costs too little to read
RANGE_NOTE = "A cell with errors has a range: its score if they were all wrong, and if they were all right."
_MARKDOWN_SIGN = re.compile(r"([\\`*_\[\]<>|&$#~])")

T = TypeVar("T")
Places = set[tuple[int, int]]  # the row and the column of each of some cells


@dataclass(frozen=True)
class Table:
    """A table of text, with its title and notes.

    Attributes:
        labels: If given, how many columns at the left are labels. The others are figures, and are aligned right.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    labels: int | None = None
    bold: Places = field(default_factory=set)
    underlined: Places = field(default_factory=set)

    def styled(
        self, plain: Callable[[str], T], bold: Callable[[str], T], underlined: Callable[[str], T]
    ) -> list[list[T]]:
        """Returns the rows, with each cell passed through the function for its style."""
        styles = dict.fromkeys(self.bold, bold) | dict.fromkeys(self.underlined, underlined)
        rows = []
        for row_number, row in enumerate(self.rows):
            rows.append([styles.get((row_number, column), plain)(cell) for column, cell in enumerate(row)])
        return rows


def as_markdown(tables: Iterable[Table], opening: Iterable[str] = ()) -> str:
    """Returns a document with the paragraphs of `opening`, and then the tables."""
    blocks = list(map(_escaped_for_markdown, opening))
    for table in tables:
        blocks.append(f"## {_escaped_for_markdown(table.title)}")
        blocks.append(_markdown_table(table))
        blocks += map(_escaped_for_markdown, table.notes)
    return "\n\n".join(blocks) + "\n"


def _markdown_table(table: Table) -> str:
    header = list(map(_escaped_for_markdown, table.header))
    body = table.styled(
        plain=_escaped_for_markdown,
        bold=lambda cell: f"**{_escaped_for_markdown(cell)}**",
        underlined=lambda cell: f"<u>{_escaped_for_markdown(cell)}</u>",
    )
    lines = ["| " + " | ".join(row) + " |" for row in (header, *body)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def _escaped_for_markdown(text: str) -> str:
    return _MARKDOWN_SIGN.sub(r"\\\1", on_one_line(text))


def on_one_line(text: str) -> str:
    """Returns printable text, with each stretch of white space as one space."""
    return " ".join(printable(text).split())


def as_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """Returns the records as CSV, with a column for every key that any of them has."""
    columns = list(dict.fromkeys(column for record in records for column in record))
    rows = ([record.get(column) for column in columns] for record in records)
    return _delimited([columns, *rows], ",")


def as_delimited(table: Table, delimiter: str) -> str:
    """Returns a table's header and rows for a spreadsheet, with commas or tabs between the cells."""
    return _delimited([table.header, *table.rows], delimiter)


def _delimited(rows: Iterable[Sequence[Any]], delimiter: str) -> str:
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(map(_safe_in_a_spreadsheet, row) for row in rows)
    return content.getvalue()


def _safe_in_a_spreadsheet(value: Any) -> Any:
    return for_spreadsheet(value) if isinstance(value, str) else value


def check_unit(unit: str | None) -> None:
    if unit not in (None, *UNITS):
        raise InputError("cost takes dollars, tokens or calls.")


def cost_scale(unit: str) -> tuple[str, int]:
    """Returns the label under which costs in this unit are shown, and the number of instances that they are for."""
    if unit == "dollars":
        return f"dollars for {DOLLARS_FOR:,} instances", DOLLARS_FOR
    return f"{unit} for one instance", 1


def shown_cost(of_one_instance: float, unit: str) -> str:
    """Returns a cost on the scale of `cost_scale`, with more decimals the smaller it is."""
    _, instances = cost_scale(unit)
    cost = instances * of_one_instance
    if cost >= 100:
        return f"{cost:,.0f}"
    if cost >= 0.1 or cost == 0:
        return f"{cost:.2f}"
    return f"{cost:.4f}"
