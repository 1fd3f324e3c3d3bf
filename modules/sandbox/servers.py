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
from .guest.warmup import FLAVOURS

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
}
# Some installations cannot start, or compute wrongly, without these.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Server:
    """A warm interpreter started by exec, never by forking the process that holds the user's keys."""

    def __init__(self, flavour: str, packages: Sequence[str]) -> None:
        self._control, theirs = socket.socketpair()
        self._sending, self.restocking = threading.Lock(), threading.Lock()
        self.spares: dict[int, Child] = {}  # by memory limit
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with theirs, tempfile.TemporaryFile() as complaints:
            # -S keeps .pth files, and with them the roots of editable projects, off the readable path.
            command = [sys.executable, "-S", "-B", "-m", "guest.server", str(theirs.fileno()), flavour]
            self.process = subprocess.Popen(
                [*command, json.dumps({name: str(location(name)) for name in packages}), *_library_folders(packages)],
                cwd=Path(__file__).parent,
                env={**_ENVIRONMENT, **inherited, "TMPDIR": tempfile.gettempdir()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            theirs.close()
            self.containment = self._control.recv(64).decode()
            if not self.containment:
                self.process.wait()
                complaints.seek(0)
                last_words = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise SandboxError(f"The sandbox did not start. {last_words}")

    def fork(self, memory_mb: int, descriptors: list[int]) -> None:
        with self._sending:
            socket.send_fds(self._control, [memory_mb.to_bytes(8)], descriptors)


_servers: dict[tuple[str, ...], Server] = {}
_starting = {flavour: threading.Lock() for flavour in FLAVOURS}


def server_for(code: str, packages: Sequence[str] = ()) -> Server:
    """The smallest live server that has the program's libraries loaded."""
    flavour = next((name for name in reversed(FLAVOURS) if re.search(rf"\b{name}\b", code)), FLAVOURS[0])
    with _starting[flavour]:
        if (key := (flavour, *packages)) not in _servers or _servers[key].process.poll() is not None:
            _servers[key] = Server(flavour, packages)
        return _servers[key]


def location(name: str) -> Path | None:
    """The folder or the file of an installed library."""
    if not (spec := importlib.util.find_spec(name)):
        return None
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).absolute()


def _library_folders(packages: Sequence[str]) -> list[str]:
    """A package that lies among the user's own files must not make those readable, so its folder is left out."""
    usual = [path.parent for path in map(location, LIBRARIES) if path]
    further = [path.parent for path in map(location, packages) if path and path.parent.name.endswith("-packages")]
    return list(map(str, dict.fromkeys([*usual, *further])))
