"""Show the choices of each config group."""

import argparse

from ..config.groups import GROUPS, checked_config_dir, choices
from ..errors import InputError
from .console import COMPLETE, say
from .options import add_config_dir


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("group", nargs="?", help=f"only one of: {', '.join(GROUPS)}")
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.group not in (None, *GROUPS):
        raise InputError(f"There is no group {arguments.group}. The groups are {', '.join(GROUPS)}.")
    groups = [arguments.group] if arguments.group else GROUPS
    for group in groups:
        say(f"{group}=", "bold")
        for name, description in choices(group, checked_config_dir(arguments.config_dir)).items():
            say(f"  {name:<24}{description}")
    return COMPLETE
