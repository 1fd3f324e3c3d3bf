"""Starting the fork servers, each when it is first needed."""

import importlib.util
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .execution import SandboxError
from .guest.imports import LIBRARIES
from .guest.warmup import PRELOAD_SETS

if TYPE_CHECKING:
    from .child import Child

_ENVIRONMENT = {
    "PATH": os.defpath,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TZ": "UTC",
    # One thread: a forking process must have no others, and a program has one core.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",
    "JOBLIB_MULTIPROCESSING": "0",  # so that n_jobs=-1 in scikit-learn starts no process
    # Arrow's own allocators start a thread, and reserve more address space than a program may take.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "ARROW_IO_THREADS": "1",
}
_TABLE_READERS = ("openpyxl", "pyarrow")  # what pandas needs for xlsx and Parquet
# Some installations cannot start, or compute wrongly, without these.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Server:
    """A process that has its libraries loaded, and forks a child for each program. `guest/server.py` is its code.

    It is started by exec, never by forking the process that holds the user's keys.

    Attributes:
        process: The server's process.
        containment: How far the kernel can confine its children.
        spare_children: For each memory limit, a child that was started ahead of need.
        spare_lock: Held while a spare child is started.
    """

    def __init__(self, preload_set: str, packages: Sequence[str]) -> None:
        self._control, their_control = socket.socketpair()
        self._send_lock = threading.Lock()
        self.spare_lock = threading.Lock()
        self.spare_children: dict[int, Child] = {}
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with their_control, tempfile.TemporaryFile() as error_log:
            self.process = subprocess.Popen(
                _server_command(their_control.fileno(), preload_set, packages),
                cwd=Path(__file__).parent,
                env={**_ENVIRONMENT, **inherited, "TMPDIR": tempfile.gettempdir()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=error_log,
                pass_fds=[their_control.fileno()],
                start_new_session=True,
            )
            # With our copy closed, the read below ends if the server dies.
            their_control.close()
            self.containment = self._control.recv(64).decode()
            if not self.containment:
                self.process.wait()
                error_log.seek(0)
                last_error = error_log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise SandboxError(f"The sandbox did not start. {last_error}")

    def fork(self, memory_mb: int, descriptors: list[int]) -> None:
        """Asks for a child with this memory limit, and hands over the far ends of its pipes and socket."""
        with self._send_lock:
            socket.send_fds(self._control, [memory_mb.to_bytes(8)], descriptors)


_servers: dict[tuple[str, ...], Server] = {}  # by preload set and further packages
_start_locks = {preload_set: threading.Lock() for preload_set in PRELOAD_SETS}


def server_for(code: str, packages: Sequence[str] = ()) -> Server:
    """Returns the smallest server that has the program's libraries loaded, and starts it if it is not running."""
    preload_set = _preload_set_for(code)
    key = (preload_set, *packages)
    with _start_locks[preload_set]:
        is_running = key in _servers and _servers[key].process.poll() is None
        if not is_running:
            _servers[key] = Server(preload_set, packages)
        return _servers[key]


def server_for_files(packages: Sequence[str]) -> Server:
    """Returns the server for programs that are given files. It has pandas loaded, and what pandas reads tables with."""
    return server_for("import pandas", tuple(dict.fromkeys((*packages, *_TABLE_READERS))))


def location(name: str) -> Path | None:
    """Returns the folder or the file of an installed library, or None if it is not installed."""
    spec = importlib.util.find_spec(name)
    if not spec:
        return None
    folders = list(spec.submodule_search_locations or ())
    if folders:
        return Path(folders[0]).absolute()
    return Path(spec.origin or "").absolute()


def _preload_set_for(code: str) -> str:
    """Returns the largest preload set whose library the code names, else the smallest."""
    for name in reversed(PRELOAD_SETS):
        if re.search(rf"\b{name}\b", code):
            return name
    return PRELOAD_SETS[0]


def _server_command(control_descriptor: int, preload_set: str, packages: Sequence[str]) -> list[str]:
    """Returns the command line that runs `main` of `guest/server.py`."""
    # -S keeps .pth files, and with them the roots of editable projects, off the readable path.
    python = [sys.executable, "-S", "-B", "-m", "guest.server"]
    locations = json.dumps({name: str(location(name)) for name in packages})
    return [*python, str(control_descriptor), preload_set, locations, *_library_folders(packages)]


def _library_folders(packages: Sequence[str]) -> list[str]:
    """Returns the folders, such as site-packages, in which the usual libraries and these packages are installed.

    A package that lies among the user's own files must not make those readable, so its folder is left out.
    """
    folders = [path.parent for path in map(location, LIBRARIES) if path]
    for path in map(location, packages):
        if path and path.parent.name.endswith("-packages"):
            folders.append(path.parent)
    return [str(folder) for folder in dict.fromkeys(folders)]
