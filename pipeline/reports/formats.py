"""Tables as Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from ..text import printable

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}
_LATEX |= {"–": "--", "—": "---", "’": "'", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$"}
_MARKS = {"*": "*", "†": r"\dagger", "‡": r"\ddagger"}
_LATEX |= {mark: f"${_MARKS[mark]}$" for mark in "†‡"}
_GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu pi rho sigma tau phi chi psi omega".split()
_LATEX |= {letter: f"$\\{name}$" for letter, name in zip("αβγδεηθκλμνπρστφχψω", _GREEK, strict=True)}
_PREAMBLE = "\\documentclass{article}\n\\usepackage{booktabs,graphicx}\n\\begin{document}"
_ACCENTED = "àáâäãåçèéêëìíîïñòóôöõøùúûüßÀÁÄÅÇÉÑÖØÜ"
_LATEX_ROWS = 35
DOLLARS_FOR = 1000  # instances, since one costs too little to read
RANGE_NOTE = "A cell with errors has a range: its score if they were all wrong, and if they were all right."
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?!\d+(?:\.\d+)?$)|[\t\r]")

T = TypeVar("T")
Places = set[tuple[int, int]]  # rows and columns


@dataclass(frozen=True)
class Table:
    """With `labels`, the columns after the first so many are figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    labels: int | None = None
    bold: Places = field(default_factory=set)
    underlined: Places = field(default_factory=set)

    def styled(
        self, plain: Callable[[str], T], bold: Callable[[str], T], underlined: Callable[[str], T]
    ) -> list[list[T]]:
        styles = dict.fromkeys(self.bold, bold) | dict.fromkeys(self.underlined, underlined)
        return [[styles.get((y, x), plain)(cell) for x, cell in enumerate(row)] for y, row in enumerate(self.rows)]


def as_markdown(tables: Iterable[Table], opening: Iterable[str] = ()) -> str:
    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$#~])", r"\\\1", _one_line(cell))

    parts = list(map(text, opening))
    for table in tables:
        body = table.styled(text, lambda cell: f"**{text(cell)}**", lambda cell: f"<u>{text(cell)}</u>")
        lines = ["| " + " | ".join(row) + " |" for row in (map(text, table.header), *body)]
        lines.insert(1, "|---" * len(table.header) + "|")
        parts += [f"## {text(table.title)}", "\n".join(lines), *map(text, table.notes)]
    return "\n\n".join(parts) + "\n"


def as_latex(tables: Iterable[Table]) -> str:
    """A whole document, from which each table can be copied."""
    floats = [f"{one}\\clearpage" for table in tables for one in _floats(table, "p")]
    return "\n\n".join([_PREAMBLE, *floats, "\\end{document}\n"])


def as_latex_input(table: Table, label: str) -> str:
    """For `\\input`. It needs booktabs, and with graphicx a table that is too wide is scaled to fit."""
    return "\n\n".join(_floats(table, "tbp", label)) + "\n"


def _floats(table: Table, placement: str, label: str | None = None) -> Iterator[str]:
    """A long table is split, since a float cannot run over pages."""
    labels = table.labels or len(table.header)
    styles = [partial(_figure, form) for form in ("%s", r"\textbf{%s}", r"\underline{%s}")]
    body = [
        r"\midrule " * bool(labels > 1 and table.labels and number % _LATEX_ROWS and row[0]) + " & ".join(row) + r" \\"
        for number, row in enumerate(table.styled(*styles))
    ]
    for start in range(0, max(1, len(body)), _LATEX_ROWS):
        yield "\n".join(
            [
                rf"\begin{{table}}[{placement}]\centering",
                rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.notes]))}}}",
                *[rf"\label{{{label}}}"] * bool(label and not start),
                r"\providecommand{\resizebox}[3]{#3}%",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(table.header) - labels)}}}",
                *(r"\toprule", " & ".join(map(_latex, table.header)) + r" \\", r"\midrule"),
                *(*body[start : start + _LATEX_ROWS], r"\bottomrule"),
                r"\end{tabular}}",
                r"\end{table}",
            ]
        )


def _figure(form: str, cell: str) -> str:
    """Marks after a number take no room, so that the numbers of a column stay in line."""
    if marked := re.fullmatch(r"([-\d.]+)([*†‡]+)", cell):
        return form % marked[1] + rf"\rlap{{$^{{{''.join(_MARKS[mark] for mark in marked[2])}}}$}}"
    return form % _latex(cell)


def _latex(text: str) -> str:
    """pdfLaTeX stops at a character that its fonts lack, so any but the common ones is spelled out."""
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


def cost_scale(unit: str) -> tuple[str, int]:
    """What a cost is shown as, and for how many instances."""
    if unit == "dollars":
        return f"dollars for {DOLLARS_FOR:,} instances", DOLLARS_FOR
    return f"{unit} for one instance", 1


def shown_cost(of_one_instance: float, unit: str) -> str:
    cost = cost_scale(unit)[1] * of_one_instance
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.2f}" if cost >= 0.1 or not cost else f"{cost:.4f}"
