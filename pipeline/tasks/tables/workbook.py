"""Excel workbooks. A cell is read as its author sees it."""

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
from .header import MAX_TITLE_ROWS, Header
from .rows import MAX_UNPACKED_MB, Row, Suspect, check_unrepeated, column_name, too_large

_KEPT_DIGITS = 15
# What Excel gives to a typed 1/2 or 3-4.
_GUESSED_DATES = ("d-mmm", "mmm-yy", "dd-mmm", "m/d", "d/m", "m-d")


def workbook_rows(path: Path, wanted: Header, sheet: str | None) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB << 20:
                raise too_large(path, f"{MAX_UNPACKED_MB:,} MB when unpacked")
        # openpyxl warns of styles and extensions that it passes over.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield from _rows(path, _chosen(path, book.worksheets, wanted, sheet), wanted)
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError, TypeError) as error:
        cause = one_line(error, 100)
        raise InputError(f"Cannot open {path} ({cause}). Save it again as .xlsx, with no password.") from error


def _chosen(path: Path, sheets: list[Any], wanted: Header, name: str | None) -> Any:
    if name is not None:
        found = [sheet for sheet in sheets if column_name(sheet.title) == column_name(name)]
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        merits = {sheet: wanted.merit(_header(_first_lines(sheet), wanted)[1]) for sheet in visible}
        found = [sheet for sheet in merits if sum(merits[sheet]) >= 2] or [max(merits, key=merits.__getitem__)]
    if len(found) != 1:
        fault = "has questions on several sheets" if found else f"has no sheet {name}"
        titles = ", ".join(sheet.title for sheet in found or sheets)
        raise InputError(f"{path} {fault}. Add dataset.sheet with one of: {titles}.")
    return found[0]


def _lines(sheet: Any) -> Iterator[list[Any]]:
    # Some programs write a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    return (list(map(_shown, cells)) for cells in sheet.iter_rows())


def _first_lines(sheet: Any) -> list[list[str]]:
    return [[column_name(str(cell)) for cell in cells] for cells in itertools.islice(_lines(sheet), MAX_TITLE_ROWS)]


def _header(lines: list[list[str]], wanted: Header) -> tuple[int, list[str]]:
    """Its row's number, and its names."""
    return max(enumerate(lines or [[]], start=1), key=lambda line: wanted.rank(line[1], line[0]))


def _rows(path: Path, sheet: Any, wanted: Header) -> Iterator[Row]:
    first_lines = _first_lines(sheet)
    without = wanted.of_no_header(path, [first_lines])
    above, header = (0, without[1]) if without else _header(first_lines, wanted)
    check_unrepeated(header, f"{path}, row {above}")
    for number, cells in enumerate(itertools.islice(_lines(sheet), above, None), start=above + 1):
        padded = list(zip(header, itertools.chain(cells, itertools.repeat("")), strict=False))
        if any(name != column_name(str(cell)) for name, cell in padded):
            yield Row(f"{path}, row {number}", {name: cell for name, cell in padded if name}, delimiter="")


def _shown(cell: Any) -> Any:
    value, form = cell.value, (cell.number_format or "").replace("\\", "").lower()
    match value:
        case None:
            return ""
        case str():
            return _suspect(value, "the error of a formula") if cell.data_type == "e" else value
        case bool():
            return value
        case int() | float():
            return _number(value, form)
        case datetime.time():
            return value.isoformat("seconds" if value.second or "ss" in form else "minutes")
    text = str(value).removesuffix(" 00:00:00")
    return (
        _suspect(text, "a date that Excel may have made of a fraction or a range") if form in _GUESSED_DATES else text
    )


def _number(value: float, form: str) -> str:
    number = Decimal(f"{value:.{_KEPT_DIGITS}g}")
    if abs(number) >= 10**_KEPT_DIGITS and "e+" not in form:
        return _suspect(f"{number:f}", f"a number of which Excel keeps only {_KEPT_DIGITS} digits")
    if form.endswith("%"):
        return f"{(number * 100).normalize():f}%"
    if re.fullmatch("00+", form):
        return f"{number:f}".zfill(len(form))
    return f"{number:g}" if "e+" in form else f"{number:f}"


def _suspect(text: str, cause: str) -> Suspect:
    cell = Suspect(text)
    cell.cause = cause
    return cell
