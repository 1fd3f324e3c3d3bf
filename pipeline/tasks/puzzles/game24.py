"""Game of 24: combine four numbers with + - * / to make 24."""

import ast
import itertools
import operator
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, validate_call

from thinkrun.modules import Problem
from thinkrun.modules.programs.syntax import parse

from ...errors import InputError
from ...grading.grade import Grade
from ...notices import note
from ...records import Instance
from ..tables import read_rows
from .checker import Checker

_OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_SIGNS = {
    r"\\times|\\cdot|[×·]|(?<=[\d) ])x(?=[\d( ])": "*",
    r"\\div|÷": "/",
    "[−–]": "-",
    r"\\(?:left|right|[,;! ()\[\]])|\$": "",
}
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_STRETCH = re.compile(r"[\d(][\d ()+*/.-]*")
# Each example has a number above 20, so it gives away no generated puzzle.
_QUESTION = """Use each of these numbers exactly once, with +, -, *, / and parentheses, to make 24.

Examples:
1 3 9 21: (21 - 9) * (3 - 1)
2 3 4 22: 22 + 2 * (4 - 3)
2 4 5 30: 30 / 2 + 5 + 4
3 3 5 25: (25 / 5 + 3) * 3
2 3 7 28: 28 / 7 * 2 * 3

Numbers: {}"""


class Game24Checker(Checker):
    def read(self, text: str) -> str | None:
        """The last expression of four numbers; failing that, the last of any."""
        for pattern, sign in _SIGNS.items():
            text = re.sub(pattern, sign, text[-20_000:])
        for _ in range(3):
            text = _FRACTION.sub(r"((\1)/(\2))", text)
        text = text.translate(str.maketrans("[]{}", "()()"))
        found = [tree for stretch in _STRETCH.findall(text)[-200:] if (tree := _expression(stretch))]
        whole = [tree for tree in found if len(_numbers(tree)) >= 4] or found
        return ast.unparse(whole[-1]) if whole else None

    def write(self, plan: str) -> str:
        return plan

    def check(self, plan: str, state: Mapping[str, Any]) -> Grade:
        tree = _expression(plan)
        try:
            return Grade(float(tree is not None and _numbers(tree) == sorted(state["numbers"]) and _value(tree) == 24))
        except (ZeroDivisionError, ValueError):
            return Grade(0.0)


def _expression(stretch: str) -> ast.BinOp | None:
    # A stretch takes in the punctuation around it, such as a list's number or the bracket that closes a box.
    text = re.sub(r"^\d+[.)] ", "", stretch[:200]).rstrip(" .*(-")
    while text.endswith(")") and text.count(")") > text.count("("):
        text = text[:-1].rstrip()
    while text.startswith("(") and text.count("(") > text.count(")"):
        text = text[1:].lstrip()
    match parse(text):
        case ast.Module(body=[ast.Expr(value=ast.BinOp() as tree)]):
            return tree
    return None


def _numbers(tree: ast.AST) -> list[float]:
    return sorted(
        node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
    )


def _value(node: ast.AST) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(number)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
            return Fraction(_OPERATIONS[type(sign)](_value(left), _value(right)))
    raise ValueError("not arithmetic")


@cache
def _reachable(numbers: tuple[int, ...]) -> dict[Fraction, str]:
    """Each value that these numbers can make, with one way to make it."""
    if len(numbers) == 1:
        return {Fraction(numbers[0]): str(numbers[0])}
    made: dict[Fraction, str] = {}
    for left, right in _partitions(numbers):
        for (a, first), (b, second) in itertools.product(_reachable(left).items(), _reachable(right).items()):
            made |= {a + b: f"({first} + {second})", a - b: f"({first} - {second})", a * b: f"({first} * {second})"}
            made |= {a / b: f"({first} / {second})"} if b else {}
    return made


def _partitions(numbers: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    for sides in itertools.product((True, False), repeat=len(numbers)):
        if len(set(sides)) == 2:
            yield (
                tuple(itertools.compress(numbers, sides)),
                tuple(n for n, left in zip(numbers, sides, strict=True) if not left),
            )


@cache
def _wanted(numbers: tuple[int, ...]) -> dict[Fraction, str]:
    """Each value that makes 24 with these numbers, and the expression with a gap for it."""
    ways: dict[Fraction, str] = {}
    for a, first in _reachable(numbers).items():
        wanted = [(24 - a, f"{first} + _"), (a - 24, f"{first} - _"), (a + 24, f"_ - {first}")]
        wanted += [(24 / a, f"{first} * _"), (a / 24, f"{first} / _"), (a * 24, f"_ / {first}")] if a else []
        for b, form in wanted:
            ways.setdefault(b, form)
    return ways


def solution(numbers: tuple[int, ...]) -> str | None:
    """Works back from 24 through the smaller side, which is far quicker than listing all that four numbers make."""
    for left, right in _partitions(numbers):
        # Sets of the keys reuse their hashes, which for fractions are most of the work.
        if len(left) <= 2 and (both := set(_wanted(left)) & set(_reachable(right))):
            b = next(b for b in _wanted(left) if b in both)
            return _wanted(left)[b].replace("_", _reachable(right)[b])
    return None


@validate_call
def game24(highest: Annotated[int, Field(ge=4, le=20)] = 13, path: Path | None = None) -> list[Instance]:
    """Every solvable puzzle with numbers up to `highest`; or those of a file with the column `Puzzles`."""
    puzzles: list[tuple[int, ...]] = list(itertools.combinations_with_replacement(range(1, highest + 1), 4))
    if path:
        puzzles = []
        for row in read_rows(path.expanduser(), ["Puzzles"]):
            if not re.fullmatch(r"(?:\d{1,4}\s+){3}\d{1,4}", row.need("Puzzles")):
                raise InputError(f"{row.place} is not a puzzle. Write four whole numbers with spaces between them.")
            puzzles.append(tuple(sorted(map(int, row.need("Puzzles").split()))))
    checker, instances = Game24Checker(), []
    for numbers in dict.fromkeys(puzzles):
        if gold := solution(numbers):
            shown = " ".join(map(str, numbers))
            form = "one expression, such as (21 - 9) * (3 - 1)"
            problem = Problem(_QUESTION.format(shown), form, state={"numbers": numbers}, find_plan=checker.find_plan)
            instances.append(Instance(shown, problem, gold))
    if path and (dropped := len(puzzles) - len(instances)):
        note(f"Left out {dropped} of the {len(puzzles)} puzzles in {path}, which repeat another or have no solution.")
    return instances
