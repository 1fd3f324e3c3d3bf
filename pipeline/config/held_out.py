"""Keeps the questions that a strategy was fitted on out of those on which it is scored."""

from collections.abc import Sequence

import dspy

from thinkrun.modules import Learner

from ..engine.cascade import FittedCascade
from ..engine.parts import learned_keys, part_of
from ..notices import note
from ..records import Instance
from ..store.migrate import key_by_id


def learns_from_the_calibration_split(strategy: dspy.Module) -> bool:
    """A cascade was chosen on whatever its cells had answered, so only its steps can have learned from that split."""
    parts = strategy.strategies if isinstance(strategy, FittedCascade) else [strategy]
    return any(part_of(part, Learner) or learned_keys(part) for part in parts)


def not_learned_from(instances: Sequence[Instance], strategy: dspy.Module) -> list[Instance]:
    """Returns the instances that the strategy may be scored on."""
    learned = learned_keys(strategy)
    unseen = [instance for instance in instances if instance.problem.key not in learned]
    if not isinstance(strategy, FittedCascade):
        return unseen
    unseen = [instance for instance in unseen if instance.group not in learned]
    if count := len(instances) - len(unseen):
        note(f"{count:,} instances chose the cascade, so they are not scored.")
    with_new_ids = [instance for instance in unseen if key_by_id(instance.id) not in learned]
    if count := len(unseen) - len(with_new_ids):
        note(
            f"{count:,} instances are not scored, since imported questions with their ids chose the cascade. If they "
            "are other questions, give them other ids."
        )
    return with_new_ids
