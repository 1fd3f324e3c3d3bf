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

# None is a literal itself, so it cannot say that there is none.
_NOT_A_LITERAL = object()
# A string in double quotation marks, a word or a flag such as "-la", or one sign.
_COMMAND_TOKEN = re.compile(r'"[^"]*"|[-\w]+|\S')
# A flag, or a sign of a shell or a pattern: "ls -la", "a | b", "^a*$".
_COMMAND_SIGN = re.compile(r"(?:^| )--?[A-Za-z]|[|>*\\$^\[]")


def _read_literal(text: str) -> Any:
    """Returns the value that the text spells in Python or JSON, or else `_NOT_A_LITERAL`. The text is never run."""
    match parse(text):
        case ast.Module(body=[ast.Expr(value=expression)]):
            with suppress(ValueError, TypeError, RecursionError):
                return ast.literal_eval(expression)
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return _NOT_A_LITERAL


def is_literal(gold: str, question: str) -> bool:
    """Returns whether the gold is a value in code. Quotation marks alone do not make one: they may enclose a title."""
    opens_string_or_bracket = re.match(r"b?['\"]|[\[({]", gold)
    if not opens_string_or_bracket:
        return False
    value = _read_literal(gold)
    is_padded_string = isinstance(value, str) and value != value.strip()
    if is_padded_string or isinstance(value, dict | bytes):
        return True
    has_strings = "'" in gold or '"' in gold
    is_about_code = speaks_of_strings(question) if has_strings else shows_code(question)
    return is_about_code and isinstance(value, str | list | tuple | set)


@dataclass(frozen=True)
class Literal(Gold):
    """A gold that an equal value matches. Case and spaces in a string count; the kind of quotation mark does not."""

    kind = "code literal"

    @cached_property
    def _value(self) -> Any:
        """Returns the gold's value. What a program prints has no quotation marks, and is a string as it stands."""
        value = _read_literal(self.text)
        return self.text if value is _NOT_A_LITERAL else value

    def describe(self) -> str:
        return f"{self._value!r}, with its case and its spaces"

    def match(self, answer: str) -> Match:
        expected = self._value
        written = _without_markup(answer)
        # A program's string comes without quotation marks.
        if expected in (answer, written):
            return RIGHT
        given = _read_literal(written)
        if given is _NOT_A_LITERAL:
            # "a, b" may stand for ['a', 'b'].
            has_the_items = isinstance(expected, list | tuple) and _bare_items(written) == _bare_items(self.text)
            return Match(has_the_items, "form")
        if given != expected:
            return WRONG if type(given) is type(expected) else Match(False, "form")
        # Python takes 1, 1.0 and True for equal. The characters are sorted because a set or a dict has no order.
        is_written_alike = sorted(repr(given)) == sorted(repr(expected))
        return RIGHT if is_written_alike else Match(True, "form")


def _without_markup(answer: str) -> str:
    """Removes Markdown and LaTeX, unless the answer is a literal as it stands, whose strings may hold such signs."""
    if _read_literal(answer) is not _NOT_A_LITERAL:
        return answer
    return re.sub(r"\\text(?:tt)?\{([^{}]*)\}", r"\1", unwrap(answer))


def _bare_items(text: str) -> str:
    """Removes brackets, quotation marks, and the space after a comma."""
    return re.sub(r"""[\[\]()'"]""", "", text).replace(", ", ",")


def is_command(gold: str, question: str) -> bool:
    """Returns whether the gold is a line of code, such as a shell command or a spreadsheet's formula."""
    is_formula = re.match(r"=[A-Za-z$(]", gold)
    if is_formula:
        return True
    is_amount = re.fullmatch(r"\$?[-\d.,]+", gold)
    return not is_amount and bool(_COMMAND_SIGN.search(gold)) and asks_for_command(question)


@dataclass(frozen=True)
class Command(Gold):
    """A gold that the same signs and words match. No rule can tell if another line does the same, so that is unsure."""

    kind = "code literal"

    def describe(self) -> str:
        return f"{self.text}, sign by sign"

    def match(self, answer: str) -> Match:
        expected = _COMMAND_TOKEN.findall(self.text)
        given = _COMMAND_TOKEN.findall(answer.strip("` "))
        if given == expected:
            return RIGHT
        # A spreadsheet takes its functions in any case.
        if expected[0] == "=" and [token.upper() for token in given] == expected:
            return RIGHT
        return Match(False, "form")
