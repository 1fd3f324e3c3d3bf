"""Game of 24: combine four numbers with + - * / to make 24."""

import ast
import itertools
import operator
import re
from collections.abc import Mapping
from fractions import Fraction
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
from .game24_solver import TARGET, Numbers, solution

_OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
# Patterns of the signs in LaTeX and prose, and what Python writes for each.
_SIGNS = {
    r"\\times|\\cdot|[×·]|(?<=[\d) ])x(?=[\d( ])": "*",
    r"\\div|÷": "/",
    "[−–]": "-",
    r"\\(?:left|right|[,;! ()\[\]])|\$": "",
}
_ROUND_BRACKETS = str.maketrans("[]{}", "()()")
# \frac{8}{3}, with no other fraction inside it.
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
# A stretch of text that has only the characters of arithmetic.
_STRETCH = re.compile(r"[\d(][\d ()+*/.-]*")
_LIST_NUMBER = re.compile(r"^\d+[.)] ")
_PUZZLE = re.compile(r"(?:\d{1,4}\s+){3}\d{1,4}")  # 1 3 9 21
_NUMBER_COUNT = 4
_MAX_FRACTION_DEPTH = 3
# These bound the work on a reply that never ends.
_MAX_CHARACTERS = 20_000
_MAX_STRETCHES = 200
_MAX_STRETCH_LENGTH = 200
_ANSWER_FORMAT = "one expression, such as (21 - 9) * (3 - 1)"
# Each example has a number above 20, so it gives away no generated puzzle.
_QUESTION = """Use each of these numbers exactly once, with +, -, *, / and parentheses, to make 24.

Examples:
1 3 9 21: (21 - 9) * (3 - 1)
2 3 4 22: 22 + 2 * (4 - 3)
2 4 5 30: 30 / 2 + 5 + 4
3 3 5 25: (25 / 5 + 3) * 3
2 3 7 28: 28 / 7 * 2 * 3

Numbers: {numbers}"""


class Game24Checker(Checker):
    """Scores 1 for an expression that uses exactly the puzzle's numbers and makes 24, and else 0."""

    def read(self, text: str) -> str | None:
        """Returns the last expression of four numbers; failing that, the last of any."""
        stretches = _STRETCH.findall(_with_python_signs(text))
        parsed = map(_parse_expression, stretches[-_MAX_STRETCHES:])
        expressions = [tree for tree in parsed if tree is not None]
        complete = [tree for tree in expressions if len(_numbers_in(tree)) >= _NUMBER_COUNT]
        candidates = complete or expressions
        return ast.unparse(candidates[-1]) if candidates else None

    def write(self, plan: str) -> str:
        return plan

    def check(self, plan: str, state: Mapping[str, Any]) -> Grade:
        tree = _parse_expression(plan)
        if tree is None or _numbers_in(tree) != sorted(state["numbers"]):
            return Grade(0.0)
        try:
            return Grade(float(_evaluate(tree) == TARGET))
        except (ZeroDivisionError, ValueError):
            return Grade(0.0)


def _with_python_signs(text: str) -> str:
    """Rewrites the signs, fractions and brackets of LaTeX and prose as Python's."""
    for pattern, sign in _SIGNS.items():
        text = re.sub(pattern, sign, text[-_MAX_CHARACTERS:])
    for _ in range(_MAX_FRACTION_DEPTH):
        text = _FRACTION.sub(r"((\1)/(\2))", text)
    return text.translate(_ROUND_BRACKETS)


def _parse_expression(stretch: str) -> ast.BinOp | None:
    """Returns the syntax tree of a stretch of arithmetic, or None if it has no operation."""
    # A stretch takes in the punctuation around it, such as a list's number or the bracket that closes a box.
    text = _LIST_NUMBER.sub("", stretch[:_MAX_STRETCH_LENGTH]).rstrip(" .*(-")
    while text.endswith(")") and text.count(")") > text.count("("):
        text = text[:-1].rstrip()
    while text.startswith("(") and text.count("(") > text.count(")"):
        text = text[1:].lstrip()
    match parse(text):
        case ast.Module(body=[ast.Expr(value=ast.BinOp() as tree)]):
            return tree
    return None


def _numbers_in(tree: ast.AST) -> list[float]:
    """Returns the numbers of an expression, from the lowest."""
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return sorted(value for value in constants if isinstance(value, int | float))


def _evaluate(node: ast.AST) -> Fraction:
    """Returns the exact value of an expression. It raises ValueError for anything but the four operations."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(number)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
            operation = _OPERATIONS[type(sign)]
            return Fraction(operation(_evaluate(left), _evaluate(right)))
    raise ValueError("not arithmetic")


@validate_call
def game24(highest: Annotated[int, Field(ge=4, le=20)] = 13, path: Path | None = None) -> list[Instance]:
    """Returns every solvable puzzle with numbers up to `highest`; or those of a file with the column `Puzzles`."""
    if path:
        puzzles = _read_puzzles(path)
    else:
        puzzles = list(itertools.combinations_with_replacement(range(1, highest + 1), _NUMBER_COUNT))
    checker = Game24Checker()
    instances = []
    for numbers in dict.fromkeys(puzzles):
        if gold := solution(numbers):
            shown = " ".join(map(str, numbers))
            question = _QUESTION.format(numbers=shown)
            problem = Problem(question, _ANSWER_FORMAT, state={"numbers": numbers}, find_plan=checker.find_plan)
            instances.append(Instance(shown, problem, gold))
    dropped = len(puzzles) - len(instances)
    if path and dropped:
        note(f"Left out {dropped} of the {len(puzzles)} puzzles in {path}, which repeat another or have no solution.")
    return instances


def _read_puzzles(path: Path) -> list[Numbers]:
    puzzles = []
    for row in read_rows(path.expanduser(), ["Puzzles"]):
        text = row.required_text("Puzzles")
        if not _PUZZLE.fullmatch(text):
            raise InputError(f"{row.place} is not a puzzle. Write four whole numbers with spaces between them.")
        puzzles.append(tuple(sorted(map(int, text.split()))))
    return puzzles
