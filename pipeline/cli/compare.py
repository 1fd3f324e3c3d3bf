"""Tell whether NEW is worse than BASE, by pairing their answers. No model is called.

The exit status is 0 if NEW is shown to be within --max-loss of BASE. Otherwise it is 1 if NEW is shown to be worse,
and 3 if that is open. It is 2 for bad input.
"""

import argparse
import json
from dataclasses import asdict

from ..errors import InputError
from .console import as_cell, print_rows, say, say_wrapped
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
    from .progress import showing_progress

    try:
        with showing_progress():
            gate = compare(arguments.base, arguments.new, *arguments.keys, max_loss=arguments.max_loss)
    except OSError as error:
        # Its usual status would say that NEW is worse.
        raise InputError(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.") from error
    if arguments.json:
        say(json.dumps(asdict(gate) | {"text": str(gate)}, indent=1))
    else:
        say_wrapped(str(gate))
        for table in gate_tables(gate):
            say(f"\n{table.title}", "bold")
            print_rows(table.header, table.styled(as_cell, as_cell, as_cell))
            for remark in table.notes:
                say(remark)
    return _STATUS_OF_OUTCOME[gate.outcome]
