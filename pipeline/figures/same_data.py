"""Finds the imported runs that have the same questions as other runs, so that they can be paired.

A run of thinkrun's own knows its whole dataset by a digest. A log has only the questions that were asked, under ids
of its own. So logs are matched by their questions whenever runs are compared, and nothing stored is changed.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..grouping import grouped
from ..records import Result
from ..records.run import GRADING_KEYS
from ..store.journal import Journal
from ..store.migrate import is_known_only_by_id
from ..store.stored import StoredRun

Rows = Mapping[str, Result]  # one attempt at each instance, by its id

# A question may occur several times, so the closest matches are made first.
_WAYS_TO_MATCH: tuple[Callable[[Result], Hashable], ...] = (
    lambda row: (row.question_key, row.id),
    lambda row: (row.question_key, row.gold),
    lambda row: row.question_key,
)


@dataclass
class _Dataset:
    """The questions of some runs, under the ids and the name of the first."""

    run: StoredRun
    rows: dict[str, Result]
    graders: set[str]

    @classmethod
    def of(cls, runs: Sequence[StoredRun]) -> "_Dataset":
        rows = {row.id: row for run in runs for row in run.all_results}
        return cls(runs[0], rows, {run.spec.digests.grader for run in runs})


def on_common_data(runs: Sequence[StoredRun], *, is_asked_for: bool = False) -> list[StoredRun]:
    """Returns the runs, with each imported one moved to the dataset of any others that have its questions.

    No question may differ in its gold. Datasets of one name need only have some question in common. Those of different
    names must have one grader and all their questions in common; or if the pairing `is_asked_for`, all those of the
    smaller one.
    """
    if not any(run.spec.origin for run in runs) or len(set(map(_data_and_name, runs))) == 1:
        return list(runs)
    # A moved run is a copy, and should not read its journal again.
    runs = [replace(run, journal=run.journal or Journal(run.folder)) for run in runs]
    own = grouped((run for run in runs if not run.spec.origin), _data_and_name)
    imported = grouped((run for run in runs if run.spec.origin), _data_and_name)
    datasets = [_Dataset.of(group) for group in own.values()]
    moved: dict[StoredRun, StoredRun] = {}
    for group in sorted(imported.values(), key=lambda group: -len(group[0].all_results)):
        dataset = _Dataset.of(group)
        candidates = [(other, _ids_if_the_same(dataset, other, is_asked_for)) for other in datasets]
        target, ids = max(candidates, key=lambda pair: _closeness(dataset, *pair), default=(dataset, {}))
        if not ids:
            datasets.append(dataset)
            continue
        for row in dataset.rows.values():
            shared_id = ids.setdefault(row.id, f"{row.id} of {dataset.run.spec.digests.data}")
            target.rows.setdefault(shared_id, row)
        target.graders |= dataset.graders
        moved |= {run: _moved(run, target.run, ids) for run in group}
    return [moved.get(run, run) for run in runs]


def why_different(first: Sequence[StoredRun], second: Sequence[StoredRun]) -> str:
    """Says why the runs on the two sides are not on the same data."""
    rows = _Dataset.of(first).rows
    other_rows = _Dataset.of(second).rows
    ids = _matching_ids(rows, other_rows)
    if not ids:
        return "they have no question in common"
    return _conflict(rows, other_rows, ids) or "their datasets differ in their questions, or in how those were read"


def _data_and_name(run: StoredRun) -> tuple[str, str]:
    return run.spec.digests.data, run.params["dataset"]


def _closeness(dataset: _Dataset, other: _Dataset, ids: Mapping[str, str]) -> tuple[int, bool]:
    return len(ids), dataset.run.params["dataset"] == other.run.params["dataset"]


def _ids_if_the_same(dataset: _Dataset, other: _Dataset, is_asked_for: bool) -> dict[str, str]:
    """Returns the other's id of each question that both have, or nothing if they are not the same dataset."""
    params = dataset.run.params
    other_params = other.run.params
    are_generated = "dataset.seeded" in params and "dataset.seeded" in other_params
    if are_generated and params["data_seed"] != other_params["data_seed"]:
        return {}
    has_same_grader = bool(dataset.graders & other.graders)
    sizes = (len(dataset.rows), len(other.rows))
    if params["dataset"] == other_params["dataset"]:
        needed = 1
    elif is_asked_for:
        needed = min(sizes)
    elif sizes[0] == sizes[1] and has_same_grader and _shows_questions(dataset) and _shows_questions(other):
        needed = sizes[0]
    else:
        return {}
    ids = _matching_ids(dataset.rows, other.rows)
    return ids if len(ids) >= needed and not _conflict(dataset.rows, other.rows, ids) else {}


def _shows_questions(dataset: _Dataset) -> bool:
    """Equal ids and golds prove little: the translations of a benchmark have them too."""
    return not any(map(is_known_only_by_id, dataset.rows.values()))


def _matching_ids(rows: Rows, other_rows: Rows) -> dict[str, str]:
    """Pairs the ids of equal questions. Where either side does not say what was asked, equal ids are paired."""
    ids = {}
    for id_, row in rows.items():
        if id_ in other_rows and (is_known_only_by_id(row) or is_known_only_by_id(other_rows[id_])):
            ids[id_] = id_
    for identity in _WAYS_TO_MATCH:
        taken = set(ids.values())
        identities = {other_id: identity(row) for other_id, row in other_rows.items() if other_id not in taken}
        free = grouped(identities, identities.__getitem__)
        for id_, row in reversed(list(rows.items())):
            if id_ not in ids and free.get(identity(row)):
                ids[id_] = free[identity(row)].pop()
    return ids


def _conflict(rows: Rows, other_rows: Rows, ids: Mapping[str, str]) -> str | None:
    """Describes a question whose gold differs, or that has been reworded under its id."""
    for id_, other_id in ids.items():
        gold = rows[id_].gold
        other_gold = other_rows[other_id].gold
        if gold and other_gold and not _is_same_gold(gold, other_gold):
            return f'question {id_} has the gold answer "{gold[:40]}" in one, and "{other_gold[:40]}" in the other'
    if all(id_ == other_id for id_, other_id in ids.items()):
        for id_ in rows:
            if id_ in other_rows and id_ not in ids:
                return f"question {id_} is worded differently"
    return None


def _is_same_gold(gold: str, other_gold: str) -> bool:
    """Tools spell a gold in their own ways, such as 1,000 and 1000."""
    if gold == other_gold:
        return True
    # Only now, since this loads slowly.
    from thinkrun.modules.answers import equivalent

    return equivalent(gold, other_gold) and equivalent(other_gold, gold)


def _moved(run: StoredRun, target: StoredRun, ids: Mapping[str, str]) -> StoredRun:
    """Returns the run with the target's data, and with the target's name and keys for that data."""
    params = {key: value for key, value in run.params.items() if not _is_about_data(key)}
    params |= {key: value for key, value in target.params.items() if _is_about_data(key)}
    digests = run.spec.digests.model_copy(update={"data": target.spec.digests.data})
    return replace(run, spec=run.spec.model_copy(update={"params": params, "digests": digests}), shared_ids=ids)


def _is_about_data(key: str) -> bool:
    return key.partition(".")[0] == "dataset" and not key.startswith(GRADING_KEYS)
