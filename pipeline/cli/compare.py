"""Tell whether NEW is worse than BASE, by pairing their answers. No model is called.

The exit status is 0 if NEW is shown to be within --max-loss of BASE. Otherwise it is 1 if NEW is shown to be worse,
and 3 if that is open. It is 2 for bad input.
"""

import argparse
import json
from dataclasses import asdict

from ..errors import InputError, cannot_use
from .console import say, say_wrapped
from .options import add_max_loss

_STATUS_OF_OUTCOME = {"pass": 0, "worse": 1, "open": 3}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="a run, a KEY=VALUE that matches one cell, or a file to import")
    parser.add_argument("new", metavar="NEW", help="the same")
    parser.add_argument(
        "keys", nargs="*", metavar="KEY=VALUE", help="values that both must have, output_dir, or scorer"
    )
    add_max_loss(parser)
    parser.add_argument("--json", action="store_true", help="print the comparison as JSON, with every changed question")


def execute(arguments: argparse.Namespace) -> int:
    from ..reports.gate_text import gate_tables
    from ..workflows.compare import compare
    from .ending import print_titled_tables
    from .progress import showing_progress

    try:
        with showing_progress():
            gate = compare(arguments.base, arguments.new, *arguments.keys, max_loss=arguments.max_loss)
    except OSError as error:
        # Its usual status would say that NEW is worse.
        raise InputError(cannot_use(error)) from error
    if arguments.json:
        say(json.dumps(asdict(gate) | {"text": str(gate)}, indent=1))
    else:
        say_wrapped(str(gate))
        print_titled_tables(gate_tables(gate))
    return _STATUS_OF_OUTCOME[gate.outcome]
