"""Print one instance of a run, with every prompt, reply, program and output."""

import argparse

from ..errors import InputError
from ..store.journal import whole_results
from ..store.selection import find_run
from .console import COMPLETE, say
from .options import add_run, output_dir_from

_OUTCOME = {"answer", "score", "failure", "error", "unsure", "judgement", "overruled"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run(parser, ("id", "the instance's id"))


def execute(arguments: argparse.Namespace) -> int:
    from .steps import heading, print_step

    folder, result, ids = find_run(output_dir_from(arguments.overrides), arguments.run), None, dict[str, None]()
    for line in whole_results(folder):
        ids[line.id] = None
        if line.id == arguments.id:
            result = line
    if result is None:
        some = f" Some that it has: {', '.join(list(ids)[:10])}." if ids else ""
        raise InputError(f'{folder.name} has no instance "{arguments.id}".{some}')
    heading(f"{result.id} of {folder.name}")
    say(result.question)
    for step in result.steps:
        print_step(step, whole=True)
    heading("result")
    shown = {"gold": " or ".join([result.gold, *result.alternatives])}
    shown |= result.model_dump(include=_OUTCOME, exclude_none=True)
    for name, value in (shown | result.tags).items():
        say(f"{name}: {value}")
    return COMPLETE
