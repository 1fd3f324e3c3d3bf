"""A seccomp allowlist: no sockets, no new processes, no signals to others."""

import ctypes
import errno
import fcntl
import os
import struct
import termios

from .kernel import call
from .syscalls import AUDIT_ARCHES, FILE_CHANGES, HARMLESS, SPECIAL

_PR_SET_SECCOMP = 22
_MODE_FILTER = 2
_CLONE_THREAD = 0x10000

# A filter is a BPF program. Each instruction is an operation, how many instructions to skip if its test is true,
# how many if it is false, and an operand.
Code = list[tuple[int, int, int, int]]
_INSTRUCTION_BYTES = 8

# BPF operations.
_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_RETURN = 0x06

# Where a filter finds the facts of a system call, in the kernel's `struct seccomp_data`.
_NUMBER_OFFSET = 0
_ARCH_OFFSET = 4
_ARGUMENTS_OFFSET = 16
_ARGUMENT_BYTES = 8

# What a filter can do with a call.
_FAIL_WITH_ERRNO = 0x50000
_ALLOW: Code = [(_RETURN, 0, 0, 0x7FFF0000)]
_KILL: Code = [(_RETURN, 0, 0, 0x80000000)]
_DENY: Code = [(_RETURN, 0, 0, _FAIL_WITH_ERRNO | errno.EPERM)]
_ABSENT: Code = [(_RETURN, 0, 0, _FAIL_WITH_ERRNO | errno.ENOSYS)]


def build(column: int, *, files: bool) -> bytes:
    """Compiles the filter, which denies every call that has no rule.

    Args:
        column: This processor's column in the tables of system calls.
        files: Lets programs open files, which is safe only under Landlock.
    """
    # Under another architecture's convention, the numbers would mean other calls.
    code = [(_LOAD, 0, 0, _ARCH_OFFSET), (_IF_EQUAL, 1, 0, AUDIT_ARCHES[column]), *_KILL]
    code.append((_LOAD, 0, 0, _NUMBER_OFFSET))
    numbers = HARMLESS | FILE_CHANGES | SPECIAL
    for name, rule in _rules(files).items():
        number = numbers[name][column]
        if number is not None:
            code += _if_equal(number, rule)
    code += _DENY
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)


def install(compiled: bytes) -> None:
    """Puts this process under a compiled filter, for good."""
    instructions = ctypes.create_string_buffer(compiled)
    program = struct.pack("HP", len(compiled) // _INSTRUCTION_BYTES, ctypes.addressof(instructions))
    call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, program, 0, 0)


def _rules(files: bool) -> dict[str, Code]:
    """Returns the code that decides each system call, by the call's name."""
    rules = dict.fromkeys(HARMLESS, _ALLOW)
    if files:
        rules |= dict.fromkeys(FILE_CHANGES, _ALLOW)

    # Threads, but no processes.
    rules["clone"] = _if_argument_in(0, (_CLONE_THREAD,), _ALLOW, mask=_CLONE_THREAD) + _DENY
    # Its flags are out of a filter's sight; told that it is absent, the C library uses clone.
    rules["clone3"] = _ABSENT
    harmless_fcntl = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC)
    rules["fcntl"] = _if_argument_in(1, harmless_fcntl, _ALLOW) + _DENY
    harmless_ioctl = (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX)
    rules["ioctl"] = _if_argument_in(1, harmless_ioctl, _ALLOW) + _DENY
    # Its own limits only, which process id 0 stands for. Without capabilities it cannot raise them.
    rules["prlimit64"] = _if_argument_in(0, (0,), _ALLOW) + _DENY

    if files:
        # Before ABI 3, Landlock lets a read-only open truncate a file.
        truncating = (os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE)
        for name, flags_index in (("open", 1), ("openat", 2)):
            rules[name] = _if_argument_in(flags_index, truncating, _DENY, mask=os.O_TRUNC | os.O_ACCMODE) + _ALLOW
    return rules


def _if_argument_in(index: int, values: tuple[int, ...], action: Code, mask: int = 0xFFFFFFFF) -> Code:
    """Returns code that takes the action if an argument's masked low 32 bits are one of the values, or else goes on."""
    code = [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + _ARGUMENT_BYTES * index), (_AND, 0, 0, mask)]
    for value in values:
        code += _if_equal(value, action)
    return code


def _if_equal(value: int, body: Code) -> Code:
    """Returns code that runs the body if what was last loaded equals the value, and otherwise skips it."""
    return [(_IF_EQUAL, 0, len(body), value), *body]
