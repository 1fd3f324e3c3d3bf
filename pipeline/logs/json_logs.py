"""Parses the JSON of a log, within limits on its size, and says where it is damaged."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..errors import InputError, damaged
from ..tasks.tables.rows import MB

MAX_LOG_MB = 1000
MAX_UNPACKED_LOG_MB = 10_000
MAX_SAMPLE_MB = 200


class Part(BaseModel):
    """A part of another tool's log. It names only the keys that thinkrun reads, and ignores the rest."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())


def check_size(place: object, size: int, max_mb: int) -> None:
    if size > max_mb * MB:
        raise InputError(f"{place} is larger than {max_mb:,} MB. Export its answers as a table, and import that.")


@contextmanager
def damage_explained(place: object) -> Iterator[None]:
    """Raises an InputError in place of any fault in parsing what is at `place`, or in the types of its values."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        message = damaged(place, error, "It may have been cut short or edited, so get the original again")
        raise InputError(str(message)) from error


def read_json(path: Path) -> Any:
    check_size(path, path.stat().st_size, MAX_LOG_MB)
    with damage_explained(path):
        return json.loads(path.read_bytes())
