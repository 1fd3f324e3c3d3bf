"""Which scores are not independent of each other."""

from collections.abc import Hashable, Iterable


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
