"""Replies on disk, one JSON file each."""

import json
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO

import pydantic

from thinkrun.modules.answers.thinking import split_thinking

from .completion import BLOCKED, WINDOW_FULL, Completion

_ENTRY = pydantic.TypeAdapter(Completion)
_BROKEN_OFF = re.compile(r"(?:[,(=]|\s(?:the|an|and|but|or|of|then|we|because|\+))\Z")
_UNFINISHED_SENTENCE = re.compile(r"(?:\S+ ){5}\w+\Z")
_STATED = re.compile(r"answer(?: is|:)", re.IGNORECASE)
_LAST_WORDS = 2_000


def entry_path(output_dir: Path, key: str) -> Path:
    return output_dir / "cache" / key[:2] / f"{key}.json"


def read_entry(content: bytes) -> Completion | None:
    """An entry left empty or torn by a failure reads as absent."""
    with suppress(ValueError):
        return _ENTRY.validate_python(json.loads(content))
    return None


def write_entry(file: IO[bytes], completion: Completion) -> None:
    # These two depend on how the server is set up, which the key does not show.
    if completion.ending not in (WINDOW_FULL, BLOCKED):
        file.truncate(0)
        file.write(json.dumps(asdict(completion)).encode())


def was_broken_off(entry: Completion, max_tokens: int) -> bool:
    """Release 0.1 cached such a reply too, and kept no ending, so only its text and its length can tell."""
    if entry.ending:
        return False
    if entry.finish_reason != "stop":
        return entry.hit_server_limit(max_tokens)
    reply = split_thinking(entry.text)[0]
    last_line = reply[-_LAST_WORDS:].rpartition("\n")[2]
    looks_cut = _BROKEN_OFF.search(last_line) or (entry.tokens is None and _UNFINISHED_SENTENCE.search(last_line))
    return not reply or bool(looks_cut and not _STATED.search(last_line))
