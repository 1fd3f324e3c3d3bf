"""Reads JSON and JSON Lines. One decoder takes both, whatever the file is called."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from .header import HeaderHints
from .rows import DECODER, Row, bare_name, column_name

_NOT_SPACE = re.compile(r"\S")
_CHAT_MESSAGE_KEYS = ({"role", "content"}, {"from", "value"})


def json_rows(path: Path, text: str, hints: HeaderHints) -> Iterator[Row]:
    """Yields a row for each object of the file."""
    for place, record in _records(path, text, hints):
        if not isinstance(record, dict):
            raise InputError(f'{place} is not an object. Each row should look like {{"question": ...}}.')
        yield Row(place, {column_name(name): value for name, value in record.items()})


def _records(path: Path, text: str, hints: HeaderHints) -> Iterator[tuple[str, Any]]:
    """Yields each value that should be a row, after its place in the file."""
    position = 0
    line = 1
    while start := _NOT_SPACE.search(text, position):
        line += text.count("\n", position, start.start())
        is_first = position == 0
        try:
            document, position = DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}. Correct it.") from error
        except RecursionError as error:
            raise InputError(f"{path}, line {line} is nested too deeply to be a row.") from error

        is_only_document = is_first and not _NOT_SPACE.search(text, position)
        if is_only_document and isinstance(document, dict):
            document = _unwrapped(document, hints)
        if isinstance(document, list):
            for row_number, record in enumerate(document, start=1):
                yield f"{path}, row {row_number}", record
        elif is_only_document and _holds_columns(document) and not _is_shared_context(document, hints):
            raise InputError(f'{path} holds columns, not rows. Save a list of objects (in pandas, orient="records").')
        else:
            yield f"{path}, line {line}", document
        line += text.count("\n", start.start(), position)


def _unwrapped(document: dict[str, Any], hints: HeaderHints) -> Any:
    """Returns the rows of an object that only holds them, in a list or each under its id; else the object itself."""
    if _is_shared_context(document, hints):
        return document
    lists = [value for value in document.values() if _is_list_of_objects(value)]
    if len(lists) == 1:
        first_row = lists[0][0]
        if not _is_chat_message(first_row) and hints.matches(first_row) >= hints.matches(document):
            return lists[0]
    values_are_rows = all(isinstance(value, dict) and any(hints.matches(value)) for value in document.values())
    if document and values_are_rows and not any(hints.matches(document)):
        return [{"id": name, **row} for name, row in document.items()]
    return document


def _is_list_of_objects(value: Any) -> bool:
    """Returns whether the value is a list whose first item is an object."""
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


def _is_shared_context(document: dict[str, Any], hints: HeaderHints) -> bool:
    """Returns whether the object is a context with the questions that share it, and so a row itself."""
    names = set(map(bare_name, document))
    return bool(names & hints.context) and "question" not in names


def _holds_columns(document: Any) -> bool:
    """Returns whether the document is a table stored by columns, as pandas does by default."""
    if not isinstance(document, dict):
        return False
    columns = list(document.values())
    if not columns or not all(isinstance(column, list | dict) for column in columns):
        return False
    is_chat = any(_is_chat_message(item) for column in columns for item in column)
    shapes = {(type(column), len(column)) for column in columns}
    return not is_chat and len(shapes) == 1


def _is_chat_message(item: Any) -> bool:
    return isinstance(item, dict) and any(item.keys() >= keys for keys in _CHAT_MESSAGE_KEYS)
