"""Hashes values, and writes and locks files so that they survive a kill and several processes can share them."""

import atexit
import fcntl
import hashlib
import io
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any


@dataclass(frozen=True, repr=False)
class Concealed:
    """A value that counts in a digest, but is shown by its name, with a short hash that tells two values apart."""

    name: str
    value: Any

    def __repr__(self) -> str:
        return f"{self.name} #{digest(self.value)[:4]}"


def digest(value: Any) -> str:
    """Returns the SHA-256, in hex, of a value's JSON with sorted keys. Fingerprints and cache keys rest on it."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_as_json).encode()).hexdigest()


def _as_json(value: object) -> Any:
    return value.value if isinstance(value, Concealed) else str(value)


def write_atomically(path: Path, text: Iterable[str]) -> None:
    """Writes a string, or many in turn, to a file. Readers see the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with draft.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines([text] if isinstance(text, str) else text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, waiting: Callable[[], AbstractContextManager[object]] = nullcontext) -> Iterator[IO[bytes]]:
    """Opens a file for reading and appending, under an exclusive lock. The kernel lifts the lock if its holder dies.

    If another has the lock, the wait for it happens inside the context that `waiting` makes.
    """
    try:
        file = path.open("a+b", io.DEFAULT_BUFFER_SIZE)
    except FileNotFoundError:
        # The folder is not made beforehand: each call to the system costs a thread its turn, often while others wait.
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b")
    with file:
        if not try_lock(file):
            with waiting():
                fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def try_lock(file: IO[bytes], kind: int = fcntl.LOCK_EX) -> bool:
    """Locks a file if that needs no wait, and tells whether it did."""
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


_process_lock_files: dict[Path, Path] = {}


def process_lock_file(folder: Path) -> Path:
    """Returns a file in the folder that stays locked for as long as this process lives, so that others can tell."""
    # A notebook may outlive the folder, and then needs a new file.
    if folder in _process_lock_files and _process_lock_files[folder].exists():
        return _process_lock_files[folder]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"process-{uuid.uuid4().hex[:12]}"
    file = path.open("wb")
    try_lock(file)
    atexit.register(file.close)
    atexit.register(path.unlink, missing_ok=True)
    _process_lock_files[folder] = path
    return path


def is_held(path: Path) -> bool:
    """Tells whether some process holds an exclusive lock on the file.

    It asks with a shared lock, so that two who ask at once do not take each other for the holder.
    """
    with suppress(FileNotFoundError), path.open("rb") as file:
        return not try_lock(file, fcntl.LOCK_SH)
    return False


def append_record(path: Path, record: Any) -> None:
    """Appends one JSON line, after dropping any line that a crash left torn."""
    line = json.dumps(record).encode() + b"\n"
    with locked(path) as file:
        _drop_torn_line(file)
        file.write(line)


def _drop_torn_line(file: IO[bytes]) -> None:
    """Cuts off the file's last line if it has no line break."""
    size = file.seek(0, os.SEEK_END)
    if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
        file.seek(0)
        intact_size = sum(len(line) for line in file if line.endswith(b"\n"))
        file.truncate(intact_size)


class RecordReader:
    """Reads a JSON Lines file as it grows.

    Each pass gives the complete lines that are new since the last. A line that is not JSON is skipped.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._lines_read = 0

    @property
    def place(self) -> str:
        """The line and the file of the latest record, for a message."""
        return f"Line {self._lines_read} of {self.path}"

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._offset += len(line)
                self._lines_read += 1
                try:
                    record = json.loads(line)
                except ValueError:
                    continue
                yield record
