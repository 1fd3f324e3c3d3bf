"""Print one instance of a run, with every prompt, reply, program and output."""

import argparse
from pathlib import Path

from ..errors import InputError
from ..records import Result
from ..store.journal import read_results
from ..store.selection import find_run
from .console import COMPLETE, say
from .options import add_run, output_dir_from

_OUTCOME_FIELDS = {"answer", "score", "failure", "error", "unsure", "judgement", "overruled"}
_MOST_IDS_SUGGESTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run(parser, with_instance_id=True)


def execute(arguments: argparse.Namespace) -> int:
    from .steps import heading, print_step

    folder = find_run(output_dir_from(arguments.overrides), arguments.run)
    result = _latest_result(folder, arguments.id)
    heading(f"{result.id} of {folder.name}")
    say(result.question)
    for step in result.steps:
        print_step(step, in_full=True)
    heading("result")
    fields = {"gold": " or ".join([result.gold, *result.alternatives])}
    fields |= result.model_dump(include=_OUTCOME_FIELDS, exclude_none=True)
    fields |= result.tags
    for name, value in fields.items():
        say(f"{name}: {value}")
    return COMPLETE


def _latest_result(folder: Path, instance_id: str) -> Result:
    """Returns the last line of the run's journal for this instance, with its texts."""
    latest = None
    ids = []
    for result in read_results(folder):
        ids.append(result.id)
        if result.id == instance_id:
            latest = result
    if latest is None:
        message = f'{folder.name} has no instance "{instance_id}".'
        if suggestions := list(dict.fromkeys(ids))[:_MOST_IDS_SUGGESTED]:
            message += f" Some that it has: {', '.join(suggestions)}."
        raise InputError(message)
    return latest
