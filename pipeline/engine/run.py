"""One run while a command works on it: resumed from its journal, added to, and summarized. The scheduler says when."""

import itertools
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO

import yaml

from ..errors import Halt, NotCached, SetupError, Unfinished, cannot_write
from ..figures.compute import figures_of
from ..models.client import ModelClient
from ..records import Elimination, Figures, Instance, Result, RunState
from ..storage import try_lock, write_atomically
from ..store.journal import Journal, read_results
from ..store.layout import CONFIG_FILE, LOCK_FILE
from ..store.run_files import write_run
from ..store.stored import StoredRun
from ..text import first_few, version
from .cell import Cell
from .resuming import resumed_state

_MAX_ERRORS_IN_A_ROW = 20
_IDS_NAMED = 5


class Run:
    """The work on one cell. With `pilot`, only so many instances are scored for now, and it joins no experiment.

    A folder may hold more than this command asks for, as when `limit` was higher before. So there are two views of it:
    the table that ends the command shows `requested`, and summary.json and MLflow show `stored`.

    Attributes:
        instances: The instances that this command is to score, by their positions.
        requested: The run with only what this command asked for.
        figures: The figures of `requested`, once the run is closed.
        stored: The run with all that any command has asked for. None until it is open.
        stored_figures: The figures of `stored`, once the run is closed.
        eliminated: Set when a race drops it. It then ends with the instances that it has.
        problem: What is missing and why, once it is closed.
    """

    def __init__(self, cell: Cell, client: ModelClient, pilot: int | None = None) -> None:
        self.cell = cell
        self.client = client
        self.instances = dict(itertools.islice(cell.by_position.items(), pilot))
        self.requested = cell.requested_run()
        self.figures = Figures()
        self.stored: StoredRun | None = None
        self.stored_figures = Figures()
        self.eliminated: Elimination | None = None
        self.problem: Halt | None = None
        self._is_pilot = pilot is not None
        self._lock: IO[bytes] | None = None
        self._writing = threading.Lock()
        self._positions_of_new_errors: set[int] = set()

    def open(self) -> bool:
        """Locks the folder and reads the journal. Returns False if another process has the run.

        Waiting for that process here could leave two sweeps waiting for each other.
        """
        folder = self.cell.folder
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / LOCK_FILE).open("ab")
        if not try_lock(lock):
            lock.close()
            return False
        self._lock = lock
        self.journal = Journal(folder)
        self._tell_models_of_earlier_errors()
        earlier = StoredRun.if_any(folder)
        if not self.has_scored_all():
            self._adopt_results_of_other_splits()
        state = resumed_state(self.cell, self.requested.state, earlier, self.journal, is_pilot=self._is_pilot)
        self.stored = replace(self.requested, state=state)
        if not (earlier and self.has_scored_all()):
            # Should this process be killed, the summary of a smaller, finished run must not stand for this one.
            self._save(state)
        self._write_config(state)
        return True

    def pending(self) -> dict[int, Instance]:
        """Returns the instances that are still to be scored, by their positions."""
        return {
            position: instance
            for position, instance in self.instances.items()
            if not (self.journal.is_settled(instance.id, self.cell.began) or self._is_lost(instance.id))
        }

    @property
    def is_over(self) -> bool:
        """Whether it has stopped or been dropped, and so takes no more work."""
        return bool(self.client.stop_error or self.eliminated)

    def has_scored_all(self) -> bool:
        return all(self.journal.is_scored(instance.id) for instance in self.cell.instances)

    def record(self, result: Result) -> bool:
        """Appends the result to the journal, and returns whether it was kept."""
        with self._writing:
            if not (self._lock and self.stored):
                return False
            before = self.journal.results.get(result.id)
            if before and not _replaces(result, before):
                return False
            self._append(result)
            if self.stored.state.thinkrun_version != version():
                self.stored = self.stored.with_state(thinkrun_version=version())
            # Instances that failed before come first on a rerun, and must not keep the rest from being tried.
            if result.status == "error" and not before and not self._is_lost(result.id):
                self._stop_after_many_errors(result)
            return True

    def save_progress(self) -> None:
        """Brings summary.json up to date, before a long wait."""
        with self._writing:
            if self._lock and self.stored:
                self._save(self.stored.state)

    def close(self) -> None:
        """Works out the figures, saves them, and unlocks the folder. A run that was never opened is only read."""
        with self._writing:
            try:
                self._conclude()
            except OSError as error:
                self.problem = cannot_write(error)
            except SetupError as error:
                self.problem = error
            finally:
                if self._lock:
                    self._lock.close()
                self._lock = None
                # A sweep's journals need not all fit in memory.
                with suppress(AttributeError):
                    del self.journal

    def _is_lost(self, instance_id: str) -> bool:
        """Whether the journal has an error for the instance that would only come again."""
        return instance_id in self.cell.lost and instance_id in self.journal.results

    def _append(self, result: Result) -> None:
        self.journal.append(result.model_copy(update={"chosen": bool(self.requested.state.ids)}))

    def _tell_models_of_earlier_errors(self) -> None:
        failed = [result.question_key for result in self.journal.results.values() if result.status == "error"]
        for model in self.client.models:
            model.outages.give_up(failed)

    def _adopt_results_of_other_splits(self) -> None:
        """Copies the results that a run on another split shares. A split decides what is scored, but not how."""
        positions = {instance.id: position for position, instance in self.cell.by_position.items()}
        for folder in self.cell.other_splits:
            for result in read_results(folder):
                if result.status == "ok" and result.id in positions and not self.journal.is_scored(result.id):
                    self._append(result.model_copy(update={"position": positions[result.id]}))

    def _write_config(self, state: RunState) -> None:
        """Writes this command's settings, changed so that they cover the whole journal."""
        config = self.cell.settings.model_dump(mode="json")
        used_stages = self.cell.stage_models.stages
        config["stages"] = {stage: model for stage, model in config["stages"].items() if stage in used_stages}
        if unstored_headers := self.cell.stage_models.unstored_headers:
            config["unstored_headers"] = unstored_headers
        # Whatever is rebuilt from this file, such as a served run or a cascade, makes live calls.
        for model in (config["model"], *config["stages"].values()):
            del model["batch"]
        config["model"]["price"] = state.price.model_dump()
        if (state.expected, state.ids) != (self.requested.state.expected, self.requested.state.ids):
            config["limit"] = state.expected
            config["ids"] = state.ids
        write_atomically(self.cell.folder / CONFIG_FILE, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    def _stop_after_many_errors(self, result: Result) -> None:
        """Errors count as in a row by their positions. In time, slow failures end together however rare they are."""
        errors = self._positions_of_new_errors
        errors.add(result.position)
        first = last = result.position
        while first - 1 in errors:
            first -= 1
        while last + 1 in errors:
            last += 1
        if last - first + 1 >= _MAX_ERRORS_IN_A_ROW:
            self.client.stop(Halt(f"Stopped after {_MAX_ERRORS_IN_A_ROW} errors in a row. {_error_of(result)}"))

    def _conclude(self) -> None:
        if not self.stored:
            self.journal = Journal(self.cell.folder)
        stop_error = self.client.stop_error
        stopped = str(stop_error) if stop_error else None
        self.requested = self.requested.with_state(stopped=stopped, eliminated=self.eliminated)
        requested = replace(self.requested, journal=self.journal)
        self.figures = figures_of([requested])
        self.problem = self._what_is_missing(requested.all_results)
        if self.stored:
            ending = {
                "stopped": None if self.figures.complete else stopped,
                "eliminated": self.eliminated or self.stored.state.eliminated,
            }
            self._save(self.stored.state.model_copy(update=ending))

    def _what_is_missing(self, attempts: Sequence[Result]) -> Halt | None:
        ids = [instance.id for instance in self.instances.values() if not self._is_lost(instance.id)]
        missing = sum(not self.journal.is_scored(instance_id) for instance_id in ids)
        if not missing or self.eliminated:
            return None
        if self.client.stop_error:
            return self.client.stop_error
        errors = [result for result in attempts if result.status == "error" and not self._is_lost(result.id)]
        if self.cell.settings.offline and missing > len(errors):
            return Unfinished(str(NotCached()))
        return Unfinished(_account_of(errors))

    def _save(self, state: RunState) -> None:
        figures = figures_of([replace(self.requested, state=state, journal=self.journal)])
        state = state.model_copy(update={"updated": time.time()})
        if figures.complete:
            state = state.model_copy(update={"stopped": None, "eliminated": None})
        self.stored = replace(self.requested, state=state)
        self.stored_figures = figures
        write_run(self.cell.folder, self.cell.spec, state, figures)


def _replaces(result: Result, before: Result) -> bool:
    """Whether a result takes the place of an earlier one. A provisional score stands until another is measured."""
    if before.status != "ok":
        return True
    return result.status == "ok" and result.started != before.started


def _account_of(errors: Sequence[Result]) -> str:
    """Returns a message that names the instances with errors, and gives the latest error."""
    if not errors:
        return "Some instances were not finished."
    latest = max(errors, key=lambda result: result.started)
    if len(errors) == 1:
        return f"1 instance had an error. {_error_of(latest)}"
    ids = first_few([result.id for result in errors], _IDS_NAMED)
    return f"{len(errors)} instances had errors ({ids}). {_error_of(latest)}"


def _error_of(result: Result) -> str:
    return f"Instance {result.id}: {result.error}"
