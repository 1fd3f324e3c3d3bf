"""Cuts a text into pieces: its formulas, tables, programs and drawings, and the plain text between them.

The pieces always add up to the text. Nothing is read as Markdown, which would swallow the signs of 2*3*4 or of "- 5".
"""

import re
from typing import Literal, NamedTuple

from thinkrun.modules.programs.syntax import parse

from ...records.result import StoredFile
from .cells import RULE, cells_of_file, cells_of_text
from .formulas import LONGEST_FORMULA, as_mathml, is_formula


class Typeset(NamedTuple):
    """A piece of text that has a form of its own. text.js shows it.

    Attributes:
        source: The text as it is written.
        form: A formula's MathML, or the pieces of each cell of a table.
    """

    kind: Literal["formula", "table", "code", "drawing"]
    source: str
    form: "str | list[list[list[Piece]]] | None" = None


Piece = str | Typeset

_LONGEST_TEXT = 200_000  # characters of a text that is typeset. A longer one is shown as written
_LATEX_COMMAND = re.compile(r"\\[a-z]{2}")
_SIGN_OF_MATHEMATICS = re.compile(r"[\\^_=+<>]")
_NUMBER_OR_LETTER = re.compile(r"-?[\d.]+|[A-Z]")
_START_OF_A_PROGRAM = re.compile(r"\s*(?:def|import|from|#|\w+ = )")

_TEX = f".{{1,{LONGEST_FORMULA}}}?"
_ENVIRONMENTS = r"(?:align|equation|gather|multline)\*?"
_ROW = r"[^\n|]*+\|[^\n]*+"
_START_OF_MARKUP = r"`|\\[A-Za-z(\[]|\$ ?[^\s#.@*+]"  # of code or of a formula
_WORD = r"[^\W\d_A-Z]{3}"
_LINE_OF_A_DRAWING = (
    rf"(?=[ \t\r]*+\S)(?!{_ROW}\n{RULE}\n)(?:"  # It is neither empty nor a table's header, and it has:
    rf"(?=[!-~]++(?:\n|\Z))"  # no space,
    rf"|(?= *+\S++(?>(?: \S++)*)(?:  |\t)[ \t]*+\S)"  # or columns,
    rf"|(?![^\n]*?{_WORD})"  # or no word.
    rf")(?![^\n]*?(?:{_START_OF_MARKUP}))[^\n]{{1,200}}+(?=\n|\Z)"
)
# Each alternative begins with a plain character, which lets the search skip the others quickly.
_SPECIAL = re.compile(
    r"`(?P<fence>(?P<ticks>``+)[^`\n]*\n.*?(?:\n *`(?P=ticks)`*|\Z))"
    r"|\[(?P<asymptote>asy\].*?(?:\[/asy\]|\Z))"  # the program of a figure, in MATH and AIME
    rf"|\n(?P<table>{_ROW}\n{RULE}(?:\n{_ROW})+)"
    rf"|\n(?P<drawing>{_LINE_OF_A_DRAWING}(?:\n{_LINE_OF_A_DRAWING})+)"
    r"|`(?P<span>[^`\n]+`)|\\(?P<escape>[$\\])"  # no formula is sought in `a span`, and \$ opens none
    rf"|\\\[(?P<display>{_TEX})\\\]"  # \[ x \]
    rf"|\$\$(?P<dollars>{_TEX})\$\$"  # $$ x $$
    rf"|\\(?P<environment>begin\{{{_ENVIRONMENTS}\}}{_TEX}\\end\{{{_ENVIRONMENTS}\}})"
    rf"|\\\((?P<inline>{_TEX})\\\)(?P<repeat>\+|\*(?!\*))?"  # \( x \), unless it is a group of a regular expression
    # $x$, within one paragraph. A dollar sign opens nothing after a digit, and closes nothing before one.
    # Nor does it close anything between a sign and a word, as in $HOME/$USER.
    r"|\$(?<![0-9]\$)(?P<dollar>(?:\\.|[^$\\\n]|\n(?!\n)){1,1000})\$(?!\d|(?<=[-+*/=:.,_]\$)\w)"
    # A bare \boxed{x}, with up to two levels of braces inside.
    r"|\\boxed\{(?P<boxed>(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){0,300})\}",
    re.DOTALL,
)


def pieces_of(text: str) -> list[Piece]:
    """Returns the pieces of a question or a reply."""
    if len(text) > _LONGEST_TEXT:
        return [text]
    if _START_OF_A_PROGRAM.match(text) and "\n" in text.strip() and parse(text):
        return [Typeset("code", text)]
    # A table or a drawing is found by the line break before it, so the first line gets one too.
    padded = f"\n{text}"
    pieces: list[Piece] = []
    copied_to = 1
    search_from = 0
    while match := _SPECIAL.search(padded, search_from):
        search_from = match.end()
        if typeset := _typeset(match):
            pieces += [padded[copied_to : match.end() - len(typeset.source)], typeset]
            copied_to = match.end()
        elif match["dollar"] and not is_formula(match["dollar"]):
            # The second dollar sign may yet open a formula.
            search_from = match.start() + 1
    pieces.append(padded[copied_to:])
    return [piece for piece in pieces if piece]


def pieces_of_answer(answer: str) -> list[Piece]:
    """Returns an answer as a formula if it is LaTeX, which often comes without its dollar signs."""
    if len(answer) <= LONGEST_FORMULA and _LATEX_COMMAND.search(answer):
        tex = answer[1:-1] if answer[0] == answer[-1] == "$" else answer
        return [_formula(answer, tex) or answer]
    return [answer]


def pieces_of_file(file: StoredFile) -> list[Piece]:
    """Returns the stored start of a data file. A table's cells stay text."""
    rows = cells_of_file(file)
    if rows is None:
        return [file.text]
    return [Typeset("table", file.text, [[[cell] for cell in row] for row in rows])]


def _typeset(match: re.Match[str]) -> Typeset | None:
    """Returns what was matched as a piece, or None if it is to stay plain text."""
    kind = str(match.lastgroup)
    source = match[0]
    inner = match[kind]
    match kind:
        case "display" | "dollars" if _is_display_formula(match):
            return _formula(source, inner, is_display=True)
        case "inline":
            return _formula(source, inner)
        case "dollar" if is_formula(inner):
            return _formula(source, inner)
        case "environment":
            return _formula(source, source, is_display=True)
        case "boxed" if _LATEX_COMMAND.search(inner) or _NUMBER_OR_LETTER.fullmatch(inner):
            return _formula(source, source)
        case "fence":
            return Typeset("code", source)
        case "asymptote":
            return Typeset("drawing", source)
        case "drawing":
            return Typeset("drawing", inner)
        case "table":
            return _table(inner)
    return None


def _is_display_formula(match: re.Match[str]) -> bool:
    """Tells a formula from the escaped brackets of a\\[1\\], or a restaurant that is rated $$ or $$$."""
    opens_a_line = match.string[match.start() - 1] == "\n"
    return opens_a_line or bool(_SIGN_OF_MATHEMATICS.search(match[str(match.lastgroup)]))


def _formula(source: str, tex: str, *, is_display: bool = False) -> Typeset | None:
    mathml = as_mathml(tex, is_display=is_display)
    return Typeset("formula", source, mathml) if mathml else None


def _table(source: str) -> Typeset:
    rows = cells_of_text(source)
    if rows is None:
        return Typeset("drawing", source)
    return Typeset("table", source, [[pieces_of(cell) for cell in row] for row in rows])
