"""Running one cell: resume from its journal, score what is missing, and summarize."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import yaml

from ..cli.console import note, warn
from ..cli.progress import Progress
from ..errors import COMPLETE, INCOMPLETE, CapReached, Halt
from ..models.client import Client
from ..models.ledger import Cap
from ..models.settings import Price
from ..storage import RecordReader, locked, write_whole
from ..store.journal import Journal, Row
from ..store.layout import CONFIG_FILE, RESULTS_FILE, SUMMARY_FILE
from ..store.stored import summary_in
from ..tasks import Instance
from ..tracking import RunView, SweepView, Tracker
from .cell import Cell
from .fitting import fit
from .interrupts import graceful_stop
from .runners import in_parallel
from .summary import Summary, summarize
from .versions import record_versions, save_policy
from .worker import describe

INTERRUPTED = "Interrupted."
_MAX_ERRORS_IN_A_ROW = 20


@dataclass(frozen=True)
class Outcome:
    """`problem` says what is missing and why; `summary` covers what was asked for, if the run could be opened."""

    summary: Summary | None
    problem: str | None = None
    exit_status: int = COMPLETE
    interrupted: bool = False
    at_cap: bool = False


def run_cell(
    cell: Cell,
    cap: Cap | None,
    tracker: Tracker,
    sweep: SweepView | None,
    upto: int | None = None,
    stopped: Halt | None = None,
) -> Outcome:
    """With `upto`, only so many instances are scored for now, and MLflow is not told. Once `stopped`, none is."""
    waiting = f"Waiting for another process that is running {cell.folder.name}"
    try:
        with locked(cell.folder / ".lock", lambda: note(waiting)):
            run = _Run(cell, cap, tracker, sweep)
            if stopped:
                run.client.stop(stopped)
            return run.advance(upto)
    except OSError as error:
        return Outcome(None, _cannot_write(error), INCOMPLETE)


class _Run:
    def __init__(self, cell: Cell, cap: Cap | None, tracker: Tracker, sweep: SweepView | None) -> None:
        self.cell, self.tracker, settings = cell, tracker, cell.settings
        self.journal = Journal(cell.folder)
        self.client = Client(cell.called_model, settings.output_dir, cell.folder, cap)
        earlier = summary_in(cell.folder)
        self.stored_cell = _as_stored(cell, self.journal, earlier)
        self.experiments: list[str] = earlier.get("experiments", [earlier["experiment"]]) if earlier else []
        self.view = _view(self.stored_cell, sweep)
        self.interrupted = False

    def advance(self, upto: int | None) -> Outcome:
        wanted = self.cell.instances[:upto]
        if upto is None:
            self.experiments = list(dict.fromkeys([*self.experiments, self.view.experiment]))
        config = self.stored_cell.settings.model_dump(mode="json")
        write_whole(self.cell.folder / CONFIG_FILE, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        if not self._has_scored(self.cell.instances):
            self._adopt_rows_of_other_splits()
            # Should this process be killed, the summary of a smaller, finished run must not stand for this one.
            self._write_summary()
        with suppress(KeyboardInterrupt), graceful_stop(self._interrupt):
            try:
                fit(self.cell, self.client)
                save_policy(self.cell)
                self._score_pending(wanted, follow=upto is None)
                if self._has_scored(self.cell.instances):
                    self._record_versions()
            except Halt as cause:
                self.client.stop(cause)
        summary = self._write_summary()
        if upto is None:
            self.tracker.finish(self.view, summary)
        if self.stored_cell is not self.cell:
            summary = summarize(self.cell, self.journal, self._stopped)
        if self._has_scored(wanted):
            return Outcome(summary, interrupted=self.interrupted)
        halt = self.client.halt or Halt(f"{summary['errors']} instances had errors. The last: {self._last_error()}")
        return Outcome(summary, halt.reason, halt.exit_status, self.interrupted, isinstance(halt, CapReached))

    def _has_scored(self, instances: Sequence[Instance]) -> bool:
        return all(self.journal.is_scored(instance.id) for instance in instances)

    def _adopt_rows_of_other_splits(self) -> None:
        """The split decides which instances are scored, but not how."""
        positions = {instance.id: position for position, instance in enumerate(self.cell.instances)}
        for folder in self.cell.folders_of_other_splits():
            for row in RecordReader(folder / RESULTS_FILE):
                if row["status"] == "ok" and row["id"] in positions and not self.journal.is_scored(row["id"]):
                    self.journal.append({**row, "position": positions[row["id"]]})

    def _score_pending(self, wanted: Sequence[Instance], follow: bool) -> None:
        cell, journal = self.cell, self.journal
        pending = [item for item in enumerate(wanted) if not journal.is_settled(item[1].id, cell.began)]
        earlier = [journal.rows[instance.id] for instance in wanted if journal.is_settled(instance.id, cell.began)]
        errors_in_a_row = 0
        with Progress(cell.title, len(wanted), earlier) as progress:
            if pending and follow:
                self.tracker.follow(self.view)
            for row in in_parallel(cell, self.client, pending) if pending else ():
                # Instances that failed before come first on a rerun, and must not keep the rest from being tried.
                failed_before = row["id"] in journal.rows
                try:
                    if _is_news(row, journal):
                        journal.append(row)
                except OSError as error:
                    self.client.stop(Halt(_cannot_write(error)))
                    continue
                progress.add(row)
                if follow:
                    self.tracker.follow(self.view)
                errors_in_a_row = 0 if row["status"] == "ok" else errors_in_a_row + (not failed_before)
                if errors_in_a_row == _MAX_ERRORS_IN_A_ROW:
                    self.client.stop(Halt(f"Stopped after {errors_in_a_row} errors in a row. The last: {row['error']}"))

    def _record_versions(self) -> None:
        try:
            record_versions(self.cell, self.journal)
        except Exception as error:
            # The run's own scores are safe, so a fault in a world's drawing must not end the sweep.
            warn(f"The policy's versions were not recorded, and the same command tries again: {describe(error)}")

    def _interrupt(self) -> None:
        self.interrupted = True
        self.client.stop(Halt(INTERRUPTED))

    @property
    def _stopped(self) -> str | None:
        return self.client.halt.reason if self.client.halt else None

    def _write_summary(self) -> Summary:
        """It covers all that is stored, whatever this command asked for."""
        expected = max(len(self.cell.instances), self.journal.extent)
        summary = summarize(self.stored_cell, self.journal, self._stopped, expected)
        summary |= {"experiment": next(iter(self.experiments), self.view.experiment), "experiments": self.experiments}
        write_whole(self.cell.folder / SUMMARY_FILE, json.dumps(summary, indent=2) + "\n")
        return summary

    def _last_error(self) -> str:
        failed = [row for row in self.journal.rows.values() if row["status"] == "error"]
        return str(max(failed, key=lambda row: row["started"])["error"])


def _is_news(row: Row, journal: Journal) -> bool:
    """A provisional score stands until another is measured."""
    if not journal.is_scored(row["id"]):
        return True
    return bool(row["status"] == "ok" and row["started"] != journal.rows[row["id"]]["started"])


def _as_stored(cell: Cell, journal: Journal, earlier: dict[str, Any]) -> Cell:
    """The cell, with the higher limit and the price of an earlier command where this one would take them away."""
    settings, kept = cell.settings, dict[str, Any]()
    if journal.extent > len(cell.instances):
        kept["limit"] = journal.extent
    if settings.model.price == Price() and (price := Price(**earlier.get("price", {}))) != Price():
        kept["model"] = settings.model.model_copy(update={"price": price})
    return replace(cell, settings=settings.model_copy(update=kept)) if kept else cell


def _view(cell: Cell, sweep: SweepView | None) -> RunView:
    settings = cell.settings
    changeable = {
        "limit": settings.limit,
        "workers": settings.workers,
        "max_cost": settings.max_cost,
        "model.price.input": settings.model.price.input,
        "model.price.output": settings.model.price.output,
        "dataset.path": settings.dataset.get("path"),
        "containment": cell.containment,
    }
    return RunView(
        experiment=settings.tracking.experiment,
        name=cell.title,
        key=cell.fingerprint,
        tags={name: str(value) for name, value in {**changeable, **settings.tracking.tags}.items()},
        folder=cell.folder,
        params=cell.params(),
        data_digest=cell.definition["digests"]["data"],
        price=(settings.model.price.input, settings.model.price.output),
        sweep=sweep,
    )


def _cannot_write(error: OSError) -> str:
    return f"Cannot write {error.filename or 'to output_dir'}: {error.strerror}. Make room, or change output_dir."
