"""CSV and TSV, as people and spreadsheets save them."""

import csv
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from .header import MAX_TITLE_ROWS, Header
from .rows import MAX_FILE_MB, Row, check_unrepeated, column_name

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


def delimited_rows(path: Path, text: str, wanted: Header) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_MB << 20)
    dialect, above, header = _find_header(path, text, wanted)
    wanted.check(path, header)
    check_unrepeated(header, f"{path}, row {above}")
    lines = io.StringIO(text)
    list(itertools.islice(dialect.reader(lines), above))
    number = above
    try:
        for number, cells in enumerate(dialect.reader(lines, strict=True), start=above + 1):
            place = f"{path}, row {number}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{place} has more cells than the header. Put quotes around text that holds {dialect.delimiter!r}."
                )
            if dialect.delimiter == "\t":
                _check_unmerged(cells, len(header), place)
            if [column_name(cell) for cell in cells] != header:
                padded = itertools.zip_longest(header, cells, fillvalue="")
                yield Row(place, {name: cell for name, cell in padded if name}, dialect.delimiter)
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1} has a stray quotation mark ({error}). "
            "Put quotes around the whole cell, and double those inside it."
        ) from error


def _find_header(path: Path, text: str, wanted: Header) -> tuple[_Dialect, int, list[str]]:
    """The dialect, how many rows stand above the data, and the columns' names.

    The header is the row that shows most of the wanted columns; of equals, the earliest and widest.
    """
    dialects = [_Dialect(delimiter, delimiter != "\t" or not _is_plain_tsv(text)) for delimiter in _DELIMITERS]
    sample = text[:_SAMPLED_CHARACTERS]
    first_rows = [list(itertools.islice(dialect.reader(io.StringIO(sample)), MAX_TITLE_ROWS)) for dialect in dialects]
    candidates = [
        (dialect, number, [column_name(cell) for cell in cells])
        for dialect, rows in zip(dialects, first_rows, strict=True)
        for number, cells in enumerate(rows, start=1)
    ]
    best = max(reversed(candidates), key=lambda found: (wanted.rank(found[2], found[1]), len(found[2])))
    may_lack_one = wanted.given or not any(wanted.merit(best[2]))
    if may_lack_one and (without := wanted.of_no_header(path, first_rows)):
        return dialects[without[0]], 0, without[1]
    return best


def _is_plain_tsv(text: str) -> bool:
    """Whether each line is one whole row, and reading quotation marks as quotes would break or merge the rows.

    Spreadsheets quote the cells of a TSV file. Most programs only join them with tabs.
    """
    if '"' not in text or "\t" not in text:
        return False
    lines = list(itertools.dropwhile(lambda line: "\t" not in line, filter(str.strip, text.split("\n"))))
    tabs = {line.count("\t") for line in lines}
    if len(tabs) != 1:
        return False
    try:
        rows = sum(1 for _ in _Dialect("\t").reader(io.StringIO("\n".join(lines)), strict=True))
    except csv.Error:
        return True
    # With two columns, the lines of a table within a cell look like rows too.
    return rows < len(lines) and tabs != {1}


def _check_unmerged(cells: list[str], width: int, place: str) -> None:
    """Refuse a quoted cell whose lines could each be a row."""
    if not any("\n" in cell and "\t" in cell for cell in cells):
        return
    lines = "\t".join(cells).split("\n")
    if all(max(2, width - 1) <= line.count("\t") + 1 <= width for line in lines):
        raise InputError(
            f"{place} opens a quotation mark that closes {len(lines) - 1} lines later, so those lines may be one cell "
            "or several rows. Save the file as .csv, .xlsx or .jsonl."
        )
