"""Run a strategy on a dataset, or with -m a sweep. The same command resumes, and pays for nothing twice."""

import argparse

import yaml

from .console import COMPLETE, say
from .options import add_overrides, keys_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--cfg", action="store_true", help="print each cell's configuration and stop")


def execute(arguments: argparse.Namespace) -> int:
    from ..config.compose import Composer
    from ..reports.closing import closing_verdicts
    from ..workflows.sweep import sweep
    from .ending import conclude, print_runs, print_verdicts
    from .progress import showing_progress

    overrides = arguments.overrides
    if arguments.cfg:
        # Hydra's own spelling is `--cfg job`.
        overrides = [word for word in overrides if word != "job"]
    keys = keys_from(arguments, overrides)
    if arguments.cfg:
        documents = [config.settings.model_dump(mode="json") for config in Composer(keys).cells()]
        say(yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True).rstrip())
        return COMPLETE
    with showing_progress():
        results = sweep(keys)
    print_runs(results)
    print_verdicts(closing_verdicts(results))
    return conclude(results)
