"""Writes the description of an MLflow run: its verdict, why it failed, and its command."""

from collections.abc import Sequence

from mlflow import MlflowClient
from mlflow.entities import RunTag

from ..storage import digest
from ..store.layout import SUMMARY_FILE
from ..store.stored import StoredRun
from ..text import one_line, shortened
from .markdown import as_paragraph, fenced
from .views import Description

COMMAND_TAG = "thinkrun.command"
_NOTE_TAG = "mlflow.note.content"
_OWN_NOTE_TAG = "thinkrun.note"  # a hash of the description that we wrote
_MOST_CHARACTERS = 8000  # of a tag, in MLflow
_MOST_COMMAND_CHARACTERS = 3000
_MOST_ERROR_CHARACTERS = 1000


def describe(client: MlflowClient, run_id: str, description: Description) -> None:
    """Gives a run a tag for each part of the description, and the whole as its note, unless a user has written one."""
    earlier = client.get_run(run_id).data.tags
    tags = {f"thinkrun.{name}": shortened(text, _MOST_CHARACTERS) for name, text in vars(description).items()}
    # A part of a command would be another command.
    if len(description.command) > _MOST_COMMAND_CHARACTERS:
        tags[COMMAND_TAG] = f"The command is too long to show here. Each run has it in its {SUMMARY_FILE}."
    if not earlier.get(_NOTE_TAG) or _hash(earlier[_NOTE_TAG]) == earlier.get(_OWN_NOTE_TAG):
        tags[_NOTE_TAG] = shortened(_note(description, tags[COMMAND_TAG]), _MOST_CHARACTERS)
        tags[_OWN_NOTE_TAG] = _hash(tags[_NOTE_TAG])

    if changed := [RunTag(name, text) for name, text in tags.items() if text and text != earlier.get(name)]:
        client.log_batch(run_id, tags=changed)
    for name, text in tags.items():
        if not text and name in earlier:
            client.delete_tag(run_id, name)


def _hash(note: str) -> str:
    return digest(note)[:12]


def _note(description: Description, command: str) -> str:
    lines = [*description.reason.splitlines(), *description.verdict.splitlines()]
    paragraphs = [as_paragraph(line) for line in lines if line]
    if command:
        paragraphs.append(fenced(command))
    return "\n\n".join(paragraphs)


def why_incomplete(runs: Sequence[StoredRun]) -> str:
    """Returns why a run, or its repeats, lack some instances."""
    scored = sum(len(run.rows) for run in runs)
    expected = sum(run.expected for run in runs)
    reasons = [f"Incomplete: {scored:,} of {expected:,} instances are done."]
    reasons += dict.fromkeys(run.state.stopped for run in runs if run.state.stopped)
    if errors := [row for run in runs for row in run.all_results if row.status == "error"]:
        latest = max(errors, key=lambda row: row.started)
        cause = one_line(latest.error, _MOST_ERROR_CHARACTERS)
        reasons.append(f"Errors: {len(errors):,}. The latest, on instance {latest.id}: {cause}")
    return "\n".join(reasons)
