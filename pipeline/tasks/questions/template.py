"""Putting a question together from its columns."""

import re
from collections.abc import Mapping

from ...errors import InputError
from ..tables.rows import Row, column_name
from .passages import as_passage
from .roles import Roles, Table

# Braces after a command, a power or other braces are LaTeX's.
_FIELD = re.compile(r"(?P<latex>\\[A-Za-z]+(?:\{[^{}]*\})+|[\^_]\{[^{}]*\})|\{(\{)? *(?P<name>\w[\w .-]*?) *(?(2)\})\}")
_TYPED_LINE_END = re.compile(r"(?<!\\)\\n(?!(?:eq?|u|i|abla|ot|otin|eg|mid|leq|geq|ewline|oindent|onumber)\b)")


class Template:
    """`{question}`, `{context}` and `{options}` stand for those parts, whatever their columns are called."""

    def __init__(self, text: str, table: Table, roles: Roles) -> None:
        self._text = _TYPED_LINE_END.sub("\n", text)
        parts = {"question": [roles.question], "context": roles.context, "options": roles.options or roles.wrong}
        self._parts = {columns[0]: part for part, columns in parts.items() if len(columns) == 1}
        self._parts |= {part: part for part, columns in parts.items() if any(columns)}
        names = [column_name(found["name"]) for found in _FIELD.finditer(self._text) if found["name"]]
        for name in names:
            if name not in self._parts and not table.has(name):
                raise InputError(f"dataset.template has {{{name}}}, but the columns are: {', '.join(table.columns)}.")
            if name == roles.answer and name not in self._parts:
                raise InputError(f"dataset.template has {{{name}}}, which would show the model the answer.")
        if not names:
            raise InputError("dataset.template names no column. Write one in braces, as in {question}.")
        self.parts = {self._parts[name] for name in names if name in self._parts}
        self.columns = {*names, *(column for part in self.parts for column in parts[part])}

    def fill(self, row: Row, parts: Mapping[str, str]) -> str:
        def filled(found: re.Match[str]) -> str:
            if not (name := column_name(found["name"] or "")):
                return found[0]
            return parts[self._parts[name]] if name in self._parts else as_passage(row.value(name))

        return _FIELD.sub(filled, self._text).strip()
