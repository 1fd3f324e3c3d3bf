"""Keeps the files that a dataset names within its own folder, so that it cannot send a user's other files anywhere."""

import os
from pathlib import Path

from ..errors import InputError


def path_within(folder: Path, name: str, named_in: str) -> Path:
    """Returns the absolute path of a name that starts at the folder. Refuses one that leads out, even by a link."""
    # Absolute, so that no reader takes `./~/a.csv` for a file in the home folder.
    path = folder.absolute() / name.replace("\\", "/")
    if "\0" in name or name.startswith("~") or not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise InputError(
            f"{named_in} names {name[:200]}, which is outside the folder of the data. Move it into {folder.resolve()}."
        )
    return path
