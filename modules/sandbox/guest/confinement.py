"""What this kernel can enforce, and applying it to a fresh child."""

import os
import resource
import sys
from collections.abc import Iterable
from pathlib import Path

from . import kernel, landlock, seccomp
from .syscalls import machine_column

FULL, SECCOMP_ONLY, UNCONFINED = "landlock+seccomp", "seccomp", "none"
MAX_FILE_BYTES = 16 << 20
_MAX_OPEN_FILES = 64
_SYSTEM_FILES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/etc/ld.so.cache", "/dev/urandom")


class Confinement:
    """Worked out once in the server, so that each child only has to apply it."""

    def __init__(self, packages: Iterable[str]) -> None:
        self._column = machine_column()
        self._filter = b""
        self.level = UNCONFINED
        if self._column is not None:
            has_landlock = landlock.version() > 0
            self._filter = seccomp.build(self._column, files=has_landlock)
            if self._seccomp_works(self._column):
                self.level = FULL if has_landlock else SECCOMP_ONLY
        # A conda environment keeps the shared libraries of numpy and of the standard library beside the latter.
        shared_libraries = Path(sys.base_prefix, "lib")
        readable = (*sys.path, *packages, str(shared_libraries), *_SYSTEM_FILES)
        self._readable = [path for path in readable if Path(path).exists()]

    def apply(self, scratch: str, memory_mb: int) -> None:
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        _limit(resource.RLIMIT_NOFILE, _MAX_OPEN_FILES)
        if sys.platform == "linux":
            pages_in_use = int(Path("/proc/self/statm").read_bytes().split()[0])
            _limit(resource.RLIMIT_AS, pages_in_use * resource.getpagesize() + (memory_mb << 20))
        if self._column is None or self.level == UNCONFINED:
            return
        kernel.drop_privileges(self._column)
        kernel.die_with_parent()
        if self.level == FULL:
            landlock.restrict(self._readable, writable=(scratch, os.devnull))
        seccomp.install(self._filter)

    def _seccomp_works(self, column: int) -> bool:
        if (pid := os.fork()) == 0:
            try:
                kernel.drop_privileges(column)
                seccomp.install(self._filter)
            except OSError:
                os._exit(1)
            os._exit(0)
        return os.waitpid(pid, 0)[1] == 0


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))
