"""Run a strategy on a dataset, or with -m a sweep. The same command resumes, and pays for nothing twice."""

import argparse

import yaml

from ..errors import COMPLETE
from .console import out
from .options import add_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--cfg", action="store_true", help="print each cell's configuration and stop")


def execute(arguments: argparse.Namespace) -> int:
    from ..config.build import Builder, settle_split
    from ..config.compose import Composer
    from ..workflows.launch import launch

    # Hydra's own spelling is `--cfg job`.
    overrides = [override for override in arguments.overrides if not (arguments.cfg and override == "job")]
    composer = Composer(overrides, arguments.multirun, arguments.config_dir)
    configs = composer.cells()
    if arguments.cfg:
        documents = [config.settings.model_dump(mode="json") for config in configs]
        out.print(yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True), soft_wrap=True, end="")
        return COMPLETE
    configs = settle_split(configs)
    return launch(composer, configs, Builder().cells(configs))
