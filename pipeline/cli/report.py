"""Give the verdict on finished runs, with tables, paired comparisons, plots and a web page. No model is called."""

import argparse
from functools import partial

from .console import as_cell, note, print_rows, say, warn
from .options import add_selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--rows", default="strategy", metavar="KEY", help="a config key or a tag (default: strategy)")
    parser.add_argument("--columns", default="dataset", metavar="KEY", help="the same (default: dataset)")
    parser.add_argument(
        "--baseline", metavar="NAME", help="a strategy, model or run (default: optimal, cot or the first)"
    )
    parser.add_argument(
        "--name",
        dest="names",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="what to call a model, dataset or strategy; repeat it for more",
    )
    parser.add_argument("--cost", choices=("dollars", "tokens", "calls"), help="default: the first that is known")
    parser.add_argument(
        "--max-loss", type=float, metavar="SCORE", help="the score that you would give up to pay less (default: 0.02)"
    )
    parser.add_argument("--traces", action="store_true", help="also write every step of every instance, as JSON Lines")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.report import report
    from .ending import conclude, print_verdicts

    written = report(
        arguments.selection,
        rows=arguments.rows,
        columns=arguments.columns,
        baseline=arguments.baseline,
        names=dict(arguments.names),
        cost=arguments.cost,
        max_loss=arguments.max_loss,
        traces=arguments.traces,
    )
    print_verdicts(written.verdicts.values())
    tables = list(written.tables)
    if written.paper.rows:
        tables.insert(0, written.paper)
    bold_cell = partial(as_cell, style="bold")
    underlined_cell = partial(as_cell, style="underline")
    for table in tables:
        say(f"\n{table.title}", "bold")
        print_rows(table.header, table.styled(as_cell, bold_cell, underlined_cell))
        say(" ".join(table.notes))
    for warning in written.warnings:
        warn(warning)
    note(f"\nThe page is {written.page}, with tables and plots beside it.")
    return conclude(written.results, with_place=False)
