"""Splits, and the seeded order in which every run takes its instances."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from ..records import Instance

CALIBRATION_SHARE = 0.2


def chance(*keys: object) -> float:
    """A number in [0, 1) that depends only on the keys, on any machine and version."""
    return int.from_bytes(hashlib.sha256(repr(keys).encode()).digest()[:7]) / 2**56


def split_of(instance: Instance, data_seed: int) -> str:
    if instance.split:
        return instance.split
    group = instance.group or " ".join([*instance.problem.text.split(), *instance.problem.images])
    return "calibration" if chance("split", data_seed, group) < CALIBRATION_SHARE else "test"


def select(instances: Sequence[Instance], split: str, data_seed: int) -> list[Instance]:
    """A split, ordered so that any first N hold each tag's values in about their overall shares."""
    chosen = [instance for instance in instances if split in ("all", split_of(instance, data_seed))]
    values: dict[str, set[str]] = defaultdict(set)
    for instance in chosen:
        for tag, value in instance.tags.items():
            values[tag].add(value)
    return _interleave(chosen, sorted(values, key=lambda tag: (len(values[tag]), tag))[:8], (data_seed,))


def _interleave(instances: list[Instance], tags: list[str], seed: tuple[object, ...]) -> list[Instance]:
    if not tags or len(instances) < 2:
        return sorted(instances, key=lambda instance: chance("order", seed[0], instance.id))
    strata: dict[str | None, list[Instance]] = defaultdict(list)
    for instance in instances:
        strata[instance.tags.get(tags[0])].append(instance)
    placed = []
    for value, members in strata.items():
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
