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

Move = tuple[str, int, int]
Stacks = list[list[str]]
Level = tuple[Annotated[int, Field(ge=1, le=26)], Annotated[int, Field(ge=3, le=26)]]

_BETWEEN = r"(?:[^\w\n]|_|(?i:stack|from|onto|to|on|the|top|of|source|destination|src|dst)){1,30}"
_MOVE = re.compile(rf"\b([A-Z])\b{_BETWEEN}(\d\d?)(?!\d){_BETWEEN}(\d\d?)\b")
_QUESTION = """Blocks stand in numbered stacks, each listed from bottom to top. A move takes the top block of one \
stack and puts it on top of another, which may be empty. There are no other stacks and no table. An illegal move \
fails the task. Give any sequence of moves that turns the start into the goal.

Start:
{}

Goal:
{}"""


class BlocksworldChecker(Checker):
    def read(self, text: str) -> list[Move]:
        return [(block, int(source), int(target)) for block, source, target in _MOVE.findall(last_plan(text, _MOVE))]

    def write(self, plan: list[Move]) -> str:
        return "\n".join("Move {} from stack {} to stack {}".format(*move) for move in plan)

    def check(self, plan: list[Move], state: Mapping[str, Any]) -> Grade:
        stacks = {number: list(stack) for number, stack in enumerate(state["start"], start=1)}
        for block, source, target in plan:
            if source == target or target not in stacks or stacks.get(source, [])[-1:] != [block]:
                return Grade(0.0)
            stacks[target].append(stacks[source].pop())
        return Grade(float(list(stacks.values()) == state["goal"]))


def _solve(start: Stacks, goal: Stacks) -> list[Move]:
    """Not the shortest plan. It gathers all blocks on one stack in the right order, and then deals them out."""
    stacks, plan = [list(stack) for stack in start], list[Move]()

    def move(source: int, target: int) -> None:
        plan.append((stacks[source][-1], source + 1, target + 1))
        stacks[target].append(stacks[source].pop())

    while stacks[0]:
        move(0, 1)
    dealt = [(block, target) for target in range(1, len(goal)) for block in goal[target]]
    for block in [*goal[0], *(block for block, _ in reversed(dealt))]:
        source = next(number for number, stack in enumerate(stacks) if block in stack)
        while stacks[source][-1] != block:
            move(source, 2 if source == 1 else 1)
        move(source, 0)
    for _, target in dealt:
        move(0, target)
    return plan


@validate_call
def blocksworld(
    levels: Annotated[list[Level], Field(min_length=1)], size: PositiveInt, data_seed: int
) -> list[Instance]:
    """Each level is a number of blocks and a number of stacks. The goal leaves at least one stack empty."""
    checker, instances = BlocksworldChecker(), []
    for index in range(size):
        draw, (blocks, stacks) = random.Random(f"blocksworld {data_seed} {index}"), levels[index % len(levels)]
        start = goal = _scatter(draw, blocks, stacks, stacks)
        while goal == start:
            goal = _scatter(draw, blocks, stacks, stacks - 1)
        form = "the moves in order, one a line, such as Move A from stack 1 to stack 2"
        state = {"start": start, "goal": goal}
        problem = Problem(_QUESTION.format(_shown(start), _shown(goal)), form, state=state, find_plan=checker.find_plan)
        tags = {"level": f"{blocks} blocks, {stacks} stacks"}
        instances.append(Instance(str(index), problem, checker.write(_solve(start, goal)), tags))
    return instances


def _scatter(draw: random.Random, blocks: int, stacks: int, used: int) -> Stacks:
    arranged: Stacks = [[] for _ in range(stacks)]
    for block in draw.sample(string.ascii_uppercase[:blocks], blocks):
        arranged[draw.randrange(used)].append(block)
    return arranged


def _shown(stacks: Stacks) -> str:
    return "\n".join(f"Stack {number}: {', '.join(stack) or 'empty'}" for number, stack in enumerate(stacks, start=1))
