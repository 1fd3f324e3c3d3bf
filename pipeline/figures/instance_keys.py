"""How results from different runs are recognised as the same instance, the same question or the same cluster."""

from collections.abc import Hashable, Iterable

from ..analysis.clusters import clusters
from ..records import Result
from ..store.migrate import is_known_only_by_id
from ..store.stored import StoredRun

Key = tuple[str, str]  # the data's digest, and an id in it


def key_of(run: StoredRun, row: Result) -> Key:
    """Returns the key of a result's instance, which is the same in every run on the same data."""
    return run.spec.digests.data, run.shared_ids.get(row.id, row.id)


def question_of(run: StoredRun, row: Result) -> Hashable:
    """Returns a value that is the same wherever a question occurs, even in other data.

    A row that has only its id to go by may be of data that a seed drew, so its id holds within that data only.
    """
    if is_known_only_by_id(row) and row.group:
        return key_of(run, row)
    return row.question_key


def clusters_of(results: Iterable[tuple[StoredRun, Result]]) -> list[Hashable]:
    """Returns a label for each result. Results that share a question or a group share a label."""
    return clusters((question_of(run, row), _group_of(run, row)) for run, row in results)


def _group_of(run: StoredRun, row: Result) -> Hashable | None:
    """Returns the row's group together with its data, since a group's name holds within that data only."""
    if not row.group:
        return row.group
    return run.spec.digests.data, row.group
