"""Filters and splits instances, and puts them in the seeded order in which every run takes them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..errors import InputError
from ..grouping import grouped
from ..records import CALIBRATION_SHARE, Instance
from ..text import natural

T = TypeVar("T")

_MAX_BALANCED_TAGS = 8


def chance(*keys: object) -> float:
    """Returns a number in [0, 1) that depends only on the keys, on any machine and version."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:7]) / 2**56


def kept_where(items: Sequence[T], where: dict[str, Any], value_of: Callable[[T, str], str | None]) -> list[T]:
    """Returns the items that meet all of `dataset.where`.

    Under each name, an item must have one of the wanted values, and none of those written as `!value`.
    `value_of` gives an item's value under a name, or None if it has no such name.
    """
    kept = list(items)
    for name, condition in _conditions(where):
        terms = [_comparable(term) for term in _as_list(condition)]
        allowed = {term for term in terms if not term.startswith("!")}
        barred = {term.removeprefix("!") for term in terms if term.startswith("!")}
        present = {value_of(item, name.casefold()) for item in items}
        if present == {None} and terms != [""]:
            raise InputError(
                f"dataset.where.{name}: the dataset has no such tag or column. `thinkrun preview` has them."
            )
        _check_values_occur(name, allowed, present)

        passing = []
        for item in kept:
            value = _comparable(value_of(item, name.casefold()) or "")
            if value not in barred and (value in allowed or not allowed):
                passing.append(item)
        kept = passing
    if items and not kept:
        raise InputError("No instance meets all of dataset.where. Leave out one of its keys.")
    return kept


def _conditions(where: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    """Returns each dotted name with its condition, less those that are null."""
    conditions = []
    for key, condition in where.items():
        if isinstance(condition, dict):
            conditions += _conditions(condition, f"{prefix}{key}.")
        elif condition is not None:
            conditions.append((f"{prefix}{key}", condition))
    return conditions


def _as_list(condition: Any) -> list[Any]:
    return condition if isinstance(condition, list) else [condition]


def _check_values_occur(name: str, wanted: set[str], present: set[str | None]) -> None:
    """Refuses a wanted value that no item has, since it is probably misspelt."""
    missing = wanted - {_comparable(value or "") for value in present}
    if missing:
        values = sorted((value[:40] for value in present if value), key=natural)
        shown = ", ".join(values[:30])
        raise InputError(f'dataset.where.{name}: no instance has "{min(missing)}". The values are: {shown}.')


def _comparable(value: object) -> str:
    return str(value).strip().casefold().removesuffix(".0")


def split_of(instance: Instance, data_seed: int, share: float = CALIBRATION_SHARE) -> str:
    """Returns the dataset's own split for an instance; else a hash puts about `share` of the groups in calibration."""
    if instance.split:
        return instance.split
    group = instance.group or instance.problem.identity
    return "calibration" if chance("split", data_seed, group) < share else "test"


def select(
    instances: Sequence[Instance], split: str, data_seed: int, share: float = CALIBRATION_SHARE
) -> list[Instance]:
    """Returns a split, ordered so that any first N hold each tag's values in about their overall shares."""
    chosen = [instance for instance in instances if split in ("all", split_of(instance, data_seed, share))]
    values_by_tag: dict[str, set[str]] = defaultdict(set)
    for instance in chosen:
        for tag, value in instance.tags.items():
            values_by_tag[tag].add(value)
    coarsest_first = sorted(values_by_tag, key=lambda tag: (len(values_by_tag[tag]), tag))
    return _interleave(chosen, coarsest_first[:_MAX_BALANCED_TAGS], data_seed)


def _interleave(
    instances: list[Instance], tags: list[str], data_seed: int, outer_values: tuple[str | None, ...] = ()
) -> list[Instance]:
    """Spreads each value of the first tag evenly through the order, and within each value the further tags.

    `outer_values` are the values of the earlier tags, which all these instances share.
    """
    if not tags or len(instances) < 2:
        return sorted(instances, key=lambda instance: chance("order", data_seed, instance.id))
    tag, *inner_tags = tags
    positioned = []
    for value, members in grouped(instances, lambda instance: instance.tags.get(tag)).items():
        stratum = (*outer_values, value)
        offset = chance("stratum", data_seed, *stratum)
        for rank, member in enumerate(_interleave(members, inner_tags, data_seed, stratum)):
            position = (rank + offset) / len(members)
            positioned.append((position, member))
    positioned.sort(key=lambda pair: pair[0])
    return [member for _, member in positioned]


def balanced_sample(instances: Sequence[Instance], size: int, data_seed: int) -> list[Instance]:
    """Returns `size` instances, with equally many of each combination of tags as far as the rarer ones allow."""
    # The combinations take turns: each gives its first instance, then each its second, and so on.
    rounds_taken: dict[tuple[str, ...], int] = defaultdict(int)
    turn_by_id = {}
    for instance in sorted(instances, key=lambda instance: chance("sample", data_seed, instance.id)):
        combination = tuple(instance.tags.values())
        turn_by_id[instance.id] = (rounds_taken[combination], chance("cell", data_seed, combination))
        rounds_taken[combination] += 1
    ids_in_turn = sorted(turn_by_id, key=lambda identifier: turn_by_id[identifier])
    kept_ids = set(ids_in_turn[:size])
    return [instance for instance in instances if instance.id in kept_ids]
