"""Make tables, paired comparisons, plots and a web page from finished runs. No model is called."""

import argparse

from ..errors import COMPLETE, InputError
from .console import note, out, print_rows, printable, warn
from .options import add_selection, split_selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--rows", default="strategy", metavar="KEY", help="a config key or a tag (default: strategy)")
    parser.add_argument("--columns", default="dataset", metavar="KEY", help="the same (default: dataset)")
    parser.add_argument("--baseline", metavar="STRATEGY", help="default: optimal, else cot, else the first")
    parser.add_argument("--cost", choices=("dollars", "tokens", "calls"), help="default: the first that is known")
    parser.add_argument("--traces", action="store_true", help="also write every step of every instance, as JSON Lines")


def execute(arguments: argparse.Namespace) -> int:
    from ..reports.report import Options, write_report
    from ..storage import digest
    from ..store.stored import choose_runs
    from ..tracking import SweepView, Tracker
    from ..tracking.views import Figures
    from ..workflows.launch import close

    output_dir, folders, filters = split_selection(arguments.selection)
    runs = choose_runs(output_dir, folders, filters)
    if not any(run.rows for run in runs):
        raise InputError("None of these runs has a scored instance yet. Run their command first.")
    options = Options(arguments.rows, arguments.columns, arguments.baseline, arguments.cost, arguments.traces)
    key = digest([sorted((run.folder.name, len(run.rows)) for run in runs), vars(options)])[:12]
    folder = output_dir / "reports" / key
    tables, refusals = write_report(runs, options, folder)
    for table in tables:
        out.print(printable(f"\n{table.title}"), style="bold")
        print_rows(table.header, table.rows)
        out.print(" ".join(table.notes))
    for refusal in refusals:
        warn(refusal)
    note(f"\nThe page is {folder / 'report.html'}, with tables and plots beside it.")
    tracker = Tracker(output_dir)
    view = SweepView(experiment=runs[0].about["experiment"], name="report", key=f"report-{key}")
    shown = {
        f"table_{number}.json": [dict(zip(table.header, row, strict=True)) for row in table.rows]
        for number, table in enumerate(tables, start=1)
    }
    tracker.log(view, Figures(tables=shown, files=sorted(folder.iterdir())))
    return close(tracker, COMPLETE)
