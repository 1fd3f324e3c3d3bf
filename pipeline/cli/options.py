"""The arguments that several commands share."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config-dir", "-cd", type=Path, metavar="DIR", help="a folder of your own choices and code")


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as model=gpt-4.1-mini or limit=100")
    parser.add_argument("--multirun", "-m", action="store_true", help="sweep over comma-separated values")
    add_config_dir(parser)


def checked_config_dir(folder: Path | None) -> Path | None:
    if folder and not folder.is_dir():
        raise InputError(
            f"--config-dir {folder} is not a folder. It should hold folders such as strategy/ or dataset/."
        )
    return folder.absolute() if folder else None


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "selection",
        nargs="*",
        metavar="FOLDER|KEY=VALUE",
        help="run folders, or values to match such as dataset=aime strategy=cot,pot (default: the latest `run`)",
    )


def split_selection(selection: list[str]) -> tuple[Path, list[Path], dict[str, list[str]]]:
    """The output folder, the run folders, and the values that runs must have."""
    folders = [Path(item).expanduser() for item in selection if "=" not in item or Path(item).is_dir()]
    pairs = [item.partition("=") for item in selection if Path(item).expanduser() not in folders]
    filters = {key: values.split(",") for key, _, values in pairs if key != "output_dir"}
    return output_dir_from(["".join(pair) for pair in pairs if pair[0] == "output_dir"]), folders, filters


def output_dir_from(overrides: list[str]) -> Path:
    """For a command that reads results and takes no other key."""
    folder = "outputs"
    for override in overrides:
        key, _, folder = override.partition("=")
        if key != "output_dir":
            raise InputError(f"This command takes output_dir=DIR, but no {key}.")
    return Path(folder).expanduser().absolute()
