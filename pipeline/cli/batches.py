"""Show the batches that are in flight, and take in the replies of those that have ended.

With --cancel, it cancels them and keeps what they have finished. Stop their command first, or it stops when it notices.
"""

import argparse

from .console import COMPLETE, INCOMPLETE, complain, note, say
from .options import output_dir_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="ID|output_dir=DIR", help="default: all batches, in outputs")
    parser.add_argument("--cancel", action="store_true", help="cancel them, and wait for the replies that are paid for")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.batches import check_batches
    from .progress import showing_progress

    output_dir = output_dir_from([word for word in arguments.words if "=" in word])
    ids = [word for word in arguments.words if "=" not in word]
    with showing_progress():
        all_checked = check_batches(output_dir, ids, cancel=arguments.cancel)
    for checked in all_checked:
        say(str(checked.batch))
        if checked.problem:
            complain(checked.problem)
    if not all_checked:
        note(f"No batch of {output_dir} is in flight.")
    elif any(checked.has_ended for checked in all_checked):
        note("The sweep's command goes on from here, with any replies that were fetched.")
    return INCOMPLETE if any(checked.problem for checked in all_checked) else COMPLETE
