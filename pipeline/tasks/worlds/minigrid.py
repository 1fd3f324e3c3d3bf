"""Three MiniGrid tasks, played in the `minigrid` package."""

import importlib.util
import itertools
import os
import random
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt, PositiveInt, validate_call

from thinkrun.modules.world import State

from ...errors import InputError
from .minigrid_search import FACINGS, Cell, shortest_plan
from .world import Case, World


class _Task(NamedTuple):
    """A task's id in Gymnasium, its limit of steps, its goal in words, and how far a first call should plan."""

    environment_id: str
    max_steps: int
    goal: str
    first_part: str


class _Episode(NamedTuple):
    """The environment after a plan, the last step's reward, and the agent's cell at the start and after each step."""

    environment: Any
    reward: float
    path: list[Cell]


_TASKS = {
    "unlock": _Task("MiniGrid-Unlock-v0", 288, "open the door", "up to holding the key"),
    "doorkey": _Task("MiniGrid-DoorKey-8x8-v0", 640, "stand on the GOAL", "up to opening the door"),
    "unlock_pickup": _Task("MiniGrid-UnlockPickup-v0", 288, "pick up the BOX", "up to opening the door"),
}
_RULES = """You are the AGENT on a grid. Row 0 is on top, and column 0 on the left. Your task is to {goal}.
LEFT and RIGHT turn you by a quarter, in place. MOVE takes you one cell ahead, unless a WALL, a shut DOOR, the KEY or \
a BOX is there. PICKUP, DROP and UNLOCK act on the cell ahead. You hold one thing at a time, and drop it only on an \
empty cell. The DOOR is locked, and UNLOCK opens it while you hold the KEY, which you keep. With or without the \
KEY, UNLOCK shuts or reopens an unlocked door, and destroys a BOX. An action that cannot be done still uses a step.
You score 1 - 0.9 * steps / {max_steps} on success within {max_steps} steps, and otherwise 0."""
# A solution is shown in legs, each of which ends on an action that is no move or turn.
_LEG = re.compile(r".*?(?:PICKUP|UNLOCK|DROP)(?:, )?")
_LEG_PURPOSES = ("fetch the key", "open the door", "put the key out of the way", "lift the box")
_MARKED_ACTIONS = ("PICKUP", "DROP", "UNLOCK")
_DO_NOTHING = 6  # MiniGrid's id of an action without effect
_FIRST_TRAINING_SEED = 1_000
_TRAINING_SEEDS = 10_000  # for each data seed


class MiniGrid(World):
    """A MiniGrid task, with `size` test instances and `training` instances to learn from.

    Seeds from 0 are the test split. Training seeds follow them, less any whose grid is also a test grid.
    """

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
        spec = _TASKS[task]
        self.max_actions = spec.max_steps
        self.first_part = spec.first_part
        self.rules = _RULES.format(goal=spec.goal, max_steps=spec.max_steps)
        self._name = spec.environment_id
        self._size = size
        self._training = training
        self._first_training_seed = max(size, _FIRST_TRAINING_SEED) + _TRAINING_SEEDS * data_seed

    def cases(self) -> Iterator[Case]:
        test_states = [self._initial_state(seed) for seed in range(self._size)]
        for state in test_states:
            yield Case(str(state["_seed"]), state, split="test")
        # The rooms are so small that other seeds often repeat a test grid.
        test_grids = {str(state["grid"]) for state in test_states}
        training_seeds = range(self._first_training_seed, self._first_training_seed + _TRAINING_SEEDS)
        training_states = map(self._initial_state, training_seeds)
        unseen_states = (state for state in training_states if str(state["grid"]) not in test_grids)
        for state in itertools.islice(unseen_states, self._training):
            yield Case(str(state["_seed"]), state, split="calibration")

    def _new_environment(self, seed: int) -> Any:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import gymnasium

        environment: Any = gymnasium.make(f"minigrid:{self._name}", disable_env_checker=True).unwrapped
        # This switches off the agent's view. It is most of the cost of a step, and plans are made in advance.
        environment.gen_obs = dict
        environment.reset(seed=seed)
        return environment

    def _initial_state(self, seed: int) -> State:
        return {**_visible_state(self._new_environment(seed)), "_seed": seed}

    def _play(self, state: State, plan: Sequence[str]) -> _Episode:
        """Runs a plan in a new environment, until it succeeds or runs out of steps."""
        environment = self._new_environment(state["_seed"])
        reward = 0.0
        path = [_agent_cell(environment)]
        for action in plan:
            action_id = self.actions.index(action) if action in self.actions else _DO_NOTHING
            _, reward, terminated, truncated, _ = environment.step(action_id)
            path.append(_agent_cell(environment))
            if terminated or truncated:
                break
        return _Episode(environment, float(reward), path)

    def score(self, state: State, plan: Sequence[str]) -> float:
        return self._play(state, plan).reward

    def outcome(self, state: State, plan: Sequence[str]) -> dict[str, float]:
        episode = self._play(state, plan)
        return {"score": episode.reward, "completed": episode.reward > 0, "steps": len(episode.path) - 1}

    def describe(self, state: State) -> str:
        rows = "\n".join(map(_shown_row, state["grid"]))
        return f"You face {state['facing']}. A dot is an empty cell.\n{rows}"

    def example(self, state: State, *, is_basic: bool) -> str:
        """Returns the state's description. For the hardest task it adds a solution, as in IPP."""
        if not any("BOX" in row for row in state["grid"]):
            return self.describe(state)
        legs = _LEG.findall(", ".join(shortest_plan(state)))
        steps = "\n".join(f"{leg.strip()}  # {purpose}" for leg, purpose in zip(legs, _LEG_PURPOSES, strict=True))
        return f"{self.describe(state)}\n\nA solution to it:\n{steps}"

    def describe_after(self, state: State, plan: Sequence[str]) -> str:
        environment = self._play(state, plan).environment
        carried = f"the {environment.carrying.type.upper()}" if environment.carrying else "nothing"
        is_open = any(thing and thing.type == "door" and thing.is_open for thing in environment.grid.grid)
        door = "open" if is_open else "shut"
        return f"You hold {carried}, and the door is {door}. {self.describe(_visible_state(environment))}"

    def greedy_plan(self, state: State, draw: random.Random) -> list[str]:
        return shortest_plan(state, in_stages=True)

    def optimal_plan(self, state: State) -> list[str]:
        return shortest_plan(state)

    def sketch(self, state: State, plan: Sequence[str]) -> dict[str, Any]:
        path = self._play(state, plan).path
        marks = [(*cell, action[0]) for cell, action in zip(path[:-1], plan, strict=False) if action in _MARKED_ACTIONS]
        labels = [["#" if cell == "WALL" else cell for cell in row] for row in state["grid"]]
        return {"grid": labels, "path": path, "marks": marks}


def _agent_cell(environment: Any) -> Cell:
    column, row = environment.agent_pos
    return int(row), int(column)


def _visible_state(environment: Any) -> dict[str, Any]:
    """Returns the grid of names and the agent's direction, as a model or a policy gets them."""
    grid = []
    for row in range(environment.height):
        things = [environment.grid.get(column, row) for column in range(environment.width)]
        grid.append([thing.type.upper() if thing else "" for thing in things])
    agent_row, agent_column = _agent_cell(environment)
    grid[agent_row][agent_column] = "AGENT"
    return {"grid": grid, "facing": FACINGS[environment.agent_dir]}


def _shown_row(row: Sequence[str]) -> str:
    return " ".join(f"{cell or '.':<5}" for cell in row).rstrip()
