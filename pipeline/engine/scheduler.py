"""One pool of workers over all the runs of a command.

Each run starts as one job, which opens it and returns a job for each instance that is left. When a run has no jobs
left, it is closed. A job that lacks a reply from a batch is put aside until that has come.
"""

import collections
import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

import joblib

from thinkrun.modules.ipp.planners import Planner

from .. import notices
from ..errors import Halt, Interrupted, cannot_write
from ..models.batches.deferral import Deferred
from ..models.cap import Cap
from ..models.model import ENTRIES_A_WORKER
from ..records import Instance, Result
from .events import Observer
from .fitting import fit, has_yet_to_learn_in_batches
from .job_queue import Job, JobQueue
from .open_runs import OpenRuns
from .planning import plan_all
from .race import Race
from .rounds import Rounds
from .run import Run
from .versions import record_versions
from .worker import Work

GRACE_SECONDS = 10  # for calls in flight to end, after an interrupt
_POLL_SECONDS = 0.02
_LOCK_POLL_SECONDS = 0.2
_STAGGER_SECONDS = 0.004
_MAX_SPARE_THREADS = 256


class Scheduler:
    """Works through the runs on joblib's threads. The caller's thread only waits, so an interrupt tears nothing.

    Args:
        most_open: How many runs may be open at once.
        work_of: Gives the function that takes a run's instance to its result.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        workers: int,
        most_open: int,
        cap: Cap | None,
        observers: Sequence[Observer],
        work_of: Callable[[Run], Work],
        races: Sequence[Race] = (),
        rounds: Rounds | None = None,
    ) -> None:
        self._runs = runs
        self._observers = observers
        self._work_of = work_of
        self._rounds = rounds
        self._race_of = {run: race for race in races for run in race.runs}
        self._thread_count = _thread_count(runs, workers)
        self._listener = notices.listener.get()

        # `_changed` guards these three, and the races.
        self._changed = threading.Condition()
        self._queue = JobQueue(runs, workers, cap)
        self._jobs_left = dict.fromkeys(runs, 1)  # of each run that is not closed yet
        self._delayed: collections.deque[tuple[float, Job]] = collections.deque()  # each with the time when it is due

        self._starting = threading.Lock()
        self._taking = threading.Lock()
        self._closing = {run: threading.Lock() for run in runs}
        self._open_runs = OpenRuns(most_open)
        self._ended = threading.Event()
        self._fault: BaseException | None = None

    def run(self) -> bool:
        """Works until every run is closed, and returns whether there was an interrupt."""
        interrupted = False
        for observer in self._observers:
            observer.planned(self._runs)
        for run in self._runs:
            self._queue.add(self._first_job(run))
        try:
            threading.Thread(target=self._run_threads, daemon=True).start()
            self._ended.wait()
        except KeyboardInterrupt:
            interrupted = True
            self._stop_all(Interrupted("Interrupted."))
            with contextlib.suppress(KeyboardInterrupt):
                self._ended.wait(GRACE_SECONDS)
        for run in self._runs:
            self._close(run)
        if self._fault:
            raise self._fault
        return interrupted

    # The pool of threads

    def _run_threads(self) -> None:
        # joblib reads far ahead in its input, so it is given threads, and each takes a job only when it is free.
        try:
            threads = [joblib.delayed(self._do_jobs)() for _ in range(self._thread_count)]
            if self._rounds:
                threads.append(joblib.delayed(self._do_rounds)(self._rounds))
            joblib.Parallel(len(threads), backend="threading")(threads)
        except BaseException as fault:
            self._fail(fault)
        self._ended.set()

    def _do_jobs(self) -> None:
        notices.listener.set(self._listener)
        with self._starting:
            # Threads that start together share the interpreter, and none sends its request until all can.
            if self._jobs_left:
                time.sleep(_STAGGER_SECONDS)
        # Nested in a thread, joblib would keep a planner to one core.
        with joblib.parallel_config("loky", nesting_level=0):
            while job := self._take():
                try:
                    following = self._do(job)
                    self._follow_up(job, following)
                except Deferred:
                    self._park(job)
                except BaseException as fault:
                    self._fail(fault)

    def _do_rounds(self, rounds: Rounds) -> None:
        notices.listener.set(self._listener)
        try:
            with contextlib.closing(rounds):
                while self._jobs_left and not self._fault:
                    self._step(rounds)
                    time.sleep(_POLL_SECONDS)
        except BaseException as fault:
            self._fail(fault)

    def _step(self, rounds: Rounds) -> None:
        with self._changed:
            is_idle = self._queue.is_idle(rounds.runs)
        jobs = rounds.step(is_idle=is_idle)
        with self._changed:
            for job in jobs:
                self._queue.add(job)

    def _park(self, job: Job) -> None:
        assert self._rounds is not None
        with self._changed:
            self._rounds.park(job)
            self._queue.done(job)
            self._changed.notify()

    def _take(self) -> Job | None:
        """Waits for the next job. Returns None when there will be no more."""
        with self._taking, self._changed:
            while self._jobs_left and not self._fault:
                while self._delayed and self._delayed[0][0] <= time.monotonic():
                    _, due_job = self._delayed.popleft()
                    self._queue.add(due_job)
                if job := self._queue.take():
                    return job
                self._changed.wait(_POLL_SECONDS)
        return None

    def _do(self, job: Job) -> Sequence[Job]:
        """Does the job, unless its run has stopped, and returns the jobs that follow from it."""
        run = job.run
        if run.is_over:
            return []
        try:
            with job.deferral.next_pass() if job.deferral else contextlib.nullcontext():
                return job.work() or []
        except Halt as stop_error:
            run.client.stop(stop_error)
        except OSError as error:
            run.client.stop(cannot_write(error))
        return []

    def _follow_up(self, job: Job, following: Sequence[Job]) -> None:
        """Queues the jobs that may start now, and closes the run if this was its last."""
        run = job.run
        race = self._race_of.get(run)
        with self._changed:
            self._queue.done(job)
            due = race.due(job, following) if race else following
            for due_job in due:
                self._queue.add(due_job)
            if run in self._jobs_left:
                self._jobs_left[run] += len(following) - 1
            was_last = self._jobs_left.get(run) == 0
            self._changed.notify()
        if was_last:
            self._close(run)

    def _stop_all(self, stop_error: Halt) -> None:
        for run in self._runs:
            run.client.stop(stop_error)

    def _fail(self, fault: BaseException) -> None:
        """Stops for a fault of ours, or an exit from a user's code. It is raised once the runs are closed."""
        self._fault = self._fault or fault
        self._stop_all(Halt(f"Stopped by {type(fault).__name__}: {fault}"))

    # The life of a run

    def _first_job(self, run: Run) -> Job:
        job = Job(run, 0, partial(self._begin, run))
        if self._rounds and has_yet_to_learn_in_batches(run.cell):
            self._rounds.let_wait([job])
        return job

    def _begin(self, run: Run) -> list[Job]:
        """Opens the run, lets its strategy learn, and returns the jobs for the instances that are left."""
        # It is open already if its learning has waited for a batch.
        if not run.stored:
            if not self._open_runs.open(run):
                self._begin_later(run)
                return []
            for observer in self._observers:
                observer.started(run)
        fit(run.cell, run.client)
        pending = run.pending()
        if isinstance(run.cell.strategy, Planner):
            return [Job(run, 0, partial(self._plan, run, pending), takes_all_cores=True)]
        if not pending:
            return []
        work = self._work_of(run)
        jobs = [
            Job(run, place, partial(self._attempt, run, work, position, instance))
            for place, (position, instance) in enumerate(run.instances.items())
            if position in pending
        ]
        if self._rounds:
            self._rounds.let_wait(jobs)
        return jobs

    def _begin_later(self, run: Run) -> None:
        with self._changed:
            if run in self._jobs_left:
                self._jobs_left[run] += 1
                self._delayed.append((time.monotonic() + _LOCK_POLL_SECONDS, self._first_job(run)))

    def _attempt(self, run: Run, work: Work, position: int, instance: Instance) -> None:
        if result := work(position, instance):
            self._record(run, result)

    def _plan(self, run: Run, pending: dict[int, Instance]) -> list[Job]:
        plan_all(run, pending, partial(self._record, run))
        return [Job(run, 0, partial(record_versions, run), takes_all_cores=True)]

    def _record(self, run: Run, result: Result) -> None:
        try:
            is_kept = run.record(result)
        except OSError as error:
            run.client.stop(cannot_write(error))
            return
        if not is_kept:
            return
        with self._changed:
            self._queue.note_result(run, result)
        for observer in self._observers:
            observer.result(run, result)

    def _close(self, run: Run) -> None:
        with self._closing[run]:
            if run not in self._jobs_left:
                return
            run.close()
            for observer in self._observers:
                observer.finished(run)
            with self._changed:
                del self._jobs_left[run]
                self._queue.note_finished(run)
                self._changed.notify()
        self._open_runs.note_closed(run)


def _thread_count(runs: Sequence[Run], workers: int) -> int:
    """Spare threads take the place of those that only wait for a reply which another run has asked for."""
    spare = min(_MAX_SPARE_THREADS, workers * min(len(runs) - 1, ENTRIES_A_WORKER - 1))
    instances = sum(len(run.instances) for run in runs)
    return min(workers + spare, instances)
