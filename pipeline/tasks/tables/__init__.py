"""Reads rows from the files that people keep tables in: CSV, JSON, Parquet, Excel and their variants."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from thinkrun.modules.files.excerpts import format_of

from ...errors import InputError
from .header import HeaderHints
from .rows import MAX_FILE_MB, MAX_ROWS, MB, Row, as_text, column_name, too_large
from .text_files import READERS, Corrections, text_rows

__all__ = ["Row", "read_rows"]


def read_rows(
    path: Path,
    hints: HeaderHints | Sequence[str],
    max_mb: int = MAX_FILE_MB,
    *,
    sheet: str | None = None,
    corrections: Corrections = (),
) -> list[Row]:
    """Returns all the rows of a file that are not empty.

    Args:
        path: The file. Its suffix gives the format.
        hints: What is known of the columns, or just the names of those that are required.
        max_mb: The size above which the file is refused.
        sheet: The sheet to read, if the file is a workbook.
        corrections: Texts to replace before a text file is parsed.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check dataset.path; a relative path starts at {Path.cwd()}.")
    if path.stat().st_size > max_mb * MB:
        raise too_large(path, f"{max_mb} MB")
    if not isinstance(hints, HeaderHints):
        hints = HeaderHints(required=[column_name(name) for name in hints])

    all_rows = _read_by_format(path, hints, max_mb, sheet, corrections)
    filled_rows = (row for row in all_rows if any(map(as_text, row.values.values())))
    rows = list(itertools.islice(filled_rows, MAX_ROWS + 1))
    if not rows:
        raise InputError(f"{path} has no rows of data.")
    if len(rows) > MAX_ROWS:
        raise too_large(path, f"{MAX_ROWS:,} rows")
    columns = list(dict.fromkeys(name for row in rows for name in row.values))
    hints.check_required(path, columns)
    return rows


def _read_by_format(
    path: Path, hints: HeaderHints, max_mb: int, sheet: str | None, corrections: Corrections
) -> Iterator[Row]:
    """Picks the reader by the file's suffix. A format's library is imported only for a file that needs it."""
    unpacked_suffix = format_of(path.name)
    if unpacked_suffix in READERS:
        return text_rows(path, unpacked_suffix, hints, max_mb, corrections)
    if path.suffix.lower() in (".parquet", ".arrow"):
        from .arrow import arrow_rows

        return arrow_rows(path)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from .workbook import workbook_rows

        return workbook_rows(path, hints, sheet)
    raise InputError(f"Cannot read {path}. Save it as .csv, .tsv, .json, .jsonl, .parquet or .xlsx.")
