"""Declares and reads the arguments that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.groups import checked_config_dir
from ..errors import InputError

if TYPE_CHECKING:
    from ..config.keys import Keys


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config-dir", "-cd", type=Path, metavar="DIR", help="a folder of your own choices and code")


def add_overrides(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments that configure a run, which `keys_from` reads."""
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as model=gpt-6-luna or limit=100")
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep over comma-separated values")
    add_config_dir(parser)


def keys_from(arguments: argparse.Namespace, overrides: list[str] | None = None, *, multirun: bool = False) -> "Keys":
    """Returns the command's config keys.

    Args:
        arguments: The parsed command line.
        overrides: The KEY=VALUE words, for a command that has picked them out from among others.
        multirun: Whether comma-separated values are swept even without -m.
    """
    from ..config.keys import Keys

    if overrides is None:
        overrides = arguments.overrides
    is_sweep = multirun or getattr(arguments, "multirun", False)
    return Keys(overrides, is_sweep, checked_config_dir(arguments.config_dir))


def add_selection(parser: argparse.ArgumentParser, default: str = "the latest `run`") -> None:
    """Adds the arguments that select stored runs. `default` tells the user which are taken if none is given."""
    parser.add_argument(
        "selection",
        nargs="*",
        metavar="FOLDER|KEY=VALUE",
        help=f"run folders, or values to match such as dataset=aime strategy=cot,pot (default: {default})",
    )


def add_max_loss(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-loss", type=float, metavar="SCORE", help="the loss of score to accept (default: 0.02)")


def add_cost(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cost", choices=("dollars", "tokens", "calls"), help="default: the first that is known")


def add_run(parser: argparse.ArgumentParser, *, with_instance_id: bool = False) -> None:
    """Adds the arguments that name one stored run, and on request one of its instances."""
    parser.add_argument("run", metavar="RUN", help="a run's folder, or a part of its name that no other has")
    if with_instance_id:
        parser.add_argument("id", nargs="?", metavar="ID", help="the instance's id")
    parser.add_argument("overrides", nargs="*", metavar="output_dir=DIR", help="default: outputs")


def output_dir_from(overrides: list[str]) -> Path:
    """Returns the output folder, for a command that reads results and takes no other key."""
    folder = "outputs"
    for override in overrides:
        key, _, folder = override.partition("=")
        if key != "output_dir":
            raise InputError(f"This command takes output_dir=DIR, but no {key}.")
    return Path(folder).expanduser().absolute()
