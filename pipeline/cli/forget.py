"""Remove a run from the output folder and from MLflow, after asking. Its cached replies stay, unless you say."""

import argparse
import sys

from ..errors import InputError
from ..store.selection import find_run
from ..store.stored import StoredRun
from ..text import dollars
from .console import COMPLETE, INCOMPLETE, complain, note
from .options import add_run, output_dir_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("--replies", action="store_true", help="also remove the cached replies that no other run used")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.forget import cached_replies, forget

    folder = find_run(output_dir_from(arguments.overrides), arguments.run)
    if folder.parent.name != "runs":
        raise InputError(f"{folder} is not in the runs/ of an output folder. Remove it yourself.")
    replies, what = cached_replies(folder) if arguments.replies else None, folder.name
    if run := StoredRun.if_any(folder):
        what += f" ({run.about.n:,} instances, paid {dollars(run.about.paid)})"
    if replies:
        what += f" and {len(replies.own):,} cached replies"
        if replies.shared:
            note(f"{replies.shared:,} replies stay, since other runs use them: {', '.join(replies.shared_with[:5])}.")
    if not arguments.yes:
        note(f"Remove {what}? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            complain("Nothing was removed. Answer y, or add --yes.")
            return INCOMPLETE
    problems = forget(folder, replies.own if replies else [])
    note(f"Removed {what}.")
    for problem in problems:
        complain(problem)
    return INCOMPLETE if problems else COMPLETE
