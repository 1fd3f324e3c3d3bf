"""Putting a question's files into a child's scratch folder, and readying the child to read them."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path


def place_files(files: Mapping[str, str], scratch: str, *, is_confined: bool) -> None:
    """Links each original into the folder under its name. Without Landlock to guard the original, it is copied."""
    for name, original in files.items():
        if is_confined:
            Path(scratch, name).symlink_to(original)
            # On WSL's /mnt/c, a rule lapses once nothing holds its file open. So this is never closed.
            os.open(original, os.O_PATH)
        else:
            shutil.copyfile(original, Path(scratch, name))


def print_tables_plainly() -> None:
    """Sets how tables are printed. By default, `head()` drops the middle columns, and a list shows `np.int64(7)`."""
    import numpy
    import pandas

    pandas.set_option("display.max_columns", 50, "display.width", 200, "display.max_colwidth", 100)
    numpy.set_printoptions(legacy="1.25")


def check_readable(files: Mapping[str, str]) -> None:
    """Opens each file as a program would. The error then ends the child, and cannot pass for a program's crash."""
    for name in files:
        Path(name).open("rb").close()
