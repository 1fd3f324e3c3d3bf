"""Reads the start of a data file as text. A text file stays as it is written, and other tables become CSV."""

import csv
import gzip
import io
import itertools
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

MAX_SHOWN_CHARACTERS = 100_000  # of all the files of one question

_DELIMITED = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xlsm")
DATA_SUFFIXES = (*_DELIMITED, *_WORKBOOKS, ".parquet", ".json", ".jsonl")
# Neither a prompt nor a program could make anything of these.
_UNREADABLE_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".db", ".sqlite", ".sqlite3", ".pdf", ".doc", ".docx")
_TEXT_SUFFIXES = (*_DELIMITED, ".txt", ".md", ".json", ".jsonl", ".xml")
_MAX_UNPACKED_MB = 1000
_MAX_SHEET_ROWS = 1 << 20  # Excel's own limit
_PARQUET_BATCH_ROWS = 256


class Excerpt(NamedTuple):
    """The start of a file, or of one sheet of a workbook.

    Attributes:
        text: All of it if that is at most MAX_SHOWN_CHARACTERS, and else a little more than that.
        sheet: The sheet's name, which is empty for any other file.
        is_table: Whether the text is rows of delimited cells.
    """

    text: str
    sheet: str = ""
    is_table: bool = False


def format_of(name: str) -> str:
    """Returns the suffix that gives a file's format, such as `.csv` for `Sales.CSV.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix


def read_excerpts(path: Path, errors: str) -> tuple[Excerpt, ...]:
    """Returns an excerpt of the file or of each of its sheets, or none if it is binary. Raises ValueError."""
    suffix = format_of(path.name)
    if suffix in _UNREADABLE_SUFFIXES:
        raise ValueError(f"{path} is of a kind that cannot be read. Save it as CSV, xlsx, Parquet or text.")
    if suffix in _WORKBOOKS:
        return _workbook_excerpts(path)
    if suffix == ".parquet":
        return (_parquet_excerpt(path),)
    try:
        return (Excerpt(_start_of_text(path, errors), is_table=suffix in _DELIMITED),)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file. Get it again.") from error
    except UnicodeError as error:
        if suffix not in _TEXT_SUFFIXES:
            return ()
        raise ValueError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").') from error


def _start_of_text(path: Path, errors: str) -> str:
    """Returns the start of a text file. The rest is read too, since a fault there would crash every program."""
    open_file = gzip.open if path.suffix.lower() == ".gz" else open
    with open_file(path, "rt", encoding="utf-8-sig", errors=errors) as file:
        start = file.read(MAX_SHOWN_CHARACTERS + 1)
        if "\0" in start:
            raise UnicodeError
        for _ in range(_MAX_UNPACKED_MB + 1):
            if not file.read(1 << 20):
                return start
    raise _too_large(path)


def _workbook_excerpts(path: Path) -> tuple[Excerpt, ...]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_bytes = sum(part.file_size for part in archive.infolist())
        if unpacked_bytes <= _MAX_UNPACKED_MB << 20:
            # openpyxl warns of styles and extensions that it passes over.
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            with closing(book):
                return tuple(Excerpt(_as_csv(_rows_of(sheet)), sheet.title, True) for sheet in book.worksheets)
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, ValueError, TypeError) as error:
        raise ValueError(f"Cannot open {path}. Save it again as .xlsx, with no password.") from error
    raise _too_large(path)


def _rows_of(sheet: Any) -> Iterator[list[Any]]:
    """Yields a sheet's rows, without the empty cells and rows at the end, which may be there only for their style."""
    # Some programs write a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    empty_rows: list[list[Any]] = []
    for values in itertools.islice(sheet.values, _MAX_SHEET_ROWS):
        row = list(values)
        while row and row[-1] is None:
            row.pop()
        if row:
            yield from empty_rows
            empty_rows.clear()
            yield row
        else:
            empty_rows.append(row)


def _parquet_excerpt(path: Path) -> Excerpt:
    import pandas.core.arrays.arrow.extension_types  # noqa: F401 (so that a month is not read as its number)
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            text = _frame_as_csv(file.schema_arrow.empty_table(), with_header=True)
            for batch in file.iter_batches(_PARQUET_BATCH_ROWS):
                text += _frame_as_csv(batch, with_header=False)
                if len(text) > MAX_SHOWN_CHARACTERS:
                    break
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise ValueError(f"{path} is not a whole Parquet file. Get it again; in a clone, run git lfs pull.") from error
    return Excerpt(text[: MAX_SHOWN_CHARACTERS + 1], is_table=True)


def _frame_as_csv(rows: Any, *, with_header: bool) -> str:
    """Writes rows of Arrow through pandas, so that each value reads as it will to a program."""
    import pandas

    frame = rows.to_pandas(integer_object_nulls=True)
    has_labels = not isinstance(frame.index, pandas.RangeIndex)
    return str(frame.to_csv(header=with_header, index=has_labels, lineterminator="\n"))


def _as_csv(rows: Iterable[Sequence[Any]]) -> str:
    """Writes rows as CSV, until that is more than can be shown."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(row)
        if text.tell() > MAX_SHOWN_CHARACTERS:
            break
    return text.getvalue()[: MAX_SHOWN_CHARACTERS + 1]


def _too_large(path: Path) -> ValueError:
    return ValueError(f"{path} is larger than {_MAX_UNPACKED_MB:,} MB when unpacked. Split it, or save it as Parquet.")
