"""Keeping the cells of one dataset abreast, and dropping those that are beaten."""

import math
import statistics
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..analysis.betting import Bets
from ..analysis.clusters import clusters, firsts_of
from ..errors import InputError
from ..grouping import grouped
from ..notices import note, warn
from ..records import Beaten, Result
from ..storage import digest, locked
from .cell import Cell
from .run import Run
from .turns import Job

_JOBS_A_WORKER = 2  # that are let out, so that one slow instance does not leave the others idle


class Race:
    """Runs that differ only in their seeds are one contestant. The scheduler's lock guards it.

    It looks only at instances that all the living have finished, in order, since quick replies are no fair sample.
    """

    def __init__(self, contestants: Sequence[Sequence[Run]], workers: int) -> None:
        self._contestants, self._workers, self._bets = contestants, workers, Bets(len(contestants))
        self.runs = [run for contestant in contestants for run in contestant]
        cell = self.runs[0].cell
        self._instances, self._looked = cell.instances, 0
        # Instances of one cluster would count the same evidence twice.
        labels = clusters((one.problem.key, one.group) for one in self._instances)
        self._counted = set(firsts_of(labels, range(len(labels))))
        lows, highs = zip(*map(cell.grader.score_range, self._instances), strict=True)
        self._low, self._high = min(lows), max(highs)
        self._results: dict[Run, dict[str, Result]] = {}
        self._held = {run: deque[Job]() for run in self.runs}
        self._let_out = {run: list[int]() for run in self.runs}

    def due(self, done: Job, following: Sequence[Job]) -> list[Job]:
        """The jobs that may start now. The others are held until the slowest run has caught up."""
        run = done.run
        if run in self._results:
            self._let_out[run].remove(done.position)
        elif run.stored and not run.client.stop_error:
            self._results[run] = run.journal.results
        self._held[run] += following
        self._look()
        living, due = set(self._living_runs()), []
        horizon = self._looked + max(2, math.ceil(_JOBS_A_WORKER * self._workers / max(1, len(living))))
        for run, held in self._held.items():
            while held and (held[0].position < horizon or run not in living):
                due.append(held.popleft())
                self._let_out[run].append(due[-1].position)
        return due

    def _living_runs(self) -> list[Run]:
        """None once there is no one left to beat."""
        living = self._bets.living
        return [run for number in living for run in self._contestants[number]] if living[1:] else []

    def _look(self) -> None:
        for number in list(self._bets.living):
            if any(run.client.stop_error for run in self._contestants[number]):
                self._bets.withdraw(number)
        while self._looked < min(map(self._finished, self._living_runs()), default=0):
            self._looked += 1
            if self._looked - 1 in self._counted:
                self._settle(self._instances[self._looked - 1].id)

    def _finished(self, run: Run) -> int:
        """How many instances, from the first on, it has no more work on."""
        held = [self._held[run][0].position] if self._held[run] else []
        return min(self._let_out[run] + held, default=len(self._instances)) if run in self._results else 0

    def _settle(self, name: str) -> None:
        """Errors fall on hard questions, so a missing score counts against whoever would gain by the bet."""
        found = {run: self._results[run].get(name) for run in self._living_runs()}
        scores = {run: result.score for run, result in found.items() if result and result.score is not None}
        if not all(self._low <= score <= self._high for score in scores.values()):
            self._call_off(name)
            return
        span = self._high - self._low
        shares = {run: (score - self._low) / span for run, score in scores.items()}
        living = [self._contestants[number] for number in self._bets.living]
        least = [statistics.fmean(shares.get(run, 0) for run in runs) for runs in living]
        most = [statistics.fmean(shares.get(run, 1) for run in runs) for runs in living]
        for loser, victor in self._bets.settle(least, most).items():
            for run in self._contestants[loser]:
                run.beaten = Beaten(by=self._contestants[victor][0].cell.title, after=self._looked, span=span)

    def _call_off(self, name: str) -> None:
        warn(
            f"Instance {name} has a score outside {self._low:g} to {self._high:g}, so the race on "
            f"{self.runs[0].cell.id.labels['dataset']} is off, and its cells run to the end. "
            "Give your grader or world its score_range."
        )
        for number in list(self._bets.living):
            self._bets.withdraw(number)


@contextmanager
def racing(runs: Sequence[Run], workers: int, most_open: int) -> Iterator[list[Race]]:
    """A race needs all its runs going at once. So two commands that race on the same data take turns."""
    arenas = grouped((run for run in runs if run.cell.settings.race), lambda run: _arena(run.cell)).values()
    fields = [list(grouped(own, lambda run: run.cell.id.unseeded).values()) for own in arenas]
    races = [Race(contestants, workers) for contestants in fields if contestants[1:]]
    if fields and not races:
        warn("race=true has no effect: no two cells have the same instances and grader.")
    if races and most_open < len(runs):
        raise InputError(f"A race keeps all {len(runs)} runs open, and too few files may be. Raise ulimit -n.")
    with ExitStack() as held:
        for data in sorted({race.runs[0].summary.digests["data"] for race in races}):
            held.enter_context(locked(runs[0].cell.settings.output_dir / "locks" / f"race-{data}", _waiting))
        yield races


@contextmanager
def _waiting() -> Iterator[None]:
    note("Waiting for another command that is racing on the same data.")
    yield


def _arena(cell: Cell) -> str:
    definition = cell.id.definition
    grading = [definition["dataset"], definition["digests"]["data"], definition["digests"]["grader"]]
    return digest([grading, [instance.id for instance in cell.instances]])
