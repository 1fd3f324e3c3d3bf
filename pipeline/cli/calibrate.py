"""Fit the switch of pips on the calibration split, and judge it on the test split. Takes the keys of `run`.

Give several datasets as dataset=bbeh,clutrr. `fit.limit` bounds the calibration instances of each, and `limit` the test
instances.
"""

import argparse

from .options import add_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument(
        "--leave-one-out", action="store_true", help="also judge each dataset by a switch fitted on the others"
    )


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.calibrate import calibrate

    return calibrate(arguments.overrides, arguments.config_dir, arguments.leave_one_out)
