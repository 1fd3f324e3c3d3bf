"""Running instances on the workers of a Dask cluster. Results come back, so only this process writes the journal."""

import pickle
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cloudpickle

from thinkrun.modules import Sandbox, SandboxError

from ..errors import Halt, SetupError
from ..models.client import ModelClient, Models
from ..notices import warn
from ..records import Instance, Result
from ..storage import process_lock_file
from ..text import one_line
from .cell import Work
from .parts import part_of
from .run import Run
from .shared_folder import check_shared

_CONNECT_SECONDS, _WAIT_FOR_WORKERS_SECONDS = 10, 300
_opening = threading.Lock()


@dataclass(frozen=True)
class _Command:
    name: str
    lock_file: Path
    models: bytes = field(repr=False, compare=False)


@lru_cache(maxsize=4)
def _state(command: _Command) -> tuple[Models, dict[Path, tuple[Work, ModelClient, str | None]]]:
    """What a worker keeps for all the runs of a command."""
    return pickle.loads(command.models), {}


@dataclass(frozen=True)
class _Job:
    """The cell travels as bytes, since a user's own classes can be loaded only once their folder is on the path."""

    command: _Command
    folder: Path
    cell: bytes = field(repr=False)
    import_folders: tuple[str, ...]

    def __call__(self, item: bytes | None = None) -> tuple[Result | str | None, Halt | None]:
        """The item's result, or without one this worker's level of containment; and why the run cannot go on."""
        try:
            with _opening:
                work, client, level = self._open()
        except (Halt, SandboxError, ImportError) as error:
            return None, SetupError(f"On a Dask worker: {error}")
        return work(*pickle.loads(item)) if item else level, client.stop_error

    def _open(self) -> tuple[Work, ModelClient, str | None]:
        models, runs = _state(self.command)
        if self.folder not in runs:
            sys.path.extend(folder for folder in self.import_folders if folder not in sys.path)
            cell = pickle.loads(self.cell)
            check_shared(self.command.lock_file, bool(models.cap and models.cap.needs_locks))
            level = sandbox.containment() if (sandbox := part_of(cell.strategy, Sandbox)) else None
            client = models.client(cell.stage_models, self.folder)
            runs[self.folder] = cell.worker(client), client, level
        return runs[self.folder]


class Clusters(ExitStack):
    """The connections of one command, each made when a run first needs it."""

    def __init__(self, models: Models) -> None:
        super().__init__()
        fresh = Models(models.output_dir, models.workers, models.cap, models.offline)
        self._command = _Command(uuid.uuid4().hex, process_lock_file(models.output_dir / "locks"), pickle.dumps(fresh))
        self._clients: dict[str | None, Any] = {}
        self._connecting = threading.Lock()

    def work_of(self, run: Run) -> Work:
        cell = run.cell
        if cell.settings.runner.backend != "dask":
            return cell.worker(run.client)
        with _as_halt():
            dask = self._connect(cell.settings.runner.address)
            bare = cloudpickle.dumps(replace(cell, by_position={}, fit_instances=[], twins=()))
            folders = tuple(str(folder) for folder in (cell.config_dir, Path.cwd()) if folder)
            job = _Job(self._command, cell.folder, bare, folders)
            for level, halt in set(dask.run(job).values()):
                if halt:
                    raise halt
                if level != cell.containment:
                    warn(f"Some workers contain programs at the level {level}, not {cell.containment} as is recorded.")

        def work(position: int, instance: Instance) -> Result | None:
            with _as_halt():
                result, halt = dask.submit(job, cloudpickle.dumps((position, instance)), pure=False).result()
            if halt:
                run.client.stop(halt)
            return result if isinstance(result, Result) else None

        return work

    def _connect(self, address: str | None) -> Any:
        import distributed

        with self._connecting:
            if address not in self._clients:
                try:
                    dask = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
                    self.callback(dask.close)
                    dask.wait_for_workers(1, _WAIT_FOR_WORKERS_SECONDS)
                    self._clients[address] = dask
                except Exception as error:
                    self._clients[address] = error
        if isinstance(self._clients[address], Exception):
            raise self._clients[address]
        return self._clients[address]


@contextmanager
def _as_halt() -> Iterator[None]:
    try:
        yield
    except Halt:
        raise
    except Exception as error:
        raise Halt(
            f"The Dask cluster failed ({one_line(error)}). Check runner.address, and that its workers have thinkrun."
        ) from error
