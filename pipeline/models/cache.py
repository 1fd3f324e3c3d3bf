"""Replies on disk, one JSON file each. Those of runs stay. Those of `serve` lie apart, and expire."""

import json
import math
import re
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

import pydantic

from thinkrun.modules.answers.thinking import split_thinking

from ..storage import is_held
from .completion import BLOCKED, WINDOW_FULL, Completion

_SERVED_FOLDER = "cache/served"
_ENTRY = pydantic.TypeAdapter(Completion)
_BROKEN_OFF = re.compile(r"(?:[,(=]|\s(?:the|an|and|but|or|of|then|we|because|\+))\Z")
_UNFINISHED_SENTENCE = re.compile(r"(?:\S+ ){5}\w+\Z")
_STATED = re.compile(r"answer(?: is|:)", re.IGNORECASE)
_LAST_WORDS = 2_000


@dataclass(frozen=True)
class Expiry:
    """How `serve` keeps the replies to its clients' questions. A client can ask for less, by Cache-Control."""

    seconds: float
    may_reuse: bool = True
    may_store: bool = True


def entry_path(output_dir: Path, key: str) -> Path:
    return output_dir / "cache" / key[:2] / f"{key}.json"


def served_entry_path(output_dir: Path, key: str) -> Path:
    return output_dir / _SERVED_FOLDER / key[:2] / f"{key}.json"


def read_file(path: Path, max_age: float = math.inf) -> Completion | None:
    """None if it is absent or too old."""
    with suppress(FileNotFoundError):
        if _age(path) < max_age:
            return read_entry(path.read_bytes())
    return None


def prune_served(output_dir: Path, max_age: float) -> None:
    """Remove the served replies that have expired. One that is locked is being fetched again."""
    for path in output_dir.glob(f"{_SERVED_FOLDER}/*/*.json"):
        with suppress(FileNotFoundError):
            if _age(path) >= max_age and not is_held(path):
                path.unlink()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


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
