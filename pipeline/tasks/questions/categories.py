"""Which of a table's spare columns are worth storing: those that sort the questions into a few kinds."""

import re
from collections.abc import Sequence

from ..tables.rows import bare_name

_MOST_VALUES = 60
_LONGEST_VALUE = 100
_USUAL_NAMES = re.compile(
    r"(?:topic|subject|category|level|difficulty|task|domain|discipline|skill|type|kind|split|language|lang)$"
)
_PERSONAL_NAMES = re.compile(r"(?:mail|phone|address|password|secret|token|(?:^|first|last|full|user|customer)name)$")
_PERSONAL_VALUES = re.compile(r"\w@\w|://|\d{7}")  # an e-mail address, a link, or an account's number


def is_category(column: str, cells: Sequence[str]) -> bool:
    """Whether it has a few short values that recur. In a small file they may not, so the usual names count too."""
    name = bare_name(column.rpartition(".")[2])
    filled = [cell for cell in cells if cell]
    values = set(filled)
    if len(values) > _MOST_VALUES or _PERSONAL_NAMES.search(name):
        return False
    if any(len(value) > _LONGEST_VALUE or _PERSONAL_VALUES.search(value) for value in values):
        return False
    return 2 * len(values) <= len(filled) or bool(_USUAL_NAMES.search(name))
