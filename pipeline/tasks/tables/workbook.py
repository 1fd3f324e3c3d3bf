"""Reads Excel workbooks. A cell is read as its author sees it."""

import datetime
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl

from ...errors import InputError
from ...text import one_line
from .header import MAX_TITLE_ROWS, HeaderHints
from .rows import MAX_UNPACKED_MB, MB, Row, SuspectCell, check_unique_columns, column_name, too_large

_KEPT_DIGITS = 15
# The formats that Excel gives to a typed 1/2 or 3-4.
_GUESSED_DATE_FORMATS = ("d-mmm", "mmm-yy", "dd-mmm", "m/d", "d/m", "m-d")
# A sheet holds questions if its header has this many of the wanted columns.
_MIN_MATCHES = 2


def workbook_rows(path: Path, hints: HeaderHints, sheet_name: str | None) -> Iterator[Row]:
    """Yields the rows of the named sheet, or else of the one sheet that holds questions."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * MB:
                raise too_large(path, f"{MAX_UNPACKED_MB:,} MB when unpacked")
        # openpyxl warns of styles and extensions that it passes over.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            sheet = _choose_sheet(path, book.worksheets, hints, sheet_name)
            yield from _sheet_rows(path, sheet, hints)
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, TypeError) as error:
        cause = one_line(error, 100)
        raise InputError(f"Cannot open {path} ({cause}). Save it again as .xlsx, with no password.") from error


def _choose_sheet(path: Path, sheets: list[Any], hints: HeaderHints, name: str | None) -> Any:
    if name is None:
        candidates = _sheets_with_questions(sheets, hints)
    else:
        candidates = [sheet for sheet in sheets if column_name(sheet.title) == column_name(name)]
    if len(candidates) != 1:
        fault = "has questions on several sheets" if candidates else f"has no sheet {name}"
        titles = ", ".join(sheet.title for sheet in candidates or sheets)
        raise InputError(f"{path} {fault}. Add dataset.sheet with one of: {titles}.")
    return candidates[0]


def _sheets_with_questions(sheets: list[Any], hints: HeaderHints) -> list[Any]:
    """Returns the visible sheets whose headers have the wanted columns; failing that, the one that comes closest."""
    matches = {}
    for sheet in sheets:
        if sheet.sheet_state == "visible":
            _, header = _find_header(_first_lines(sheet), hints)
            matches[sheet] = hints.matches(header)
    with_questions = [sheet for sheet in matches if sum(matches[sheet]) >= _MIN_MATCHES]
    return with_questions or [max(matches, key=lambda sheet: matches[sheet])]


def _lines(sheet: Any) -> Iterator[list[Any]]:
    """Returns the cells of each line of a sheet, titles and header included."""
    # Some programs write a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    return (list(map(_shown_value, cells)) for cells in sheet.iter_rows())


def _first_lines(sheet: Any) -> list[list[str]]:
    """Returns the lines that may be the header, with their cells written as column names."""
    lines = itertools.islice(_lines(sheet), MAX_TITLE_ROWS)
    return [[column_name(str(cell)) for cell in cells] for cells in lines]


def _find_header(lines: list[list[str]], hints: HeaderHints) -> tuple[int, list[str]]:
    """Returns the number of the header's row, and its names."""
    if not lines:
        return 1, []
    names_by_row = dict(enumerate(lines, start=1))
    row_number = max(names_by_row, key=lambda number: hints.rank(names_by_row[number], number))
    return row_number, names_by_row[row_number]


def _sheet_rows(path: Path, sheet: Any, hints: HeaderHints) -> Iterator[Row]:
    """Yields the rows below the header, less those that repeat the header."""
    first_lines = _first_lines(sheet)
    if headerless := hints.find_headerless(path, [first_lines]):
        rows_above_data = 0
        header = headerless.names
    else:
        rows_above_data, header = _find_header(first_lines, hints)
    check_unique_columns(header, f"{path}, row {rows_above_data}")

    data_lines = itertools.islice(_lines(sheet), rows_above_data, None)
    for row_number, cells in enumerate(data_lines, start=rows_above_data + 1):
        padded_cells = itertools.chain(cells, itertools.repeat(""))
        named_cells = list(zip(header, padded_cells, strict=False))
        if any(name != column_name(str(cell)) for name, cell in named_cells):
            yield Row(f"{path}, row {row_number}", {name: cell for name, cell in named_cells if name}, delimiter="")


def _shown_value(cell: Any) -> Any:
    """Returns a cell as the text that Excel shows for it. Only a truth value stays as it is."""
    value = cell.value
    number_format = (cell.number_format or "").replace("\\", "").lower()
    match value:
        case None:
            return ""
        case str() if cell.data_type == "e":
            return _suspect(value, "the error of a formula")
        case str() | bool():
            return value
        case int() | float():
            return _shown_number(value, number_format)
        case datetime.time():
            shows_seconds = value.second or "ss" in number_format
            return value.isoformat("seconds" if shows_seconds else "minutes")
    date = str(value).removesuffix(" 00:00:00")
    if number_format in _GUESSED_DATE_FORMATS:
        return _suspect(date, "a date that Excel may have made of a fraction or a range")
    return date


def _shown_number(value: float, number_format: str) -> str:
    number = Decimal(f"{value:.{_KEPT_DIGITS}g}")
    is_scientific = "e+" in number_format
    if abs(number) >= 10**_KEPT_DIGITS and not is_scientific:
        return _suspect(f"{number:f}", f"a number of which Excel keeps only {_KEPT_DIGITS} digits")
    if number_format.endswith("%"):
        return f"{(number * 100).normalize():f}%"
    if re.fullmatch("00+", number_format):  # The format 000 shows 7 as 007.
        return f"{number:f}".zfill(len(number_format))
    return f"{number:g}" if is_scientific else f"{number:f}"


def _suspect(text: str, cause: str) -> SuspectCell:
    cell = SuspectCell(text)
    cell.cause = cause
    return cell
