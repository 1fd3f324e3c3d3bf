"""Golds that are code: a value such as a function returns, or a command."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...programs.syntax import parse
from ..asking import asks_for_command, shows_code, speaks_of_strings
from ..markup import unwrap
from .gold import RIGHT, WRONG, Gold, Match

_NOT_A_LITERAL = object()
_SIGN = re.compile(r'"[^"]*"|[-\w]+|\S')


def read_literal(text: str) -> Any:
    """The value that the text spells in Python or JSON. The text is never run."""
    match parse(text):
        case ast.Module(body=[ast.Expr(value=expression)]):
            with suppress(ValueError, TypeError, RecursionError):
                return ast.literal_eval(expression)
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return _NOT_A_LITERAL


def is_literal(gold: str, question: str) -> bool:
    """Quotation marks alone do not make one: they may enclose a title."""
    if not re.match(r"b?['\"]|[\[({]", gold):
        return False
    value = read_literal(gold)
    if isinstance(value, dict | bytes) or (isinstance(value, str) and value != value.strip()):
        return True
    has_strings = "'" in gold or '"' in gold
    is_code = speaks_of_strings(question) if has_strings else shows_code(question)
    return is_code and isinstance(value, str | list | tuple | set)


@dataclass(frozen=True)
class Literal(Gold):
    """An equal value. The case and the spaces within a string count, and the kind of quotation mark does not."""

    kind = "code literal"

    @cached_property
    def _value(self) -> Any:
        """What a program prints has no quotation marks, and is a string as it stands."""
        value = read_literal(self.text)
        return self.text if value is _NOT_A_LITERAL else value

    def describe(self) -> str:
        return f"{self._value!r}, with its case and its spaces"

    def match(self, answer: str) -> Match:
        wanted = self._value
        written = _without_markup(answer)
        # A program's string comes without quotation marks.
        if wanted in (answer, written):
            return RIGHT
        given = read_literal(written)
        if given is _NOT_A_LITERAL:
            has_all_but_the_signs = _bare(written) == _bare(self.text) and isinstance(wanted, list | tuple)
            return Match(has_all_but_the_signs, "form")
        if given != wanted:
            return WRONG if type(given) is type(wanted) else Match(False, "form")
        # Python takes 1, 1.0 and True for equal.
        is_written_alike = sorted(repr(given)) == sorted(repr(wanted))
        return RIGHT if is_written_alike else Match(True, "form")


def _without_markup(answer: str) -> str:
    if read_literal(answer) is not _NOT_A_LITERAL:
        return answer
    return re.sub(r"\\text(?:tt)?\{([^{}]*)\}", r"\1", unwrap(answer))


def _bare(text: str) -> str:
    return re.sub(r"""[\[\]()'"]""", "", text).replace(", ", ",")


def is_command(gold: str, question: str) -> bool:
    """Whether the gold is a line of code, such as a shell command or a spreadsheet's formula."""
    has_signs = re.search(r"(?:^| )--?[A-Za-z]|[|>*\\$^\[]", gold) and not re.fullmatch(r"\$?[-\d.,]+", gold)
    return bool(re.match(r"=[A-Za-z$(]", gold) or (has_signs and asks_for_command(question)))


@dataclass(frozen=True)
class Command(Gold):
    """The same signs and words. No rule can tell whether another line does the same, so that is always unsure."""

    kind = "code literal"

    def describe(self) -> str:
        return f"{self.text}, sign by sign"

    def match(self, answer: str) -> Match:
        wanted = _SIGN.findall(self.text)
        given = _SIGN.findall(answer.strip("` "))
        # A spreadsheet takes its functions in any case.
        is_same = wanted == given or (wanted[0] == "=" and list(map(str.upper, given)) == wanted)
        return RIGHT if is_same else Match(False, "form")
