"""Score stored answers again: with corrected gold, with dataset.grader=NAME, or with a model as judge=NAME.

The judge takes a model's keys, as in judge=endpoint judge.name=NAME judge.base_url=URL. With only=unsure, it is
asked only about the grades that the rules are unsure of. The result is a new run.
"""

import argparse

from .console import note
from .options import add_config_dir, add_selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.regrade import regrade
    from .ending import conclude, print_runs
    from .progress import showing_progress

    with showing_progress():
        results = regrade(arguments.selection, config_dir=arguments.config_dir)
    print_runs(results)
    status = conclude(results)
    grader = results.stored[0].params["dataset.grader"]
    note(f"`thinkrun report regraded=true dataset.grader={grader}` compares them.")
    return status
