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
Placed = tuple[str, str]  # the colour of a box or a target, and its cell
Side = Annotated[int, Field(ge=1, le=9)]

_COLOURS = ("blue", "green", "orange", "purple", "red")
_COLOUR = "|".join(_COLOURS)
_FILLER = rf"(?:[^\w\n]|_|box|cell|from|onto|into|to|on|in|at|the|its|an?|{_COLOUR})"
# A colour and two places: "Move red from A1 to A2", "red box: A2 -> target" or "('red', 'A1', 'A2')".
_MOVE = re.compile(
    rf"(?<![a-z])({_COLOUR}){_FILLER}{{1,20}}?([A-I][1-9])\b{_FILLER}{{1,20}}?([A-I][1-9]\b|target)", re.IGNORECASE
)
_ANSWER_FORMAT = 'the moves in order, one a line, such as "Move red from A1 to A2" or "Move red from A2 to target"'
_QUESTION = """A grid has rows lettered from A and columns numbered from 1. Each cell has an arm. In one move, an arm \
passes a box in its cell to a cell that shares a side with it, or puts the box on a target of the same colour in its \
own cell, which uses up both. An illegal move does nothing. Give moves that put every box on a target.

{cells}"""


class BoxNetChecker(PartialCreditChecker):
    """Scores the share of boxes that end on a target. An illegal move does nothing."""

    def read(self, text: str) -> list[Move]:
        moves = []
        for colour, source, destination in _MOVE.findall(last_plan(text, _MOVE)):
            is_cell = destination.lower() != "target"
            moves.append((colour.lower(), source.upper(), destination.upper() if is_cell else "target"))
        return moves

    def write(self, plan: list[Move]) -> str:
        return "\n".join(f"Move {colour} from {source} to {destination}" for colour, source, destination in plan)

    def check(self, plan: list[Move], state: Mapping[str, Any]) -> Grade:
        boxes = Counter(map(tuple, state["boxes"]))
        targets = Counter(map(tuple, state["targets"]))
        for colour, source, destination in plan:
            if not boxes[colour, source]:
                continue
            if destination == "target" and targets[colour, source]:
                boxes[colour, source] -= 1
                targets[colour, source] -= 1
            elif destination in state["cells"] and _share_a_side(source, destination):
                boxes[colour, source] -= 1
                boxes[colour, destination] += 1
        boxes_left = boxes.total()
        return Grade(1 - boxes_left / len(state["boxes"]), metrics={"solved": boxes_left == 0})


def _share_a_side(cell: str, other: str) -> bool:
    rows_apart = abs(ord(cell[0]) - ord(other[0]))
    columns_apart = abs(ord(cell[1]) - ord(other[1]))
    return rows_apart + columns_apart == 1


@validate_call
def boxnet(
    grids: Annotated[list[tuple[Side, Side]], Field(min_length=1)], size: PositiveInt, data_seed: int
) -> list[Instance]:
    """Returns `size` seeded puzzles, which take the grids in turn.

    Each grid is its rows and columns. Each of five colours has one to three boxes, and as many targets.
    """
    checker = BoxNetChecker()
    instances = []
    for index in range(size):
        rng = random.Random(f"boxnet {data_seed} {index}")
        rows, columns = grids[index % len(grids)]
        cells = [f"{row}{column + 1}" for row in string.ascii_uppercase[:rows] for column in range(columns)]
        colours = [colour for colour in _COLOURS for _ in range(rng.randint(1, 3))]
        boxes = [(colour, rng.choice(cells)) for colour in colours]
        targets = [(colour, rng.choice(cells)) for colour in colours]

        lines = [f"{cell}: boxes: {_colours_in(cell, boxes)}; targets: {_colours_in(cell, targets)}" for cell in cells]
        question = _QUESTION.format(cells="\n".join(lines))
        state = {"cells": cells, "boxes": boxes, "targets": targets}
        problem = Problem(question, _ANSWER_FORMAT, state=state, find_plan=checker.find_plan)
        gold = checker.write(_solve(boxes, targets))
        instances.append(Instance(str(index), problem, gold, {"level": f"{rows}x{columns}"}))
    return instances


def _colours_in(cell: str, items: list[Placed]) -> str:
    return ", ".join(colour for colour, place in items if place == cell) or "none"


def _solve(boxes: list[Placed], targets: list[Placed]) -> list[Move]:
    """Returns moves that carry each box to the target with the same index."""
    moves = []
    for (colour, cell), (_, goal) in zip(boxes, targets, strict=True):
        while cell != goal:
            next_cell = _step_towards(cell, goal)
            moves.append((colour, cell, next_cell))
            cell = next_cell
        moves.append((colour, goal, "target"))
    return moves


def _step_towards(cell: str, goal: str) -> str:
    """Returns the neighbour that is nearer to the goal's row; or once in that row, to its column."""
    row = cell[0]
    column = cell[1]
    if row != goal[0]:
        return _character_towards(row, goal[0]) + column
    return row + _character_towards(column, goal[1])


def _character_towards(character: str, goal: str) -> str:
    step = 1 if goal > character else -1
    return chr(ord(character) + step)
