"""What a model is shown of a question's files: their first rows if it writes code, and else their content."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from typing import Literal

from .data_file import DataFile
from .excerpts import MAX_SHOWN_CHARACTERS, Excerpt, format_of

Route = Literal["text", "code", "both"]  # how a stage may work on a question

_FIRST_ROWS = 6  # with the header
_FIRST_LINES = 20  # of a file that is no table
_MAX_START_CHARACTERS = 10_000

_FOR_TEXT = "These files come with the problem."
_FOR_CODE = (
    "These files come with the problem. A program finds them in its working folder, whole and read-only, and may "
    "import pandas. It should read them from there, and not have their data typed in."
)
ONLY_A_PART = "You are shown only a part of this file"

# The word for files in "It has no input, files or network" and "It has no files, network or images".
_NO_FILES = re.compile(r",\s+files?(?=\s+or\s+network)|files,\s+(?=network)")
_LIBRARIES = re.compile(r"standard\s+library,(?=\s+numpy)")


def files_text(files: Sequence[DataFile], route: Route) -> str:
    """Returns the files as a stage of this route is shown them, above the question."""
    parts = [(file, excerpt) for file in files for excerpt in file.excerpts]
    wanted = [_start_of(excerpt) if route == "code" else excerpt.text for _, excerpt in parts]
    allowance = _allowance([len(text) for text in wanted])
    paragraphs = [_FOR_TEXT if route == "text" else _FOR_CODE]
    for (file, excerpt), text in zip(parts, wanted, strict=True):
        shown = first_lines(text, allowance)
        paragraphs.append(_section(file, excerpt, shown, route))
    for file in files:
        if not file.excerpts:
            remark = "It is binary." if route == "code" else f"{ONLY_A_PART}: its name and size, since it is binary."
            paragraphs.append(f"{_heading(file)}\n{remark}")
    return "\n\n".join(paragraphs)


def allowing_files(instructions: str) -> str:
    """Returns instructions that no longer tell a program that it has no files, and that list pandas as a library."""
    instructions = _NO_FILES.sub("", instructions)
    if "pandas" in instructions:
        return instructions
    return _LIBRARIES.sub("standard library, pandas,", instructions)


def wording() -> tuple[object, ...]:
    """Returns the texts, the functions that hold texts, and the limits that decide how files are shown."""
    limits = f"limits: {MAX_SHOWN_CHARACTERS} {_FIRST_ROWS} {_FIRST_LINES} {_MAX_START_CHARACTERS}"
    return _FOR_TEXT, _FOR_CODE, ONLY_A_PART, files_text, allowing_files, _section, _heading, limits


def first_lines(text: str, max_characters: int) -> str:
    """Returns as many whole lines as fit, or the start of the first line if even that does not."""
    if len(text) <= max_characters:
        return text
    start = text[:max_characters]
    return start.rpartition("\n")[0] or start


def _start_of(excerpt: Excerpt) -> str:
    """Returns a table's header and first rows, or the first lines of another text."""
    lines = io.StringIO(first_lines(excerpt.text, _MAX_START_CHARACTERS), newline="").readlines()
    if not excerpt.is_table:
        return "".join(lines[:_FIRST_LINES])
    # A quoted cell may run over several lines, so the reader counts them.
    reader = csv.reader(lines)
    list(itertools.islice(filter(None, reader), _FIRST_ROWS))
    return "".join(lines[: reader.line_num])


def _allowance(lengths: Sequence[int]) -> int:
    """Returns the most characters that each text may have. What the short ones leave, the long ones share equally."""
    left = MAX_SHOWN_CHARACTERS
    for place, length in enumerate(sorted(lengths)):
        share = left // (len(lengths) - place)
        if length > share:
            return share
        left -= length
    return MAX_SHOWN_CHARACTERS


def _section(file: DataFile, excerpt: Excerpt, shown: str, route: Route) -> str:
    """Returns the heading of a file or a sheet, what is shown of it, and a remark if the reader lacks the rest."""
    heading = _heading(file)
    if excerpt.sheet:
        heading += f', sheet "{excerpt.sheet}"'
    if excerpt.sheet or format_of(file.name) == ".parquet":
        heading += ", shown here as CSV"
    block = _fenced(shown.rstrip("\n"))
    if shown == excerpt.text:
        return f"{heading}\nAll of it:\n{block}"
    if route == "code":
        label = "Its columns and first rows:" if excerpt.is_table else "Its first lines:"
        return f"{heading}\n{label}\n{block}"
    return f"{heading}\n{ONLY_A_PART}, since it is too long. It goes on after this:\n{block}"


def _fenced(text: str) -> str:
    """Returns the text in a fence that is longer than any within it."""
    longest = max(re.findall("`+", text), key=len, default="")
    fence = "`" * max(3, len(longest) + 1)
    return f"{fence}\n{text}\n{fence}"


def _heading(file: DataFile) -> str:
    return f"File: {file.name} ({file.size:,} bytes)"
