"""A context as the model is shown it: text, paragraphs, a table, or a text file beside the data."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...errors import InputError
from ...text import MAX_QUESTION_CHARACTERS
from ..tables.rows import Row, as_text, structured

_TEXT_FILES = "txt|md|rst|tex|csv|tsv|json|jsonl|xml|html?|ya?ml|log|sql|py"
_OTHER_FILES = "pdf|docx?|xlsx?|parquet|png|jpe?g"
_FILE_NAME = re.compile(rf"[^\n]{{1,250}}\.(?:(?P<text>{_TEXT_FILES})|{_OTHER_FILES})", re.IGNORECASE)
_LEAVES_THE_FOLDER = re.compile(r"(?:\.\.|~)/\S+|/(?:etc|home|root|Users|var|tmp|proc)/\S+")
_TEXT_FIELDS = ("text", "paragraph_text", "content")
_TABLE_PARTS = (("header", "rows"), ("columns", "data"), ("columns", "rows"))


def context_of(row: Row, column: str, data_file: Path) -> str:
    """The text of a context's cell. If the cell names files, it is their text."""
    cell = row.value(column)
    names = structured(cell)
    names = names if isinstance(names, list) else [cell]
    files = [_file_named(name, data_file, row.place) for name in names]
    if files and all(files):
        return "\n\n".join(_text_of(file, row.place) for file in files if file)
    return as_passage(cell)


def _file_named(cell: Any, data_file: Path, place: str) -> Path | None:
    """None if the cell is ordinary text."""
    if not isinstance(cell, str) or "\0" in cell:
        return None
    is_address = cell.strip().startswith("file://")
    name = unquote(cell.strip().removeprefix("file://")) if is_address else cell.strip()
    name = name.replace("\\", "/")
    kind = _FILE_NAME.fullmatch(name)
    if "://" in name or not (kind or is_address or _LEAVES_THE_FOLDER.fullmatch(name)):
        return None
    folder = data_file.parent.resolve()
    file = (folder / name).resolve()
    exists = kind is not None and len(name.encode(errors="replace")) < 256 and file.is_file()
    # A sentence may end on a file's name.
    if " " in name and not (exists or is_address):
        return None
    if name.startswith("~") or not file.is_relative_to(folder):
        raise InputError(f"{place} names {name[:200]}, which is outside the folder of the data. Move it into {folder}.")
    if not (exists and kind and kind["text"]) or file == data_file.resolve():
        raise InputError(
            f"{place} has the context {name[:200]}, but {folder} has no such text file apart from the data. "
            "Put the text there, or add dataset.columns.context=false."
        )
    return file


def _text_of(file: Path, place: str) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            # The whole question is refused if it is longer than this.
            return opened.read(MAX_QUESTION_CHARACTERS + 1).strip("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{place} names {file}, which cannot be read as UTF-8 text. Save it again as UTF-8."
        ) from error


def as_passage(value: Any) -> str:
    """Paragraphs get a line each, and rows become a table. Any other value stays as it is written."""
    laid_out = _laid_out(structured(value))
    return as_text(value) if laid_out is None else laid_out


def _laid_out(value: Any) -> str | None:
    if isinstance(value, dict):
        return _of_object(value)
    if not isinstance(value, list):
        return None
    if all(isinstance(item, str) for item in value):
        is_prose = not value or " " in "".join(value)
        return "\n".join(map(as_text, value)) if is_prose else None
    if all(isinstance(item, list) for item in value):
        return _table(value)
    if all(isinstance(item, dict) for item in value):
        return _of_records(value)
    return None


def _of_object(value: dict[str, Any]) -> str | None:
    """An object that holds a table, under its title if it has one."""
    table = None
    parts: tuple[str, ...] = ("table",)
    if isinstance(value.get("table"), list):
        table = _laid_out(value["table"])
    for header, rows in _TABLE_PARTS:
        if isinstance(value.get(header), list) and isinstance(value.get(rows), list):
            table = _table([value[header], *value[rows]])
            parts = (header, rows)
    if table is None:
        return None
    return "\n".join([*_other_fields(value, parts), table])


def _of_records(records: list[dict[str, Any]]) -> str | None:
    """Records are paragraphs if each has a text, and else the rows of a table."""
    for field in _TEXT_FIELDS:
        if all(isinstance(record.get(field), str) for record in records):
            lines = (line for record in records for line in [*_other_fields(record, (field,)), record[field]])
            return "\n".join(map(as_text, lines))
    columns = list(dict.fromkeys(name for record in records for name in record))
    return _table([columns, *([record.get(name) for name in columns] for record in records)])


def _other_fields(record: dict[str, Any], shown: tuple[str, ...]) -> list[str]:
    """A line for each further field, such as a title. Ids and flags would say nothing, or give the answer away."""
    return [
        f"{name}: {as_text(value)}"
        for name, value in record.items()
        if name not in shown and as_text(value) and not re.fullmatch(r"u?id|idx|index|order|is_\w+", name)
    ]


def _table(rows: list[Any]) -> str | None:
    """A Markdown table whose first row is the header. None for a matrix of numbers, or for deeper lists."""
    if not all(isinstance(row, list) for row in rows) or not any(rows):
        return None
    cells = [cell for row in rows for cell in row]
    if any(isinstance(cell, list | dict) for cell in cells):
        return None
    if all(re.fullmatch(r"-?[\d.]+", as_text(cell)) for cell in cells):
        return None
    width = max(map(len, rows))
    header, *body = ([*map(_table_cell, row), *[""] * (width - len(row))] for row in rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * width, *body])


def _table_cell(value: Any) -> str:
    return as_text(value).replace("|", "\\|").replace("\n", "<br>")
