"""Which job is next: models share the workers equally, and the runs of a model advance together."""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..models.batches.deferral import Deferral
from ..models.cap import Cap
from ..models.model import Model
from ..records import Result
from .run import Run

_ALL_CORES = frozenset[Model]()  # in place of its models, the key of the queue for jobs that take all cores


@dataclass
class Job:
    """A piece of work on a run, such as one instance.

    Attributes:
        position: Its place in the run's order. Jobs with lower positions go first.
        work: Does the job, and returns any jobs that follow from it.
        takes_all_cores: Whether it must not run beside another such job.
        deferral: Set if it can be put aside, and done again once a batch has brought the replies that it lacks.
    """

    run: Run
    position: int
    work: Callable[[], Sequence["Job"] | None]
    takes_all_cores: bool = False
    deferral: Deferral | None = None


@dataclass(eq=False)
class _ModelQueue:
    """The waiting jobs of the runs that have the same models.

    Attributes:
        heap: Each job, behind what orders it: its position, its run's place in the sweep, and when it was added.
        busy: How many of its jobs are being worked on.
        dollars: The cost of the `results` so far.
    """

    heap: list[tuple[int, int, int, Job]] = field(default_factory=list)
    busy: int = 0
    unfinished_runs: int = 0
    dollars: float = 0.0
    results: int = 0

    @property
    def next_job(self) -> Job:
        return self.heap[0][-1]


class JobQueue:
    """The waiting jobs of a sweep. It is not safe for threads: the scheduler's lock guards it."""

    def __init__(self, runs: Sequence[Run], workers: int, cap: Cap | None) -> None:
        self._workers = workers
        self._cap = cap
        self._counter = itertools.count()
        self._place_of = {run: place for place, run in enumerate(runs)}
        self._queues = {_ALL_CORES: _ModelQueue()}
        for run in runs:
            self._queues.setdefault(run.client.models, _ModelQueue()).unfinished_runs += 1
        self._models = {model for models in self._queues for model in models}
        self._local = [models for models in self._queues if any(model.settings.engine == "local" for model in models)]

    def add(self, job: Job) -> None:
        entry = (job.position, self._place_of[job.run], next(self._counter), job)
        heapq.heappush(self._queue_of(job).heap, entry)

    def take(self) -> Job | None:
        """Returns the next job, or None if none may start now. Call `done` when it ends."""
        if self._busy_workers() >= self._workers:
            return None
        ready = self._ready_queues()
        for queue in sorted(ready, key=lambda queue: (queue.busy, queue.next_job.position)):
            if self._may_lead(queue, ready):
                queue.busy += 1
                return heapq.heappop(queue.heap)[-1]
        return None

    def done(self, job: Job) -> None:
        self._queue_of(job).busy -= 1

    def is_idle(self, runs: Sequence[Run]) -> bool:
        """Returns whether no job that has the models of these runs is being worked on, or may start."""
        ready = self._ready_queues()
        queues = [self._queues[models] for models in {run.client.models for run in runs}]
        return not any(queue.busy or queue in ready for queue in queues)

    def note_result(self, run: Run, result: Result) -> None:
        queue = self._queues[run.client.models]
        queue.dollars += result.cost or 0
        queue.results += 1

    def note_finished(self, run: Run) -> None:
        self._queues[run.client.models].unfinished_runs -= 1

    def _queue_of(self, job: Job) -> _ModelQueue:
        return self._queues[_ALL_CORES if job.takes_all_cores else job.run.client.models]

    def _busy_workers(self) -> int:
        """An instance that only waits for a reply which another has asked for does not count as a worker."""
        busy = sum(queue.busy for queue in self._queues.values())
        only_waiting = sum(len(model.sharing) for model in self._models)
        return busy - only_waiting

    def _ready_queues(self) -> list[_ModelQueue]:
        # Only the local models of one run are kept in memory, so they finish before the next are loaded.
        unfinished_local = [models for models in self._local if self._queues[models].unfinished_runs]
        held_back = unfinished_local[1:]
        if self._queues[_ALL_CORES].busy:
            held_back.append(_ALL_CORES)
        return [queue for models, queue in self._queues.items() if queue.heap and models not in held_back]

    def _may_lead(self, leader: _ModelQueue, ready: list[_ModelQueue]) -> bool:
        """A quick model goes ahead only while the cap leaves enough for the others to draw level."""
        if not (self._cap and leader.dollars) or leader.next_job.run.client.stop_error:
            return True
        owed = 0.0
        for other in ready:
            # Until a model has a result, its instances are taken to cost what the leader's do.
            measured = other if other.results else leader
            behind = max(0, leader.next_job.position - other.next_job.position)
            owed += behind * other.unfinished_runs * (measured.dollars / measured.results)
        return not owed or self._cap.committed + owed <= self._cap.limit
