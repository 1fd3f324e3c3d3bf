"""Store the logs of Inspect or lm-evaluation-harness, or a table of answers, as runs. No model is called.

A table needs the columns model, strategy, id and answer, and score or gold. dataset.name, model.name and strategy name
the runs, in place of any one name in the file. model.revision tells deployments apart, and model.price.input and
model.price.output, or model=PRESET, price the tokens. scorer chooses among a log's scorers. dataset.sheet and
dataset.decimal say how to read a table, and dataset.grader, dataset.tolerance and dataset.margin how to grade answers
that have no scores. With dataset.columns.answer=false, nothing is scored. output_dir and tracking are as usual.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="FILE|FOLDER|KEY=VALUE", help="such as logs/ dataset.name=mine")


def execute(arguments: argparse.Namespace) -> int:
    from ..tracking.helper import started_early

    with started_early():
        return _import(arguments)


def _import(arguments: argparse.Namespace) -> int:
    from ..workflows.import_runs import import_runs
    from .ending import conclude, print_runs_and_verdicts
    from .progress import showing_progress

    with showing_progress():
        results = import_runs(*arguments.words)
    print_runs_and_verdicts(results)
    return conclude(results)
