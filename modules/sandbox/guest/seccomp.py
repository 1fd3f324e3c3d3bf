"""A seccomp allowlist: no sockets, no new processes, no signals to others."""

import ctypes
import errno
import fcntl
import os
import struct
import termios

from .kernel import call
from .syscalls import AUDIT_ARCHES, FILE_CHANGES, HARMLESS, SPECIAL

_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER_OFFSET, _ARCH_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_CLONE_THREAD = 0x10000

Code = list[tuple[int, int, int, int]]  # BPF instructions: operation, jump if true, jump if false, operand

_ALLOW: Code = [(_RETURN, 0, 0, 0x7FFF0000)]
_KILL: Code = [(_RETURN, 0, 0, 0x80000000)]
_DENY: Code = [(_RETURN, 0, 0, 0x50000 | errno.EPERM)]
_ABSENT: Code = [(_RETURN, 0, 0, 0x50000 | errno.ENOSYS)]


def build(column: int, *, files: bool) -> bytes:
    """Compile the filter. `files` lets programs open files, which is safe only under Landlock."""
    harmless_fcntl = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC)
    rules = dict.fromkeys(HARMLESS | FILE_CHANGES if files else HARMLESS, _ALLOW) | {
        "clone": _argument_in(0, (_CLONE_THREAD,), _ALLOW, mask=_CLONE_THREAD) + _DENY,
        # Its flags are out of a filter's sight; told that it is absent, the C library uses clone.
        "clone3": _ABSENT,
        "fcntl": _argument_in(1, harmless_fcntl, _ALLOW) + _DENY,
        "ioctl": _argument_in(1, (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX), _ALLOW) + _DENY,
        # Its own limits only. Without capabilities it cannot raise them.
        "prlimit64": _argument_in(0, (0,), _ALLOW) + _DENY,
    }
    if files:
        # Before ABI 3, Landlock lets a read-only open truncate a file.
        for name, flags in (("open", 1), ("openat", 2)):
            truncating = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
            rules[name] = _argument_in(flags, truncating, _DENY, mask=os.O_TRUNC | os.O_ACCMODE) + _ALLOW

    code = [(_LOAD, 0, 0, _ARCH_OFFSET), (_IF_EQUAL, 1, 0, AUDIT_ARCHES[column]), *_KILL, (_LOAD, 0, 0, _NUMBER_OFFSET)]
    numbers = HARMLESS | FILE_CHANGES | SPECIAL
    for name, verdict in rules.items():
        if (number := numbers[name][column]) is not None:
            code += [(_IF_EQUAL, 0, len(verdict), number), *verdict]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code + _DENY)


def install(compiled: bytes) -> None:
    instructions = ctypes.create_string_buffer(compiled)
    program = struct.pack("HP", len(compiled) // 8, ctypes.addressof(instructions))
    call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, program, 0, 0)


def _argument_in(index: int, values: tuple[int, ...], verdict: Code, mask: int = 0xFFFFFFFF) -> Code:
    code = [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * index), (_AND, 0, 0, mask)]
    for value in values:
        code += [(_IF_EQUAL, 0, len(verdict), value), *verdict]
    return code
