"""Tables as Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..text import printable

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}
_ACCENTED = "àáâäãåçèéêëìíîïñòóôöõøùúûüßÀÁÄÅÇÉÑÖØÜ"
_LATEX_ROWS = 35
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?!\d+(?:\.\d+)?$)|[\t\r]")


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


def as_markdown(tables: Iterable[Table]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$#~])", r"\\\1", _one_line(cell))

    parts = []
    for table in tables:
        lines = ["| " + " | ".join(map(text, row)) + " |" for row in (table.header, *table.rows)]
        lines.insert(1, "|---" * len(table.header) + "|")
        parts += [f"## {text(table.title)}", "\n".join(lines), *map(text, table.notes)]
    return "\n\n".join(parts) + "\n"


def as_latex(tables: Iterable[Table]) -> str:
    """A whole document, from which each table can be copied. It needs booktabs and graphicx."""
    parts = ["\\documentclass{article}\n\\usepackage{booktabs,graphicx}\n\\begin{document}"]
    for table in tables:
        header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
        for start in range(0, max(1, len(body)), _LATEX_ROWS):
            lines = [
                r"\begin{table}[p]\centering",
                rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.notes]))}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
                *(r"\toprule", header, r"\midrule", *body[start : start + _LATEX_ROWS], r"\bottomrule"),
                r"\end{tabular}}",
                r"\end{table}\clearpage",
            ]
            parts.append("\n".join(lines))
    return "\n\n".join([*parts, "\\end{document}\n"])


def _latex(text: str) -> str:
    """pdfLaTeX stops at a character that its fonts lack, so any but the common accented letters is spelled out."""
    return "".join(
        _LATEX.get(character)
        or (character if character.isascii() or character in _ACCENTED else f"(U+{ord(character):04X})")
        for character in _one_line(text)
    )


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def as_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def safe(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    content, columns = io.StringIO(), list(dict.fromkeys(column for record in records for column in record))
    rows: list[list[Any]] = [columns, *([record.get(column) for column in columns] for record in records)]
    csv.writer(content).writerows(map(safe, row) for row in rows)
    return content.getvalue()
