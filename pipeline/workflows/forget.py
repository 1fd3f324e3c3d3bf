"""Removing a run with the reports that quote it, and on request the cached replies that only it has used."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..models.account import SPEND_FILE
from ..models.batches.record import stored_records
from ..models.cache import entry_path, read_entry
from ..records import StoredCall
from ..storage import RecordReader, try_lock
from ..store import migrate
from ..store.latest import drop_from_latest
from ..store.layout import LOCK_FILE, MANIFEST_FILE, RESULTS_FILE, read_fit, runs_in_manifest
from ..store.stored import StoredRun
from ..tracking.database import has_database, local_uri
from ..tracking.environment import is_tracking, tracking_uri
from ..tracking.sender import log_now
from ..tracking.views import Forgotten


@dataclass(frozen=True)
class Replies:
    """The cached replies that a run has used: the files of those that are its `own`, and how many other runs share."""

    own: list[Path]
    shared: int
    shared_with: list[str]


@dataclass(frozen=True)
class Leftovers:
    """Sentences on where the text of a forgotten run still is: by design, and because something failed."""

    kept: list[str]
    failures: list[str]


def cached_replies(folder: Path) -> Replies:
    output_dir = folder.parents[1]
    cache = _Cache(output_dir)
    # The ledger also has the replies that are in no step, such as a judge's.
    paid_for = {line["key"] for line in RecordReader(folder / SPEND_FILE) if "key" in line}
    used = {key for key in cache.keys_used_by(folder) | paid_for if entry_path(output_dir, key).exists()}
    shared = set()
    shared_with = []
    for other in sorted(folder.parent.iterdir()):
        in_common = used & cache.keys_used_by(other) if other != folder else set()
        if in_common:
            shared |= in_common
            shared_with.append(other.name)
    return Replies([entry_path(output_dir, key) for key in used - shared], len(shared), shared_with)


def reports_of(folder: Path) -> list[Path]:
    """Returns the folders of the reports that include the run, and so hold its questions and replies."""
    manifests = sorted(folder.parents[1].glob(f"reports/*/{MANIFEST_FILE}"))
    return [path.parent for path in manifests if folder.name in runs_in_manifest(path)]


def forget(folder: Path, replies: Replies | None) -> Leftovers:
    """Removes the run, its reports and its copy in MLflow. Without `replies`, the cache is left as it is."""
    output_dir = folder.parents[1]
    with (folder / LOCK_FILE).open("ab") as lock:
        if not try_lock(lock):
            raise InputError(f"{folder.name} is running. Stop its command first.")
        if any(folder in batch.folders(output_dir) for batch in stored_records(output_dir)):
            raise InputError(f"{folder.name} has a batch in flight. End that first, with `thinkrun batches --cancel`.")
        run = StoredRun.if_any(folder)
        has_no_replies = run is not None and run.spec.origin is not None and not run.spec.derived_from
        kept = [] if has_no_replies else list(_kept_in_the_cache(output_dir, replies))
        kept += _kept_elsewhere(folder)
        if replies:
            for path in replies.own:
                path.unlink(missing_ok=True)
        for report in reports_of(folder):
            shutil.rmtree(report)
        drop_from_latest(folder)
        shutil.rmtree(folder)
    in_mlflow = _forget_in_mlflow(folder, run.state.experiment if run else "")
    return Leftovers([*kept, *in_mlflow.kept], in_mlflow.failures)


class _Cache:
    """Finds the cached reply of each call that a run has stored."""

    def __init__(self, output_dir: Path) -> None:
        self._output_dir = output_dir

    def keys_used_by(self, folder: Path) -> set[str]:
        keys = set()
        for call in _calls_of(folder):
            if key := call.get("cache_key"):
                keys.add(key)
            else:
                keys.update(self._keys_by_mark.get(migrate.reply_mark(call), ()))
        return keys

    @cached_property
    def _keys_by_mark(self) -> dict[object, list[str]]:
        """This reads the whole cache, and so is made only if some call does not name its reply."""
        keys: dict[object, list[str]] = {}
        for path in self._output_dir.glob("cache/*/*.json"):
            if entry := read_entry(path.read_bytes()):
                input_tokens, output_tokens = entry.tokens or (None, None)
                keys.setdefault((entry.seconds, input_tokens, output_tokens), []).append(path.stem)
        return keys


def _calls_of(folder: Path) -> Iterator[StoredCall]:
    """Yields the run's calls, its learning included. It reads leniently, so that a damaged run can be forgotten."""
    learning: list[dict[str, Any]] = []
    with suppress(InputError):
        if fit := read_fit(folder):
            learning.append(fit.model_dump())
    for record in itertools.chain(learning, RecordReader(folder / RESULTS_FILE)):
        for step in record.get("steps", ()):
            if step.get("kind") == "call":
                yield step


def _forget_in_mlflow(folder: Path, experiment: str) -> Leftovers:
    output_dir = folder.parents[1]
    uses_local_store = tracking_uri(output_dir) == local_uri(output_dir)
    kept = []
    if has_database(output_dir) and not (uses_local_store and is_tracking()):
        kept.append(f"The MLflow store in {output_dir} is not in use, and still has any copy of the run.")
    if not is_tracking() or (uses_local_store and not has_database(output_dir)):
        return Leftovers(kept, [])
    fingerprint = folder.name.rpartition("-")[2]
    if log_now(output_dir, Forgotten(experiment=experiment, name=folder.name, key=fingerprint)):
        return Leftovers(kept, ["MLflow could not be reached, and still shows the run. Delete it there."])
    if not uses_local_store:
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
    other_runs = [other for other in sorted(folder.parent.iterdir()) if other != folder]
    if names := [other.name for other in other_runs if questions & _question_keys(other)]:
        yield f"Other runs, and their reports, hold some of its questions: {', '.join(names)}."
    prompts = sorted(output_dir.glob("prompts/*/prompts.json"))
    if names := [str(path) for path in prompts if _mentions(path, questions)]:
        yield f"Prompts that were learned from its questions may quote them: {', '.join(names)}."
    launches = output_dir / "launches"
    job_files = [path for path in launches.glob("**/*") if path.is_file() and _mentions(path, {folder.name})]
    if names := sorted({path.relative_to(launches).parts[0] for path in job_files}):
        yield f"A launcher's files in {launches} hold its settings and tags: {', '.join(names)}."


def _question_keys(folder: Path) -> set[str]:
    return {line["question_key"] for line in RecordReader(folder / RESULTS_FILE) if line.get("question_key")}


def _mentions(path: Path, words: set[str]) -> bool:
    content = path.read_bytes()
    return any(word.encode() in content for word in words)
