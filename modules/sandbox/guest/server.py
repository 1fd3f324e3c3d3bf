"""The fork server. It is handed only descriptors, so no child inherits an earlier program or its answer.

For each child the caller sends, over the control socket, a memory limit and four descriptors: pipes for requests,
replies and output, and a supervision socket. The server writes the child's id and scratch folder to the supervision
socket, and takes each byte from it as a signal for the child. When the caller shuts its end, or dies, the server kills
the child, clears the folder and writes back the exit code.

The first line of a child's requests has the path of each file that it is given, by its name, as JSON.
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
from .placing import check_readable, place_files, print_tables_plainly
from .warmup import load_packages, warm_up

_MEMORY_LIMIT_BYTES = 8
_DESCRIPTORS_PER_CHILD = 4


def main(control_descriptor: str, preload_set: str, packages_json: str, *library_folders: str) -> None:
    """Loads the libraries, tells the caller the level of containment, and serves until the caller has gone.

    Args:
        control_descriptor: The number of the socket that leads to the caller.
        preload_set: Which libraries to load before any child is forked.
        packages_json: The location of each further library that the user has allowed, by its name.
        library_folders: Where libraries are installed.
    """
    # The first entry is thinkrun's own folder, which programs must not read.
    sys.path[:] = [*sys.path[1:], *library_folders]
    sys.set_int_max_str_digits(0)
    site.setquit()
    warnings.simplefilter("ignore")
    packages = json.loads(packages_json)
    Finder(library_folders, packages).install()
    confinement = Confinement(packages.values())
    # Forking after numpy has loaded is unsafe on macOS, which is where there is no confinement.
    if confinement.level != UNCONFINED:
        warm_up(preload_set, can_open_files=confinement.level == FULL)
    load_packages(packages, lazily=confinement.level == UNCONFINED)
    # A child's garbage collector then leaves the loaded objects alone, so their memory stays shared.
    gc.freeze()
    control = socket.socket(fileno=int(control_descriptor))
    control.sendall(confinement.level.encode())
    _serve(control, confinement)


def _serve(control: socket.socket, confinement: Confinement) -> None:
    """Forks and supervises children, until the control socket and every supervision socket are shut."""
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    while selector.get_map():
        for key, _ in selector.select():
            if key.fileobj is not control:
                pid, scratch = key.data
                if not _forward_signal(key.fd, pid):
                    selector.unregister(key.fd)
                    _end_child(key.fd, pid, scratch)
                continue

            message, descriptors, _, _ = socket.recv_fds(control, _MEMORY_LIMIT_BYTES, _DESCRIPTORS_PER_CHILD)
            if not message:
                selector.unregister(control)
                continue
            memory_mb = int.from_bytes(message)
            *pipes, supervision = descriptors
            scratch = tempfile.mkdtemp(prefix="thinkrun-")
            # Not in a helper function: each frame under a program counts against its recursion limit.
            pid = os.fork()
            if pid == 0:
                _become_child(confinement, scratch, memory_mb, *pipes)
            for pipe in pipes:
                os.close(pipe)
            _report(supervision, f"{pid} {scratch}")
            selector.register(supervision, selectors.EVENT_READ, (pid, scratch))


def _become_child(confinement: Confinement, scratch: str, memory_mb: int, *pipes: int) -> NoReturn:
    """Cuts a forked process off from the server, confines it, and runs programs in it. It never returns."""
    try:
        requests, replies, output = pipes
        os.setsid()
        os.dup2(output, 1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        _close_all_but({0, 1, 2, requests, replies})
        os.chdir(scratch)
        os.environ["HOME"] = scratch
        os.environ["TMPDIR"] = scratch
        tempfile.tempdir = scratch
        sys.argv[:] = ["program"]
        # Line by line, so that what was printed before a kill is kept.
        sys.stdout = os.fdopen(1, "w", buffering=1, encoding="utf-8", errors="backslashreplace")
        request_stream = os.fdopen(requests, "rb")
        reply_stream = os.fdopen(replies, "wb")
        files = json.loads(request_stream.readline())
        place_files(files, scratch, is_confined=confinement.level == FULL)
        if files:
            print_tables_plainly()
        confinement.apply(scratch, memory_mb, files.values())
        check_readable(files)
        interpreter.serve(request_stream, reply_stream)
    finally:
        os._exit(1)


def _close_all_but(kept: set[int]) -> None:
    """Closes every open descriptor but these.

    It lists them, because without the system call close_range, as under conda, `os.closerange` tries a million numbers.
    """
    listing = "/proc/self/fd" if sys.platform == "linux" else "/dev/fd"
    open_descriptors = {int(path.name) for path in Path(listing).iterdir()}
    for descriptor in open_descriptors - kept:
        # One of them was the listing's own.
        with contextlib.suppress(OSError):
            os.close(descriptor)


def _forward_signal(supervision: int, pid: int) -> bool:
    """Sends the child the signal that the caller asks for, to pause or wake it. Returns False if the socket is shut."""
    with contextlib.suppress(ConnectionError):
        if message := os.read(supervision, 1):
            os.kill(pid, message[0])
            return True
    return False


def _end_child(supervision: int, pid: int, scratch: str) -> None:
    """Kills a child, removes its scratch folder, and reports its exit code."""
    # The child is not reaped yet, so its id cannot have passed to another process.
    for kill in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
    _, status = os.waitpid(pid, 0)
    exit_code = os.waitstatus_to_exitcode(status)
    try:
        Path(scratch).rmdir()
    except OSError:
        # These cope with any depth and any permissions, which shutil.rmtree does not.
        subprocess.run(["chmod", "-R", "u+rwx", scratch], check=False)
        subprocess.run(["rm", "-rf", scratch], check=False)
    _report(supervision, str(exit_code))
    os.close(supervision)


def _report(supervision: int, line: str) -> None:
    """Writes a line to the caller, if it is still there."""
    with contextlib.suppress(ConnectionError):
        os.write(supervision, os.fsencode(line) + b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
