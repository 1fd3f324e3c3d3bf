"""The files that a program finds in its working folder, which are those of the problem being answered."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dspy

from ..files.data_file import DataFile
from .execution import SandboxError


@contextmanager
def giving(files: Sequence[DataFile]) -> Iterator[None]:
    """Gives these files to every program that runs in the block, even one that a user's own strategy starts.

    With none, those of an enclosing block stay, since a strategy may put its question into a new `Problem`.
    """
    with dspy.context(given_files=tuple(files) or given_files()):
        yield


def given_files() -> tuple[DataFile, ...]:
    """Returns the files of the innermost `giving` block, or none outside any."""
    return tuple(dspy.settings.get("given_files", ()))


def check_unchanged(files: Sequence[DataFile]) -> None:
    """Raises SandboxError if a file is no longer the one that was read, since the answer would be to other data."""
    for file in files:
        if not file.is_unchanged():
            raise SandboxError(f"{file.path} has changed since it was read, or is not on this machine. Run again.")
