"""Running instances in parallel, with joblib."""

import itertools
from collections.abc import Iterator, Sequence

import joblib

from thinkrun.modules.ipp.planners import Planner
from thinkrun.modules.ipp.policy import UNTRIED
from thinkrun.modules.sandbox.stream import OUT_OF_TIME

from ..errors import Halt
from ..models.client import Client
from ..store.journal import Row
from ..tasks import Instance
from .cell import Cell
from .worker import Worker, describe

Pending = Sequence[tuple[int, Instance]]


def in_parallel(cell: Cell, client: Client, pending: Pending) -> Iterator[Row]:
    """Rows as they finish. Instances start in order, and none starts once the run has halted."""
    worker = cell.worker(client)
    if isinstance(cell.strategy, Planner) and isinstance(worker, Worker):
        return _all_at_once(cell.strategy, worker, pending)
    if cell.settings.runner.backend == "dask":
        from .cluster import on_cluster

        return on_cluster(cell, client, pending)
    parallel = joblib.Parallel(
        min(cell.settings.workers, len(pending)), backend="threading", return_as="generator_unordered", batch_size=1
    )
    wanted = itertools.takewhile(lambda _: not client.halt, pending)
    return filter(None, parallel(joblib.delayed(worker)(*item) for item in wanted))


def _all_at_once(planner: Planner, worker: Worker, pending: Pending) -> Iterator[Row]:
    untried = 0
    try:
        for item, solution in zip(
            pending, planner.solve_all([instance.problem for _, instance in pending]), strict=True
        ):
            if solution.failure == OUT_OF_TIME:
                untried += 1
            else:
                yield worker.row_for(*item, solution)
            if worker.client.halt:
                return
    except Exception as error:
        raise Halt(f"Planning failed: {describe(error)}") from error
    if untried:
        raise Halt(UNTRIED)
