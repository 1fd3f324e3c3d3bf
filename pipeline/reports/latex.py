"""Writes tables as LaTeX. Whatever a cell holds stays text."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from .formats import Table, on_one_line

_PREAMBLE = "\\documentclass{article}\n\\usepackage{booktabs,graphicx}\n\\begin{document}"
_ROWS_PER_FLOAT = 35

_GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu pi rho sigma tau phi chi psi omega".split()
_REPLACEMENTS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{letter: f"$\\{name}$" for letter, name in zip("αβγδεηθκλμνπρστφχψω", _GREEK, strict=True)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    "—": "---",
    "’": "'",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "→": r"$\to$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
}
_ACCENTED = "àáâäãåçèéêëìíîïñòóôöõøùúûüßÀÁÄÅÇÉÑÖØÜ"  # the letters beyond ASCII that are safe as they are
_MARKS_IN_MATH = {"*": "*", "†": r"\dagger", "‡": r"\ddagger"}
_MARKED_NUMBER = re.compile(r"(?P<number>[-\d.]+)(?P<marks>[*†‡]+)")  # such as 84.0*‡


def as_latex(tables: Iterable[Table]) -> str:
    """Returns a whole document, from which each table can be copied."""
    pages = [f"{table_float}\\clearpage" for table in tables for table_float in _floats(table, "p")]
    return "\n\n".join([_PREAMBLE, *pages, "\\end{document}\n"])


def as_latex_input(table: Table, label: str) -> str:
    """Returns one table for `\\input`. It needs booktabs, and with graphicx a table too wide is scaled to fit."""
    return "\n\n".join(_floats(table, "tbp", label)) + "\n"


def _floats(table: Table, placement: str, label: str | None = None) -> Iterator[str]:
    """Yields `table` environments. A long table is split into several, since a float cannot run over pages."""
    label_count = table.labels or len(table.header)
    alignment = "l" * label_count + "r" * (len(table.header) - label_count)
    caption = _escaped(" ".join([f"{table.title}.", *table.notes]))
    body = _body_lines(table)
    for start in range(0, max(1, len(body)), _ROWS_PER_FLOAT):
        lines = [rf"\begin{{table}}[{placement}]\centering", rf"\caption{{{caption}}}"]
        if label and start == 0:
            lines.append(rf"\label{{{label}}}")
        lines += [
            r"\providecommand{\resizebox}[3]{#3}%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(_escaped, table.header)) + r" \\",
            r"\midrule",
            *body[start : start + _ROWS_PER_FLOAT],
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        yield "\n".join(lines)


def _body_lines(table: Table) -> list[str]:
    """Returns a line for each row. With several columns of labels, a rule stands above each new first label."""
    has_groups = table.labels is not None and table.labels > 1
    rows = table.styled(partial(_cell, "%s"), partial(_cell, r"\textbf{%s}"), partial(_cell, r"\underline{%s}"))
    lines = []
    for number, row in enumerate(rows):
        line = " & ".join(row) + r" \\"
        is_under_the_header = number % _ROWS_PER_FLOAT == 0
        if has_groups and row[0] and not is_under_the_header:
            line = r"\midrule " + line
        lines.append(line)
    return lines


def _cell(template: str, text: str) -> str:
    """Puts a cell's text into a template. Marks after a number take no room, so that a column stays in line."""
    marked = _MARKED_NUMBER.fullmatch(text)
    if not marked:
        return template % _escaped(text)
    marks = "".join(_MARKS_IN_MATH[mark] for mark in marked["marks"])
    return template % marked["number"] + rf"\rlap{{$^{{{marks}}}$}}"


def _escaped(text: str) -> str:
    return "".join(map(_escaped_character, on_one_line(text)))


def _escaped_character(character: str) -> str:
    """Spells out any but the common characters, since pdfLaTeX stops at one that its fonts lack."""
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if character.isascii() or character in _ACCENTED:
        return character
    return f"(U+{ord(character):04X})"
