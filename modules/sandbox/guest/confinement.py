"""What this kernel can enforce, and applying it to a fresh child."""

import importlib
import os
import resource
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from . import kernel, landlock, seccomp
from .syscalls import machine_column

# The levels of containment.
FULL = "landlock+seccomp"
SECCOMP_ONLY = "seccomp"
UNCONFINED = "none"

MAX_FILE_BYTES = 16 << 20
_MAX_OPEN_FILES = 64
_SYSTEM_FILES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache", "/dev/urandom")


class Confinement:
    """The strongest confinement that works here. It is found once in the server, so that a child only has to apply it.

    Args:
        packages: The locations of the further libraries, which programs may read.

    Attributes:
        level: FULL, SECCOMP_ONLY or UNCONFINED.
    """

    def __init__(self, packages: Iterable[str]) -> None:
        self._column = machine_column()
        self._filter = b""
        self.level = UNCONFINED
        if self._column is not None:
            has_landlock = landlock.version() > 0
            self._filter = seccomp.build(self._column, files=has_landlock)
            if self._works_in_a_child(lambda: seccomp.install(self._filter)):
                self.level = FULL if has_landlock else SECCOMP_ONLY
        # A conda environment keeps the shared libraries of numpy and of the standard library beside the latter.
        shared_libraries = Path(sys.base_prefix, "lib")
        readable = (*sys.path, *packages, str(shared_libraries), *_SYSTEM_FILES)
        self._readable = [path for path in readable if Path(path).exists()]
        if self.level == FULL:
            # On WSL's /mnt/c, a rule lapses once nothing holds its folder open. So these are never closed.
            self._held_open = [os.open(path, os.O_PATH) for path in self._readable]
            if not self._works_in_a_child(self._import_when_confined):
                sys.exit(
                    "Programs could not import from Python's libraries, because Landlock does not work on their file "
                    "system. Install Python and thinkrun on a Linux file system, such as your home folder."
                )

    def apply(self, scratch: str, memory_mb: int, files: Collection[str]) -> None:
        """Confines this process for good.

        It may then read the libraries and `files`, write only in `scratch`, and take `memory_mb` more memory.
        """
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        _limit(resource.RLIMIT_NOFILE, _MAX_OPEN_FILES + len(files))
        if sys.platform == "linux":
            pages_in_use = int(Path("/proc/self/statm").read_bytes().split()[0])
            bytes_in_use = pages_in_use * resource.getpagesize()
            _limit(resource.RLIMIT_AS, bytes_in_use + (memory_mb << 20))
        if self._column is None or self.level == UNCONFINED:
            return
        kernel.drop_privileges(self._column)
        kernel.die_with_parent()
        if self.level == FULL:
            landlock.restrict([*self._readable, *files], writable=(scratch, os.devnull))
        seccomp.install(self._filter)

    def _import_when_confined(self) -> None:
        """Imports, under Landlock, one small module of the standard library and one that is installed."""
        landlock.restrict(self._readable, writable=())
        for name in ("colorsys", "dateutil"):
            importlib.import_module(name)

    def _works_in_a_child(self, attempt: Callable[[], None]) -> bool:
        """Returns whether `attempt` raises nothing in a child without privileges. The server stays as it is."""
        assert self._column is not None
        pid = os.fork()
        if pid == 0:
            try:
                kernel.drop_privileges(self._column)
                attempt()
                os._exit(0)
            finally:
                os._exit(1)
        _, status = os.waitpid(pid, 0)
        return status == 0


def _limit(kind: int, value: int) -> None:
    """Sets both the soft and the hard limit on a resource, but never above the hard limit that there is."""
    _, hard_limit = resource.getrlimit(kind)
    if hard_limit != resource.RLIM_INFINITY:
        value = min(value, hard_limit)
    resource.setrlimit(kind, (value, value))
