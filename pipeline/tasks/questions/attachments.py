"""Finds the data files that come with each question: those that its row names, and those of `dataset.files`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from thinkrun.modules.files.data_file import DataFile, read_files
from thinkrun.modules.files.excerpts import DATA_SUFFIXES, format_of

from ...errors import InputError
from ..folder import path_within
from ..tables.rows import Row, as_text, structured
from . import usual_names
from .table import Table

_DATA_SUFFIX = re.compile("|".join(rf"\{suffix}\b" for suffix in (*DATA_SUFFIXES, ".xls", ".txt")), re.IGNORECASE)
_SEPARATOR = re.compile(r"[;|,\n]")
_SWITCH_OFF = "If that column holds no files for the model, add dataset.columns.files=false."


def file_columns(table: Table, data_files: dict[str, Path]) -> list[str]:
    """Returns the columns with a usual name that do name data files. Others may only say where a row is from."""

    def names_a_file(row: Row, column: str) -> bool:
        cell = row.text(column)
        return bool(_DATA_SUFFIX.search(cell)) or _is_there(cell, data_files[row.place].parent)

    columns = table.find_columns(usual_names.FILES)
    return [column for column in columns if any(names_a_file(row, column) for row in table.rows)]


def columns_naming_tables(table: Table, columns: Iterable[str], data_files: dict[str, Path]) -> list[str]:
    """Returns those of the columns in which a cell names a data file that lies beside the data."""

    def names_a_table(row: Row, column: str) -> bool:
        cell = row.text(column)
        return format_of(cell) in DATA_SUFFIXES and _is_there(cell, data_files[row.place].parent)

    return [column for column in columns if any(names_a_table(row, column) for row in table.sample)]


class Attachments:
    """Reads the files of each row.

    Args:
        columns: The columns that name files.
        for_all: The files or folders that every question has.
        data_files: The file of each row, by the row's place.
    """

    def __init__(self, columns: Sequence[str], for_all: Sequence[str], data_files: dict[str, Path]) -> None:
        self._columns = columns
        self._data_files = data_files
        self._with_golds = set(data_files.values())
        main_file = next(iter(data_files.values()))
        self._for_all = [path for name in for_all for path in _file_or_contents(name, main_file.parent)]
        # Once by themselves, so that a fault in them is not put down to a row.
        self._read(self._for_all, "In dataset.files")

    def of(self, row: Row) -> tuple[DataFile, ...]:
        """Returns the row's own files, and then those of every question."""
        folder = self._data_files[row.place].parent
        paths = []
        for column in self._columns:
            for name in _names_in(row, column, folder):
                paths.append(path_within(folder, name, row.place))
                if not _is_there(name, folder):
                    raise InputError(
                        f"{row.place} names {name[:200]}, but {folder.resolve()} has no such file. Give its path from "
                        f"that folder, with its capitals. {_SWITCH_OFF}"
                    )
        return self._read([*paths, *self._for_all], f"In {row.place}")

    def _read(self, paths: Iterable[Path], where: str) -> tuple[DataFile, ...]:
        try:
            files = read_files(paths)
        except ValueError as error:
            raise InputError(f"{where}: {error}") from error
        for file in files:
            if any(file.path.samefile(data_file) for data_file in self._with_golds):
                raise InputError(
                    f"{where}: {file.name} holds the questions and their answers, so the model must not have it. "
                    "Name only the other files."
                )
        return files


def _names_in(row: Row, column: str, folder: Path) -> list[str]:
    """Returns the paths in a cell, which holds one, a list, or several between semicolons, bars, commas or lines."""
    cell = structured(row.value(column))
    if isinstance(cell, dict):
        raise InputError(f'{row.place} has a mapping in "{column}". Give a path, or a list of paths. {_SWITCH_OFF}')
    if isinstance(cell, list):
        names = [as_text(item) for item in cell]
    elif _is_there(as_text(cell), folder):
        names = [as_text(cell)]
    else:
        names = [name.strip() for name in _SEPARATOR.split(as_text(cell))]
    return [name for name in names if name]


def _file_or_contents(name: str, folder: Path) -> list[Path]:
    """Returns the path that an item of `dataset.files` names or, for a folder, its files that are not hidden."""
    path = path_within(folder, name, "dataset.files")
    if _is_there(name, folder):
        return [path]
    with suppress(OSError):
        # Excel keeps a ~$ file beside each open workbook.
        if contents := [file for file in sorted(path.glob("[!.~]*")) if file.is_file()]:
            return [path_within(folder, f"{name}/{file.name}", "dataset.files") for file in contents]
    raise InputError(f"dataset.files names {name[:200]}, but {folder.resolve()} has no such file or folder of files.")


def _is_there(name: str, folder: Path) -> bool:
    try:
        return (folder / name.replace("\\", "/")).is_file()
    except OSError:
        # The name is too long to be one.
        return False
