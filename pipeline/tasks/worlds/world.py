"""Turns a world into a dataset."""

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
    """Returns an instance for each of a world's cases. None has a gold answer, since the simulator scores the plan."""
    answer_format = f"the plan as one bracketed list of action names, such as [{', '.join(world.actions[:2])}]"
    instances = []
    for case in world.cases():
        text = f"{world.rules}\n\n{world.describe(case.state)}"
        problem = Problem(text, answer_format, state=case.state, find_plan=world.find_plan, world=world)
        instances.append(Instance(case.id, problem, "", case.tags, group=case.group, split=case.split))
    return instances
