"""Rows from the files that people keep tables in."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InputError
from .header import Header
from .rows import MAX_FILE_MB, MAX_ROWS, Row, as_text, column_name, too_large
from .text_files import READERS, Corrections, text_rows

__all__ = ["Row", "read_rows"]


def read_rows(
    path: Path,
    header: Header | Sequence[str],
    max_mb: int = MAX_FILE_MB,
    *,
    sheet: str | None = None,
    corrections: Corrections = (),
) -> list[Row]:
    """All rows that are not empty. `header` is what is known of the columns, or just the names of those required."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check dataset.path; a relative path starts at {Path.cwd()}.")
    if path.stat().st_size > max_mb << 20:
        raise too_large(path, f"{max_mb} MB")
    if not isinstance(header, Header):
        header = Header([column_name(name) for name in header])
    filled = (row for row in _rows(path, header, max_mb, sheet, corrections) if any(map(as_text, row.values.values())))
    if not (rows := list(itertools.islice(filled, MAX_ROWS + 1))):
        raise InputError(f"{path} has no rows of data.")
    if len(rows) > MAX_ROWS:
        raise too_large(path, f"{MAX_ROWS:,} rows")
    header.check(path, list(dict.fromkeys(name for row in rows for name in row.values)))
    return rows


def _rows(path: Path, header: Header, max_mb: int, sheet: str | None, corrections: Corrections) -> Iterator[Row]:
    """A format's library is imported only for a file that needs it."""
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in READERS:
        return text_rows(path, kind, header, max_mb, corrections)
    if path.suffix.lower() in (".parquet", ".arrow"):
        from .arrow import arrow_rows

        return arrow_rows(path)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from .workbook import workbook_rows

        return workbook_rows(path, header, sheet)
    raise InputError(f"Cannot read {path}. Save it as .csv, .tsv, .json, .jsonl, .parquet or .xlsx.")
