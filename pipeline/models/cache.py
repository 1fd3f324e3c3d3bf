"""Replies on disk, one JSON file each. Those of runs stay. Those of `serve` lie apart, and expire."""

import json
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

import pydantic

from thinkrun.modules.answers.thinking import split_thinking

from ..errors import NotCached
from ..storage import is_held, locked
from .completion import BLOCKED, WINDOW_FULL, Body, Completion
from .protocols.ollama import was_cut
from .settings import ModelSettings

_SERVED_FOLDER = "cache/served"
_ENTRY = pydantic.TypeAdapter(Completion)

# A line that ends as in "x =" or "so we add the".
_ENDS_MID_PHRASE = re.compile(r"(?:[,(=]|\s(?:the|an|and|but|or|of|then|we|because|\+))\Z")
# A line that ends in six or more words, with no punctuation after the last.
_UNFINISHED_SENTENCE = re.compile(r"(?:\S+ ){5}\w+\Z")
_STATES_AN_ANSWER = re.compile(r"answer(?: is|:)", re.IGNORECASE)
_MAX_LAST_LINE_LENGTH = 2_000


@dataclass(frozen=True)
class Expiry:
    """How `serve` keeps the replies to its clients' questions. A client can ask for less, by Cache-Control."""

    seconds: float
    may_reuse: bool = True
    may_store: bool = True


@dataclass(frozen=True)
class KeyedCompletion:
    """A reply, with its key in the cache and whether the cache gave it."""

    completion: Completion
    cache_key: str
    was_cached: bool


class ReplyCache:
    """One model's access to the cache.

    An entry stays locked while its reply is fetched, so that runs which send one request together pay for it once.

    Attributes:
        sharing: One item for each request that waits for an identical one in flight.
    """

    def __init__(self, settings: ModelSettings, output_dir: Path, max_open_entries: int, offline: bool) -> None:
        self._settings = settings
        self._output_dir = output_dir
        self._offline = offline
        self._open_entries = threading.Semaphore(max_open_entries)
        self.sharing: list[None] = []

    def for_run(self, key: str, body: Body, fetch: Callable[[], Completion]) -> KeyedCompletion:
        """Returns the stored reply, or else fetches one and keeps it for good. One that `serve` paid for will do."""
        path = entry_path(self._output_dir, key)
        served_path = _served_entry_path(self._output_dir, key)
        if self._offline and not (path.exists() or served_path.exists()):
            raise NotCached
        with self._open_entries, locked(path, self._count_as_sharing) as file:
            file.seek(0)
            stored = read_entry(file.read())
            if stored and self._is_usable(stored, body):
                return KeyedCompletion(stored, key, was_cached=True)
            served = _read_file(served_path)
            completion = served or fetch()
            _write_entry(file, completion)
            return KeyedCompletion(completion, key, was_cached=served is not None)

    def for_serving(self, key: str, body: Body, fetch: Callable[[], Completion], expiry: Expiry) -> KeyedCompletion:
        """Returns the stored reply, or else fetches one and keeps it until it expires. A run's reply will do."""
        path = _served_entry_path(self._output_dir, key)
        # A client who wants a new sample must not wait at the lock for the others who do.
        fresh = None if expiry.may_reuse else fetch()
        with self._open_entries, locked(path, self._count_as_sharing) as file:
            if fresh is None:
                stored = _read_file(path, expiry.seconds) or _read_file(entry_path(self._output_dir, key))
                if stored and self._is_usable(stored, body):
                    return KeyedCompletion(stored, key, was_cached=True)
                fresh = fetch()
            if expiry.may_store:
                _write_entry(file, fresh)
            return KeyedCompletion(fresh, key, was_cached=False)

    def holds(self, key: str, body: Body) -> bool:
        """Returns whether a run has stored a sound reply under this key."""
        stored = _read_file(entry_path(self._output_dir, key))
        return stored is not None and self._is_usable(stored, body)

    def _is_usable(self, stored: Completion, body: Body) -> bool:
        """Returns whether a stored reply is sound. Release 0.1 cached some that it should not have."""
        if self._settings.api == "ollama" and was_cut(body, stored):
            return False
        return self._settings.engine == "local" or not was_broken_off(stored, body["max_tokens"])

    @contextmanager
    def _count_as_sharing(self) -> Iterator[None]:
        """Shows that a request waits for an entry's lock, so that the scheduler starts another instance meanwhile."""
        self.sharing.append(None)
        try:
            yield
        finally:
            self.sharing.pop()


def entry_path(output_dir: Path, key: str) -> Path:
    """Returns the file in which a run's reply with this key is kept."""
    return output_dir / "cache" / key[:2] / f"{key}.json"


def _served_entry_path(output_dir: Path, key: str) -> Path:
    return output_dir / _SERVED_FOLDER / key[:2] / f"{key}.json"


def prune_served(output_dir: Path, max_age: float) -> None:
    """Removes the served replies that have expired. One that is locked is being fetched again, and stays."""
    for path in output_dir.glob(f"{_SERVED_FOLDER}/*/*.json"):
        with suppress(FileNotFoundError):
            if _age_in_seconds(path) >= max_age and not is_held(path):
                path.unlink()


def _age_in_seconds(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _read_file(path: Path, max_age: float = math.inf) -> Completion | None:
    """Returns the reply in a file, or None if it is absent or too old."""
    with suppress(FileNotFoundError):
        if _age_in_seconds(path) < max_age:
            return read_entry(path.read_bytes())
    return None


def read_entry(content: bytes) -> Completion | None:
    """Returns the reply in a file's content, or None if a failure left the file empty or torn."""
    with suppress(ValueError):
        return _ENTRY.validate_python(json.loads(content))
    return None


def is_worth_keeping(completion: Completion) -> bool:
    """Returns False if the reply's ending depends on how the server is set up, which its key does not show."""
    return completion.ending not in (WINDOW_FULL, BLOCKED)


def _write_entry(file: IO[bytes], completion: Completion) -> None:
    if is_worth_keeping(completion):
        file.truncate(0)
        file.write(json.dumps(asdict(completion)).encode())


def was_broken_off(entry: Completion, max_tokens: int) -> bool:
    """Returns whether an entry from release 0.1 seems to hold only a part of its reply.

    That release cached such replies too, and kept no ending, so only the text and its length can tell.
    """
    if entry.ending:
        return False
    if entry.finish_reason != "stop":
        return entry.hit_server_limit(max_tokens)
    reply, _ = split_thinking(entry.text)
    if not reply:
        return True
    last_line = reply[-_MAX_LAST_LINE_LENGTH:].rpartition("\n")[2]
    looks_cut = _ENDS_MID_PHRASE.search(last_line) or (entry.tokens is None and _UNFINISHED_SENTENCE.search(last_line))
    return bool(looks_cut) and not _STATES_AN_ANSWER.search(last_line)
