"""Sorts things into groups, in the order in which they come."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Returns the items by their key. Unlike `itertools.groupby`, it does not need them sorted."""
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def differing(all_settings: Sequence[Mapping[str, str]]) -> list[str]:
    """Returns the keys that do not have one value in all the settings.

    A key at its default is absent, which counts as a value.
    """
    keys = dict.fromkeys(key for settings in all_settings for key in settings)
    differing_keys = []
    for key in keys:
        values = {settings.get(key) for settings in all_settings}
        if len(values) > 1:
            differing_keys.append(key)
    return differing_keys


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yields the items in lists of `size`, of which the last may be shorter."""
    iterator = iter(items)
    while batch := list(itertools.islice(iterator, size)):
        yield batch
