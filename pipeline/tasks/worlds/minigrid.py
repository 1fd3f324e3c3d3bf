"""Three MiniGrid tasks, played in the `minigrid` package."""

import importlib.util
import itertools
import os
import random
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt, validate_call

from thinkrun.modules.world import State

from ...errors import InputError
from .minigrid_search import FACINGS, shortest_plan
from .world import Case, World

_TASKS = {
    "unlock": ("MiniGrid-Unlock-v0", 288, "open the door", "up to holding the key"),
    "doorkey": ("MiniGrid-DoorKey-8x8-v0", 640, "stand on the GOAL", "up to opening the door"),
    "unlock_pickup": ("MiniGrid-UnlockPickup-v0", 288, "pick up the BOX", "up to opening the door"),
}
_RULES = """You are the AGENT on a grid. Row 0 is on top, and column 0 on the left. Your task is to {goal}.
LEFT and RIGHT turn you by a quarter, in place. MOVE takes you one cell ahead, unless a WALL, a shut DOOR, the KEY or \
a BOX is there. PICKUP, DROP and UNLOCK act on the cell ahead. You hold one thing at a time, and drop it only on an \
empty cell. The DOOR is locked, and UNLOCK opens it while you hold the KEY, which you keep. With or without the \
KEY, UNLOCK shuts or reopens an unlocked door, and destroys a BOX. An action that cannot be done still uses a step.
You score 1 - 0.9 * steps / {max_steps} on success within {max_steps} steps, and otherwise 0."""
_LEGS = ("fetch the key", "open the door", "put the key out of the way", "lift the box")
_DO_NOTHING = 6
_FIRST_TRAINING_SEED, _SEEDS_FOR_EACH_SPLIT = 1_000, 10_000


class MiniGrid(World):
    """Seeds from 0 are the test split. Training seeds follow them, less any whose grid is also a test grid."""

    actions = ("LEFT", "RIGHT", "MOVE", "PICKUP", "DROP", "UNLOCK")  # in the order of MiniGrid's ids
    arguments = (
        'grid is a list of rows, each cell being "WALL", "DOOR", "KEY", "BOX", "GOAL", "AGENT" or ""; a task has only '
        'those that it needs. facing is "UP", "DOWN", "LEFT" or "RIGHT".'
    )
    pseudocode = """for each thing needed, in order (the key, the door, then any box or goal):
    find a way to it by breadth-first search, and add the turns and moves
    add the action that it needs; before lifting a box, drop the key out of the way"""

    @validate_call
    def __init__(
        self,
        task: Literal["unlock", "doorkey", "unlock_pickup"],
        size: PositiveInt,
        training: PositiveInt,
        data_seed: NonNegativeInt,
    ) -> None:
        if not importlib.util.find_spec("minigrid"):
            raise InputError('The MiniGrid tasks need an extra. Run pip install "thinkrun[minigrid]".')
        self._name, self.max_actions, goal, self.first_part = _TASKS[task]
        self.rules = _RULES.format(goal=goal, max_steps=self.max_actions)
        self._size, self._training = size, training
        self._first_training_seed = max(size, _FIRST_TRAINING_SEED) + _SEEDS_FOR_EACH_SPLIT * data_seed

    def cases(self) -> Iterator[Case]:
        test = [self._state(seed) for seed in range(self._size)]
        yield from (Case(str(state["_seed"]), state, split="test") for state in test)
        # The rooms are so small that other seeds often repeat a test grid.
        seen = {str(state["grid"]) for state in test}
        later = map(self._state, range(self._first_training_seed, self._first_training_seed + _SEEDS_FOR_EACH_SPLIT))
        unseen = itertools.islice((state for state in later if str(state["grid"]) not in seen), self._training)
        yield from (Case(str(state["_seed"]), state, split="calibration") for state in unseen)

    def _start(self, seed: int) -> Any:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import gymnasium

        environment: Any = gymnasium.make(f"minigrid:{self._name}", disable_env_checker=True).unwrapped
        # Plans are made in advance, and the agent's view is most of the cost of a step.
        environment.gen_obs = dict
        environment.reset(seed=seed)
        return environment

    def _state(self, seed: int) -> State:
        return {**_observed(self._start(seed)), "_seed": seed}

    def _play(self, state: State, plan: Sequence[str]) -> tuple[Any, float, list[tuple[int, int]]]:
        environment, reward = self._start(state["_seed"]), 0.0
        path = [_agent_cell(environment)]
        for action in plan:
            number = self.actions.index(action) if action in self.actions else _DO_NOTHING
            _, reward, terminated, truncated, _ = environment.step(number)
            path.append(_agent_cell(environment))
            if terminated or truncated:
                break
        return environment, float(reward), path

    def score(self, state: State, plan: Sequence[str]) -> float:
        return self._play(state, plan)[1]

    def outcome(self, state: State, plan: Sequence[str]) -> dict[str, float]:
        _, reward, path = self._play(state, plan)
        return {"score": reward, "completed": reward > 0, "steps": len(path) - 1}

    def describe(self, state: State) -> str:
        rows = "\n".join(" ".join(f"{cell or '.':<5}" for cell in row).rstrip() for row in state["grid"])
        return f"You face {state['facing']}. A dot is an empty cell.\n{rows}"

    def example(self, state: State, *, is_basic: bool) -> str:
        """For the hardest task, with a solution, as in IPP."""
        if not any("BOX" in row for row in state["grid"]):
            return self.describe(state)
        legs = re.findall(r".*?(?:PICKUP|UNLOCK|DROP)(?:, )?", ", ".join(shortest_plan(state)))
        steps = "\n".join(f"{leg.strip()}  # {purpose}" for leg, purpose in zip(legs, _LEGS, strict=True))
        return f"{self.describe(state)}\n\nA solution to it:\n{steps}"

    def describe_after(self, state: State, plan: Sequence[str]) -> str:
        environment = self._play(state, plan)[0]
        held = f"the {environment.carrying.type.upper()}" if environment.carrying else "nothing"
        is_open = any(thing and thing.type == "door" and thing.is_open for thing in environment.grid.grid)
        return (
            f"You hold {held}, and the door is {'open' if is_open else 'shut'}. {self.describe(_observed(environment))}"
        )

    def greedy_plan(self, state: State, draw: random.Random) -> list[str]:
        return shortest_plan(state, in_stages=True)

    def optimal_plan(self, state: State) -> list[str]:
        return shortest_plan(state)

    def sketch(self, state: State, plan: Sequence[str]) -> dict[str, Any]:
        path = self._play(state, plan)[2]
        marks = [
            (*cell, action[0]) for cell, action in zip(path[:-1], plan, strict=False) if action in self.actions[3:]
        ]
        return {
            "grid": [["#" if cell == "WALL" else cell for cell in row] for row in state["grid"]],
            "path": path,
            "marks": marks,
        }


def _agent_cell(environment: Any) -> tuple[int, int]:
    return int(environment.agent_pos[1]), int(environment.agent_pos[0])


def _observed(environment: Any) -> dict[str, Any]:
    grid = [
        [
            thing.type.upper() if (thing := environment.grid.get(column, row)) else ""
            for column in range(environment.width)
        ]
        for row in range(environment.height)
    ]
    row, column = _agent_cell(environment)
    grid[row][column] = "AGENT"
    return {"grid": grid, "facing": FACINGS[environment.agent_dir]}
