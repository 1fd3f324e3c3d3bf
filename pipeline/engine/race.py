"""Keeping the cells of one dataset abreast, and eliminating those that others beat."""

import math
import statistics
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..analysis.betting import Bets
from ..analysis.clusters import clusters, firsts_of
from ..errors import InputError
from ..grouping import grouped
from ..notices import note, warn
from ..records import Elimination, Result
from ..storage import digest, locked
from .cell import Cell
from .job_queue import Job
from .run import Run

_JOBS_A_WORKER = 2  # that are released, so that one slow instance does not leave the others idle
_LEAST_LEAD = 2  # instances by which a run may be ahead of the slowest
_FIRST_WAVE = 20  # instances
_WAVE_GROWTH = 1.3


def wave_ends(instances: int) -> list[int]:
    """Returns how many instances are done after each wave of a race in batches. The last wave is never a small one."""
    ends = []
    size = _FIRST_WAVE
    end = size
    while end + size <= instances:
        ends.append(end)
        size = round(_WAVE_GROWTH * size)
        end += size
    return [*ends, instances]


class Race:
    """A race between contestants, each of which is a run with its repeats. The scheduler's lock guards it.

    It looks only at instances that all the living have finished, in order, since quick replies are no fair sample.
    A batch can take a day, so with batches the instances go in waves, and it looks only between those.
    """

    def __init__(self, contestants: Sequence[Sequence[Run]], workers: int) -> None:
        self.runs = [run for contestant in contestants for run in contestant]
        self._contestants = contestants
        self._workers = workers
        self._bets = Bets(len(contestants))

        cell = self.runs[0].cell
        self._instances = cell.instances
        in_waves = any(run.cell.uses_batches for run in self.runs)
        self._wave_ends = wave_ends(len(self._instances)) if in_waves else []
        self._looked_at = 0  # instances, from the first on
        # Instances of one cluster would count the same evidence twice.
        labels = clusters((instance.problem.key, instance.group) for instance in self._instances)
        self._counted_positions = set(firsts_of(labels, range(len(labels))))
        score_ranges = [cell.grader.score_range(instance) for instance in self._instances]
        self._low = min(low for low, _ in score_ranges)
        self._high = max(high for _, high in score_ranges)

        self._results: dict[Run, dict[str, Result]] = {}  # of each run that is open
        self._held_jobs = {run: deque[Job]() for run in self.runs}
        self._released_positions = {run: list[int]() for run in self.runs}

    def due(self, done: Job, following: Sequence[Job]) -> list[Job]:
        """Takes note of a finished job, and returns the jobs that may start. Others wait for the slowest run."""
        run = done.run
        if run in self._results:
            self._released_positions[run].remove(done.position)
        elif run.stored and not run.client.stop_error:
            self._results[run] = run.journal.results
        self._held_jobs[run] += following
        self._withdraw_the_stopped()
        if self._wave_ends and self._is_amid_a_wave():
            # A run that has left the race still needs its jobs, to end.
            return self._release_jobs(horizon=0)
        self._look_at_finished_instances()
        return self._release_jobs(self._horizon())

    def _is_amid_a_wave(self) -> bool:
        """Whether some run is still to be opened, or has instances under way."""
        return any(run not in self._results or self._released_positions[run] for run in self._living_runs())

    def _horizon(self) -> int:
        """Returns the first position at which no instance may start yet."""
        if self._wave_ends:
            return next((end for end in self._wave_ends if end > self._looked_at), self._looked_at)
        lead = math.ceil(_JOBS_A_WORKER * self._workers / max(1, len(self._living_runs())))
        return self._looked_at + max(_LEAST_LEAD, lead)

    def _release_jobs(self, horizon: int) -> list[Job]:
        living = set(self._living_runs())
        released = []
        for run, held in self._held_jobs.items():
            while held and (held[0].position < horizon or run not in living):
                job = held.popleft()
                released.append(job)
                self._released_positions[run].append(job.position)
        return released

    def _living_runs(self) -> list[Run]:
        """Returns the runs that are still racing. There are none once no one is left to beat."""
        if len(self._bets.living) < 2:
            return []
        return [run for number in self._bets.living for run in self._contestants[number]]

    def _withdraw_the_stopped(self) -> None:
        for number in list(self._bets.living):
            if any(run.client.stop_error for run in self._contestants[number]):
                self._bets.withdraw(number)

    def _look_at_finished_instances(self) -> None:
        while self._looked_at < min(map(self._finished_count, self._living_runs()), default=0):
            position = self._looked_at
            self._looked_at += 1
            if position in self._counted_positions:
                self._settle_bets_on(self._instances[position].id)

    def _finished_count(self, run: Run) -> int:
        """Returns how many instances, from the first on, the run has no more work on."""
        if run not in self._results:
            return 0
        unfinished = list(self._released_positions[run])
        if held := self._held_jobs[run]:
            unfinished.append(held[0].position)
        return min(unfinished, default=len(self._instances))

    def _settle_bets_on(self, instance_id: str) -> None:
        scores = {}
        for run in self._living_runs():
            result = self._results[run].get(instance_id)
            if result and result.score is not None:
                scores[run] = result.score
        if not all(self._low <= score <= self._high for score in scores.values()):
            self._call_off(instance_id)
            return
        span = self._high - self._low
        shares = {run: (score - self._low) / span for run, score in scores.items()}
        # Errors fall on hard questions, so a missing score counts against whoever would gain by the bet.
        living = [self._contestants[number] for number in self._bets.living]
        least = [statistics.fmean(shares.get(run, 0) for run in runs) for runs in living]
        most = [statistics.fmean(shares.get(run, 1) for run in runs) for runs in living]
        for loser, winner in self._bets.settle(least, most).items():
            elimination = Elimination(by=self._contestants[winner][0].cell.title, after=self._looked_at, span=span)
            for run in self._contestants[loser]:
                run.eliminated = elimination

    def _call_off(self, instance_id: str) -> None:
        warn(
            f"Instance {instance_id} has a score outside {self._low:g} to {self._high:g}, so the race on "
            f"{self.runs[0].cell.spec.labels['dataset']} is off, and its cells run to the end. "
            "Give your grader or world its score_range."
        )
        for number in list(self._bets.living):
            self._bets.withdraw(number)


@contextmanager
def racing(runs: Sequence[Run], workers: int, most_open: int, output_dir: Path) -> Iterator[list[Race]]:
    """Gives a race for each set of runs that have the same instances and grader.

    A race needs all its runs going at once. So two commands that race on the same data take turns.
    """
    races = []
    for comparable in grouped(runs, lambda run: _questions_and_grader(run.cell)).values():
        contestants = list(grouped(comparable, lambda run: run.cell.unseeded_key).values())
        if len(contestants) > 1:
            races.append(Race(contestants, workers))
    if runs and not races:
        warn("race=true has no effect: no two cells have the same instances and grader.")
    if races and most_open < len(runs):
        raise InputError(f"A race keeps all {len(runs)} runs open, and too few files may be. Raise ulimit -n.")
    with ExitStack() as locks:
        for data in sorted({race.runs[0].cell.spec.digests.data for race in races}):
            locks.enter_context(locked(output_dir / "locks" / f"race-{data}", _waiting))
        yield races


@contextmanager
def _waiting() -> Iterator[None]:
    note("Waiting for another command that is racing on the same data.")
    yield


def _questions_and_grader(cell: Cell) -> str:
    spec = cell.spec
    dataset = {key: value for key, value in spec.params.items() if key.startswith("dataset.")}
    return digest([dataset, spec.digests.data, spec.digests.grader, [instance.id for instance in cell.instances]])
