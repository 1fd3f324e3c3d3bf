"""Removes served replies from the cache once they have expired."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..models.cache import prune_served
from ..notices import warn

_SHORTEST_PAUSE_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 600


@contextmanager
def pruning(output_dir: Path, max_age: float) -> Iterator[None]:
    """Removes replies older than `max_age` seconds: at the start of the block, now and then in it, and at its end."""
    ended = threading.Event()
    pause = min(max(max_age, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)

    def prune() -> None:
        try:
            prune_served(output_dir, max_age)
        except OSError as error:
            warn(f"Cannot remove the expired reply {error.filename}: {error.strerror}.")

    def keep_pruning() -> None:
        while not ended.wait(pause):
            prune()

    prune()
    threading.Thread(target=keep_pruning, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        prune()
