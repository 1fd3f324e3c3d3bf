"""The arguments that several commands share."""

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
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as model=gpt-6-luna or limit=100")
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep over comma-separated values")
    add_config_dir(parser)


def keys_from(arguments: argparse.Namespace, overrides: list[str] | None = None, *, multirun: bool = False) -> "Keys":
    from ..config.keys import Keys

    given = arguments.overrides if overrides is None else overrides
    return Keys(given, multirun or getattr(arguments, "multirun", False), checked_config_dir(arguments.config_dir))


def add_selection(parser: argparse.ArgumentParser, default: str = "the latest `run`") -> None:
    parser.add_argument(
        "selection",
        nargs="*",
        metavar="FOLDER|KEY=VALUE",
        help=f"run folders, or values to match such as dataset=aime strategy=cot,pot (default: {default})",
    )


def add_run(parser: argparse.ArgumentParser, *more: tuple[str, str]) -> None:
    for name, meaning in (("run", "a run's folder, or a part of its name that no other has"), *more):
        parser.add_argument(name, metavar=name.upper(), help=meaning)
    parser.add_argument("overrides", nargs="*", metavar="output_dir=DIR", help="default: outputs")


def output_dir_from(overrides: list[str]) -> Path:
    """For a command that reads results and takes no other key."""
    folder = "outputs"
    for override in overrides:
        key, _, folder = override.partition("=")
        if key != "output_dir":
            raise InputError(f"This command takes output_dir=DIR, but no {key}.")
    return Path(folder).expanduser().absolute()
