"""Write the wording of a strategy's stages as a file to edit, and to pass back as prompts.path. It makes no call."""

import argparse
from pathlib import Path

from .console import COMPLETE, note, say
from .options import add_overrides, keys_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_overrides(parser)
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="default: STRATEGY-prompts.yaml")


def execute(arguments: argparse.Namespace) -> int:
    from ..workflows.prompts import write_prompts

    path = write_prompts(keys_from(arguments), arguments.output)
    say(str(path))
    note(f"Edit it, keep the stages that you change, and add prompts.path={path} to a run.")
    return COMPLETE
