"""Run a strategy on a dataset, or with -m a sweep. The same command resumes, and pays for nothing twice."""

import argparse

import yaml

from .console import COMPLETE, say
from .options import add_overrides, keys_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--cfg", action="store_true", help="print each cell's configuration and stop")


def execute(arguments: argparse.Namespace) -> int:
    if arguments.cfg:
        return _print_configs(arguments)
    from ..tracking.helper import started_early

    with started_early():
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    from ..workflows.sweep import run_sweep
    from .ending import conclude, print_runs_and_verdicts
    from .progress import showing_progress

    keys = keys_from(arguments, arguments.overrides)
    with showing_progress():
        results = run_sweep(keys, on_results=print_runs_and_verdicts)
    return conclude(results)


def _print_configs(arguments: argparse.Namespace) -> int:
    from ..config.compose import Composer

    # Hydra's own spelling is `--cfg job`.
    keys = keys_from(arguments, [word for word in arguments.overrides if word != "job"])
    documents = [config.settings.model_dump(mode="json") for config in Composer(keys).cells()]
    say(yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True).rstrip())
    return COMPLETE
