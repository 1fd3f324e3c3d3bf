"""Whose turn it is: models share the workers equally, and the runs of a model advance together."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ..models.cap import Cap
from ..models.model import Model
from ..records import Result
from .run import Run

_NONE = frozenset[Model]()


@dataclass
class Job:
    """`work` gives the jobs that follow from it. One that `takes_all_cores` runs beside no other of its kind."""

    run: Run
    position: int
    work: Callable[[], Iterable["Job"]]
    takes_all_cores: bool = False


@dataclass
class _Line:
    """The jobs of the runs that have the same models."""

    jobs: list[tuple[int, int, int, Job]] = field(default_factory=list)
    busy: int = 0
    unfinished: int = 0
    dollars: float = 0.0
    results: int = 0

    @property
    def position(self) -> int:
        return self.jobs[0][0]


class Turns:
    """Not safe for threads: the scheduler's lock guards it."""

    def __init__(self, runs: Sequence[Run], workers: int, cap: Cap | None) -> None:
        self._workers, self._cap, self._count = workers, cap, itertools.count()
        self._order = {run: number for number, run in enumerate(runs)}
        self._lines: dict[frozenset[Model], _Line] = {_NONE: _Line()}
        for run in runs:
            self._lines.setdefault(run.client.models, _Line()).unfinished += 1
        self._models = _NONE.union(*self._lines)
        self._local = [models for models in self._lines if any(one.settings.engine == "local" for one in models)]

    def add(self, job: Job) -> None:
        heapq.heappush(self._line(job).jobs, (job.position, self._order[job.run], next(self._count), job))

    def take(self) -> Job | None:
        """An instance that only waits for a reply which another has asked for does not count as a worker."""
        if sum(line.busy for line in self._lines.values()) - sum(len(m.sharing) for m in self._models) >= self._workers:
            return None
        # Only the local models of one run are kept in memory, so they finish before the next are loaded.
        local = [models for models in self._local if self._lines[models].unfinished]
        ready = [
            line
            for models, line in self._lines.items()
            if line.jobs and models not in local[1:] and (models or not line.busy)
        ]
        for line in sorted(ready, key=lambda line: (line.busy, line.position)):
            if self._may_lead(line, ready):
                line.busy += 1
                return heapq.heappop(line.jobs)[-1]
        return None

    def done(self, job: Job) -> None:
        self._line(job).busy -= 1

    def saw(self, run: Run, result: Result) -> None:
        line = self._lines[run.client.models]
        line.dollars, line.results = line.dollars + (result.cost or 0), line.results + 1

    def finished(self, run: Run) -> None:
        self._lines[run.client.models].unfinished -= 1

    def _line(self, job: Job) -> _Line:
        return self._lines[_NONE if job.takes_all_cores else job.run.client.models]

    def _may_lead(self, line: _Line, ready: list[_Line]) -> bool:
        """A quick model goes ahead only while the cap leaves enough for the others to draw level."""
        if not (self._cap and line.dollars) or line.jobs[0][-1].run.client.stop_error:
            return True
        owed = 0.0
        for other in ready:
            # Until a model has a result, its instances are taken to cost what the leader's do.
            each = other.dollars / other.results if other.results else line.dollars / line.results
            owed += max(0, line.position - other.position) * other.unfinished * each
        return not owed or self._cap.committed + owed <= self._cap.limit
