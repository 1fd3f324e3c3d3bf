"""Landlock: a program reads the libraries and its question's files, writes its scratch folder, and reaches no other."""

import os
import stat
import struct
from collections.abc import Iterable

from .kernel import call

# System calls, which have the same numbers on every processor.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446

_ASK_VERSION = 1  # a flag of _CREATE_RULESET
_PATH_BENEATH = 1  # the kind of rule that covers a file, or a folder and all below it

# Access rights, from linux/landlock.h.
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_REMOVE_DIR = 1 << 4
_REMOVE_FILE = 1 << 5
_MAKE_DIR = 1 << 7
_MAKE_FILE = 1 << 8
_REFER = 1 << 13
_TRUNCATE = 1 << 14

_READ = _READ_FILE | _READ_DIR
_READ_WRITE = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_FILE_RIGHTS = _READ_FILE | _WRITE_FILE | _TRUNCATE  # the only ones that a rule for a single file may have

# How many of the lowest bits are rights that an ABI version knows.
_RIGHT_COUNT_BY_VERSION = {1: 13, 2: 14}
_RIGHT_COUNT_SINCE_VERSION_3 = 15


def version() -> int:
    """Returns the version of the kernel's Landlock ABI, or 0 where there is none."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(readable: Iterable[str], writable: Iterable[str]) -> None:
    """Denies this process, for good, every file but those at or below these paths."""
    right_count = _RIGHT_COUNT_BY_VERSION.get(version(), _RIGHT_COUNT_SINCE_VERSION_3)
    known_rights = (1 << right_count) - 1
    attributes = struct.pack("Q", known_rights)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path in readable:
        _allow(ruleset, path, _READ & known_rights)
    for path in writable:
        _allow(ruleset, path, _READ_WRITE & known_rights)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    """Adds a rule that grants these rights at and below a path."""
    descriptor = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _FILE_RIGHTS
    call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)
