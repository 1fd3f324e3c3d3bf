"""BoxNet: arms in a grid of cells pass boxes along to targets of their colour."""

import random
import re
import string
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, PositiveInt, validate_call

from thinkrun.modules import Problem

from ...grading.grade import Grade
from ...records import Instance
from .checker import PartialCreditChecker
from .reading import last_plan

Move = tuple[str, str, str]  # a colour, a cell, and a cell or "target"
Side = Annotated[int, Field(ge=1, le=9)]

_COLOURS = ("blue", "green", "orange", "purple", "red")
_COLOUR = "|".join(_COLOURS)
_BETWEEN = rf"(?:[^\w\n]|_|box|cell|from|onto|into|to|on|in|at|the|its|an?|{_COLOUR})"
_MOVE = re.compile(
    rf"(?<![a-z])({_COLOUR}){_BETWEEN}{{1,20}}?([A-I][1-9])\b{_BETWEEN}{{1,20}}?([A-I][1-9]\b|target)", re.IGNORECASE
)
_QUESTION = """A grid has rows lettered from A and columns numbered from 1. Each cell has an arm. In one move, an arm \
passes a box in its cell to a cell that shares a side with it, or puts the box on a target of the same colour in its \
own cell, which uses up both. An illegal move does nothing. Give moves that put every box on a target.

{}"""


class BoxNetChecker(PartialCreditChecker):
    def read(self, text: str) -> list[Move]:
        return [
            (colour.lower(), source.upper(), target.upper() if len(target) == 2 else "target")
            for colour, source, target in _MOVE.findall(last_plan(text, _MOVE))
        ]

    def write(self, plan: list[Move]) -> str:
        return "\n".join("Move {} from {} to {}".format(*move) for move in plan)

    def check(self, plan: list[Move], state: Mapping[str, Any]) -> Grade:
        boxes, targets = (Counter(map(tuple, state[kind])) for kind in ("boxes", "targets"))
        for colour, source, target in plan:
            if not boxes[colour, source]:
                continue
            if target == "target" and targets[colour, source]:
                boxes[colour, source] -= 1
                targets[colour, source] -= 1
            elif (
                target in state["cells"] and sum(abs(ord(a) - ord(b)) for a, b in zip(source, target, strict=True)) == 1
            ):
                boxes[colour, source] -= 1
                boxes[colour, target] += 1
        return Grade(1 - boxes.total() / len(state["boxes"]), metrics={"solved": not boxes.total()})


def _carry(colour: str, cell: str, goal: str) -> list[Move]:
    moves = []
    while cell != goal:
        axis = int(cell[0] == goal[0])
        nearer = chr(ord(cell[axis]) + (1 if goal[axis] > cell[axis] else -1))
        moves.append((colour, cell, cell := cell[0] + nearer if axis else nearer + cell[1]))
    return [*moves, (colour, goal, "target")]


@validate_call
def boxnet(
    grids: Annotated[list[tuple[Side, Side]], Field(min_length=1)], size: PositiveInt, data_seed: int
) -> list[Instance]:
    """Each grid is its rows and columns. Each of five colours has one to three boxes, and as many targets."""
    checker, instances = BoxNetChecker(), []
    for index in range(size):
        draw, (rows, columns) = random.Random(f"boxnet {data_seed} {index}"), grids[index % len(grids)]
        cells = [f"{row}{column + 1}" for row in string.ascii_uppercase[:rows] for column in range(columns)]
        colours = [colour for colour in _COLOURS for _ in range(draw.randint(1, 3))]
        boxes, targets = ([(colour, draw.choice(cells)) for colour in colours] for _ in range(2))
        lines = [f"{cell}: boxes: {_held(boxes, cell)}; targets: {_held(targets, cell)}" for cell in cells]
        problem = Problem(
            _QUESTION.format("\n".join(lines)),
            'the moves in order, one a line, such as "Move red from A1 to A2" or "Move red from A2 to target"',
            state={"cells": cells, "boxes": boxes, "targets": targets},
            find_plan=checker.find_plan,
        )
        plan = [move for box, (_, goal) in zip(boxes, targets, strict=True) for move in _carry(*box, goal)]
        instances.append(Instance(str(index), problem, checker.write(plan), {"level": f"{rows}x{columns}"}))
    return instances


def _held(items: list[tuple[str, str]], cell: str) -> str:
    return ", ".join(colour for colour, place in items if place == cell) or "none"
