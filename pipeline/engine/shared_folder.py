"""Checks that a process on another machine can share the cache, the ledger and the cap."""

import socket
from pathlib import Path

from ..errors import SetupError
from ..storage import is_held


def check_shared(lock_file: Path, capped: bool) -> None:
    """Raises SetupError unless this machine sees the output folder and, if there is a cap, the file locks in it.

    `lock_file` lies in a sub-folder of the output folder, and the launching process keeps it locked.
    """
    host = socket.gethostname()
    output_dir = lock_file.parents[1]
    if not lock_file.exists():
        raise SetupError(
            f"A worker on {host} does not see {output_dir}, or the launching command has ended. "
            "Set output_dir to a folder that every machine has at the same path."
        )
    if capped and not is_held(lock_file):
        raise SetupError(
            f"max_cost cannot be enforced, because file locks in {output_dir} do not reach {host}. "
            "Use a file system with working flock, such as NFS 4, run on one machine, or add max_cost=null."
        )
