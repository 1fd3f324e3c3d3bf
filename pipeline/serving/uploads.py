"""The files that come inside a request. They are on disk only while it is being answered."""

import base64
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pydantic

from thinkrun.modules import Problem
from thinkrun.modules.files.data_file import MAX_FILES, read_files

from .refusals import Refusal

_MAX_NAME_BYTES = 255

Uploads = Mapping[str, bytes]  # each file's content, by its base name


class InlineFile(pydantic.BaseModel):
    """A file within a message. `file_data` is base64, with or without the head of a data URL."""

    filename: str | None = None
    file_data: str | None = None


def read_uploads(files: Iterable[InlineFile]) -> Uploads:
    """Decodes the files. A conversation may bring the same one again."""
    uploads: dict[str, bytes] = {}
    for file in files:
        content = _content(file)
        name = _base_name(file)
        if uploads.setdefault(name, content) != content:
            raise _invalid(f"Two files are named {name}, and a program finds them by name alone. Rename one.")
        if len(uploads) > MAX_FILES:
            raise Refusal(413, "request_too_large", f"The messages may hold at most {MAX_FILES} files.", "messages")
    return uploads


@contextmanager
def with_uploads(problem: Problem, uploads: Uploads) -> Iterator[Problem]:
    """Provides the problem with the uploads as its files, and deletes them afterwards."""
    if not uploads:
        yield problem
        return
    with tempfile.TemporaryDirectory(prefix="thinkrun-upload-") as folder:
        for name, content in uploads.items():
            Path(folder, name).write_bytes(content)
        try:
            with_files = replace(problem, files=read_files(Path(folder, name) for name in uploads))
        except ValueError as error:
            raise _invalid(str(error).replace(f"{folder}/", "")) from error
        yield with_files


def _content(file: InlineFile) -> bytes:
    if file.file_data is None:
        raise _invalid("This server keeps no files. Send the file itself, as filename and file_data.")
    encoded = file.file_data.rpartition(";base64,")[2]
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError as error:
        raise _invalid("A file's file_data is not valid base64.") from error


def _base_name(file: InlineFile) -> str:
    name = re.split(r"[/\\]", file.filename or "")[-1]
    if not name.strip(".") or not name.isprintable() or len(name.encode()) > _MAX_NAME_BYTES:
        raise _invalid("Give each file a filename, such as sales.csv.")
    return name


def _invalid(message: str) -> Refusal:
    return Refusal(400, "invalid_file", message, "messages")
