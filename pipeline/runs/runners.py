"""Running instances in parallel, with joblib."""

import itertools
from collections.abc import Iterator, Sequence

import joblib

from ..models.client import Client
from ..tasks import Instance
from .cell import Cell
from .journal import Row
from .worker import Worker


def in_parallel(cell: Cell, client: Client, pending: Sequence[tuple[int, Instance]]) -> Iterator[Row]:
    """Rows as they finish. Instances start in order, and none starts once the run has halted."""
    worker = Worker(cell.strategy, cell.grader, cell.settings, client)
    parallel = joblib.Parallel(
        min(cell.settings.workers, len(pending)), backend="threading", return_as="generator_unordered", batch_size=1
    )
    wanted = itertools.takewhile(lambda _: not worker.client.halt, pending)
    return filter(None, parallel(joblib.delayed(worker)(*item) for item in wanted))
