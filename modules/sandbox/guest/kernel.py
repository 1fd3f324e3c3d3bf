"""Calls into Linux that Python does not wrap."""

import ctypes
import os
import signal
import struct

from .syscalls import SPECIAL

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522
_NO_CAPABILITIES = bytes(24)  # the effective, permitted and inheritable sets, each of two 32-bit words
_THIS_PROCESS = 0

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Calls a C library function, raising OSError when it fails."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def die_with_parent() -> None:
    """Has the kernel kill this process when its parent ends."""
    call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def drop_privileges(column: int) -> None:
    """Gives up root's capabilities, if held, and any way to gain new ones. `column` is from `machine_column`."""
    header = struct.pack("Ii", _CAPABILITY_VERSION, _THIS_PROCESS)
    call("syscall", SPECIAL["capset"][column], header, _NO_CAPABILITIES)
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
