"""Ends a command that ran something: prints its last lines, and chooses its exit status."""

from collections.abc import Iterable
from functools import partial

from ..errors import SetupError
from ..reports import closing
from ..reports.formats import Table
from ..reports.results import Results
from ..reports.verdict import Verdict
from .console import (
    BAD_INPUT,
    COMPLETE,
    INCOMPLETE,
    as_cell,
    complain,
    note,
    out,
    print_rows,
    print_table,
    say,
    say_wrapped,
    warn,
)


def print_runs(results: Results) -> None:
    """Prints a row for each run and, if some got further than others, a table of the instances that all have."""
    print_table(closing.runs_table(results.outcomes))
    shared_count, shared_rows = closing.table_at_common_size(results.outcomes)
    if shared_rows:
        out.print(f"\nOn the first {shared_count} instances, which every run has:")
        print_table(shared_rows)


def print_runs_and_verdicts(results: Results) -> None:
    print_runs(results)
    print_verdicts(closing.closing_verdicts(results))
    print_titled_tables(closing.closing_agreements(results))


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    for verdict in verdicts:
        say_wrapped(f"\n{verdict}")


def print_titled_tables(tables: Iterable[Table]) -> None:
    """Prints each table between its title and its notes."""
    bold_cell = partial(as_cell, style="bold")
    underlined_cell = partial(as_cell, style="underline")
    for table in tables:
        say(f"\n{table.title}", "bold")
        print_rows(table.header, table.styled(as_cell, bold_cell, underlined_cell))
        if table.notes:
            say(" ".join(table.notes))


def conclude(results: Results, *, with_place: bool = True) -> int:
    """Prints advice, problems and, if `with_place`, where the results are. Returns the exit status."""
    for line in closing.advice(results.outcomes):
        warn(line)
    problems = closing.problems(results.outcomes)
    for line in (*problems, *results.untracked):
        complain(line)
    if with_place:
        first_folder = results.stored[0].folder
        place = first_folder.parent if len(results.stored) > 1 else first_folder
        hint = "The same command goes on from here." if problems else "`thinkrun ui` shows them."
        note(f"Results are in {place}. {hint}")
    if any(isinstance(outcome.problem, SetupError) for outcome in results.outcomes):
        return BAD_INPUT
    if problems or results.untracked:
        return INCOMPLETE
    return COMPLETE
