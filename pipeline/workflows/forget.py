"""Removing a run, and on request the cached replies that only it has used."""

import itertools
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..models.cache import entry_path, read_entry
from ..models.ledger import SPEND_FILE
from ..storage import RecordReader, try_lock
from ..store.journal import whole_results
from ..store.layout import LOCK_FILE, read_fit
from ..store.selection import drop_from_latest
from ..store.stored import StoredRun
from ..tracking.tracker import log_now
from ..tracking.views import Forgotten

# A journal has no cache keys, but each step repeats its reply's time, to the nanosecond, and its counts.
Mark = tuple[float, int | None, int | None]


@dataclass(frozen=True)
class Replies:
    own: list[Path]
    shared: int
    shared_with: list[str]


def cached_replies(folder: Path) -> Replies:
    output_dir, marks = folder.parents[1], set(_marks(folder))
    paid = {entry_path(output_dir, line["key"]) for line in RecordReader(folder / SPEND_FILE) if "key" in line}
    used: dict[Path, Mark] = {}
    for path in output_dir.glob("cache/*/*.json"):
        if entry := read_entry(path.read_bytes()):
            read, written = entry.tokens or (None, None)
            mark = (entry.seconds, read, written)
            used |= {path: mark} if mark in marks or path in paid else {}
    ours = set(used.values())
    others = {other.name: ours.intersection(_marks(other)) for other in folder.parent.iterdir() if other != folder}
    shared = set().union(*others.values())
    own = [path for path, mark in used.items() if mark not in shared]
    return Replies(own, len(used) - len(own), sorted(name for name in others if others[name]))


def _marks(folder: Path) -> Iterator[Mark]:
    for record in filter(None, itertools.chain([read_fit(folder)], whole_results(folder))):
        calls = (step for step in record.steps if step["kind"] == "call")
        yield from ((call["seconds"], call["input_tokens"], call["output_tokens"]) for call in calls)


def forget(folder: Path, replies: list[Path]) -> list[str]:
    """What to tell the user, if MLflow still shows it."""
    with (folder / LOCK_FILE).open("ab") as lock:
        if not try_lock(lock):
            raise InputError(f"{folder.name} is running. Stop its command first.")
        run, output_dir = StoredRun.if_any(folder), folder.parents[1]
        views = (
            [Forgotten(experiment=name, name="", key=run.about.fingerprint) for name in run.experiments] if run else []
        )
        for path in replies:
            path.unlink(missing_ok=True)
        drop_from_latest(folder)
        shutil.rmtree(folder)
    if log_now(output_dir, *views):
        return ["MLflow could not be reached, and still shows the run. Delete it there."]
    return []
