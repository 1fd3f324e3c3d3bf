"""Which scores are not independent of each other."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def clusters(members: Iterable[tuple[Hashable, Hashable | None]]) -> list[Hashable]:
    """A label for each pair of a question and its group. Those that share either, even through others, share it."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(node: Hashable) -> Hashable:
        while (above := leaders.setdefault(node, node)) != node:
            leaders[node] = leaders[above]
            node = above
        return node

    questions = []
    for question, group in members:
        questions.append(("question", question))
        if group is not None:
            leaders[leader(questions[-1])] = leader(("group", group))
    return list(map(leader, questions))


def firsts_of(labels: Iterable[Hashable], members: Iterable[T]) -> list[T]:
    """One member of each cluster. These are independent of each other."""
    firsts: dict[Hashable, T] = {}
    for label, member in zip(labels, members, strict=True):
        firsts.setdefault(label, member)
    return list(firsts.values())
