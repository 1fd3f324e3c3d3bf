"""Running one cell: resume from its journal, score what is missing, and summarize."""

import json
from contextlib import suppress
from dataclasses import dataclass

import yaml

from ..console import note, warn
from ..errors import COMPLETE, INCOMPLETE, Halt
from ..models.client import Client
from ..models.ledger import Cap, Ledger
from ..storage import locked, write_whole
from ..tracking import RunView, SweepView, Tracker
from .cell import Cell
from .interrupts import graceful_stop
from .journal import Journal
from .progress import Progress
from .runners import in_parallel
from .summary import SUMMARY_FILE, Summary, summarize
from .worker import Worker

INTERRUPTED = "Interrupted."
_MAX_ERRORS_IN_A_ROW = 20
_TRUNCATED_SHARE = 0.05


@dataclass(frozen=True)
class Outcome:
    """`problem` says what is missing and why; `summary` is None if the run could not even be opened."""

    summary: Summary | None
    problem: str | None = None
    exit_status: int = COMPLETE
    interrupted: bool = False


def run_cell(cell: Cell, cap: Cap | None, tracker: Tracker, sweep: SweepView | None) -> Outcome:
    try:
        with locked(
            cell.folder / ".lock", lambda: note(f"Waiting for another process that is running {cell.folder.name}")
        ):
            return _Run(cell, cap, tracker, sweep).complete()
    except OSError as error:
        return Outcome(None, _cannot_write(error), INCOMPLETE)


class _Run:
    def __init__(self, cell: Cell, cap: Cap | None, tracker: Tracker, sweep: SweepView | None) -> None:
        self.cell, self.tracker, settings = cell, tracker, cell.settings
        self.journal = Journal(cell.folder)
        ledger = Ledger(cell.folder, settings.model.price, settings.output_dir / "locks", cap)
        self.client = Client(settings.model, settings.output_dir, ledger)
        self.view = _view(cell, sweep)
        self.interrupted = False

    def complete(self) -> Outcome:
        config = self.cell.settings.model_dump(mode="json")
        write_whole(self.cell.folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        if not all(self.journal.is_scored(instance.id) for instance in self.cell.instances):
            # Should this process be killed, the summary of a smaller, finished run must not stand for this one.
            self._write_summary()
        with suppress(KeyboardInterrupt), graceful_stop(self._interrupt):
            self._score_pending()
        summary = self._write_summary()
        self.tracker.finish(self.view, summary)
        _warn_about(self.cell, summary)
        if summary["complete"]:
            return Outcome(summary, interrupted=self.interrupted)
        halt = self.client.halt or Halt(f"{summary['errors']} instances had errors. The last: {self._last_error()}")
        return Outcome(summary, halt.reason, halt.exit_status, self.interrupted)

    def _score_pending(self) -> None:
        cell, journal = self.cell, self.journal
        pending = [item for item in enumerate(cell.instances) if not journal.is_scored(item[1].id)]
        earlier = [journal.rows[instance.id] for instance in cell.instances if journal.is_scored(instance.id)]
        worker = Worker(cell.strategy, cell.grader, self.client, cell.settings.seed)
        errors_in_a_row = 0
        with Progress(cell.title, len(cell.instances), earlier) as progress:
            if pending:
                self.tracker.follow(self.view)
            for row in in_parallel(worker, pending, cell.settings) if pending else ():
                # Instances that failed before come first on a rerun, and must not keep the rest from being tried.
                failed_before = row["id"] in journal.rows
                try:
                    journal.append(row)
                except OSError as error:
                    self.client.stop(Halt(_cannot_write(error)))
                    continue
                progress.add(row)
                self.tracker.follow(self.view)
                errors_in_a_row = 0 if row["status"] == "ok" else errors_in_a_row + (not failed_before)
                if errors_in_a_row == _MAX_ERRORS_IN_A_ROW:
                    self.client.stop(Halt(f"Stopped after {errors_in_a_row} errors in a row. The last: {row['error']}"))

    def _interrupt(self) -> None:
        self.interrupted = True
        self.client.stop(Halt(INTERRUPTED))

    def _write_summary(self) -> Summary:
        summary = summarize(self.cell, self.journal, self.client.halt.reason if self.client.halt else None)
        write_whole(self.cell.folder / SUMMARY_FILE, json.dumps(summary, indent=2) + "\n")
        return summary

    def _last_error(self) -> str:
        failed = [row for row in self.journal.rows.values() if row["status"] == "error"]
        return str(max(failed, key=lambda row: row["started"])["error"])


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


def _warn_about(cell: Cell, summary: Summary) -> None:
    if summary["truncated"] > _TRUNCATED_SHARE * summary["calls"]:
        warn(
            f"{summary['truncated']} of {summary['calls']} replies were truncated at "
            f"model.max_tokens={cell.settings.model.max_tokens}, which can lower the score. Raise it."
        )
    if too_long := summary["failures"].get("prompt_too_long"):
        warn(f"{too_long} instances scored 0 because a prompt and model.max_tokens did not fit the model's context.")
    if summary["input_tokens"] is None:
        warn("The server did not count tokens, so the cost is unknown and `paid` is a worst case.")


def _cannot_write(error: OSError) -> str:
    return f"Cannot write {error.filename or 'to output_dir'}: {error.strerror}. Make room, or change output_dir."
