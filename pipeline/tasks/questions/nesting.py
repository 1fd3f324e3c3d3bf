"""Flattens rows in which several questions are nested under a context that they share."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..tables.rows import Row, bare_name, column_name, structured
from . import usual_names

Record = dict[str, Any]

_QUESTION_NAMES = frozenset(map(bare_name, usual_names.QUESTION)) - {"content", "sentence", "ctx"}
# The columns that may hold one item for each question, and what each item is then called.
_PARALLEL_LISTS = {"questions": "question", "answers": "answer", "options": "options"}
_MAX_DEPTH = 3


def unnested(rows: Iterable[Row], question_columns: Iterable[str]) -> Iterator[Row]:
    """Yields one row for each question, with the columns of all that it is within.

    `question_columns` has the user's name for the question's column, if there is one.
    """
    names = frozenset(map(bare_name, question_columns)) or _QUESTION_NAMES
    for row in rows:
        records = [] if _has_question(row.values, names) else _nested_questions(row.values, names, _MAX_DEPTH)
        if not records:
            yield row
        for number, record in enumerate(records, start=1):
            inherits_id = "id" in row.values and record["id"] is row.values["id"]
            if inherits_id:
                record["id"] = f"{row.text('id')}-{number}"
            yield Row(f"{row.place}, question {number}", record, row.delimiter)


def _has_question(record: Record, names: frozenset[str]) -> bool:
    return any(bare_name(name) in names for name in record)


def _nested_questions(record: Record, names: frozenset[str], depth: int) -> list[Record]:
    """Returns the questions of the first list in the record that holds any. Their fields outrank the shared ones."""
    for column, cell in record.items():
        items = structured(cell)
        if not isinstance(items, list) or not items:
            continue
        if column == "questions" and all(isinstance(item, str) for item in items):
            return _from_parallel_lists(record, len(items))
        if not all(isinstance(item, dict) for item in items):
            continue
        questions = [question for item in items for question in _questions_in(item, names, depth)]
        if questions:
            shared = {name: value for name, value in record.items() if name != column}
            return [shared | question for question in questions]
    return []


def _questions_in(item: Record, names: frozenset[str], depth: int) -> list[Record]:
    """Returns the item if it is a question, and else the questions nested within it."""
    record = {column_name(name): value for name, value in item.items()}
    if _has_question(record, names):
        return [record]
    return _nested_questions(record, names, depth - 1) if depth > 1 else []


def _from_parallel_lists(record: Record, count: int) -> list[Record]:
    """Returns the questions of a record whose `questions`, `answers` and perhaps `options` are lists of one length."""
    lists = {name: structured(record[name]) for name in _PARALLEL_LISTS if name in record}
    if not all(isinstance(items, list) and len(items) == count for items in lists.values()):
        return []
    shared = {name: value for name, value in record.items() if name not in lists}
    questions = []
    for index in range(count):
        fields = {_PARALLEL_LISTS[name]: items[index] for name, items in lists.items()}
        questions.append(shared | fields)
    return questions
