"""Path planning: a polyline that visits some rectangles and avoids others."""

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
_NUMBER = r"\(?\s*(-?(?:\d{1,9}\.?\d{0,25}|\.\d{1,25})(?:e-?\d{1,2})?)\s*\)?"
_POINT = re.compile(rf"[(\[]\s*{_NUMBER},\s*{_NUMBER}\s*[)\]]")
_LIST = re.compile(rf"\[\s*(?:{_POINT.pattern}\s*,?\s*(?:#.*\s*)?){{2,}}\]")
_QUESTION = """Plan a path in a square arena. Walls fill everything where x or y is 1.4 or more, or -1.4 or less.
The arena has these rectangles:
{boxes}

Start at {start} and end at {end}. Visit {visit}, in any order. Avoid the walls{avoid}.
The path runs in straight lines between your waypoints. It meets a rectangle that it touches, even at an edge."""


class PathChecker(Checker):
    def read(self, text: str) -> list[Point]:
        plan = last_plan(text, _POINT)
        lists = [found[0] for found in _LIST.finditer(plan)]
        # Rounded, since a program's 0.1 + 0.2 is meant as 0.3.
        return [
            (round(Fraction(x), 9), round(Fraction(y), 9))
            for x, y in _POINT.findall(re.sub("#.*", "", lists[-1]) if lists else plan)
        ]

    def write(self, plan: list[Point]) -> str:
        return str([(float(x), float(y)) for x, y in plan])

    def check(self, plan: list[Point], state: Mapping[str, Any]) -> Grade:
        points = [(10 * x, 10 * y) for x, y in plan]
        met = {
            name
            for name, box in state["boxes"].items()
            if any(_meets(*line, box) for line in itertools.pairwise(points))
        }
        ends_right = [points[0], points[-1]] == [tuple(state["start"]), tuple(state["end"])]
        inside = all(abs(value) < _WALL for point in points for value in point)
        return Grade(float(ends_right and inside and met >= set(state["visit"]) and not met & set(state["avoid"])))


def _meets(start: Point, end: Point, box: Box) -> bool:
    """Clip the segment to the box, one axis at a time."""
    enter, leave = Fraction(0), Fraction(1)
    for origin, target, low, high in zip(start, end, box[::2], box[1::2], strict=True):
        if origin != target:
            first, second = sorted(((low - origin) / (target - origin), (high - origin) / (target - origin)))
            enter, leave = max(enter, first), min(leave, second)
        elif not low <= origin <= high:
            return False
    return enter <= leave


def _cells(box: Box) -> set[Cell]:
    return set(itertools.product(range(box[0], box[1] + 1), range(box[2], box[3] + 1)))


_FLOOR = _cells((1 - _WALL, _WALL - 1, 1 - _WALL, _WALL - 1))
_NEIGHBOURS = {(x, y): ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)) for x, y in _FLOOR}


def _route(start: Cell, goals: list[set[Cell]], free: set[Cell]) -> list[Cell] | None:
    """Along the lines of the grid of tenths, to each goal in turn. Only the corners are kept."""
    path = [start]
    for goal in goals:
        edge, before = deque(path[-1:]), {path[-1]: path[-1]}
        while edge and edge[0] not in goal:
            for cell in _NEIGHBOURS[last := edge.popleft()]:
                if cell not in before and cell in free:
                    before[cell] = last
                    edge.append(cell)
        if not edge:
            return None
        back = [edge[0]]
        while back[-1] != path[-1]:
            back.append(before[back[-1]])
        path += back[-2::-1]
    turns = [
        b
        for a, b, c in zip(path, path[1:], path[2:], strict=False)
        if (a[0] + c[0], a[1] + c[1]) != (2 * b[0], 2 * b[1])
    ]
    return [start, *turns, path[-1]]


def _draw_task(draw: random.Random, visits: int, avoids: int) -> tuple[dict[str, Any], list[Cell]]:
    while True:
        boxes: dict[str, Box] = {}
        taken: set[Cell] = set()
        while len(boxes) < len(_COLOURS):
            x, y = draw.randint(-13, 10), draw.randint(-13, 10)
            box = (x, min(13, x + draw.randint(2, 7)), y, min(13, y + draw.randint(2, 7)))
            if not _cells(box) & taken:
                boxes[_COLOURS[len(boxes)]] = box
                taken |= _cells(box)
        names, (start, end) = draw.sample(_COLOURS, len(_COLOURS)), draw.sample(sorted(_FLOOR - taken), 2)
        visit, avoid = names[:visits], names[visits : visits + avoids]
        free = _FLOOR.difference(*(_cells(boxes[name]) for name in avoid))
        if route := _route(start, [*(_cells(boxes[name]) for name in visit), {end}], free):
            return {"boxes": boxes, "start": start, "end": end, "visit": visit, "avoid": avoid}, route


@validate_call
def path_plan(levels: Annotated[list[Level], Field(min_length=1)], size: PositiveInt, data_seed: int) -> list[Instance]:
    """Each level is how many of the seven rectangles to visit and how many to avoid. Only solvable maps are kept."""
    if any(sum(level) > len(_COLOURS) for level in levels):
        raise ValueError(f"each of levels may name at most {len(_COLOURS)} rectangles in all")
    checker, instances = PathChecker(), []
    for index in range(size):
        visits, avoids = levels[index % len(levels)]
        state, route = _draw_task(random.Random(f"path_plan {data_seed} {index}"), visits, avoids)
        form = "a list of waypoints from the start to the end, such as [(0.1, -0.5), (0.7, 0.25), (1.2, 0.3)]"
        problem = Problem(_question(state), form, state=state, find_plan=checker.find_plan)
        gold = checker.write([(Fraction(x, 10), Fraction(y, 10)) for x, y in route])
        instances.append(Instance(str(index), problem, gold, {"level": f"visit {visits}, avoid {avoids}"}))
    return instances


def _question(state: Mapping[str, Any]) -> str:
    lines = [
        "{}: x from {} to {}, y from {} to {}".format(name, *(v / 10 for v in box))
        for name, box in state["boxes"].items()
    ]
    start, end = (tuple(value / 10 for value in state[name]) for name in ("start", "end"))
    avoid = "".join(f", {name}" for name in state["avoid"])
    return _QUESTION.format(boxes="\n".join(lines), start=start, end=end, visit=", ".join(state["visit"]), avoid=avoid)
