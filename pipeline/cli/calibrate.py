"""Fit the switch of pips on the calibration split, and judge it on the test split. Takes the keys of `run`.

Give several datasets as dataset=bbeh,clutrr. `fit.limit` bounds the calibration instances of each, and `limit` the test
instances. fit.folds=5 cross-fits, and so scores them all. With two strategies, as in strategy=cot,pot, the switch is
fitted between those, on the question's words.
"""

import argparse

from .console import COMPLETE, INCOMPLETE, complain, note, print_table, say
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
        calibration = calibrate(keys_from(arguments), leave_one_out=arguments.leave_one_out)
    if calibration.folder:
        say(calibration.headline)
        for rows in calibration.tables.values():
            say("")
            print_table(rows)
        say("")
        note(f"The figures and plots are in {calibration.folder}.")
    else:
        print_runs(calibration.results)
    for line in calibration.advice:
        say(line)
    status = conclude(calibration.results, with_place=not calibration.folder)
    if calibration.problem:
        complain(calibration.problem)
        if status == COMPLETE:
            return INCOMPLETE
    return status
