"""Working in rounds: instances wait while batches bring their replies, and then go on."""

import math
import queue
import time
from collections.abc import Sequence

from ..models.batches.desk import Desk
from ..models.batches.record import stored_names
from ..notices import warn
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
        self._has_warned_of_straying = False

    @classmethod
    def of(cls, sweep: Sweep, runs: Sequence[Run], observers: Sequence[Observer], *, is_live: bool) -> "Rounds | None":
        """Returns the sweep's rounds, or None if it has nothing to do with batches.

        A command that sends none, as with `is_live`, still waits for the replies that are in an earlier one's.
        """
        if sweep.offline or not (any(cell.uses_batches for cell in sweep.cells) or stored_names(sweep.output_dir)):
            return None
        ledgers = [ledger for run in runs for ledger in run.client.ledgers]
        desk = Desk(sweep.output_dir, sweep.cap, ledgers, sweep.cells[0].settings.stragglers)
        desk.pick_up()
        return cls(desk, runs, observers, is_live=is_live)

    def let_wait(self, jobs: Sequence[Job]) -> None:
        """Lets these jobs be put aside when they lack a reply."""
        for job in jobs:
            job.deferral = self._desk.new_deferral(is_live=self._is_live)

    def park(self, job: Job) -> None:
        if job.deferral and job.deferral.has_strayed and not self._has_warned_of_straying:
            self._has_warned_of_straying = True
            warn(
                f"{job.run.cell.title}: an instance's prompts changed between rounds, as when a program prints the "
                "time. Such instances are finished live."
            )
        self._newly_parked.put(job)

    def step(self, *, is_idle: bool) -> list[Job]:
        """Polls one batch that is due, sends new ones if `is_idle`, and returns the jobs that can go on."""
        while not self._newly_parked.empty():
            self._parked.append(self._newly_parked.get())
            self._next_sending = -math.inf
        has_ended = self._poll()
        runs_over = sum(run.is_over for run in self._all_runs)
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
        self._next_sending = math.inf
        # With no batch of its own to wait for, only calls made elsewhere can leave room under the cap.
        if any(deferral.unsent for deferral in waiting) and not self._desk.flight.followed:
            self._next_sending = time.monotonic() + _SECONDS_BETWEEN_LOOKS_FOR_ROOM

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
