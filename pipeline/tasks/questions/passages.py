"""Writes a context as the model is shown it: text, paragraphs, a table, or a text file beside the data."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...errors import InputError
from ...text import MAX_QUESTION_CHARACTERS
from ..folder import path_within
from ..tables.rows import Row, as_text, structured

_TEXT_SUFFIXES = "txt|md|rst|tex|csv|tsv|json|jsonl|xml|html?|ya?ml|log|sql|py"
_OTHER_SUFFIXES = "pdf|docx?|xlsx?|parquet|png|jpe?g"
_FILE_NAME = re.compile(rf"[^\n]{{1,250}}\.(?:(?P<text>{_TEXT_SUFFIXES})|{_OTHER_SUFFIXES})", re.IGNORECASE)
# A path such as ../notes, ~/notes or /etc/notes, whatever its suffix.
_LEAVES_THE_FOLDER = re.compile(r"(?:\.\.|~)/\S+|/(?:etc|home|root|Users|var|tmp|proc)/\S+")
_MAX_NAME_BYTES = 255
_TEXT_FIELDS = ("text", "paragraph_text", "content")
# The fields in which an object may keep a table's header and its rows.
_TABLE_FIELDS = (("header", "rows"), ("columns", "data"), ("columns", "rows"))
_ID_OR_FLAG = re.compile(r"u?id|idx|index|order|is_\w+")
_NUMBER = re.compile(r"-?[\d.]+")


def context_of(row: Row, column: str, data_file: Path) -> str:
    """Returns the text of a context's cell. If the cell names files, it is their text."""
    cell = row.value(column)
    value = structured(cell)
    names = value if isinstance(value, list) else [cell]
    files = [_named_file(name, data_file, row.place) for name in names]
    if files and all(files):
        return "\n\n".join(_read_text(file, row.place) for file in files if file)
    return as_passage(cell)


def _named_file(cell: Any, data_file: Path, place: str) -> Path | None:
    """Returns the text file beside the data that a cell names, or None if the cell is ordinary text."""
    if not isinstance(cell, str) or "\0" in cell:
        return None
    name = cell.strip()
    is_file_url = name.startswith("file://")
    if is_file_url:
        name = unquote(name.removeprefix("file://"))
    name = name.replace("\\", "/")
    file_name = _FILE_NAME.fullmatch(name)
    looks_like_a_path = file_name or is_file_url or _LEAVES_THE_FOLDER.fullmatch(name)
    if "://" in name or not looks_like_a_path:
        return None

    folder = data_file.parent.resolve()
    file = (folder / name).resolve()
    exists = file_name is not None and len(name.encode(errors="replace")) <= _MAX_NAME_BYTES and file.is_file()
    # A sentence may end on a file's name.
    if " " in name and not (exists or is_file_url):
        return None
    path_within(folder, name, place)
    has_text_suffix = file_name is not None and file_name["text"] is not None
    if not (exists and has_text_suffix) or file == data_file.resolve():
        raise InputError(
            f"{place} has the context {name[:200]}, but {folder} has no such text file apart from the data. "
            "Put the text there, or add dataset.columns.context=false."
        )
    return file


def _read_text(file: Path, place: str) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            # The whole question is refused if it is longer than this.
            return opened.read(MAX_QUESTION_CHARACTERS + 1).strip("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{place} names {file}, which cannot be read as UTF-8 text. Save it again as UTF-8."
        ) from error


def as_passage(value: Any) -> str:
    """Returns a value as text. Paragraphs get a line each, rows become a table, and all else stays as it is written."""
    laid_out = _lay_out(structured(value))
    return as_text(value) if laid_out is None else laid_out


def _lay_out(value: Any) -> str | None:
    """Returns paragraphs or a table as text, or None if the value is neither."""
    if isinstance(value, dict):
        return _lay_out_object(value)
    if not isinstance(value, list):
        return None
    if all(isinstance(item, str) for item in value):
        is_prose = not value or " " in "".join(value)
        return "\n".join(map(as_text, value)) if is_prose else None
    if all(isinstance(item, list) for item in value):
        return _markdown_table(value)
    if all(isinstance(item, dict) for item in value):
        return _lay_out_records(value)
    return None


def _lay_out_object(value: dict[str, Any]) -> str | None:
    """Returns the table that an object holds, under its title if it has one; or None if it holds no table."""
    table = None
    table_fields: tuple[str, ...] = ("table",)
    if isinstance(value.get("table"), list):
        table = _lay_out(value["table"])
    for header, rows in _TABLE_FIELDS:
        if isinstance(value.get(header), list) and isinstance(value.get(rows), list):
            table = _markdown_table([value[header], *value[rows]])
            table_fields = (header, rows)
    if table is None:
        return None
    return "\n".join([*_other_fields(value, table_fields), table])


def _lay_out_records(records: list[dict[str, Any]]) -> str | None:
    """Returns records as paragraphs if each has a text, and else as the rows of a table."""
    for field in _TEXT_FIELDS:
        if all(isinstance(record.get(field), str) for record in records):
            lines = []
            for record in records:
                lines += _other_fields(record, (field,))
                lines.append(record[field])
            return "\n".join(map(as_text, lines))
    columns = list(dict.fromkeys(name for record in records for name in record))
    rows = [[record.get(name) for name in columns] for record in records]
    return _markdown_table([columns, *rows])


def _other_fields(record: dict[str, Any], shown: tuple[str, ...]) -> list[str]:
    """Returns a line for each further field, such as a title.

    Ids and flags are left out, since they would say nothing, or give the answer away.
    """
    return [
        f"{name}: {as_text(value)}"
        for name, value in record.items()
        if name not in shown and as_text(value) and not _ID_OR_FLAG.fullmatch(name)
    ]


def _markdown_table(rows: list[Any]) -> str | None:
    """Returns a table whose first row is the header. It is None for a matrix of numbers, or for deeper lists."""
    if not all(isinstance(row, list) for row in rows) or not any(rows):
        return None
    cells = [cell for row in rows for cell in row]
    if any(isinstance(cell, list | dict) for cell in cells):
        return None
    if all(_NUMBER.fullmatch(as_text(cell)) for cell in cells):
        return None
    width = max(map(len, rows))
    header, *body = [_markdown_row(row, width) for row in rows]
    rule = _markdown_row(["---"] * width, width)
    return "\n".join([header, rule, *body])


def _markdown_row(row: list[Any], width: int) -> str:
    cells = [as_text(value).replace("|", "\\|").replace("\n", "<br>") for value in row]
    padding = [""] * (width - len(row))
    return f"| {' | '.join(cells + padding)} |"
