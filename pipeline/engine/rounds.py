"""Working in rounds: instances wait while batches bring their replies, and then go on."""

import math
import queue
import time
from collections.abc import Iterable, Sequence

from ..models.batches.batch import Batch
from ..models.batches.desk import Desk
from ..models.batches.record import stored_names
from ..notices import note, warn
from .events import Observer
from .job_queue import Job
from .run import Run
from .sweep import Sweep

_SECONDS_BETWEEN_LOOKS_FOR_ROOM = 1.0


class Rounds:
    """Holds the jobs that wait for batches. Any thread may `park` one, and a single thread calls `step`.

    Attributes:
        runs: The runs that use batches. Requests are sent once none of these has work left, so that they share batches.
    """

    def __init__(self, desk: Desk, runs: Sequence[Run], observers: Sequence[Observer], *, is_live: bool) -> None:
        self.runs = [run for run in runs if run.cell.uses_batches]
        self._all_runs = runs
        self._desk = desk
        self._observers = observers
        self._is_live = is_live
        self._newly_parked: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._parked: list[Job] = []
        self._next_sending = math.inf
        self._runs_over = 0
        self._titles_that_strayed: set[str] = set()
        self._batches_waited_for: set[Batch] = set()

    @classmethod
    def of(cls, sweep: Sweep, runs: Sequence[Run], observers: Sequence[Observer], *, is_pilot: bool) -> "Rounds | None":
        """Returns the sweep's rounds, or None if it has nothing to do with batches.

        A command that sends none still waits for the replies that are in an earlier one's. A pilot makes live calls,
        and stops where it would have to wait.
        """
        if sweep.offline or not (any(cell.uses_batches for cell in sweep.cells) or stored_names(sweep.output_dir)):
            return None
        ledgers = [ledger for run in runs for ledger in run.client.ledgers]
        desk = Desk(sweep.output_dir, sweep.cap, ledgers, sweep.cells[0].settings.stragglers)
        desk.pick_up()
        if is_pilot:
            desk.flight.refuse_to_wait()
        return cls(desk, runs, observers, is_live=is_pilot)

    def let_wait(self, jobs: Sequence[Job]) -> None:
        """Lets these jobs be put aside when they lack a reply."""
        for job in jobs:
            job.deferral = self._desk.new_deferral(is_live=self._is_live)

    def park(self, job: Job) -> None:
        title = job.run.cell.title
        if job.deferral and job.deferral.has_strayed and title not in self._titles_that_strayed:
            self._titles_that_strayed.add(title)
            warn(
                f"{title}: an instance's prompts changed between rounds, as when a program prints the time. "
                "Such instances are finished live."
            )
        self._newly_parked.put(job)

    def step(self, *, is_idle: bool) -> list[Job]:
        """Polls one batch that is due, sends new ones if `is_idle`, and returns the jobs that can go on."""
        while not self._newly_parked.empty():
            self._parked.append(self._newly_parked.get())
            self._next_sending = -math.inf
        runs_over = sum(run.is_over for run in self._all_runs)
        # A first poll sends the batch, which must not happen after an interrupt.
        has_ended = runs_over < len(self._all_runs) and self._poll()
        if has_ended or runs_over > self._runs_over:
            self._runs_over = runs_over
            self._next_sending = -math.inf
            return self._take_those_that_can_go_on()
        if is_idle and time.monotonic() >= self._next_sending:
            self._send()
            return self._take_those_that_can_go_on()
        return []

    def close(self) -> None:
        """Leaves any batches that are still in flight to a later command."""
        self._desk.flight.leave()

    def _poll(self) -> bool:
        """Returns whether a batch has ended. It polls only one, so that a stop is seen between uploads."""
        flight = self._desk.flight
        due = min(flight.followed, key=lambda batch: batch.next_poll, default=None)
        if due is None or due.next_poll > time.monotonic():
            return False
        has_ended = flight.poll(due)
        for observer in self._observers:
            observer.batch(due, has_ended=has_ended)
        return has_ended

    def _send(self) -> None:
        # By position, so that the cells stay abreast when there is no room for all.
        jobs = sorted((job for job in self._parked if not job.run.is_over), key=lambda job: job.position)
        waiting = [job.deferral for job in jobs if job.deferral]
        self._desk.send(waiting)
        if self._desk.flight.followed.keys() - self._batches_waited_for:
            self._prepare_to_wait({job.run for job in jobs})
        self._next_sending = math.inf
        # With no batch of its own to wait for, only calls made elsewhere can leave room under the cap.
        if any(deferral.unsent for deferral in waiting) and not self._desk.flight.followed:
            self._next_sending = time.monotonic() + _SECONDS_BETWEEN_LOOKS_FOR_ROOM

    def _prepare_to_wait(self, runs: Iterable[Run]) -> None:
        if not self._batches_waited_for:
            note("A batch can take a day. It goes on after Ctrl-C, unless you then run `thinkrun batches --cancel`.")
        self._batches_waited_for = set(self._desk.flight.followed)
        for run in runs:
            run.save_progress()

    def _take_those_that_can_go_on(self) -> list[Job]:
        going_on = []
        staying = []
        for job in self._parked:
            if job.run.is_over or (job.deferral and job.deferral.can_go_on):
                going_on.append(job)
            else:
                staying.append(job)
        self._parked = staying
        return going_on
