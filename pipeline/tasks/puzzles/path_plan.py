"""Path planning: a polyline that visits some rectangles and avoids others.

Questions and answers have coordinates such as 0.7. States have them in tenths, such as 7, so that they are whole.
"""

import itertools
import random
import re
from collections import deque
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Any

from pydantic import Field, PositiveInt, validate_call

from thinkrun.modules import Problem

from ...grading.grade import Grade
from ...records import Instance
from .checker import Checker
from .reading import last_plan

Point = tuple[Fraction, Fraction]
Box = tuple[int, int, int, int]  # least x, greatest x, least y, greatest y, in tenths
Cell = tuple[int, int]  # in tenths
Level = tuple[Annotated[int, Field(ge=1, le=7)], Annotated[int, Field(ge=0, le=6)]]

_COLOURS = ("blue", "green", "orange", "pink", "purple", "red", "yellow")
_WALL = 14  # the walls are one tenth thick, inside an arena that reaches to 15
_FLOOR_EDGE = _WALL - 1
_MIN_BOX_SIDE = 2
_MAX_BOX_SIDE = 7
_LAST_BOX_CORNER = 10  # the greatest x or y of a box's least corner
# A decimal number, perhaps in brackets: -0.5, .25, 1e-3 or (0.7)
_NUMBER = r"\(?\s*(-?(?:\d{1,9}\.?\d{0,25}|\.\d{1,25})(?:e-?\d{1,2})?)\s*\)?"
_POINT = re.compile(rf"[(\[]\s*{_NUMBER},\s*{_NUMBER}\s*[)\]]")  # (0.1, -0.5) or [0.1, -0.5]
# A Python list of two or more points, each perhaps with a comment.
# A point or a space that is matched is not given back, or a list that is cut short would take exponential time.
_POINT_LIST = re.compile(rf"\[\s*(?:(?>{_POINT.pattern})\s*+,?\s*+(?:#.*\n\s*+)?){{2,}}(?:#.*)?\]")
_ANSWER_FORMAT = "a list of waypoints from the start to the end, such as [(0.1, -0.5), (0.7, 0.25), (1.2, 0.3)]"
_QUESTION = """Plan a path in a square arena. Walls fill everything where x or y is 1.4 or more, or -1.4 or less.
The arena has these rectangles:
{boxes}

Start at {start} and end at {end}. Visit {visit}, in any order. Avoid the walls{avoid}.
The path runs in straight lines between your waypoints. It meets a rectangle that it touches, even at an edge."""


class PathChecker(Checker):
    """Scores 1 for a path from the start to the end that meets all it should and nothing that it should avoid."""

    def read(self, text: str) -> list[Point]:
        """Returns the points of the last plan. If that has Python lists of points, only the last list counts."""
        plan = last_plan(text, _POINT)
        point_lists = [match[0] for match in _POINT_LIST.finditer(plan)]
        if point_lists:
            plan = re.sub("#.*", "", point_lists[-1])
        # Rounded, since a program's 0.1 + 0.2 is meant as 0.3.
        return [(round(Fraction(x), 9), round(Fraction(y), 9)) for x, y in _POINT.findall(plan)]

    def write(self, plan: list[Point]) -> str:
        return str([(float(x), float(y)) for x, y in plan])

    def check(self, plan: list[Point], state: Mapping[str, Any]) -> Grade:
        points = [(10 * x, 10 * y) for x, y in plan]
        touched = {name for name, box in state["boxes"].items() if _path_meets(points, box)}
        has_right_ends = points[0] == tuple(state["start"]) and points[-1] == tuple(state["end"])
        avoids_walls = all(abs(x) < _WALL and abs(y) < _WALL for x, y in points)
        visits_all = touched.issuperset(state["visit"])
        avoids_all = touched.isdisjoint(state["avoid"])
        return Grade(float(has_right_ends and avoids_walls and visits_all and avoids_all))


def _path_meets(points: list[Point], box: Box) -> bool:
    return any(_segment_meets(start, end, box) for start, end in itertools.pairwise(points))


def _segment_meets(start: Point, end: Point, box: Box) -> bool:
    """Returns whether a segment touches a box, by clipping it to the box one axis at a time."""
    least_x, greatest_x, least_y, greatest_y = box
    axes = ((start[0], end[0], least_x, greatest_x), (start[1], end[1], least_y, greatest_y))
    # These are the shares of the way at which the segment enters and leaves the box.
    enter = Fraction(0)
    leave = Fraction(1)
    for origin, target, low, high in axes:
        if origin != target:
            at_low = (low - origin) / (target - origin)
            at_high = (high - origin) / (target - origin)
            enter = max(enter, min(at_low, at_high))
            leave = min(leave, max(at_low, at_high))
        elif not low <= origin <= high:
            return False
    return enter <= leave


