"""A world as a dataset."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from thinkrun.modules import Problem
from thinkrun.modules import world as simulation

from ...records import Instance


@dataclass(frozen=True)
class Case:
    """One instance of a `World`. Its `state` is JSON data, and the other attributes are those of an `Instance`."""

    id: str
    state: simulation.State
    tags: dict[str, str] = field(default_factory=dict)
    group: str | None = None
    split: Literal["calibration", "test"] | None = None


class World(simulation.World):
    """A dataset in which the answer is a list of actions, which a simulator scores. `cases` lists its instances.

    A policy gets a state's items in order, less those whose key starts with an underscore.
    """

    def cases(self) -> Iterable[Case]:
        """Return every instance."""
        raise NotImplementedError


def instances_of(world: World) -> list[Instance]:
    form = f"the plan as one bracketed list of action names, such as [{', '.join(world.actions[:2])}]"
    return [
        Instance(
            case.id,
            Problem(f"{world.rules}\n\n{world.describe(case.state)}", form, (), case.state, world.find_plan, world),
            "",
            case.tags,
            group=case.group,
            split=case.split,
        )
        for case in world.cases()
    ]
