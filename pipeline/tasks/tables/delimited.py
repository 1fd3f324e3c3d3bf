"""Reads CSV and TSV files, as people and spreadsheets save them."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from .header import MAX_TITLE_ROWS, HeaderHints, Rank
from .rows import MAX_FILE_MB, MB, Row, check_unique_columns, column_name

# Of several that fit a file without a header, the first is the least likely to be part of a question.
_DELIMITERS = "\t;|,"
_SAMPLED_CHARACTERS = 500_000


class _Dialect(NamedTuple):
    """The sign between cells, and whether a quotation mark encloses a cell or is ordinary text."""

    delimiter: str
    is_quoted: bool = True

    def reader(self, lines: io.StringIO, strict: bool = False) -> Iterator[list[str]]:
        if not self.is_quoted:
            return csv.reader(lines, delimiter=self.delimiter, quoting=csv.QUOTE_NONE)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)


class _Layout(NamedTuple):
    """How a file is split into cells, how many rows stand above its data, and its columns' names."""

    dialect: _Dialect
    rows_above_data: int
    header: list[str]


def delimited_rows(path: Path, text: str, hints: HeaderHints) -> Iterator[Row]:
    """Yields the rows below the header, less those that repeat the header."""
    csv.field_size_limit(MAX_FILE_MB * MB)
    dialect, rows_above_data, header = _find_layout(path, text, hints)
    hints.check_required(path, header)
    check_unique_columns(header, f"{path}, row {rows_above_data}")

    lines = io.StringIO(text)
    # Titles are skipped with a lenient reader, since only the data must be well formed.
    list(itertools.islice(dialect.reader(lines), rows_above_data))
    row_number = rows_above_data
    try:
        for cells in dialect.reader(lines, strict=True):
            row_number += 1
            place = f"{path}, row {row_number}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{place} has more cells than the header. Put quotes around text that holds {dialect.delimiter!r}."
                )
            if dialect.delimiter == "\t":
                _check_no_merged_rows(cells, len(header), place)
            if [column_name(cell) for cell in cells] != header:
                named_cells = itertools.zip_longest(header, cells, fillvalue="")
                yield Row(place, {name: cell for name, cell in named_cells if name}, dialect.delimiter)
    except csv.Error as error:
        raise InputError(
            f"{path}, row {row_number + 1} has a stray quotation mark ({error}). "
            "Put quotes around the whole cell, and double those inside it."
        ) from error


def _find_layout(path: Path, text: str, hints: HeaderHints) -> _Layout:
    """Tries each of the first rows as the header, in each dialect.

    The header is the row that shows most of the wanted columns; of equals, the earliest and widest.
    """
    dialects = [_dialect_for(delimiter, text) for delimiter in _DELIMITERS]
    sample = text[:_SAMPLED_CHARACTERS]
    rows_by_dialect = []
    candidates = []
    for dialect in dialects:
        first_rows = list(itertools.islice(dialect.reader(io.StringIO(sample)), MAX_TITLE_ROWS))
        rows_by_dialect.append(first_rows)
        for row_number, cells in enumerate(first_rows, start=1):
            candidates.append(_Layout(dialect, row_number, [column_name(cell) for cell in cells]))

    def fit(layout: _Layout) -> tuple[Rank, int]:
        return hints.rank(layout.header, layout.rows_above_data), len(layout.header)

    # Reversed, so that the comma wins a tie.
    best = max(reversed(candidates), key=fit)
    if hints.given or not any(hints.matches(best.header)):
        headerless = hints.find_headerless(path, rows_by_dialect)
        if headerless:
            return _Layout(dialects[headerless.splitting], 0, headerless.names)
    return best


def _dialect_for(delimiter: str, text: str) -> _Dialect:
    is_unquoted = delimiter == "\t" and _is_unquoted_tsv(text)
    return _Dialect(delimiter, is_quoted=not is_unquoted)


def _is_unquoted_tsv(text: str) -> bool:
    """Returns whether each line is one whole row, and reading quotation marks as quotes would break or merge the rows.

    Spreadsheets quote the cells of a TSV file. Most programs only join them with tabs.
    """
    if '"' not in text or "\t" not in text:
        return False
    filled_lines = filter(str.strip, text.split("\n"))
    table_lines = list(itertools.dropwhile(lambda line: "\t" not in line, filled_lines))
    tab_counts = {line.count("\t") for line in table_lines}
    if len(tab_counts) != 1:
        return False
    quoted_rows = _Dialect("\t").reader(io.StringIO("\n".join(table_lines)), strict=True)
    try:
        quoted_row_count = sum(1 for _ in quoted_rows)
    except csv.Error:
        return True
    # With two columns, the lines of a table within a cell look like rows too.
    has_two_columns = tab_counts == {1}
    return quoted_row_count < len(table_lines) and not has_two_columns


def _check_no_merged_rows(cells: list[str], width: int, place: str) -> None:
    """Refuses a quoted cell of a TSV file whose lines could each be a row."""
    if not any("\n" in cell and "\t" in cell for cell in cells):
        return
    lines = "\t".join(cells).split("\n")
    fewest_cells = max(2, width - 1)
    if all(fewest_cells <= line.count("\t") + 1 <= width for line in lines):
        raise InputError(
            f"{place} opens a quotation mark that closes {len(lines) - 1} lines later, so those lines may be one cell "
            "or several rows. Save the file as .csv, .xlsx or .jsonl."
        )
