"""Takes the tables in texts and in data files apart into their cells."""

import csv
import io
import re

from ...records.result import StoredFile

# The line under a table's header, such as |---|:-:|. A row of single dashes may be data.
RULE = r" *\|?(?: *(?::-+:?|-+:|-{3,}) *(?:\||(?=\r?\n)|\Z))+ *\r?"

_RULE = re.compile(RULE)
_BAR = re.compile(r"(?<!\\)\|")
_DELIMITERS = ",\t;|"

Cells = list[list[str]]  # by row, the header first


def cells_of_text(table: str) -> Cells | None:
    """Returns the cells of a table that is written with bars, with a rule under its header.

    It is None if the rows differ in length or have more rules between them, as on a game's board.
    """
    header, rule, *body = table.split("\n")
    rows = [_cells_of_line(line) for line in (header, *body)]
    width = len(_cells_of_line(rule))
    if any(len(row) != width for row in rows) or any(map(_RULE.fullmatch, body)):
        return None
    return rows


def _cells_of_line(line: str) -> list[str]:
    cells = [cell.strip(" \r") for cell in _BAR.split(line)]
    # A bar at either end of the line is a border.
    if not cells[0]:
        del cells[0]
    if cells and not cells[-1]:
        del cells[-1]
    return cells


def cells_of_file(file: StoredFile) -> Cells | None:
    """Returns the cells in the stored start of a table, or None for a file that is shown as it is written."""
    if not file.is_table:
        return None
    header_line = file.text.partition("\n")[0]
    delimiter = max(_DELIMITERS, key=header_line.count)
    try:
        # Strictly, since a lenient reader drops the quotation marks of a cell such as "Ironic" (live).
        return list(csv.reader(io.StringIO(file.text), delimiter=delimiter, strict=True))
    except csv.Error:
        return None
