"""Finds the clusters of instances whose scores are not independent of each other."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def clusters(members: Iterable[tuple[Hashable, Hashable | None]]) -> list[Hashable]:
    """Returns the label of each member's cluster. A member is a question with its group, which may be None.

    Members that share a question or a group, even through others, get one label: these are connected components,
    found by union-find. scipy's DisjointSet would add 0.2 seconds of imports to every run.
    """
    parents: dict[Hashable, Hashable] = {}
    question_nodes = []
    for question, group in members:
        question_node = ("question", question)
        question_nodes.append(question_node)
        if group is not None:
            group_root = _root(parents, ("group", group))
            parents[_root(parents, question_node)] = group_root
    return [_root(parents, node) for node in question_nodes]


def _root(parents: dict[Hashable, Hashable], node: Hashable) -> Hashable:
    """Returns the root of a node's tree, and shortens the path to it. A new node is its own root."""
    parent = parents.setdefault(node, node)
    while parent != node:
        grandparent = parents[parent]
        parents[node] = grandparent
        node = parent
        parent = grandparent
    return node


def numbered(labels: Sequence[Hashable]) -> list[int]:
    """Returns a number in place of each label, from 0 on in the order in which they first come."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return [numbers[label] for label in labels]


def firsts_of(labels: Iterable[Hashable], members: Iterable[T]) -> list[T]:
    """Returns the first member of each cluster. These are independent of each other."""
    firsts: dict[Hashable, T] = {}
    for label, member in zip(labels, members, strict=True):
        firsts.setdefault(label, member)
    return list(firsts.values())
