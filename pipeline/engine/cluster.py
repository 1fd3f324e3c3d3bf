"""Running instances on the workers of a Dask cluster. Rows come back here, so only this process writes the journal."""

import itertools
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import cloudpickle
import distributed
import joblib

from thinkrun.modules import Sandbox, SandboxError

from ..cli.console import warn
from ..errors import BAD_INPUT, Halt, InputError
from ..models.client import Client
from ..storage import presence
from ..store.journal import Row
from ..tasks import Instance
from .cell import Cell
from .parts import part_of
from .shared_folder import check_shared

_CONNECT_SECONDS, _WAIT_FOR_WORKERS_SECONDS = 10, 300
_opening = threading.Lock()


@dataclass(frozen=True)
class _Job:
    """The cell travels as bytes, since a user's own classes can be loaded only once their folder is on the path."""

    cell_and_cap: bytes = field(repr=False)
    import_folders: tuple[str, ...]
    witness: Path
    attempt: str

    def __call__(self, item: bytes) -> tuple[Row | None, Halt | None]:
        try:
            with _opening:
                work, client, _ = _open(self)
        except Halt as halt:
            return None, halt
        return work(*pickle.loads(item)), client.halt

    def check(self) -> Halt | str | None:
        """Why this worker cannot take part, or else its level of containment."""
        try:
            with _opening:
                return _open(self)[2]
        except Halt as halt:
            return halt


@lru_cache(maxsize=4)
def _open(job: _Job) -> tuple[Callable[[int, Instance], Row | None], Client, str | None]:
    sys.path.extend(folder for folder in job.import_folders if folder not in sys.path)
    try:
        cell, cap = pickle.loads(job.cell_and_cap)
        check_shared(job.witness, cap is not None)
        cell.called_model.check_ready()
        level = sandbox.containment() if (sandbox := part_of(cell.strategy, Sandbox)) else None
    except (InputError, SandboxError, ImportError) as error:
        raise Halt(f"On a Dask worker: {error}", BAD_INPUT) from error
    client = Client(cell.called_model, cell.settings.output_dir, cell.folder, cap)
    return cell.worker(client), client, level


def on_cluster(cell: Cell, client: Client, pending: Sequence[tuple[int, Instance]]) -> Iterator[Row]:
    settings = cell.settings
    job = _Job(
        cloudpickle.dumps((replace(cell, instances=[], fit_instances=[]), client.cap)),
        tuple(str(folder) for folder in (cell.config_dir, Path.cwd()) if folder),
        presence(settings.output_dir / "locks"),
        uuid.uuid4().hex,
    )
    wanted = (
        joblib.delayed(job)(cloudpickle.dumps(item)) for item in itertools.takewhile(lambda _: not client.halt, pending)
    )
    try:
        with distributed.Client(settings.runner.address, timeout=_CONNECT_SECONDS) as cluster:
            cluster.wait_for_workers(1, _WAIT_FOR_WORKERS_SECONDS)
            _check_workers(cell, list(cluster.run(job.check).values()))
            with joblib.parallel_config(backend="dask", client=cluster):
                parallel = joblib.Parallel(
                    -1, return_as="generator_unordered", batch_size=1, pre_dispatch=settings.workers
                )
                for row, halt in parallel(wanted):
                    if halt:
                        client.stop(halt)
                    if row:
                        yield row
    except Halt:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise Halt(
            f"The Dask cluster failed ({cause}). Check runner.address, and that its workers have thinkrun."
        ) from error


def _check_workers(cell: Cell, answers: list[Halt | str | None]) -> None:
    for answer in dict.fromkeys(answers):
        if isinstance(answer, Halt):
            raise answer
        if answer != cell.containment:
            warn(f"Some workers contain programs at the level {answer}, though the run records {cell.containment}.")
