"""Filters, splits, and the seeded order in which every run takes its instances."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..errors import InputError
from ..grouping import grouped
from ..records import CALIBRATION_SHARE, Instance
from ..text import natural

T = TypeVar("T")


def chance(*keys: object) -> float:
    """A number in [0, 1) that depends only on the keys, on any machine and version."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:7]) / 2**56


def kept_where(items: Sequence[T], where: dict[str, Any], value_of: Callable[[T, str], str | None]) -> list[T]:
    """Those that have one of the wanted values under each name, or that lack a value written as `!value`."""
    kept = list(items)
    for name, given in _conditions(where):
        wanted = [_comparable(value) for value in (given if isinstance(given, list) else [given])]
        present = {value_of(item, name.casefold()) for item in items}
        if present == {None} and wanted != [""]:
            raise InputError(
                f"dataset.where.{name}: the dataset has no such tag or column. `thinkrun preview` has them."
            )
        allowed, barred = {v for v in wanted if v[:1] != "!"}, {v[1:] for v in wanted if v[:1] == "!"}
        if missing := allowed - {_comparable(value or "") for value in present}:
            values = ", ".join(sorted((value[:40] for value in present if value), key=natural)[:30])
            raise InputError(f'dataset.where.{name}: no instance has "{min(missing)}". The values are: {values}.')
        values_kept = ((item, _comparable(value_of(item, name.casefold()) or "")) for item in kept)
        kept = [item for item, value in values_kept if value not in barred and (value in allowed or not allowed)]
    if items and not kept:
        raise InputError("No instance meets all of dataset.where. Leave out one of its keys.")
    return kept


def _conditions(where: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    nested = (
        _conditions(v, f"{prefix}{k}.") if isinstance(v, dict) else [(f"{prefix}{k}", v)] for k, v in where.items()
    )
    return [condition for own in nested for condition in own if condition[1] is not None]


def _comparable(value: object) -> str:
    return str(value).strip().casefold().removesuffix(".0")


def split_of(instance: Instance, data_seed: int, share: float = CALIBRATION_SHARE) -> str:
    if instance.split:
        return instance.split
    group = instance.group or " ".join([*instance.problem.text.split(), *instance.problem.images])
    return "calibration" if chance("split", data_seed, group) < share else "test"


def select(
    instances: Sequence[Instance], split: str, data_seed: int, share: float = CALIBRATION_SHARE
) -> list[Instance]:
    """A split, ordered so that any first N hold each tag's values in about their overall shares."""
    chosen = [instance for instance in instances if split in ("all", split_of(instance, data_seed, share))]
    values: dict[str, set[str]] = defaultdict(set)
    for instance in chosen:
        for tag, value in instance.tags.items():
            values[tag].add(value)
    return _interleave(chosen, sorted(values, key=lambda tag: (len(values[tag]), tag))[:8], (data_seed,))


def _interleave(instances: list[Instance], tags: list[str], seed: tuple[object, ...]) -> list[Instance]:
    if not tags or len(instances) < 2:
        return sorted(instances, key=lambda instance: chance("order", seed[0], instance.id))
    placed = []
    for value, members in grouped(instances, lambda instance: instance.tags.get(tags[0])).items():
        offset, ordered = chance("stratum", *seed, value), _interleave(members, tags[1:], (*seed, value))
        placed += [((rank + offset) / len(members), member) for rank, member in enumerate(ordered)]
    return [member for _, member in sorted(placed, key=lambda pair: pair[0])]


def balanced_sample(instances: Sequence[Instance], size: int, data_seed: int) -> list[Instance]:
    """Equally many of each combination of tags, as far as the rarer ones allow."""
    taken: dict[tuple[str, ...], int] = defaultdict(int)
    turn = {}
    for instance in sorted(instances, key=lambda instance: chance("sample", data_seed, instance.id)):
        cell = tuple(instance.tags.values())
        turn[instance.id] = (taken[cell], chance("cell", data_seed, cell))
        taken[cell] += 1
    kept = set(sorted(turn, key=turn.__getitem__)[:size])
    return [instance for instance in instances if instance.id in kept]
