"""Replies on disk, one JSON file each."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ..storage import locked
from .completion import Completion


def cached(folder: Path, key: str, fetch: Callable[[], Completion]) -> tuple[Completion, bool]:
    """The stored reply, else a fetched one; and whether it was stored.

    The entry stays locked while it is fetched, so that jobs which send one request together pay for it once. An entry
    left empty or torn by a failure reads as absent.
    """
    with locked(folder / key[:2] / f"{key}.json") as file:
        file.seek(0)
        try:
            return Completion(**json.load(file)), True
        except ValueError:
            completion = fetch()
        file.truncate(0)
        file.write(json.dumps(asdict(completion)).encode())
        return completion, False
