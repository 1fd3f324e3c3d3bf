"""Offer strategies as an OpenAI-style chat endpoint. Takes stored runs, or the keys of `solve` with several values."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..text import dollars
from .console import COMPLETE, note
from .options import add_config_dir, keys_from, output_dir_from

_LONGEST_FILE_NAME = 255


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="RUN|KEY=VALUE",
        help="a run's folder, or a part of its name that no other has; or keys such as strategy=cot,iipc max_cost=5",
    )
    parser.add_argument("--host", default="127.0.0.1", help="any other than loopback needs THINKRUN_SERVE_KEY")
    parser.add_argument("--port", type=int, default=8800, help="0 takes a free one (default: 8800)")
    parser.add_argument("--queue", type=int, default=128, help="requests that may wait for a worker (default: 128)")
    parser.add_argument(
        "--cache-hours",
        type=float,
        default=24,
        metavar="H",
        help="hours to keep a reply, or 0 (default: 24)",
    )
    parser.add_argument("--multirun", "-m", action="store_true", help=argparse.SUPPRESS)
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.queue < 0:
        raise InputError("--queue takes a whole number, 0 or more.")
    if not arguments.cache_hours >= 0:  # unlike `< 0`, this refuses nan
        raise InputError("--cache-hours takes a number, 0 or more.")
    from ..store.selection import find_run
    from ..workflows.serve import serve
    from .progress import showing_progress

    overrides = [word for word in arguments.words if _is_override(word)]
    output_dir = output_dir_from([word for word in overrides if word.startswith("output_dir=")])
    runs = [find_run(output_dir, word) for word in arguments.words if word not in overrides]
    with showing_progress():
        keys = keys_from(arguments, overrides, multirun=True)
        served = serve(runs, keys, arguments.host, arguments.port, arguments.queue, arguments.cache_hours)
    note(f"Answered {served.answered:,} requests. Paid {dollars(served.paid)}, with earlier starts.")
    return COMPLETE


def _is_override(word: str) -> bool:
    """Tells a KEY=VALUE word from a run, whose folder may have "=" in its path too."""
    # The system refuses to look up a longer name.
    return "=" in word and not Path(word[:_LONGEST_FILE_NAME]).is_dir()
