"""A user's own questions."""

import base64
import io
import re
from pathlib import Path

import PIL.Image

from thinkrun.modules import Problem

from ..errors import InputError
from ..records import Instance
from .tables import MissingColumnError, Row, column_name, read_rows

MAX_IMAGE_MB = 20
MAX_QUESTION_CHARACTERS = 2_000_000
_COLUMNS = ("question", "answer", "id", "image")
_COMMA_NUMBER = re.compile(r"[-+]?\d[\d.]*,\d+ ?%?")
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
_ROUNDED_BY_SPREADSHEET = re.compile(r"-?\d[.,]\d{4,5}E\+(1[1-9]|[2-9]\d)")


def own_file(
    path: str,
    columns: dict[str, str | None] | None = None,
    answer_format: str | None = None,
    decimal: str | None = None,
) -> list[Instance]:
    """Read `question` and `answer`, and `id` and `image` if present. Other columns become tags."""
    renamed = {role: column_name(str(name)) for role, name in (columns or {}).items() if name}
    if unknown := renamed.keys() - set(_COLUMNS):
        raise InputError(f"dataset.columns has no {min(unknown)}; it takes {', '.join(_COLUMNS)}.")
    if decimal not in (None, "point", "comma"):
        raise InputError("dataset.decimal takes point or comma.")
    names = {role: renamed.get(role, role) for role in _COLUMNS}
    file = Path(str(path)).expanduser()
    try:
        rows = read_rows(file, [names[role] for role in _COLUMNS if role in ("question", "answer", *renamed)])
    except MissingColumnError as error:
        raise InputError(f"{error} Name yours with dataset.columns.question=NAME, .answer, .id or .image.") from error

    has_ids = any(row.cells.get(names["id"]) for row in rows)
    instances, places = [], dict[str, str]()
    for number, row in enumerate(rows, start=1):
        question, image = row.need(names["question"]), row.cells.get(names["image"])
        identifier = row.need(names["id"]) if has_ids else str(number)
        if places.setdefault(identifier, row.place) != row.place:
            raise InputError(f'{row.place} repeats the id "{identifier}" of {places[identifier]}. Ids must be unique.')
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"{row.place} has a question of over {MAX_QUESTION_CHARACTERS:,} characters. Shorten it.")
        images = (read_image(file.parent / image, row.place),) if image else ()
        tags = {name: value for name, value in row.cells.items() if value and name not in names.values()}
        gold = _gold(row, row.need(names["answer"]), decimal)
        instances.append(Instance(identifier, Problem(question, answer_format or "", images), gold, tags))
    return instances


def _gold(row: Row, answer: str, decimal: str | None) -> str:
    if row.delimiter and _ROUNDED_BY_SPREADSHEET.fullmatch(answer):
        raise InputError(
            f"{row.place} has the answer {answer}, which is how a spreadsheet rounds a long number. "
            f"Format the column as text and enter it again, or write {answer.lower()} if that is meant."
        )
    if decimal == "comma" and (_COMMA_NUMBER.fullmatch(answer) or _GROUPED_NUMBER.fullmatch(answer)):
        return answer.replace(".", "").replace(",", ".")
    # Spreadsheets that write decimal commas separate cells with semicolons, or with tabs.
    if decimal is None and row.delimiter in (";", "\t") and _COMMA_NUMBER.fullmatch(answer):
        raise InputError(
            f'{row.place} has the answer "{answer}". Add dataset.decimal=comma if that is a decimal comma, '
            "or dataset.decimal=point if it separates thousands or items."
        )
    return answer


def read_image(path: Path, named_in: str) -> str:
    """The picture as a data URI."""
    try:
        content = path.read_bytes() if path.stat().st_size <= MAX_IMAGE_MB << 20 and path.is_file() else b""
        with PIL.Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            kind = "jpeg" if image.format == "MPO" else str(image.format).lower()
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise InputError(
            f"{named_in} names the image {path}, which must be a PNG, JPEG, GIF or WebP of at most {MAX_IMAGE_MB} MB."
        ) from error
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
