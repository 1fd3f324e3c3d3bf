"""The terminal. Results go to standard output and everything else to standard error, always as plain text."""

import re
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

# In a pipe or a log, a table keeps its lines whole.
out = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 250)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Control characters in a question or a reply must not drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def note(message: str) -> None:
    err.print(printable(message), soft_wrap=True)


def warn(message: str) -> None:
    err.print(printable(f"Warning: {message}"), style="yellow", soft_wrap=True)


def complain(message: str) -> None:
    err.print(printable(message), style="red", soft_wrap=True)


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${amount:.4f}"


def print_table(lines: Sequence[dict[str, str]]) -> None:
    columns = list(dict.fromkeys(column for line in sorted(lines, key=len, reverse=True) for column in line))
    print_rows(columns, [[line.get(column, "") for column in columns] for line in lines])


def print_rows(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in header:
        table.add_column(printable(column), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    out.print(table)
