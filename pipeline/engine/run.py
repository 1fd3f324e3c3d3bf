"""One run: resumed from its journal, added to, and summarized. The scheduler decides when."""

import itertools
import json
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import yaml

from ..errors import Halt, NotCached, SetupError, Unfinished, cannot_write
from ..models.client import ModelClient
from ..records import Beaten, Instance, Result, Summary
from ..records.usage import Price
from ..storage import try_lock, write_atomically
from ..store.journal import Journal, whole_results
from ..store.layout import CONFIG_FILE, LOCK_FILE, SUMMARY_FILE
from ..store.stored import StoredRun
from ..text import flatten, version
from .cell import Cell
from .summary import summarize

_MAX_ERRORS_IN_A_ROW = 20
_IDS_NAMED = 5


class Run:
    """With `pilot`, only so many instances are scored for now, and the run joins no experiment.

    Attributes:
        summary: Of what this command asked for. It is final once the run is closed.
        stored: As in its folder, of all that any command asked for. None until it is open.
        beaten: Set when a race drops it. It is then finished with the instances that it has.
        problem: What is missing and why, once it is closed.
    """

    def __init__(self, cell: Cell, client: ModelClient, pilot: int | None = None) -> None:
        self.cell, self.client, self._pilot = cell, client, pilot
        self.wanted = dict(itertools.islice(cell.by_position.items(), pilot))
        self.summary = cell.about()
        self.stored: Summary | None = None
        self.problem: Halt | None = None
        self.beaten: Beaten | None = None
        self._lock: IO[bytes] | None = None
        self._writing = threading.Lock()
        self._new_errors: set[int] = set()  # their positions

    def open(self) -> bool:
        """False if another process has the run. Waiting for it here could leave two sweeps waiting for each other."""
        folder = self.cell.folder
        folder.mkdir(parents=True, exist_ok=True)
        if not try_lock(lock := (folder / LOCK_FILE).open("ab")):
            lock.close()
            return False
        self._lock = lock
        self.journal = Journal(folder)
        failed_before = [result.question_key for result in self.journal.results.values() if result.status == "error"]
        for model in self.client.models:
            model.outages.give_up(failed_before)
        earlier = StoredRun.if_any(folder)
        if not self.has_scored_all():
            self._adopt_results_of_other_splits()
        self.stored = stored = self._widened(earlier)
        config = self.cell.settings.model_dump(mode="json")
        config["stages"] = {
            stage: own for stage, own in config["stages"].items() if stage in self.cell.stage_models.stages
        }
        config["model"]["price"] = stored.price.model_dump()
        if (stored.expected, stored.ids) != (self.summary.expected, self.summary.ids):
            config |= {"limit": stored.expected, "ids": stored.ids}
        if not (earlier and self.has_scored_all()):
            # Should this process be killed, the summary of a smaller, finished run must not stand for this one.
            self._write_summary(stored)
        write_atomically(folder / CONFIG_FILE, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        return True

    def pending(self) -> dict[int, Instance]:
        settled = self.journal.is_settled
        return {place: one for place, one in self.wanted.items() if not settled(one.id, self.cell.began)}

    def has_scored_all(self) -> bool:
        return all(self.journal.is_scored(instance.id) for instance in self.cell.instances)

    def record(self, result: Result) -> bool:
        """Whether it was kept. A provisional score stands until another is measured."""
        with self._writing:
            if not (self._lock and self.stored):
                return False
            before = self.journal.results.get(result.id)
            if before and before.status == "ok" and (result.status != "ok" or result.started == before.started):
                return False
            self.journal.append(result.model_copy(update={"chosen": bool(self.summary.ids)}))
            if self.stored.thinkrun_version != version():
                self.stored = self.stored.model_copy(update={"thinkrun_version": version()})
            # Instances that failed before come first on a rerun, and must not keep the rest from being tried.
            if result.status == "error" and not before:
                self._note_error(result)
            return True

    def _note_error(self, result: Result) -> None:
        """A row is in the run's order. Slow failures end together in time, however many others are answered."""
        self._new_errors.add(result.position)
        first = last = result.position
        while first - 1 in self._new_errors:
            first -= 1
        while last + 1 in self._new_errors:
            last += 1
        if last - first + 1 >= _MAX_ERRORS_IN_A_ROW:
            self.client.stop(Halt(f"Stopped after {_MAX_ERRORS_IN_A_ROW} errors in a row. {_error_of(result)}"))

    def close(self) -> None:
        """One that was never opened is only read."""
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
                with suppress(AttributeError):
                    del self.journal

    def _conclude(self) -> None:
        folder, halt, asked = self.cell.folder, self.client.stop_error, self.summary
        self.journal = journal = self.journal if self.stored else Journal(folder)
        attempts = journal.covering(asked.expected, asked.ids)
        stopped = {"stopped": halt and str(halt), "beaten": self.beaten, "thinkrun_version": version()}
        self.summary = summarize(asked.model_copy(update=stopped), attempts, folder, self.client.account())
        missing = sum(not journal.is_scored(instance.id) for instance in self.wanted.values())
        if missing and not self.beaten:
            errors = [result for result in attempts if result.status == "error"]
            if self.cell.settings.offline and missing > len(errors):
                self.problem = halt or Unfinished(str(NotCached()))
            else:
                self.problem = halt or Unfinished(_account_of(errors))
        if self.stored:
            ending = {"stopped": self.summary.stopped, "beaten": self.beaten or self.stored.beaten}
            self._write_summary(self.stored.model_copy(update=ending))

    def _adopt_results_of_other_splits(self) -> None:
        """The split decides which instances are scored, but not how."""
        positions = {instance.id: position for position, instance in self.cell.by_position.items()}
        for result in itertools.chain(*map(whole_results, self.cell.folders_of_other_splits())):
            if result.status == "ok" and result.id in positions and not self.journal.is_scored(result.id):
                place = {"position": positions[result.id], "chosen": bool(self.summary.ids)}
                self.journal.append(result.model_copy(update=place))

    def _widened(self, earlier: StoredRun | None) -> Summary:
        """What was asked for, with whatever earlier commands gave the run that this one would take away."""
        asked, before = self.summary, earlier.about if earlier else self.summary
        ids = asked.ids and before.ids and list(dict.fromkeys([*before.ids, *asked.ids]))
        experiments, marks = (earlier.experiments, dict(earlier.marks)) if earlier else ([], {})
        for cell in () if self._pilot else (self.cell, *self.cell.twins):
            experiments = list(dict.fromkeys([*experiments, cell.settings.tracking.experiment]))
            given = flatten(cell.settings.tracking.tags, "tracking.tags.")
            for key, value in (given | {"experiment": cell.choices.get("experiment") or ""}).items():
                marks |= {key: list(dict.fromkeys([*marks.get(key, ()), value]))} if value else {}
        # Picked instances would bias the score of a run that also has the first so many. And one that a race dropped
        # must not pass for a small, complete one.
        sizes = [(before if asked.ids else asked).expected, self.journal.extent, before.expected * bool(before.beaten)]
        widened = {
            "expected": len(ids) if ids else max(sizes),
            "ids": ids,
            "price": _known(asked.price, before.price),
            "stage_prices": {stage: _known(own, before.prices.of(stage)) for stage, own in asked.stage_prices.items()},
            "experiment": next(iter(experiments), asked.experiment),
            "experiments": experiments,
            "marks": marks,
            "beaten": before.beaten,
            "thinkrun_version": before.thinkrun_version if earlier else version(),
        }
        return asked.model_copy(update=widened)

    def _write_summary(self, about: Summary) -> None:
        about = about.model_copy(update={"updated": time.time()})
        attempts = self.journal.covering(about.expected, about.ids)
        # What a regraded run pays goes to its judge, and has nothing to do with its cost.
        paid_at = about.prices if self.cell.prices == self.client.stage_models.prices else None
        self.stored = summarize(about, attempts, self.cell.folder, self.client.account(paid_at))
        write_atomically(self.cell.folder / SUMMARY_FILE, json.dumps(self.stored.model_dump(), indent=2) + "\n")


def _account_of(errors: Sequence[Result]) -> str:
    if not errors:
        return "Some instances were not finished."
    named = [result.id for result in errors[:_IDS_NAMED]]
    if len(errors) > _IDS_NAMED:
        named.append("...")
    last = max(errors, key=lambda result: result.started)
    if len(errors) == 1:
        return f"1 instance had an error. {_error_of(last)}"
    return f"{len(errors)} instances had errors ({', '.join(named)}). {_error_of(last)}"


def _error_of(result: Result) -> str:
    return f"Instance {result.id}: {result.error}"


def _known(asked: Price, before: Price) -> Price:
    return before if asked == Price() else asked
