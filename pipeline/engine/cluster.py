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
from typing import Any, cast

import cloudpickle

from ..errors import Halt, InputError, SetupError
from ..models.client import Models
from ..notices import warn
from ..records import Instance, Result
from ..storage import process_lock_file
from ..text import one_line
from .parts import containment
from .run import Run
from .shared_folder import check_shared
from .worker import Work, Worker

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 300
_opening = threading.Lock()


@dataclass(frozen=True)
class _Command:
    """What all the runs of one command send to a Dask worker. `models` is a pickled `Models`."""

    name: str
    lock_file: Path
    models: bytes = field(repr=False, compare=False)


@lru_cache(maxsize=4)
def _kept_for(command: _Command) -> tuple[Models, dict[Path, tuple[Worker, str | None]]]:
    """Returns what a Dask worker keeps for a command: its models, and each run's worker and level of containment."""
    return pickle.loads(command.models), {}


@dataclass(frozen=True)
class _RemoteRun:
    """A run as it is sent to a Dask worker. Each method runs there, and also returns why the run cannot go on.

    The cell travels as bytes, since a user's own classes can be loaded only once their folder is on the path.
    """

    command: _Command
    folder: Path
    cell: bytes = field(repr=False)
    import_folders: tuple[str, ...]
    has_files: bool

    def containment(self) -> tuple[str | None, Halt | None]:
        """Readies the run, and returns the level at which this machine contains programs."""
        try:
            worker, level = self._open()
        except SetupError as error:
            return None, error
        return level, worker.client.stop_error

    def attempt(self, position_and_instance: bytes) -> tuple[Result | None, Halt | None]:
        try:
            worker, _ = self._open()
        except SetupError as error:
            return None, error
        return worker(*pickle.loads(position_and_instance)), worker.client.stop_error

    def _open(self) -> tuple[Worker, str | None]:
        try:
            with _opening:
                models, runs = _kept_for(self.command)
                if self.folder not in runs:
                    runs[self.folder] = self._load(models)
                return runs[self.folder]
        except (Halt, InputError, ImportError) as error:
            raise SetupError(f"On a Dask worker: {error}") from None

    def _load(self, models: Models) -> tuple[Worker, str | None]:
        sys.path.extend(folder for folder in self.import_folders if folder not in sys.path)
        cell = pickle.loads(self.cell)
        check_shared(self.command.lock_file, bool(models.cap and models.cap.needs_locks))
        level = containment(cell.strategy, with_files=self.has_files)
        return cell.worker(models.client(cell.stage_models, self.folder)), level


class Clusters(ExitStack):
    """The Dask connections of one command, each made when a run first needs it."""

    def __init__(self, models: Models) -> None:
        super().__init__()
        unused_models = Models(models.output_dir, models.workers, models.cap, models.offline)
        lock_file = process_lock_file(models.output_dir / "locks")
        self._command = _Command(uuid.uuid4().hex, lock_file, pickle.dumps(unused_models))
        self._connections: dict[str | None, Any] = {}  # or the error with which each failed
        self._connecting = threading.Lock()

    def work_of(self, run: Run) -> Work:
        """Returns the function that takes the run's instances to their results: here, or with `runner=dask` there."""
        cell = run.cell
        if cell.settings.runner.backend != "dask":
            return cell.worker(run.client)
        with _failing_as_halt():
            dask = self._connect(cell.settings.runner.address)
            remote = self._send(run, dask)

        def work(position: int, instance: Instance) -> Result | None:
            with _failing_as_halt():
                future = dask.submit(remote.attempt, cloudpickle.dumps((position, instance)), pure=False)
                result, stop_error = future.result()
            if stop_error:
                run.client.stop(stop_error)
            return cast(Result | None, result)

        return work

    def _send(self, run: Run, dask: Any) -> _RemoteRun:
        """Has every worker ready the run, so that a fault in the setup shows before any call."""
        cell = run.cell
        without_instances = replace(cell, by_position={}, fit_instances=[], duplicates=())
        import_folders = tuple(str(folder) for folder in (cell.config_dir, Path.cwd()) if folder)
        has_files = any(instance.problem.files for instance in cell.instances)
        remote = _RemoteRun(self._command, cell.folder, cloudpickle.dumps(without_instances), import_folders, has_files)
        for level, stop_error in set(dask.run(remote.containment).values()):
            if stop_error:
                raise stop_error
            if level != cell.containment:
                warn(f"Some workers contain programs at the level {level}, not {cell.containment} as is recorded.")
        return remote

    def _connect(self, address: str | None) -> Any:
        import distributed

        with self._connecting:
            if address not in self._connections:
                try:
                    dask = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
                    self.callback(dask.close)
                    dask.wait_for_workers(1, _WAIT_FOR_WORKERS_SECONDS)
                    self._connections[address] = dask
                except Exception as error:
                    self._connections[address] = error
        connection = self._connections[address]
        if isinstance(connection, Exception):
            raise connection
        return connection


@contextmanager
def _failing_as_halt() -> Iterator[None]:
    try:
        yield
    except Halt:
        raise
    except Exception as error:
        raise Halt(
            f"The Dask cluster failed ({one_line(error)}). Check runner.address, and that its workers have thinkrun."
        ) from error
