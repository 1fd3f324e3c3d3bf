"""Reading the block of symbols that a model wrote."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from ..programs.syntax import parse

# A string in double or single quotes, whose closing quote may be missing.
_STRING = re.compile(r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?""", re.DOTALL)
# A backslash with what follows it: a character code, a whole word such as \frac, or any one character.
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[A-Za-z]+|.)", re.DOTALL)
# What opens as an escape of JSON or Python. \b and \f count only alone, since \beta and \frac are LaTeX.
_VALID_ESCAPE = re.compile(r"""\\(?:[nrt"'\\/\n]|[bf]$|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})""")
# LaTeX commands that also read as a line break, a return or a tab, followed by text.
_LATEX_COMMAND = re.compile(
    r"\\(?:times|text(?:bf|it|rm|tt)?|theta|tanh?|tau|tfrac|tilde|triangle|therefore|neq|nabla|notin|nmid|n[lg]eq"
    r"|rho|right(?:arrow)?|rangle|rfloor|rceil)"
)
# These could so easily be such an escape that they count as LaTeX only in a string that has other signs of it.
_SHORT_LATEX_COMMAND = re.compile(r"\\(?:to|top|ne|neg|not|nu|ni|rm)")


def read_symbols(text: str) -> Any:
    """Reads JSON, or the Python literal that models often write in its place. LaTeX keeps its backslashes.

    If the text is neither, it raises the error of reading it as JSON.
    """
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
    """Doubles the backslash of each LaTeX command in a quoted string, and leaves real escapes as they are."""
    escapes = set(_ESCAPE.findall(string))
    commands = {escape for escape in escapes if not _VALID_ESCAPE.match(escape) or _LATEX_COMMAND.fullmatch(escape)}
    has_latex = bool(commands) or string.count("$") > 1
    if has_latex:
        commands |= {escape for escape in escapes if _SHORT_LATEX_COMMAND.fullmatch(escape)}
    return _ESCAPE.sub(lambda escape: "\\" + escape[0] if escape[0] in commands else escape[0], string)
