"""A row of a table, whatever file it came from."""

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

MAX_FILE_MB, MAX_UNPACKED_MB, MAX_ROWS = 200, 1000, 1_000_000
# Numbers stay as they are written, so that none loses a digit.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

_QUOTED = r"""(?:'(?:\\.|[^\\'])*+'|"(?:\\.|[^\\"])*+")"""
_NUMPY_ARRAY = re.compile(rf"\[{_QUOTED}(?:\s+{_QUOTED})+\]")


class Suspect(str):
    """A cell that a spreadsheet has probably changed. That matters only if it is used."""

    cause: str


@dataclass(frozen=True)
class Row:
    """Column names are in lower case. A value is text, so that `007` and `NA` stay as written; or a list or a dict."""

    place: str
    values: dict[str, Any]
    delimiter: str | None = None

    @cached_property
    def cells(self) -> dict[str, str]:
        return {name: as_text(value) for name, value in self.values.items()}

    def value(self, column: str) -> Any:
        """`a.b` is the field b within a, and `a.0` the first item of a. None if there is none."""
        name = column if column in self.values else column_name(column)
        if name in self.values:
            return self.values[name]
        head, *path = name.split(".")
        found = self.values.get(head)
        for step in path:
            found = _within(structured(found), step)
        return found

    def text(self, column: str) -> str:
        return as_text(self.value(column))

    def need(self, column: str) -> str:
        if value := self.text(column):
            return value
        raise InputError(f"{self.place} has no {column}. Fill it in, or remove the row.")


def _within(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        return next((held for name, held in value.items() if column_name(name) == step), None)
    if isinstance(value, list) and step.isdecimal():
        return value[int(step)] if int(step) < len(value) else None
    return [held for item in value if (held := _within(item, step)) is not None] if isinstance(value, list) else None


def missing_column(path: object, what: str, found: Iterable[str], remedy: str = "") -> InputError:
    shown = ", ".join(name[:30] for name in list(found)[:20])
    return InputError(f"{path} has no {what}; its header has: {shown}. {remedy}".strip())


def too_large(path: object, limit: str) -> InputError:
    return InputError(f"{path} is larger than {limit}. Split it, or drop the columns that are not needed.")


def check_unrepeated(header: Sequence[str], place: str) -> None:
    seen = set[str]()
    for name in filter(None, header):
        if name in seen:
            raise InputError(f'{place} has two columns named "{name}". Rename one.')
        seen.add(name)


def column_name(header: str) -> str:
    return " ".join(header.split()).casefold()


def bare_name(column: str) -> str:
    """The same for `answerKey`, `answer_key` and `Answer key`."""
    return re.sub(r"[\s_-]", "", column).casefold()


def as_text(value: Any) -> str:
    return _written(value).strip()


def _written(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list):
        return "[" + ", ".join(map(_written, value)) + "]"
    if value is None or isinstance(value, bytes):
        return ""
    return json.dumps(value, ensure_ascii=False, default=lambda _: None)


def structured(value: Any) -> Any:
    """The list or dict that a cell spells, as JSON, Python or numpy writes one. Any other value stays as it is."""
    if not isinstance(value, str) or (text := value.strip())[:1] + text[-1:] not in ("[]", "{}"):
        return value
    with suppress(ValueError, RecursionError):
        return DECODER.decode(text)
    # numpy puts no comma between items.
    text = text.replace("}\n {", "}, {")
    text = f"[{','.join(re.findall(_QUOTED, text))}]" if _NUMPY_ARRAY.fullmatch(text) else text
    match parse(text):
        case ast.Module(body=[ast.Expr(value=ast.List() | ast.Dict() as literal)]):
            with suppress(ValueError, TypeError, RecursionError):
                return DECODER.decode(json.dumps(ast.literal_eval(literal)))
    return value
