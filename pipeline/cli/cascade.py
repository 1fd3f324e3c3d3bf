"""Find the cheapest rule that does as well as the best stored cell, such as "ask two cheap cells, and only if they
disagree ask a dear one". It is judged on questions that did not choose it. No model is called.
"""

import argparse
import shlex

from .console import note, say_wrapped, warn
from .options import add_cost, add_max_loss, add_selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    add_max_loss(parser)
    parser.add_argument("--target", type=float, metavar="SCORE", help="a score to reach, in place of the best cell's")
    parser.add_argument(
        "--reference", metavar="CELL", help='a cell to agree with on 95%%, such as "gpt-6-luna pot"; needs no gold'
    )
    add_cost(parser)


def execute(arguments: argparse.Namespace) -> int:
    from ..tracking.helper import started_early

    with started_early():
        return _cascade(arguments)


def _cascade(arguments: argparse.Namespace) -> int:
    from ..workflows.cascade import cascade
    from .ending import conclude, print_titled_tables

    fit = cascade(
        arguments.selection,
        max_loss=arguments.max_loss,
        target=arguments.target,
        reference=arguments.reference,
        cost=arguments.cost,
    )
    say_wrapped(str(fit))
    print_titled_tables([fit.table])
    for warning in fit.warnings:
        warn(warning)
    keys = shlex.join(["strategy=cascade", f"cascade.path={fit.path}"])
    note(f"\nTo solve with it, serve it, or run it on new questions, add: {keys}")
    note("Its figures and its frontier are beside that file.")
    return conclude(fit.results, with_place=False)
