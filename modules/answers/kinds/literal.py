"""Golds that are a value in a programming language, such as what a function returns."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...programs.syntax import parse
from ..asking import shows_code, speaks_of_strings
from ..markup import unwrap
from .gold import RIGHT, WRONG, Gold, Match

_NOT_A_LITERAL = object()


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

    def describe(self) -> str:
        return f"{read_literal(self.text)!r}, with its case and its spaces"

    def match(self, answer: str) -> Match:
        wanted = read_literal(self.text)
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
