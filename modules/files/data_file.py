"""A file that comes with a question."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from .excerpts import Excerpt, read_excerpts

MAX_FILE_MB = 1000
MAX_FILES = 50  # of one question

_Stamp = tuple[int, int]  # a file's size, and when it or its attributes last changed


@dataclass(frozen=True)
class DataFile:
    """A file that comes with a question. `Problem` makes one of each path that it is given.

    Attributes:
        name: Its base name, under which a program finds it.
        path: Where the original is.
        size: Its size in bytes.
        digest: The SHA-256 of its contents.
        excerpts: As much of it as a model may be shown: a text for each sheet, or none if it is binary.
    """

    name: str
    path: Path
    size: int
    digest: str = field(repr=False)
    excerpts: tuple[Excerpt, ...] = field(compare=False, repr=False)

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, errors: str = "strict") -> "DataFile":
        """Reads and checks a file, or raises ValueError. `errors` is as for `open`, for text that is not UTF-8."""
        named = Path(path).expanduser().absolute()
        try:
            if named.is_dir():
                raise ValueError(f"{path} is a folder. Name the files in it.")
            if not named.is_file():
                raise ValueError(f"There is no file {path}. Check its name.")
            if named.stat().st_size > MAX_FILE_MB << 20:
                raise ValueError(f"{path} is larger than {MAX_FILE_MB:,} MB. Split it, or save it as Parquet.")
            return _read(named, _stamp(named), errors)
        except OSError as error:
            raise ValueError(f"Cannot read {path} ({error.strerror}).") from error

    def is_unchanged(self) -> bool:
        """Returns whether the original is still there, with the same contents."""
        try:
            return _digest(self.path, _stamp(self.path)) == self.digest
        except OSError:
            return False

    def __fspath__(self) -> str:
        return str(self.path)


def read_files(given: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> tuple[DataFile, ...]:
    """Returns the files of one question, each once. Raises ValueError unless they can share a working folder."""
    paths = [given] if isinstance(given, str | os.PathLike) else list(dict.fromkeys(given))
    if len(paths) > MAX_FILES:
        raise ValueError(f"A question may have at most {MAX_FILES} files, not {len(paths):,}. Join some of them.")
    files = tuple(path if isinstance(path, DataFile) else DataFile.read(path) for path in paths)
    for name, count in Counter(file.name for file in files).items():
        if count > 1:
            raise ValueError(f"Two files are named {name}, and a program finds them by name alone. Rename one.")
    return files


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


# Many questions share a file. These two take its stamp so that it is read again only once it has changed.
@lru_cache(maxsize=512)
def _read(named: Path, stamp: _Stamp, errors: str) -> DataFile:
    original = named.resolve()
    size, _ = stamp
    return DataFile(named.name, original, size, _digest(original, stamp), read_excerpts(named, errors))


@lru_cache(maxsize=100_000)
def _digest(path: Path, stamp: _Stamp) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
