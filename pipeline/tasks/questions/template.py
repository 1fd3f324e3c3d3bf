"""Puts a question together from its columns, as `dataset.template` says."""

import re
from collections.abc import Mapping

from ...errors import InputError
from ..tables.rows import Row, column_name
from .passages import as_passage
from .roles import Roles
from .table import Table

# Braces after a command, a power or other braces are LaTeX's: \frac{a}{b} or x^{n}
_LATEX = r"\\[A-Za-z]+(?:\{[^{}]*\})+|[\^_]\{[^{}]*\}"
# A column's name in single or double braces: {question} or {{ question }}
_PLACEHOLDER = r"\{(?P<double>\{)? *(?P<name>\w[\w .-]*?) *(?(double)\})\}"
_FIELD = re.compile(f"{_LATEX}|{_PLACEHOLDER}")
# A backslash and an n, as typed on a command line, unless they begin a LaTeX command such as \neq.
_TYPED_LINE_END = re.compile(r"(?<!\\)\\n(?!(?:eq?|u|i|abla|ot|otin|eg|mid|leq|geq|ewline|oindent|onumber)\b)")


class Template:
    """A text with columns' names in braces.

    `{question}`, `{context}` and `{options}` stand for those parts, whatever their columns are called.

    Attributes:
        parts: Those of the three parts that it shows.
        columns: The columns that it shows.
    """

    def __init__(self, text: str, table: Table, roles: Roles) -> None:
        self._text = _TYPED_LINE_END.sub("\n", text)
        columns_by_part = {
            "question": [roles.question],
            "context": roles.context,
            "options": roles.options or roles.wrong,
        }
        # A part goes by its own name, and by that of its column if it has just one.
        self._part_by_name = {columns[0]: part for part, columns in columns_by_part.items() if len(columns) == 1}
        self._part_by_name |= {part: part for part, columns in columns_by_part.items() if any(columns)}

        names = [column_name(field["name"]) for field in _FIELD.finditer(self._text) if field["name"]]
        self._check_names(names, table, roles)
        self.parts = {self._part_by_name[name] for name in names if name in self._part_by_name}
        self.columns = set(names)
        for part in self.parts:
            self.columns.update(columns_by_part[part])

    def fill(self, row: Row, parts: Mapping[str, str]) -> str:
        """Returns the text for one row. `parts` has the text of its question, context and options."""

        def replacement(field: re.Match[str]) -> str:
            if not field["name"]:
                return field[0]  # LaTeX stays as it is.
            name = column_name(field["name"])
            if name in self._part_by_name:
                return parts[self._part_by_name[name]]
            return as_passage(row.value(name))

        return _FIELD.sub(replacement, self._text).strip()

    def _check_names(self, names: list[str], table: Table, roles: Roles) -> None:
        if not names:
            raise InputError("dataset.template names no column. Write one in braces, as in {question}.")
        for name in names:
            if name in self._part_by_name:
                continue
            if not table.has(name):
                raise InputError(f"dataset.template has {{{name}}}, but the columns are: {', '.join(table.columns)}.")
            if name == roles.answer:
                raise InputError(f"dataset.template has {{{name}}}, which would show the model the answer.")
