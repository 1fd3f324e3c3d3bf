"""Prints to the terminal. Results go to standard output and all else to standard error, always as plain text."""

import os
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..text import printable

# The exit statuses of a command.
COMPLETE = 0
INCOMPLETE = 1
BAD_INPUT = 2

# In a pipe or a log, a table keeps its lines whole.
_WIDTH_IN_A_PIPE = 250


class _Console(Console):
    """A console that falls silent when its reader has gone, as after `| head` or a hang-up, so the work goes on."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def _write_buffer(self) -> None:
        try:
            super()._write_buffer()
        except OSError:
            self.on_broken_pipe()


out = _Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE)
err = _Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str, style: str | None = None) -> None:
    """Prints a result to standard output, with no line breaks added."""
    out.print(printable(text), style=style, soft_wrap=True)


def say_wrapped(text: str) -> None:
    """Prints a paragraph to standard output: wrapped at word ends in a terminal, and as one line in a log."""
    out.print(printable(text), soft_wrap=not out.is_terminal)


def note(message: str) -> None:
    """Prints a remark to standard error."""
    err.print(printable(message), soft_wrap=True)


def warn(message: str) -> None:
    """Prints a warning to standard error."""
    err.print(printable(f"Warning: {message}"), style="yellow", soft_wrap=True)


def complain(message: str) -> None:
    """Prints an error to standard error."""
    err.print(printable(message), style="red", soft_wrap=True)


def print_table(rows: Sequence[dict[str, str]]) -> None:
    """Prints rows that map column names to text. A row may lack columns, so the fullest row sets their order."""
    fullest_first = sorted(rows, key=len, reverse=True)
    columns = list(dict.fromkeys(column for row in fullest_first for column in row))
    cells = [[as_cell(row.get(column, "")) for column in columns] for row in rows]
    print_rows(columns, cells)


def print_rows(header: Sequence[str], rows: Sequence[Sequence[Text]]) -> None:
    """Prints a table whose cells were made by `as_cell`."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in header:
        table.add_column(printable(column), overflow="fold")
    for row in rows:
        table.add_row(*row)
    out.print(table)


def as_cell(text: str, style: str = "") -> Text:
    """Returns text as a cell of a table, in a style such as "bold"."""
    return Text(printable(text), style)
