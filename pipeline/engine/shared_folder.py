"""Whether a process on another machine can keep the cache, the ledger and the cap."""

import socket
from pathlib import Path

from ..errors import SetupError
from ..storage import is_held


def check_shared(lock_file: Path, capped: bool) -> None:
    """`lock_file` is a file in the output folder that the launching process keeps locked."""
    host = socket.gethostname()
    if not lock_file.exists():
        raise SetupError(
            f"A worker on {host} does not see {lock_file.parents[1]}, or the launching command has ended. "
            "Set output_dir to a folder that every machine has at the same path."
        )
    if capped and not is_held(lock_file):
        raise SetupError(
            f"max_cost cannot be enforced, because file locks in {lock_file.parents[1]} do not reach {host}. "
            "Use a file system with working flock, such as NFS 4, run on one machine, or add max_cost=null."
        )
