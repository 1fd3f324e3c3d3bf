"""How a command that ran something ends: what it prints last, and its exit status."""

from collections.abc import Iterable

from ..errors import SetupError
from ..reports import closing
from ..reports.results import Results
from ..reports.verdict import Verdict
from .console import BAD_INPUT, COMPLETE, INCOMPLETE, complain, note, out, print_table, say_wrapped, warn


def print_runs(results: Results) -> None:
    print_table(closing.comparison(results.outcomes))
    reached, even = closing.even_part(results.outcomes)
    if even:
        out.print(f"\nOn the first {reached} instances, which every run has:")
        print_table(even)


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    for verdict in verdicts:
        say_wrapped(f"\n{verdict}")


def conclude(results: Results, *, with_place: bool = True) -> int:
    for line in closing.advice(results.outcomes):
        warn(line)
    problems = closing.problems(results.outcomes)
    for line in (*problems, *results.untracked):
        complain(line)
    if with_place:
        place = results.stored[0].folder.parent if results.stored[1:] else results.stored[0].folder
        hint = "The same command goes on from here." if problems else "`thinkrun ui` shows them."
        note(f"Results are in {place}. {hint}")
    if any(isinstance(outcome.problem, SetupError) for outcome in results.outcomes):
        return BAD_INPUT
    return INCOMPLETE if problems or results.untracked else COMPLETE
