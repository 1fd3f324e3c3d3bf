"""Looking after the stored batches without running their sweep: collecting those that have ended, or cancelling."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import Halt, InputError
from ..figures.compute import figures_of
from ..models.batches.batch import Batch
from ..models.batches.record import stored_records
from ..models.batches.service import NotFound
from ..models.completion import TransientError
from ..notices import note
from ..storage import try_lock
from ..store.layout import LOCK_FILE
from ..store.run_files import write_run
from ..store.stored import StoredRun


@dataclass
class Checked:
    """A stored batch after a look at it.

    Attributes:
        has_ended: Whether it is over, with its replies in the cache.
        problem: Why it could not be reached or cancelled.
    """

    batch: Batch
    has_ended: bool = False
    problem: str | None = None


def check_batches(output_dir: Path, ids: Sequence[str], *, cancel: bool) -> list[Checked]:
    """Asks after the batches with these ids, or after all, and collects each that has ended.

    With `cancel`, it cancels the others and waits for what they have finished.
    """
    all_checked = [Checked(batch) for batch in _chosen(output_dir, ids)]
    with ExitStack() as at_the_end:
        for checked in all_checked:
            at_the_end.callback(checked.batch.leave)
            # A batch that is not found may belong to another key, so it is given up only by name.
            _poll(checked, may_give_up=cancel and bool(ids))
        if cancel:
            _cancel(all_checked)
    for folder in {folder for checked in all_checked for folder in checked.batch.record.folders(output_dir)}:
        _update_summary(folder)
    return all_checked


def _chosen(output_dir: Path, ids: Sequence[str]) -> list[Batch]:
    records = stored_records(output_dir)
    if unknown := set(ids) - {record.title for record in records}:
        raise InputError(f"There is no batch {min(unknown)} in {output_dir}. `thinkrun batches` lists them.")
    return [Batch(record, output_dir, record.model) for record in records if not ids or record.title in ids]


def _poll(checked: Checked, *, may_give_up: bool = False) -> None:
    try:
        checked.has_ended = checked.batch.poll() is not None
    except Halt as error:
        if may_give_up and isinstance(error, NotFound):
            checked.batch.give_up()
            checked.has_ended = True
        else:
            checked.problem = str(error)


def _cancel(all_checked: Sequence[Checked]) -> None:
    asked: set[Batch] = set()
    while running := [checked for checked in all_checked if not (checked.has_ended or checked.problem)]:
        for checked in running:
            if checked.batch not in asked and _ask_to_cancel(checked):
                asked.add(checked.batch)
                note(f"Cancelling batch {checked.batch.record.title}, which can take ten minutes.")
        due = min(running, key=lambda checked: checked.batch.next_poll)
        time.sleep(max(0.0, due.batch.next_poll - time.monotonic()))
        _poll(due)


def _ask_to_cancel(checked: Checked) -> bool:
    """Returns whether the provider has taken the request to cancel."""
    batch = checked.batch
    if batch.search.candidates and not batch.record.id:
        checked.problem = (
            f"The id of batch {batch.record.title} was lost, and only its results can tell it from another's. It may "
            f"be {' or '.join(batch.search.candidates)}. Cancel it in the provider's console, or let it end."
        )
    elif batch.record.id and not (batch.status and batch.status.has_ended):
        try:
            batch.cancel()
        except (Halt, TransientError) as error:
            # It may have ended just now.
            _poll(checked)
            if not checked.has_ended:
                checked.problem = f"Batch {batch.record.title} could not be cancelled. {error}"
        else:
            return True
    return False


def _update_summary(folder: Path) -> None:
    """Brings a run's `paid` up to date, unless a command has the run open."""
    with suppress(FileNotFoundError), (folder / LOCK_FILE).open("ab") as lock:
        run = StoredRun.if_any(folder) if try_lock(lock) else None
        if run:
            write_run(folder, run.spec, run.state, figures_of([run]))
