"""Show the choices of each config group."""

import argparse
from importlib import resources
from pathlib import Path

from ..errors import COMPLETE, InputError
from .console import out, printable
from .options import add_config_dir, checked_config_dir

GROUPS = ("model", "dataset", "strategy", "budget", "runner", "experiment")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("group", nargs="?", help=f"only one of: {', '.join(GROUPS)}")
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.group not in (None, *GROUPS):
        raise InputError(f"There is no group {arguments.group}. The groups are {', '.join(GROUPS)}.")
    for group in [arguments.group] if arguments.group else GROUPS:
        out.print(f"{group}=", style="bold")
        for name, description in choices(group, checked_config_dir(arguments.config_dir)).items():
            out.print(printable(f"  {name:<24}{description}"), soft_wrap=True)
    return COMPLETE


def choices(group: str, config_dir: Path | None) -> dict[str, str]:
    """Each choice, with the comment that opens its file."""
    folders = [Path(str(resources.files("thinkrun.conf"))), *([config_dir] if config_dir else [])]
    found: dict[str, str] = {}
    for path in (path for folder in folders for path in sorted((folder / group).glob("*.yaml"))):
        lines = [
            line
            for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            if "@package" not in line
        ]
        found.setdefault(path.stem, lines[0].lstrip("# ") if lines and lines[0].startswith("#") else "")
    return found
