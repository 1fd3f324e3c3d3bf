"""Remove a run and the reports that include it, from the output folder and from MLflow, after asking.

Its cached replies stay, unless you add --replies. The command ends by listing what still holds any of its text.
"""

import argparse
import sys
from contextlib import suppress

from ..errors import InputError
from ..store.run_files import read_figures
from ..store.selection import find_run
from ..text import dollars
from .console import COMPLETE, INCOMPLETE, complain, note
from .options import add_run, output_dir_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("--replies", action="store_true", help="also remove the cached replies that no other run used")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.forget import cached_replies, forget, reports_of

    folder = find_run(output_dir_from(arguments.overrides), arguments.run)
    if folder.parent.name != "runs":
        raise InputError(f"{folder} is not in the runs/ of an output folder. Remove it yourself.")
    replies = cached_replies(folder) if arguments.replies else None
    description = folder.name
    # A damaged run can be forgotten too.
    with suppress(InputError):
        figures = read_figures(folder)
        description += f" ({figures.n:,} instances, paid {dollars(figures.paid)})"
    if reports := reports_of(folder):
        description += f", the reports that include it ({', '.join(report.name for report in reports)})"
    if replies:
        description += f" and {len(replies.own):,} cached replies"
    if not arguments.yes and not _is_confirmed(f"Remove {description}?"):
        complain("Nothing was removed. Answer y, or add --yes.")
        return INCOMPLETE
    leftovers = forget(folder, replies)
    note(f"Removed {description}.")
    for sentence in leftovers.kept:
        note(sentence)
    for sentence in leftovers.failures:
        complain(sentence)
    return INCOMPLETE if leftovers.failures else COMPLETE


def _is_confirmed(question: str) -> bool:
    """Asks the user a question, and tells whether the answer is yes."""
    note(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
