"""A row of a table, whatever file it came from, and the helpers for its column names and cells."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from thinkrun.modules.programs.syntax import parse

from ...errors import InputError

MB = 2**20
MAX_FILE_MB = 200
MAX_UNPACKED_MB = 1000
MAX_ROWS = 1_000_000
# Numbers stay as they are written, so that none loses a digit.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

# A Python string literal, in single or double quotes.
_QUOTED = r"""(?:'(?:\\.|[^\\'])*+'|"(?:\\.|[^\\"])*+")"""
# Strings as numpy prints them: ['red' 'green' 'blue']
_NUMPY_ARRAY = re.compile(rf"\[{_QUOTED}(?:\s+{_QUOTED})+\]")


class SuspectCell(str):
    """A cell that a spreadsheet has probably changed. That matters only if it is used.

    Attributes:
        cause: What the cell probably is, in words for an error message.
    """

    cause: str


@dataclass(frozen=True)
class Row:
    """One row of a table.

    Attributes:
        place: Where it is, for messages, such as "data.csv, row 3".
        values: Its cells by their columns' names in lower case. A value is text, so that `007` and `NA` stay as
            written; or a list or a dict.
        delimiter: The sign between the cells of its file. It is empty for a workbook, and None for other formats.
    """

    place: str
    values: dict[str, Any]
    delimiter: str | None = None

    @cached_property
    def cells(self) -> dict[str, str]:
        """All its values as text."""
        return {name: as_text(value) for name, value in self.values.items()}

    def value(self, column: str) -> Any:
        """Returns a column's value, or None if there is none. `a.b` is the field b within a, `a.0` its first item."""
        name = column if column in self.values else column_name(column)
        if name in self.values:
            return self.values[name]
        outer_column, *steps = name.split(".")
        value = self.values.get(outer_column)
        for step in steps:
            value = _field_of(structured(value), step)
        return value

    def text(self, column: str) -> str:
        """Returns a column's value as text, which is empty if there is none."""
        return as_text(self.value(column))

    def required_text(self, column: str) -> str:
        """Returns a column's value as text, and refuses the row if it is empty."""
        text = self.text(column)
        if not text:
            raise InputError(f"{self.place} has no {column}. Fill it in, or remove the row.")
        return text


def _field_of(value: Any, step: str) -> Any:
    """Follows one step of a dotted name: a field of a dict, an index of a list, or a field of each item of a list."""
    if isinstance(value, dict):
        for name, field in value.items():
            if column_name(name) == step:
                return field
        return None
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        index = int(step)
        return value[index] if index < len(value) else None
    fields = [_field_of(item, step) for item in value]
    return [field for field in fields if field is not None]


def missing_column(path: object, what: str, columns: Iterable[str], remedy: str = "") -> InputError:
    """Returns the error for a file that lacks a column, which shows the columns that it has."""
    shown = ", ".join(name[:30] for name in list(columns)[:20])
    return InputError(f"{path} has no {what}; its header has: {shown}. {remedy}".strip())


def too_large(path: object, limit: str) -> InputError:
    """Returns the error for a file that is over a limit."""
    return InputError(f"{path} is larger than {limit}. Split it, or drop the columns that are not needed.")


def check_unique_columns(header: Sequence[str], place: str) -> None:
    """Refuses a header that has a name twice. Unnamed columns do not count."""
    seen: set[str] = set()
    for name in filter(None, header):
        if name in seen:
            raise InputError(f'{place} has two columns named "{name}". Rename one.')
        seen.add(name)


def column_name(header: str) -> str:
    """Returns a header cell in lower case, with single spaces."""
    return " ".join(header.split()).casefold()


def bare_name(column: str) -> str:
    """Returns a name without case or separators: the same for `answerKey`, `answer_key` and `Answer key`."""
    return re.sub(r"[\s_-]", "", column).casefold()


def as_text(value: Any) -> str:
    """Returns any value as text without outer spaces. None and bytes are empty."""
    return _as_unstripped_text(value).strip()


def _as_unstripped_text(value: Any) -> str:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no UTF-8 text can hold.
        return value.encode(errors="replace").decode()
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_unstripped_text, value)) + "]"
    if value is None or isinstance(value, bytes):
        return ""
    return json.dumps(value, ensure_ascii=False, default=lambda _: None)


def structured(value: Any) -> Any:
    """Returns the list or dict that a cell spells, as JSON, Python or numpy writes one. Other values are unchanged."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    outer_characters = text[:1] + text[-1:]
    if outer_characters not in ("[]", "{}"):
        return value
    with suppress(ValueError, RecursionError):
        return DECODER.decode(text)
    match parse(_with_commas(text)):
        case ast.Module(body=[ast.Expr(value=ast.List() | ast.Dict() as literal)]):
            with suppress(ValueError, TypeError, RecursionError):
                return DECODER.decode(json.dumps(ast.literal_eval(literal)))
    return value


def _with_commas(text: str) -> str:
    """Adds the commas that numpy leaves out between the items of an array."""
    text = text.replace("}\n {", "}, {")
    if _NUMPY_ARRAY.fullmatch(text):
        return "[" + ",".join(re.findall(_QUOTED, text)) + "]"
    return text
