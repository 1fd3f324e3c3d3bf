"""The fork server. It is handed only descriptors, so no child inherits an earlier program or its answer.

For each child the caller sends a memory limit and four descriptors: requests, replies, output and a leash. The server
writes the child's id and scratch folder to the leash, and takes each byte from it as a signal for the child. When the
caller shuts its end, or dies, the server kills the child, clears the folder and writes back the exit code.
"""

import contextlib
import gc
import json
import os
import selectors
import signal
import site
import socket
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import NoReturn

from . import interpreter
from .confinement import FULL, UNCONFINED, Confinement
from .imports import Finder
from .warmup import load_packages, warm_up


def main(control_descriptor: str, flavour: str, packages_json: str, *library_folders: str) -> None:
    sys.path[:] = [*sys.path[1:], *library_folders]
    sys.set_int_max_str_digits(0)
    site.setquit()
    warnings.simplefilter("ignore")
    packages = json.loads(packages_json)
    Finder(library_folders, packages).install()
    confinement = Confinement(packages.values())
    # Forking after numpy has loaded is unsafe on macOS, which is where there is no confinement.
    if confinement.level != UNCONFINED:
        warm_up(flavour, can_open_files=confinement.level == FULL)
    load_packages(packages, lazily=confinement.level == UNCONFINED)
    gc.freeze()
    control = socket.socket(fileno=int(control_descriptor))
    control.sendall(confinement.level.encode())
    _serve(control, confinement)


def _serve(control: socket.socket, confinement: Confinement) -> None:
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    while selector.get_map():
        for key, _ in selector.select():
            if key.fileobj is not control:
                if not _obey(key.fd, key.data[0]):
                    selector.unregister(key.fd)
                    _finish(key.fd, *key.data)
                continue
            message, descriptors, _, _ = socket.recv_fds(control, 8, 4)
            if not message:
                selector.unregister(control)
                continue
            *pipes, leash = descriptors
            scratch = tempfile.mkdtemp(prefix="thinkrun-")
            if (pid := os.fork()) == 0:
                _become_child(confinement, scratch, int.from_bytes(message), *pipes)
            for pipe in pipes:
                os.close(pipe)
            _tell(leash, f"{pid} {scratch}")
            selector.register(leash, selectors.EVENT_READ, (pid, scratch))


def _become_child(confinement: Confinement, scratch: str, memory_mb: int, *pipes: int) -> NoReturn:
    try:
        requests, replies, output = pipes
        os.setsid()
        os.dup2(output, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        _close_all_but({0, 1, 2, requests, replies})
        os.chdir(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
        sys.argv[:] = ["program"]
        # Line by line, so that what was printed before a kill is kept.
        sys.stdout = os.fdopen(1, "w", buffering=1, encoding="utf-8", errors="backslashreplace")
        streams = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        confinement.apply(scratch, memory_mb)
        interpreter.serve(*streams)
    finally:
        os._exit(1)


def _close_all_but(kept: set[int]) -> None:
    """Without the system call close_range, as under conda, `os.closerange` would try a million numbers."""
    listing = "/proc/self/fd" if sys.platform == "linux" else "/dev/fd"
    for descriptor in {int(path.name) for path in Path(listing).iterdir()} - kept:
        # One of them was the listing's own.
        with contextlib.suppress(OSError):
            os.close(descriptor)


def _obey(leash: int, pid: int) -> bool:
    """Pause or wake the child. False once the leash is shut."""
    with contextlib.suppress(ConnectionError):
        if order := os.read(leash, 1):
            os.kill(pid, order[0])
            return True
    return False


def _finish(leash: int, pid: int, scratch: str) -> None:
    # The child is not reaped yet, so its id cannot have passed to another process.
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        Path(scratch).rmdir()
    except OSError:
        # These cope with any depth and any permissions, which shutil.rmtree does not.
        subprocess.run(["chmod", "-R", "u+rwx", scratch], check=False)
        subprocess.run(["rm", "-rf", scratch], check=False)
    _tell(leash, str(exit_code))
    os.close(leash)


def _tell(leash: int, line: str) -> None:
    with contextlib.suppress(ConnectionError):
        os.write(leash, os.fsencode(line) + b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
