"""Give the verdict on finished runs, with tables, paired comparisons, plots and a web page. No model is called."""

import argparse
from typing import TYPE_CHECKING

from .console import note, warn
from .options import add_cost, add_max_loss, add_selection

if TYPE_CHECKING:
    from ..reports.report import Content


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
    add_cost(parser)
    add_max_loss(parser)
    parser.add_argument("--traces", action="store_true", help="also write every step of every instance, as JSON Lines")


def execute(arguments: argparse.Namespace) -> int:
    from ..tracking.helper import started_early

    with started_early():
        return _report(arguments)


def _report(arguments: argparse.Namespace) -> int:
    from ..reports.report import Options
    from ..workflows.load import load
    from ..workflows.report import make_report
    from .ending import conclude

    options = Options(
        rows=arguments.rows,
        columns=arguments.columns,
        baseline=arguments.baseline,
        cost=arguments.cost,
        traces=arguments.traces,
        names=dict(arguments.names),
        max_loss=arguments.max_loss,
    )
    report = make_report(load(arguments.selection), options, on_content=_print)
    note(f"\nThe page is {report.page}, with tables and plots beside it.")
    return conclude(report.results, with_place=False)


def _print(content: "Content") -> None:
    from .ending import print_titled_tables, print_verdicts

    print_verdicts(content.verdicts.values())
    tables = content.all_tables
    if content.paper.rows:
        tables.insert(0, content.paper)
    print_titled_tables(tables)
    for warning in content.warnings:
        warn(warning)
