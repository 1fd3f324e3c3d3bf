"""Reading the block of symbols that a model wrote."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from ..programs.syntax import parse

_STRING = re.compile(r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[A-Za-z]+|.)", re.DOTALL)
_VALID_ESCAPE = re.compile(r"""\\(?:[nrt"'\\/\n]|[bf]$|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})""")
# Commands that also read as a line break, a return or a tab, followed by text.
_COMMAND = re.compile(
    r"\\(?:times|text(?:bf|it|rm|tt)?|theta|tanh?|tau|tfrac|tilde|triangle|therefore|neq|nabla|notin|nmid|n[lg]eq"
    r"|rho|right(?:arrow)?|rangle|rfloor|rceil)"
)
_SHORT_COMMAND = re.compile(r"\\(?:to|top|ne|neg|not|nu|ni|rm)")


def read_symbols(text: str) -> Any:
    """JSON, or the Python literal that models often write in its place. LaTeX keeps its backslashes."""
    text = _STRING.sub(lambda string: _with_latex_escaped(string[0]), text)
    try:
        return json.loads(text, strict=False)
    except ValueError:
        match parse(text):
            case ast.Module(body=[ast.Expr(value=literal)]):
                with suppress(ValueError, TypeError):
                    return json.loads(json.dumps(ast.literal_eval(literal)))
        raise


def _with_latex_escaped(string: str) -> str:
    escapes = set(_ESCAPE.findall(string))
    latex = {escape for escape in escapes if not _VALID_ESCAPE.match(escape) or _COMMAND.fullmatch(escape)}
    if latex or string.count("$") > 1:
        latex |= set(filter(_SHORT_COMMAND.fullmatch, escapes))
    return _ESCAPE.sub(lambda escape: "\\" * (escape[0] in latex) + escape[0], string)
