"""Questions that are nested under a context which they share."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..tables.rows import Row, bare_name, column_name, structured
from .roles import QUESTION

_QUESTION_NAMES = frozenset(map(bare_name, QUESTION)) - {"content", "sentence", "ctx"}
_MAX_DEPTH = 3


def unnested(rows: Iterable[Row], named: Iterable[str]) -> Iterator[Row]:
    """One row for each question, with the columns of all that it is within. `named` is the user's question column."""
    names = frozenset(map(bare_name, named)) or _QUESTION_NAMES
    for row in rows:
        records = None if _has_question(row.values, names) else _records_within(row.values, names, _MAX_DEPTH)
        if not records:
            yield row
            continue
        for number, record in enumerate(records, start=1):
            if "id" in row.values and record["id"] is row.values["id"]:
                record["id"] = f"{row.text('id')}-{number}"
            yield Row(f"{row.place}, question {number}", record, row.delimiter)


def _has_question(record: dict[str, Any], names: frozenset[str]) -> bool:
    return any(bare_name(name) in names for name in record)


def _records_within(record: dict[str, Any], names: frozenset[str], depth: int) -> list[dict[str, Any]]:
    """The questions of the first list in the record that holds any. Their own fields outrank the shared ones."""
    for column, cell in record.items():
        items = structured(cell)
        if not isinstance(items, list) or not items:
            continue
        if column == "questions" and all(isinstance(item, str) for item in items):
            return _of_parallel_lists(record, len(items))
        if not all(isinstance(item, dict) for item in items):
            continue
        shared = {name: value for name, value in record.items() if name != column}
        found = [own for item in items for own in _questions_in(item, names, depth)]
        if found:
            return [shared | own for own in found]
    return []


def _questions_in(item: dict[str, Any], names: frozenset[str], depth: int) -> list[dict[str, Any]]:
    record = {column_name(name): value for name, value in item.items()}
    if _has_question(record, names):
        return [record]
    return _records_within(record, names, depth - 1) if depth > 1 else []


def _of_parallel_lists(record: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """For a record whose `questions`, `answers` and perhaps `options` are lists of one length."""
    singular = {"questions": "question", "answers": "answer", "options": "options"}
    lists = {name: structured(record[name]) for name in singular if name in record}
    if not all(isinstance(items, list) and len(items) == count for items in lists.values()):
        return []
    shared = {name: value for name, value in record.items() if name not in lists}
    return [shared | {singular[name]: items[n] for name, items in lists.items()} for n in range(count)]
