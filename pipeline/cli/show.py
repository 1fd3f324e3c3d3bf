"""Print a run's figures, and a command that repeats it.

With an id, print that instance instead, with every prompt, reply, program and output.
"""

import argparse
from pathlib import Path

from ..errors import InputError
from ..models.environment import variables_in
from ..records import Result
from ..store.journal import read_results
from ..store.layout import CONFIG_FILE
from ..store.selection import find_run
from ..store.stored import StoredRun
from .console import COMPLETE, say
from .options import add_run, output_dir_from

_OUTCOME_FIELDS = {"answer", "score", "failure", "error", "unsure", "judgement", "overruled"}
_MOST_IDS_SUGGESTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run(parser, with_instance_id=True)


def execute(arguments: argparse.Namespace) -> int:
    instance_id = arguments.id
    overrides = arguments.overrides
    if instance_id and instance_id.startswith("output_dir="):
        overrides = [instance_id, *overrides]
        instance_id = None
    folder = find_run(output_dir_from(overrides), arguments.run)
    if instance_id is None:
        _print_run(StoredRun.read(folder))
    else:
        _print_instance(folder, instance_id)
    return COMPLETE


def _print_run(run: StoredRun) -> None:
    from ..reports.closing import line_of_run
    from ..reports.report import caveats_of_import

    say(run.folder.name, "bold")
    for name, value in line_of_run(run).items():
        say(f"{name}: {value}")
    for caveat in caveats_of_import(run):
        say(caveat)
    command = run.state.command
    if command is None:
        say(f"\n{run.state.command_text} Its settings are in {run.folder / CONFIG_FILE}.")
        return
    place = "" if Path(command.folder) == Path.cwd() else f", in {command.folder}"
    say(f"\nTo repeat it{place}:")
    say(str(command))
    if variables := variables_in(command.words):
        say(f"It reads {', '.join(dict.fromkeys(variables))} from the environment.")


def _print_instance(folder: Path, instance_id: str) -> None:
    from .steps import heading, print_step

    result = _latest_result(folder, instance_id)
    heading(f"{result.id} of {folder.name}")
    say(result.question)
    for file in result.files:
        heading(file.title)
        say(file.text.rstrip())
    for step in result.steps:
        print_step(step, in_full=True)
    heading("result")
    fields = {"gold": " or ".join([result.gold, *result.alternatives])}
    fields |= result.model_dump(include=_OUTCOME_FIELDS, exclude_none=True)
    fields |= result.tags
    for name, value in fields.items():
        say(f"{name}: {value}")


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
