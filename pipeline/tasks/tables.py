"""Rows of text from CSV, TSV, JSON and JSON Lines, as people and spreadsheets save them."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError

MAX_FILE_MB = 200
_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 50
_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class Row:
    """Every cell is text, so that `007` and `NA` stay as written. Column names are in lower case."""

    place: str
    cells: dict[str, str]
    delimiter: str | None = None

    def need(self, column: str) -> str:
        if value := self.cells.get(column_name(column)):
            return value
        raise InputError(f"{self.place} has no {column}. Fill it in, or remove the row.")


class MissingColumnError(InputError):
    pass


def column_name(header: str) -> str:
    return " ".join(header.split()).casefold()


def read_rows(path: Path, required: Sequence[str], max_mb: int = MAX_FILE_MB) -> list[Row]:
    """All rows that are not empty. The header is the first row that has the `required` columns."""
    readers = {
        ".csv": _delimited,
        ".tsv": _delimited,
        ".txt": _delimited,
        ".json": _json,
        ".jsonl": _json,
        ".ndjson": _json,
    }
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check dataset.path; a relative path starts at {Path.cwd()}.")
    if path.suffix.lower() not in readers:
        raise InputError(f"Cannot read {path}. Save it as .csv, .tsv, .json or .jsonl.")
    if path.stat().st_size > max_mb << 20:
        raise InputError(f"{path} is larger than {max_mb} MB. Split it, or drop the columns that are not needed.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").') from error
    wanted = [column_name(name) for name in required]
    rows = (
        [row for row in readers[path.suffix.lower()](path, text, wanted) if any(row.cells.values())]
        if text.strip()
        else []
    )
    if not rows:
        raise InputError(f"{path} has no rows of data.")
    _check_columns(path, wanted, list(dict.fromkeys(name for row in rows for name in row.cells)))
    return rows


def _check_columns(path: Path, wanted: list[str], found: list[str]) -> None:
    if missing := [name for name in wanted if name not in found]:
        shown = ", ".join(name[:30] for name in found[:12])
        raise MissingColumnError(f'{path} has no column "{missing[0]}"; its header has: {shown}.')


def _delimited(path: Path, text: str, wanted: list[str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_MB << 20)
    delimiter, header_index, header = _find_header(text, wanted)
    _check_columns(path, wanted, header)
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f'{path}, row {header_index + 1} has two columns named "{repeated[0]}". Rename one.')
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
                yield Row(place, {name: cell.strip() for name, cell in padded if name}, delimiter)
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number + 1} has a stray quotation mark ({error}). "
            "Put quotes around the whole cell, and double those inside it."
        ) from error


def _reader(lines: io.StringIO, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(text: str, wanted: list[str]) -> tuple[str, int, list[str]]:
    """The delimiter and the row that show most of the wanted columns; of equals, the earliest and widest."""
    candidates = []
    for delimiter in _DELIMITERS:
        for index, cells in enumerate(
            itertools.islice(_reader(io.StringIO(text[:500_000]), delimiter), _MAX_TITLE_ROWS)
        ):
            header = [column_name(cell) for cell in cells]
            merit = (len(set(wanted) & set(header)), sum(map(bool, header)) > 1, -index, len(header))
            candidates.append((merit, (delimiter, index, header)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _json(path: Path, text: str, wanted: list[str]) -> Iterator[Row]:
    for place, record in _records(path, text, wanted):
        if not isinstance(record, dict):
            raise InputError(f'{place} is not an object. Each row should look like {{"{wanted[0]}": ...}}.')
        yield Row(place, {column_name(name): _as_text(value).strip() for name, value in record.items()})


def _records(path: Path, text: str, wanted: list[str]) -> Iterator[tuple[str, Any]]:
    """One decoder reads both a single document and one document a line, whatever the file is called."""
    decoder, position, line = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None), 0, 1
    while start := _NOT_SPACE.search(text, position):
        line += text.count("\n", position, start.start())
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}. Correct it.") from error
        except RecursionError as error:
            raise InputError(f"{path}, line {line} is nested too deeply to be a row.") from error
        if isinstance(document, dict) and wanted[0] not in map(column_name, document):
            lists = [
                value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)
            ]
            document = lists[0] if len(lists) == 1 else document
        if isinstance(document, list):
            yield from ((f"{path}, row {number}", record) for number, record in enumerate(document, start=1))
        elif (
            isinstance(document, dict)
            and all(isinstance(value, list | dict) for value in document.values())
            and document
        ):
            raise InputError(f'{path} holds columns, not rows. Save a list of objects (in pandas, orient="records").')
        else:
            yield f"{path}, line {line}", document
        line += text.count("\n", start.start(), position)


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_text, value)) + "]"
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return "" if value is None else json.dumps(value, ensure_ascii=False)
