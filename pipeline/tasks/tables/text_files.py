"""CSV, TSV, JSON and JSON Lines, as people and spreadsheets save them."""

import csv
import gzip
import io
import itertools
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from .rows import DECODER, MAX_FILE_MB, MAX_TITLE_ROWS, Header, Row, check_unrepeated, column_name, too_large

Corrections = Sequence[tuple[str, str]]

_DELIMITERS = ",;\t|"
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


def _delimited(path: Path, text: str, wanted: Header) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_MB << 20)
    delimiter, header_index, header = _find_header(text, wanted)
    wanted.check(path, header)
    check_unrepeated(header, f"{path}, row {header_index + 1}")
    number = header_index + 1
    lines = io.StringIO(text)
    next(itertools.islice(_reader(lines, delimiter), header_index, None))
    try:
        for number, cells in enumerate(_reader(lines, delimiter, strict=True), start=header_index + 2):
            place = f"{path}, row {number}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{place} has more cells than the header. Put quotes around text that holds {delimiter!r}."
                )
            if [column_name(cell) for cell in cells] != header:
                padded = itertools.zip_longest(header, cells, fillvalue="")
                yield Row(place, {name: cell for name, cell in padded if name}, delimiter)
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1} has a stray quotation mark ({error}). "
            "Put quotes around the whole cell, and double those inside it."
        ) from error


def _reader(lines: io.StringIO, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(text: str, wanted: Header) -> tuple[str, int, list[str]]:
    """The delimiter and the row that show most of the wanted columns; of equals, the earliest and widest."""
    candidates = []
    for delimiter in _DELIMITERS:
        for index, cells in enumerate(
            itertools.islice(_reader(io.StringIO(text[:500_000]), delimiter), MAX_TITLE_ROWS)
        ):
            header = [column_name(cell) for cell in cells]
            merit = (wanted.rank(header, index), len(header))
            candidates.append((merit, (delimiter, index, header)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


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
        if isinstance(document, dict):
            document = _unwrapped(document, wanted)
        if isinstance(document, list):
            yield from ((f"{path}, row {number}", record) for number, record in enumerate(document, start=1))
        elif is_first and _holds_columns(document) and not _NOT_SPACE.search(text, position):
            raise InputError(f'{path} holds columns, not rows. Save a list of objects (in pandas, orient="records").')
        else:
            yield f"{path}, line {line}", document
        line += text.count("\n", start.start(), position)


def _unwrapped(document: dict[str, Any], wanted: Header) -> Any:
    """The rows, if the object only holds them: in a list, or each under its id."""
    lists = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1 and not _is_message(lists[0][0]) and wanted.merit(lists[0][0]) >= wanted.merit(document):
        return lists[0]
    if document and all(isinstance(row, dict) and any(wanted.merit(row)) for row in document.values()):
        return document if any(wanted.merit(document)) else [{"id": name, **row} for name, row in document.items()]
    return document


def _holds_columns(document: Any) -> bool:
    columns = list(document.values()) if isinstance(document, dict) else []
    if not columns or not all(isinstance(column, list | dict) for column in columns):
        return False
    is_chat = any(_is_message(item) for column in columns for item in column)
    return not is_chat and len({(type(column), len(column)) for column in columns}) == 1


def _is_message(item: Any) -> bool:
    return isinstance(item, dict) and any(item.keys() >= keys for keys in ({"role", "content"}, {"from", "value"}))


def _either(path: Path, text: str, wanted: Header) -> Iterator[Row]:
    return (_json if re.match(r'\s*\{"', text) else _delimited)(path, text, wanted)


READERS = {".csv": _delimited, ".tsv": _delimited, ".txt": _either, ".json": _json, ".jsonl": _json, ".ndjson": _json}
