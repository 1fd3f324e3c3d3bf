"""Finds the columns that become tags, and which of those are worth storing: the ones that sort questions into kinds."""

import re
from collections.abc import Iterator, Sequence

from ..tables.rows import bare_name, column_name
from .reading import Reading
from .roles import Roles
from .table import Table, last_part, parent_of

_MOST_VALUES = 60
_LONGEST_VALUE = 100
_CATEGORY_NAMES = re.compile(
    r"(?:topic|subject|category|level|difficulty|task|domain|discipline|skill|type|kind|split|language|lang)$"
)
_PERSONAL_NAMES = re.compile(r"(?:mail|phone|address|password|secret|token|(?:^|first|last|full|user|customer)name)$")
_PERSONAL_VALUES = re.compile(r"\w@\w|://|\d{7}")  # an e-mail address, a link, or an account's number


def find_tag_columns(table: Table, roles: Roles, reading: Reading) -> dict[str, str]:
    """Returns the column of each tag: those that the user names, or else all the spare columns."""
    if reading.tags is None:
        return {column: column for column in _spare_columns(table, roles)}
    column_by_tag = {}
    for entry in reading.tags:
        column, _, tag = entry.rpartition(" as ")
        column_by_tag[tag] = column or entry
    if not reading.is_copy:
        table.require(column_by_tag.values(), "dataset.tags")
    return {column_name(tag): column_name(column) for tag, column in column_by_tag.items()}


def _spare_columns(table: Table, roles: Roles) -> list[str]:
    """Returns the columns that are no part of a question or its answer.

    Where such a part is a field within a column, the other fields of that column stand in its place.
    """
    used = {roles.question, roles.answer, roles.id, roles.image, roles.alternatives, roles.unit}
    used.update(roles.files, roles.context, roles.options, roles.wrong)
    containers = {container for column in used for container in _containers_of(column)}
    candidates = [column for column in table.columns if column in table.header or parent_of(column) in containers]
    return [column for column in candidates if column not in used and column not in containers]


def _containers_of(column: str) -> Iterator[str]:
    """Yields `a.b` and `a` for `a.b.c`."""
    while "." in column:
        column = parent_of(column)
        yield column


def find_unstored_tags(table: Table, tag_columns: dict[str, str], reading: Reading) -> frozenset[str]:
    """Returns the tags to keep out of results.

    Unless the user has named the tags, a column that is no category may hold what should not spread.
    """
    if reading.tags is not None:
        return frozenset()
    unstored = set()
    for tag in tag_columns:
        cells = [row.text(tag) for row in table.rows]
        if not _is_category(tag, cells):
            unstored.add(tag)
    return frozenset(unstored)


def _is_category(column: str, cells: Sequence[str]) -> bool:
    """Returns whether the column has a few short values that recur.

    In a small file they may not recur, so the usual names of categories count too.
    """
    name = bare_name(last_part(column))
    filled = [cell for cell in cells if cell]
    values = set(filled)
    if len(values) > _MOST_VALUES or _PERSONAL_NAMES.search(name):
        return False
    if any(len(value) > _LONGEST_VALUE or _PERSONAL_VALUES.search(value) for value in values):
        return False
    values_recur = len(values) <= len(filled) / 2
    return values_recur or bool(_CATEGORY_NAMES.search(name))
