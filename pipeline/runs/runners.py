"""Running instances in parallel, with joblib."""

import itertools
from collections.abc import Iterator, Sequence

import joblib

from ..settings import Settings
from ..tasks import Instance
from .journal import Row
from .worker import Worker


def in_parallel(worker: Worker, pending: Sequence[tuple[int, Instance]], settings: Settings) -> Iterator[Row]:
    """Rows as they finish. Instances start in order, and none starts once the run has halted."""
    parallel = joblib.Parallel(
        min(settings.workers, len(pending)), backend="threading", return_as="generator_unordered", batch_size=1
    )
    wanted = itertools.takewhile(lambda _: not worker.client.halt, pending)
    return filter(None, parallel(joblib.delayed(worker)(*item) for item in wanted))
