"""latest_sweep.json: the runs of the latest sweep, as it asked for them. `report` reads those by default."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..records import RunSpec, RunState
from ..records.base import Record
from ..storage import write_atomically
from . import migrate
from .layout import FORMAT, SUMMARY_FILE
from .stored import StoredRun

LATEST_FILE = "latest_sweep.json"


class _Entry(Record):
    spec: RunSpec
    state: RunState
    swept: dict[str, str]


def remember_sweep(output_dir: Path, runs: Sequence[StoredRun]) -> None:
    entries = {run.folder.name: _Entry(spec=run.spec, state=run.state, swept=run.swept).model_dump() for run in runs}
    _write(output_dir, entries)


def latest_runs(output_dir: Path) -> list[StoredRun]:
    """Returns the runs of the latest sweep, each with only the instances that the sweep asked for."""
    try:
        return [_run_of(output_dir / "runs" / name, entry) for name, entry in _read(output_dir).items()]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{output_dir / LATEST_FILE} is damaged, so the latest sweep is unknown. Name the runs, as in "
            f"`thinkrun report {output_dir.name}`, or run the sweep's command again."
        ) from error


def drop_from_latest(folder: Path) -> None:
    """Takes a run out of the latest sweep, if it is in it."""
    output_dir = folder.parents[1]
    try:
        entries = _read(output_dir)
        del entries[folder.name]
    except (OSError, ValueError, LookupError, TypeError):
        return
    if entries:
        _write(output_dir, entries)
    else:
        (output_dir / LATEST_FILE).unlink()


def _run_of(folder: Path, stored_entry: dict[str, Any]) -> StoredRun:
    """The entry was written before the run began, so how the run ended comes from its folder."""
    entry = _Entry.model_validate(migrate.latest_sweep_entry(stored_entry, folder))
    state = entry.state
    if (folder / SUMMARY_FILE).exists():
        asked = {name: getattr(state, name) for name in ("expected", "ids", "experiment", "price", "stage_prices")}
        state = StoredRun.read(folder).state.model_copy(update=asked)
    return StoredRun(folder, entry.spec, state, only_expected=True, swept=entry.swept)


def _read(output_dir: Path) -> Any:
    return json.loads((output_dir / LATEST_FILE).read_bytes())["runs"]


def _write(output_dir: Path, entries: Mapping[str, object]) -> None:
    write_atomically(output_dir / LATEST_FILE, json.dumps({"format": FORMAT, "runs": entries}, indent=1) + "\n")
