"""Opens a text file of any format, gzipped or not, and hands it to the reader of that format."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InputError
from .delimited import delimited_rows
from .header import HeaderHints
from .json_files import json_rows
from .rows import MB, Row, too_large

Corrections = Sequence[tuple[str, str]]  # each wrong text, with the text that replaces it


def _json_or_delimited_rows(path: Path, text: str, hints: HeaderHints) -> Iterator[Row]:
    if re.match(r'\s*\{"', text):
        return json_rows(path, text, hints)
    return delimited_rows(path, text, hints)


READERS = {
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".txt": _json_or_delimited_rows,
    ".json": json_rows,
    ".jsonl": json_rows,
    ".ndjson": json_rows,
}


def text_rows(path: Path, suffix: str, hints: HeaderHints, max_mb: int, corrections: Corrections) -> Iterator[Row]:
    """Returns the rows of a text file. `suffix` is one of `READERS`."""
    text = _read_text(path, max_mb)
    for wrong, right in corrections:
        text = text.replace(wrong, right)
    if not text.strip():
        return iter(())
    return READERS[suffix](path, text, hints)


def _read_text(path: Path, max_mb: int) -> str:
    open_file = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(max_mb * MB + 1)
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").') from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file. Get it again.") from error
    if len(text) > max_mb * MB:
        raise too_large(path, f"{max_mb} MB when unpacked")
    return text
