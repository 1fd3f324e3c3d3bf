"""The terminal. Results go to standard output and everything else to standard error, always as plain text."""

import os
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..text import printable


class _Console(Console):
    """A reader that has gone, as after `| head` or a hang-up, must not end the work."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def _write_buffer(self) -> None:
        try:
            super()._write_buffer()
        except OSError:
            self.on_broken_pipe()


# In a pipe or a log, a table keeps its lines whole.
out = _Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 250)
err = _Console(markup=False, highlight=False, emoji=False, stderr=True)

COMPLETE, INCOMPLETE, BAD_INPUT = 0, 1, 2


def say(text: str, style: str | None = None) -> None:
    out.print(printable(text), style=style, soft_wrap=True)


def say_wrapped(text: str) -> None:
    """At word ends in a terminal, and as one line in a log."""
    out.print(printable(text), soft_wrap=not out.is_terminal)


def note(message: str) -> None:
    err.print(printable(message), soft_wrap=True)


def warn(message: str) -> None:
    err.print(printable(f"Warning: {message}"), style="yellow", soft_wrap=True)


def complain(message: str) -> None:
    err.print(printable(message), style="red", soft_wrap=True)


def print_table(lines: Sequence[dict[str, str]]) -> None:
    columns = list(dict.fromkeys(column for line in sorted(lines, key=len, reverse=True) for column in line))
    print_rows(columns, [[as_cell(line.get(column, "")) for column in columns] for line in lines])


def print_rows(header: Sequence[str], rows: Sequence[Sequence[Text]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in header:
        table.add_column(printable(column), overflow="fold")
    for row in rows:
        table.add_row(*row)
    out.print(table)


def as_cell(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
