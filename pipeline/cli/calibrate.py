"""Fit the switch of pips on the calibration split, and judge it on the test split. Takes the keys of `run`.

Give several datasets as dataset=bbeh,clutrr. `fit.limit` bounds the calibration instances of each, and `limit` the test
instances. fit.folds=5 cross-fits, and so scores them all. With two strategies, as in strategy=cot,pot, the switch is
fitted between those, on the question's words.
"""

import argparse

from .console import INCOMPLETE, complain, note, print_table, say
from .options import add_overrides, keys_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument(
        "--leave-one-out", action="store_true", help="also judge each dataset by a switch fitted on the others"
    )


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.calibrate import calibrate
    from .ending import conclude, print_runs
    from .progress import showing_progress

    with showing_progress():
        found = calibrate(keys_from(arguments), leave_one_out=arguments.leave_one_out)
    if found.folder:
        say(found.headline)
        for lines in found.tables.values():
            say("")
            print_table(lines)
        say("")
        note(f"The figures and plots are in {found.folder}.")
    else:
        print_runs(found.results)
    for line in found.advice:
        say(line)
    status = conclude(found.results, with_place=not found.folder)
    if found.problem:
        complain(found.problem)
    return status or INCOMPLETE * bool(found.problem)
