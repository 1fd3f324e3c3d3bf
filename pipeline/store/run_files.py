"""Writing and reading the two files that describe a run.

run.json has its spec and its state, and is what thinkrun goes by. summary.json has its figures, together with a flat
copy of the spec and the state for users' scripts.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..records import Figures, RunSpec, RunState
from ..storage import write_atomically
from . import migrate
from .layout import FORMAT, RUN_FILE, SUMMARY_FILE

_SIGNS_OF_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError)


def write_run(folder: Path, spec: RunSpec, state: RunState, figures: Figures) -> None:
    """Writes both files. The summary comes last, since a folder counts as a run once it has one."""
    _write_json(folder / RUN_FILE, {"format": FORMAT, "spec": spec.model_dump(), "state": state.model_dump()})
    _write_json(folder / SUMMARY_FILE, summary_of(spec, state, figures))


def summary_of(spec: RunSpec, state: RunState, figures: Figures) -> dict[str, Any]:
    """Returns the content of summary.json. Its keys are documented, so they stay when a field is renamed."""
    flat_state = state.model_dump(exclude={"judge_price"})
    flat_state["beaten"] = flat_state.pop("eliminated")
    flat_state["marks"] = flat_state.pop("tracking_tags")
    flat_state["command"] = str(state.command) if state.command else None
    return {
        "format": FORMAT,
        **figures.model_dump(),
        **flat_state,
        "fingerprint": spec.fingerprint,
        "edition": spec.scoring_version,
        "params": spec.params,
        "choices": spec.choices,
        "digests": spec.digests.as_dict(),
        "origin": spec.origin.model_dump() if spec.origin else None,
    }


def read_run(folder: Path) -> tuple[RunSpec, RunState]:
    """Returns the run's spec and state, in whichever format they are stored."""
    if (folder / RUN_FILE).exists():
        _check_format_of(folder / SUMMARY_FILE)
        with _reading(folder / RUN_FILE) as run:
            return RunSpec.model_validate(run["spec"]), RunState.model_validate(run["state"])
    with _reading(folder / SUMMARY_FILE) as summary:
        return migrate.spec(summary), migrate.state(summary, folder)


def read_figures(folder: Path) -> Figures:
    """Returns the figures as the run's latest command left them. This is much quicker than reading its journal."""
    with _reading(folder / SUMMARY_FILE) as summary:
        return Figures.model_validate(summary)


def check_format(folder: Path) -> None:
    """Refuses a run of a later release, which this one could only misread or spoil."""
    _check_format_of(folder / SUMMARY_FILE)
    _check_format_of(folder / RUN_FILE)


def _check_format_of(path: Path) -> None:
    # A file that is missing or damaged passes, since the run's command writes it anew.
    with suppress(*_SIGNS_OF_DAMAGE):
        _read_json(path)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    """Gives the file's content. A fault in reading it, or in making sense of it, becomes a message with the remedy."""
    try:
        yield _read_json(path)
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(f"{path.parent} has no readable {path.name}. Run its command again.") from error


def _read_json(path: Path) -> Any:
    content = json.loads(path.read_bytes())
    if content["format"] > FORMAT:
        raise InputError(f"{path.parent} was written by a later thinkrun. Upgrade to read it.")
    return content


def _write_json(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")