@validate_call
def path_plan(levels: Annotated[list[Level], Field(min_length=1)], size: PositiveInt, data_seed: int) -> list[Instance]:
    """Returns `size` seeded puzzles, which take the levels in turn. Only solvable maps are kept.

    Each level is how many of the seven rectangles to visit and how many to avoid.
    """
    if any(sum(level) > len(_COLOURS) for level in levels):
        raise ValueError(f"each of levels may name at most {len(_COLOURS)} rectangles in all")
    checker = PathChecker()
    instances = []
    for index in range(size):
        rng = random.Random(f"path_plan {data_seed} {index}")
        visits, avoids = levels[index % len(levels)]
        state, route = _random_task(rng, visits, avoids)
        problem = Problem(_question(state), _ANSWER_FORMAT, state=state, find_plan=checker.find_plan)
        gold = checker.write([(Fraction(x, 10), Fraction(y, 10)) for x, y in route])
        instances.append(Instance(str(index), problem, gold, {"level": f"visit {visits}, avoid {avoids}"}))
    return instances


def _question(state: Mapping[str, Any]) -> str:
    lines = []
    for name, box in state["boxes"].items():
        least_x, greatest_x, least_y, greatest_y = _from_tenths(box)
        lines.append(f"{name}: x from {least_x} to {greatest_x}, y from {least_y} to {greatest_y}")
    return _QUESTION.format(
        boxes="\n".join(lines),
        start=_from_tenths(state["start"]),
        end=_from_tenths(state["end"]),
        visit=", ".join(state["visit"]),
        avoid="".join(f", {name}" for name in state["avoid"]),
    )


def _from_tenths(values: tuple[int, ...]) -> tuple[float, ...]:
    return tuple(value / 10 for value in values)


def _cells(box: Box) -> set[Cell]:
    """Returns the points of the grid of tenths that are in a box or on its edge."""
    least_x, greatest_x, least_y, greatest_y = box
    return set(itertools.product(range(least_x, greatest_x + 1), range(least_y, greatest_y + 1)))


_FLOOR = _cells((-_FLOOR_EDGE, _FLOOR_EDGE, -_FLOOR_EDGE, _FLOOR_EDGE))
_NEIGHBOURS = {(x, y): ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)) for x, y in _FLOOR}


def _random_task(rng: random.Random, visits: int, avoids: int) -> tuple[dict[str, Any], list[Cell]]:
    """Draws maps until one can be solved, and returns its state and a route."""
    while True:
        boxes, covered = _random_boxes(rng)
        names = rng.sample(_COLOURS, len(_COLOURS))
        start, end = rng.sample(sorted(_FLOOR - covered), 2)
        visit = names[:visits]
        avoid = names[visits : visits + avoids]
        free = _FLOOR.difference(*(_cells(boxes[name]) for name in avoid))
        goals = [_cells(boxes[name]) for name in visit]
        goals.append({end})
        if route := _route(start, goals, free):
            return {"boxes": boxes, "start": start, "end": end, "visit": visit, "avoid": avoid}, route


def _random_boxes(rng: random.Random) -> tuple[dict[str, Box], set[Cell]]:
    """Returns a box of each colour, none touching another, and the cells that they cover."""
    boxes: dict[str, Box] = {}
    covered: set[Cell] = set()
    while len(boxes) < len(_COLOURS):
        x = rng.randint(-_FLOOR_EDGE, _LAST_BOX_CORNER)
        y = rng.randint(-_FLOOR_EDGE, _LAST_BOX_CORNER)
        width = rng.randint(_MIN_BOX_SIDE, _MAX_BOX_SIDE)
        height = rng.randint(_MIN_BOX_SIDE, _MAX_BOX_SIDE)
        box = (x, min(_FLOOR_EDGE, x + width), y, min(_FLOOR_EDGE, y + height))
        cells = _cells(box)
        if cells.isdisjoint(covered):
            boxes[_COLOURS[len(boxes)]] = box
            covered |= cells
    return boxes, covered


def _route(start: Cell, goals: list[set[Cell]], free: set[Cell]) -> list[Cell] | None:
    """Returns the ends and corners of a path along the grid of tenths to each goal in turn, if there is one."""
    path = [start]
    for goal in goals:
        leg = _shortest_leg(path[-1], goal, free)
        if leg is None:
            return None
        path += leg
    triples = zip(path, path[1:], path[2:], strict=False)
    corners = [cell for before, cell, after in triples if _step(before, cell) != _step(cell, after)]
    return [start, *corners, path[-1]]


def _shortest_leg(start: Cell, goal: set[Cell], free: set[Cell]) -> list[Cell] | None:
    """Returns the cells after the start on a shortest way into the goal, by breadth-first search."""
    frontier = deque([start])
    came_from = {start: start}
    while frontier and frontier[0] not in goal:
        cell = frontier.popleft()
        for neighbour in _NEIGHBOURS[cell]:
            if neighbour not in came_from and neighbour in free:
                came_from[neighbour] = cell
                frontier.append(neighbour)
    if not frontier:
        return None
    leg = []
    cell = frontier[0]
    while cell != start:
        leg.append(cell)
        cell = came_from[cell]
    leg.reverse()
    return leg


def _step(cell: Cell, next_cell: Cell) -> tuple[int, int]:
    return next_cell[0] - cell[0], next_cell[1] - cell[1]
