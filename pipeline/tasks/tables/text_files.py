"""Opening a text file of any format, and reading JSON and JSON Lines."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from .delimited import delimited_rows
from .header import Header
from .rows import DECODER, Row, bare_name, column_name, too_large

Corrections = Sequence[tuple[str, str]]

_NOT_SPACE = re.compile(r"\S")


def text_rows(path: Path, kind: str, header: Header, max_mb: int, corrections: Corrections) -> Iterator[Row]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read((max_mb << 20) + 1)
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").') from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file. Get it again.") from error
    if len(text) > max_mb << 20:
        raise too_large(path, f"{max_mb} MB when unpacked")
    for wrong, right in corrections:
        text = text.replace(wrong, right)
    return READERS[kind](path, text, header) if text.strip() else iter(())


def _json(path: Path, text: str, wanted: Header) -> Iterator[Row]:
    for place, record in _records(path, text, wanted):
        if not isinstance(record, dict):
            raise InputError(f'{place} is not an object. Each row should look like {{"question": ...}}.')
        yield Row(place, {column_name(name): value for name, value in record.items()})


def _records(path: Path, text: str, wanted: Header) -> Iterator[tuple[str, Any]]:
    """One decoder reads both a single document and one document a line, whatever the file is called."""
    position, line = 0, 1
    while start := _NOT_SPACE.search(text, position):
        line += text.count("\n", position, start.start())
        is_first = not position
        try:
            document, position = DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}. Correct it.") from error
        except RecursionError as error:
            raise InputError(f"{path}, line {line} is nested too deeply to be a row.") from error
        is_alone = is_first and not _NOT_SPACE.search(text, position)
        if is_alone and isinstance(document, dict):
            document = _unwrapped(document, wanted)
        if isinstance(document, list):
            yield from ((f"{path}, row {number}", record) for number, record in enumerate(document, start=1))
        elif is_alone and _holds_columns(document) and not _has_context(document, wanted):
            raise InputError(f'{path} holds columns, not rows. Save a list of objects (in pandas, orient="records").')
        else:
            yield f"{path}, line {line}", document
        line += text.count("\n", start.start(), position)


def _unwrapped(document: dict[str, Any], wanted: Header) -> Any:
    """The rows, if the object only holds them: in a list, or each under its id."""
    if _has_context(document, wanted):
        return document
    lists = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and not _is_message(lists[0][0]) and wanted.merit(lists[0][0]) >= wanted.merit(document):
        return lists[0]
    if document and all(isinstance(row, dict) and any(wanted.merit(row)) for row in document.values()):
        return document if any(wanted.merit(document)) else [{"id": name, **row} for name, row in document.items()]
    return document


def _has_context(document: dict[str, Any], wanted: Header) -> bool:
    """Whether it is a context with the questions that share it, and so a row itself."""
    names = set(map(bare_name, document))
    return bool(names & wanted.shared) and "question" not in names


def _holds_columns(document: Any) -> bool:
    columns = list(document.values()) if isinstance(document, dict) else []
    if not columns or not all(isinstance(column, list | dict) for column in columns):
        return False
    is_chat = any(_is_message(item) for column in columns for item in column)
    return not is_chat and len({(type(column), len(column)) for column in columns}) == 1


def _is_message(item: Any) -> bool:
    return isinstance(item, dict) and any(item.keys() >= keys for keys in ({"role", "content"}, {"from", "value"}))


def _either(path: Path, text: str, wanted: Header) -> Iterator[Row]:
    return (_json if re.match(r'\s*\{"', text) else delimited_rows)(path, text, wanted)


READERS = {".csv": delimited_rows, ".tsv": delimited_rows, ".txt": _either}
READERS |= dict.fromkeys((".json", ".jsonl", ".ndjson"), _json)
