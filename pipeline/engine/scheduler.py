"""One pool of workers over all the runs of a command."""

import collections
import contextlib
import resource
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import joblib

from thinkrun.modules.ipp.planners import Planner
from thinkrun.modules.ipp.policy import UNTRIED
from thinkrun.modules.sandbox.stream import OUT_OF_TIME

from .. import notices
from ..errors import Halt, Interrupted, cannot_write
from ..models.cap import Cap
from ..models.model import ENTRIES_A_WORKER
from ..records import Instance, Result
from .cell import Work
from .events import Observer
from .fitting import fit
from .race import Race
from .run import Run
from .turns import Job, Turns
from .versions import record_versions
from .worker import Worker, describe

GRACE_SECONDS = 10
_POLL_SECONDS, _LOCK_POLL_SECONDS, _STAGGER_SECONDS = 0.02, 0.2, 0.004
_MAX_SPARE_THREADS = 256
_OTHER_FILES, _SANDBOX_FILES = 64, 4


def within_open_files(workers: int, models: int, runs: int) -> tuple[int, int]:
    """How many workers there can be, and how many runs open at once, after raising the limit as far as is needed."""
    each = (ENTRIES_A_WORKER + 2) * models + _SANDBOX_FILES
    needed, (limit, hard) = _OTHER_FILES + runs + each * workers, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= limit < needed:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised := needed if hard < 0 else min(needed, hard), hard))
            limit = raised
    if not 0 <= limit < needed:
        return workers, runs
    runs = min(runs, limit // 4)
    if (possible := max(1, (limit - _OTHER_FILES - runs) // each)) < workers:
        notices.warn(f"Using {possible} workers, not {workers}, as only {limit} files may be open. Raise ulimit -n.")
    return min(workers, possible), runs


class Scheduler:
    """All work is done on joblib's threads. The caller's only waits, so an interrupt cannot tear anything."""

    def __init__(
        self,
        runs: Sequence[Run],
        workers: int,
        most_open: int,
        cap: Cap | None,
        observers: Sequence[Observer],
        work_of: Callable[[Run], Work],
        races: Sequence[Race] = (),
    ) -> None:
        self._races = {run: race for race in races for run in race.runs}
        self._runs, self._observers, self._work_of = runs, observers, work_of
        spare = min(_MAX_SPARE_THREADS, workers * min(len(runs) - 1, ENTRIES_A_WORKER - 1))
        self._threads = min(workers + spare, sum(len(run.wanted) for run in runs))
        self._turns, self._room = Turns(runs, workers, cap), threading.Semaphore(most_open)
        self._changed, self._asking, self._ended = threading.Condition(), threading.Lock(), threading.Event()
        self._starting, self._jobs_left = threading.Lock(), dict.fromkeys(runs, 1)
        self._opening, self._opened = threading.Lock(), set[Run]()
        self._closing = {run: threading.Lock() for run in runs}
        self._later: collections.deque[tuple[float, Job]] = collections.deque()
        self._listener, self._has_waited = notices.listener.get(), False
        self._fault: BaseException | None = None

    def run(self) -> bool:
        """Close every run, and say whether there was an interrupt. After one, calls in flight get a moment to land."""
        interrupted = False
        for observer in self._observers:
            observer.planned(self._runs)
        for run in self._runs:
            self._turns.add(Job(run, 0, partial(self._begin, run)))
        try:
            threading.Thread(target=self._work_through, daemon=True).start()
            self._ended.wait()
        except KeyboardInterrupt:
            interrupted = True
            self._stop_all(Interrupted("Interrupted."))
            with contextlib.suppress(KeyboardInterrupt):
                self._ended.wait(GRACE_SECONDS)
        for run in self._runs:
            self._finish(run)
        if self._fault:
            raise self._fault
        return interrupted

    def _work_through(self) -> None:
        # joblib reads far ahead in its input, so each of its threads asks for a job only when it is free.
        try:
            joblib.Parallel(self._threads, backend="threading")(
                joblib.delayed(self._serve)() for _ in range(self._threads)
            )
        except BaseException as fault:
            self._fail(fault)
        self._ended.set()

    def _serve(self) -> None:
        notices.listener.set(self._listener)
        with self._starting:
            # Threads that start together share the interpreter, and none sends its request until all can.
            time.sleep(_STAGGER_SECONDS * bool(self._jobs_left))
        # Nested in a thread, joblib would keep a planner to one core.
        with joblib.parallel_config("loky", nesting_level=0):
            while job := self._take():
                try:
                    self._do(job)
                except BaseException as fault:
                    self._fail(fault)

    def _take(self) -> Job | None:
        with self._asking, self._changed:
            while self._jobs_left and not self._fault:
                while self._later and self._later[0][0] <= time.monotonic():
                    self._turns.add(self._later.popleft()[1])
                if job := self._turns.take():
                    return job
                self._changed.wait(_POLL_SECONDS)
        return None

    def _do(self, job: Job) -> None:
        run, following = job.run, list[Job]()
        try:
            following = [] if run.client.stop_error or run.beaten else list(job.work())
        except Halt as halt:
            run.client.stop(halt)
        except OSError as error:
            run.client.stop(cannot_write(error))
        with self._changed:
            self._turns.done(job)
            for later in self._races[run].due(job, following) if run in self._races else following:
                self._turns.add(later)
            if run in self._jobs_left:
                self._jobs_left[run] += len(following) - 1
            is_last = self._jobs_left.get(run) == 0
            self._changed.notify()
        if is_last:
            self._finish(run)

    def _begin(self, run: Run) -> Iterable[Job]:
        # One at a time, which is no slower, and lets the first runs send their requests meanwhile.
        with self._opening:
            if not self._open(run):
                return []
        for observer in self._observers:
            observer.started(run)
        fit(run.cell, run.client)
        pending, last = run.pending(), [Job(run, 0, partial(self._record_versions, run), True)]
        if isinstance(run.cell.strategy, Planner):
            return [Job(run, 0, lambda: [*self._plan(run, pending), *last], True)]
        work = self._work_of(run) if pending else None
        items = enumerate(run.wanted.items())
        return [
            Job(run, n, partial(self._attempt, run, work, *item)) for n, item in items if work and item[0] in pending
        ]

    def _open(self, run: Run) -> bool:
        if self._room.acquire(blocking=False):
            self._opened.add(run)
            if run.open():
                return True
            self._opened.remove(run)
            self._room.release()
            if not self._has_waited:
                self._has_waited = True
                notices.note(f"Waiting for another process that is running {run.cell.folder.name}")
        with self._changed:
            if run in self._jobs_left:
                self._jobs_left[run] += 1
                self._later.append((time.monotonic() + _LOCK_POLL_SECONDS, Job(run, 0, partial(self._begin, run))))
        return False

    def _attempt(self, run: Run, work: Work, position: int, instance: Instance) -> Iterable[Job]:
        self._record(run, work(position, instance))
        return []

    def _plan(self, run: Run, pending: dict[int, Instance]) -> Iterable[Job]:
        cell, untried = run.cell, False
        worker = Worker(cell.strategy, cell.grader, cell.settings, run.client)
        try:
            solutions = cell.strategy.solve_all([instance.problem for instance in pending.values()]) if pending else ()
            for item, solution in zip(pending.items(), solutions, strict=True):
                if solution.failure == OUT_OF_TIME:
                    untried = True
                else:
                    self._record(run, worker.result_for(*item, solution))
                if run.client.stop_error:
                    break
        except Exception as error:
            raise Halt(f"Planning failed: {describe(error)}") from error
        if untried:
            raise Halt(UNTRIED)
        return []

    def _record_versions(self, run: Run) -> Iterable[Job]:
        try:
            if run.has_scored_all():
                record_versions(run.cell, run.journal)
        except Exception as error:
            # The run's own scores are safe, so a fault in an earlier version must not end the sweep.
            notices.warn(
                f"The policy's versions were not recorded, and the same command tries again: {describe(error)}"
            )
        return []

    def _record(self, run: Run, result: Result | None) -> None:
        try:
            if not (result and run.record(result)):
                return
        except OSError as error:
            run.client.stop(cannot_write(error))
            return
        with self._changed:
            self._turns.saw(run, result)
        for observer in self._observers:
            observer.result(run, result)

    def _finish(self, run: Run) -> None:
        with self._closing[run]:
            if run not in self._jobs_left:
                return
            run.close()
            for observer in self._observers:
                observer.finished(run)
            with self._changed:
                del self._jobs_left[run]
                self._turns.finished(run)
                self._changed.notify()
        if run in self._opened:
            self._room.release()

    def _stop_all(self, halt: Halt) -> None:
        for run in self._runs:
            run.client.stop(halt)

    def _fail(self, fault: BaseException) -> None:
        """A fault of ours, or an exit from a user's code. It is raised once the runs are closed."""
        self._fault = self._fault or fault
        self._stop_all(Halt(f"Stopped by {type(fault).__name__}: {fault}"))
