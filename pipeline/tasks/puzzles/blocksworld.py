"""Blocksworld: rearrange stacks by moving one top block at a time."""

import random
import re
import string
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, PositiveInt, validate_call

from thinkrun.modules import Problem

from ...grading.grade import Grade
from ...records import Instance
from .checker import Checker
from .reading import last_plan

Move = tuple[str, int, int]  # a block, and the stacks that it moves from and to, numbered from 1
Stacks = list[list[str]]  # each from bottom to top
Level = tuple[Annotated[int, Field(ge=1, le=26)], Annotated[int, Field(ge=3, le=26)]]

_FILLER = r"(?:[^\w\n]|_|(?i:stack|from|onto|to|on|the|top|of|source|destination|src|dst)){1,30}"
# A block and two numbers: "Move A from stack 1 to stack 2", "A: 1 -> 2" or "('A', 1, 2)".
_MOVE = re.compile(rf"\b([A-Z])\b{_FILLER}(\d\d?)(?!\d){_FILLER}(\d\d?)\b")
_ANSWER_FORMAT = "the moves in order, one a line, such as Move A from stack 1 to stack 2"
_QUESTION = """Blocks stand in numbered stacks, each listed from bottom to top. A move takes the top block of one \
stack and puts it on top of another, which may be empty. There are no other stacks and no table. An illegal move \
fails the task. Give any sequence of moves that turns the start into the goal.

Start:
{start}

Goal:
{goal}"""


class BlocksworldChecker(Checker):
    """Scores 1 if every move is legal and the last leaves the goal, and else 0."""

    def read(self, text: str) -> list[Move]:
        moves = _MOVE.findall(last_plan(text, _MOVE))
        return [(block, int(source), int(target)) for block, source, target in moves]

    def write(self, plan: list[Move]) -> str:
        return "\n".join(f"Move {block} from stack {source} to stack {target}" for block, source, target in plan)

    def check(self, plan: list[Move], state: Mapping[str, Any]) -> Grade:
        stacks = {number: list(stack) for number, stack in enumerate(state["start"], start=1)}
        for block, source, target in plan:
            is_on_top = bool(stacks.get(source)) and stacks[source][-1] == block
            if not is_on_top or source == target or target not in stacks:
                return Grade(0.0)
            stacks[target].append(stacks[source].pop())
        return Grade(float(list(stacks.values()) == state["goal"]))


@validate_call
def blocksworld(
    levels: Annotated[list[Level], Field(min_length=1)], size: PositiveInt, data_seed: int
) -> list[Instance]:
    """Returns `size` seeded puzzles, which take the levels in turn.

    Each level is a number of blocks and a number of stacks. The goal leaves at least one stack empty.
    """
    checker = BlocksworldChecker()
    instances = []
    for index in range(size):
        rng = random.Random(f"blocksworld {data_seed} {index}")
        blocks, stacks = levels[index % len(levels)]
        start = _random_stacks(rng, blocks, stacks, usable_stacks=stacks)
        goal = start
        while goal == start:
            goal = _random_stacks(rng, blocks, stacks, usable_stacks=stacks - 1)
        question = _QUESTION.format(start=_shown(start), goal=_shown(goal))
        problem = Problem(question, _ANSWER_FORMAT, state={"start": start, "goal": goal}, find_plan=checker.find_plan)
        tags = {"level": f"{blocks} blocks, {stacks} stacks"}
        instances.append(Instance(str(index), problem, checker.write(_solve(start, goal)), tags))
    return instances


def _random_stacks(rng: random.Random, blocks: int, stacks: int, usable_stacks: int) -> Stacks:
    """Puts the blocks in a random order on the first `usable_stacks` of the stacks."""
    arrangement: Stacks = [[] for _ in range(stacks)]
    for block in rng.sample(string.ascii_uppercase[:blocks], blocks):
        arrangement[rng.randrange(usable_stacks)].append(block)
    return arrangement


def _solve(start: Stacks, goal: Stacks) -> list[Move]:
    """Returns a valid plan, though not the shortest.

    It gathers all blocks on the first stack in the right order, and then deals them out.
    """
    stacks = [list(stack) for stack in start]
    plan: list[Move] = []

    def move(source: int, target: int) -> None:
        block = stacks[source].pop()
        stacks[target].append(block)
        plan.append((block, source + 1, target + 1))

    while stacks[0]:
        move(0, 1)
    deals = [(block, target) for target in range(1, len(goal)) for block in goal[target]]
    gathering_order = goal[0] + [block for block, _ in reversed(deals)]
    for block in gathering_order:
        source = next(index for index, stack in enumerate(stacks) if block in stack)
        spare = 2 if source == 1 else 1
        while stacks[source][-1] != block:
            move(source, spare)
        move(source, 0)
    for _, target in deals:
        move(0, target)
    return plan


def _shown(stacks: Stacks) -> str:
    return "\n".join(f"Stack {number}: {', '.join(stack) or 'empty'}" for number, stack in enumerate(stacks, start=1))
