"""Removing a run with the reports that quote it, and on request the cached replies that only it has used."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..models.account import SPEND_FILE
from ..models.cache import entry_path, read_entry
from ..storage import RecordReader, try_lock
from ..store.layout import LOCK_FILE, MANIFEST_FILE, RESULTS_FILE, read_fit, runs_in_manifest
from ..store.selection import drop_from_latest
from ..store.stored import StoredRun
from ..tracking.database import has_database, local_uri
from ..tracking.tracker import is_tracking, log_now
from ..tracking.views import Forgotten, tracking_uri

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
    """Read leniently, so that a damaged run can be forgotten too."""
    learning = []
    with suppress(InputError):
        learning = [fit.model_dump()] if (fit := read_fit(folder)) else []
    for record in itertools.chain(learning, RecordReader(folder / RESULTS_FILE)):
        for step in record.get("steps", ()):
            if step.get("kind") == "call":
                yield step.get("seconds"), step.get("input_tokens"), step.get("output_tokens")


def reports_of(folder: Path) -> list[Path]:
    """The folders of the reports that include the run, and so hold its questions and replies."""
    manifests = sorted(folder.parents[1].glob(f"reports/*/{MANIFEST_FILE}"))
    return [path.parent for path in manifests if folder.name in runs_in_manifest(path)]


@dataclass(frozen=True)
class Leftovers:
    """Sentences on where the text of a forgotten run still is: by design, and because something failed."""

    kept: list[str]
    failures: list[str]


def forget(folder: Path, replies: Replies | None) -> Leftovers:
    """Without `replies`, the cache is left as it is."""
    output_dir = folder.parents[1]
    with (folder / LOCK_FILE).open("ab") as lock:
        if not try_lock(lock):
            raise InputError(f"{folder.name} is running. Stop its command first.")
        run = StoredRun.if_any(folder)
        kept = [*_kept_in_the_cache(output_dir, replies), *_kept_elsewhere(folder)]
        for path in replies.own if replies else ():
            path.unlink(missing_ok=True)
        for report in reports_of(folder):
            shutil.rmtree(report)
        drop_from_latest(folder)
        shutil.rmtree(folder)
    is_local = tracking_uri(output_dir) == local_uri(output_dir)
    if has_database(output_dir) and not (is_local and is_tracking()):
        kept.append(f"The MLflow store in {output_dir} is not in use, and still has any copy of the run.")
    if not is_tracking() or (is_local and not has_database(output_dir)):
        return Leftovers(kept, [])
    fingerprint = folder.name.rpartition("-")[2]
    view = Forgotten(experiment=run.about.experiment if run else "", name=folder.name, key=fingerprint)
    if log_now(output_dir, view):
        return Leftovers(kept, ["MLflow could not be reached, and still shows the run. Delete it there."])
    if not is_local:
        kept.append("The MLflow server keeps a deleted run and its files until `mlflow gc` is run on it.")
    return Leftovers(kept, [])


def _kept_in_the_cache(output_dir: Path, replies: Replies | None) -> Iterator[str]:
    if replies is None:
        yield f"Its replies stay in {output_dir / 'cache'}, since --replies was not given."
    elif replies.shared:
        yield f"{replies.shared:,} replies stay, since other runs use them: {', '.join(replies.shared_with)}."


def _kept_elsewhere(folder: Path) -> Iterator[str]:
    output_dir = folder.parents[1]
    questions = _question_keys(folder)
    others = [one.name for one in sorted(folder.parent.iterdir()) if one != folder and questions & _question_keys(one)]
    if others:
        yield f"Other runs, and their reports, hold some of its questions: {', '.join(others)}."
    prompts = sorted(output_dir.glob("prompts/*/prompts.json"))
    if learned := [str(path) for path in prompts if _mentions(path, questions)]:
        yield f"Prompts that were learned from its questions may quote them: {', '.join(learned)}."
    job_files = (path for path in output_dir.glob("launches/**/*") if path.is_file())
    launches = {path.relative_to(output_dir).parts[1] for path in job_files if _mentions(path, {folder.name})}
    if launches:
        names = ", ".join(sorted(launches))
        yield f"A launcher's files in {output_dir / 'launches'} hold its settings and tags: {names}."


def _question_keys(folder: Path) -> set[str]:
    return {line["question_key"] for line in RecordReader(folder / RESULTS_FILE) if line.get("question_key")}


def _mentions(path: Path, words: set[str]) -> bool:
    content = path.read_bytes()
    return any(word.encode() in content for word in words)
