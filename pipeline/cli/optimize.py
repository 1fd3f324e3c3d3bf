"""Tune a strategy's prompts on the calibration split, save them, and compare before and after on the test split.

Takes the keys of `run`. `fit.limit` (100 by default) bounds the instances to learn from, and `max_cost` all of it.
"""

import argparse

from .options import add_overrides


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
    from ..workflows.optimize import run_optimization

    return run_optimization(arguments)
