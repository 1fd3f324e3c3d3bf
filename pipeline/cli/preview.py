"""Show the first problems as the model will see them, their gold, and the grader's reading of it. It makes no call."""

import argparse
from typing import TYPE_CHECKING

from ..text import one_line
from .console import COMPLETE, say
from .options import add_overrides, keys_from

if TYPE_CHECKING:
    from ..records import Instance

_TAG_CHARACTERS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("-n", type=int, default=3, metavar="N", help="problems to show for each cell (default 3)")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.preview import preview
    from .progress import showing_progress
    from .steps import heading

    with showing_progress():
        cells = preview(keys_from(arguments, multirun=True), arguments.n)
    for cell, problems in cells:
        say(f"{cell.title}: {len(cell.by_position):,} instances of split={cell.settings.split}", "bold")
        for number, problem in enumerate(problems):
            heading(f"instance {problem.instance.id}")
            # Instructions and examples are the same for each problem, so only the first shows them.
            messages = problem.messages if number == 0 else problem.messages[-1:]
            for role, text in messages:
                say(f"[{role}]", "dim")
                say(text)
            say(f"\ngold: {' or '.join(problem.instance.golds)}", "bold")
            say(f"graded as: {problem.reading}")
            _print_tags(problem.instance)
        say("")
    return COMPLETE


def _print_tags(instance: "Instance") -> None:
    tags = [f"{name}={one_line(value, _TAG_CHARACTERS)}" for name, value in instance.stored_tags.items()]
    if tags:
        say(f"tags, not sent: {'; '.join(tags)}", "dim")
    if instance.unstored:
        say(f"neither sent nor stored: {', '.join(sorted(instance.unstored))}", "dim")
