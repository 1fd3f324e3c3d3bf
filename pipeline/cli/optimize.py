"""Tune a strategy's prompts on the calibration split, save them, and compare before and after on the test split.

Takes the keys of `run`. `fit.limit` (100 by default) bounds the instances to learn from, and `max_cost` all of it.
"""

import argparse

from ..text import dollars
from .console import say
from .options import add_overrides, keys_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument(
        "--optimizer",
        choices=("bootstrap", "gepa"),
        default="bootstrap",
        help="bootstrap (the default) collects worked examples; gepa rewrites the instructions",
    )
    parser.add_argument(
        "--effort",
        type=int,
        default=4,
        metavar="N",
        help="the most examples, or gepa's passes over the data (default 4)",
    )


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.optimize import optimize
    from .ending import conclude, print_runs
    from .progress import showing_progress

    with showing_progress():
        optimization = optimize(keys_from(arguments), arguments.optimizer, arguments.effort)
    print_runs(optimization.results)
    if gain := optimization.gain:
        finding = "is a real difference" if gain.significant else gain.finding
        say(f"After less before: {gain.paired}, p = {gain.paired.p_value:.3g}. This {finding}.")
    say(f"Optimizing on {optimization.learned_from} calibration instances paid {dollars(optimization.paid)}.")
    say(f"Use the prompts with: prompts.path={optimization.path}")
    return conclude(optimization.results)
