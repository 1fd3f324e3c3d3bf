"""Finds an expression that makes 24 of some numbers, in exact arithmetic."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

Numbers = tuple[int, ...]

TARGET = 24


def solution(numbers: Numbers) -> str | None:
    """Returns an expression that makes 24 of four numbers, or None if there is none.

    It works back from 24 through the smaller side, which is far quicker than listing all that four numbers make.
    """
    for left, right in _partitions(numbers):
        if len(left) > 2:
            continue
        needed = _needed_values(left)
        reachable = _reachable_values(right)
        # Sets of the keys reuse their hashes, which for fractions are most of the work.
        common = set(needed) & set(reachable)
        if common:
            value = next(value for value in needed if value in common)
            return needed[value].replace("_", reachable[value])
    return None


def _partitions(numbers: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Yields each way to deal the numbers to a left and a right side, with neither side empty."""
    for goes_left in itertools.product((True, False), repeat=len(numbers)):
        if any(goes_left) and not all(goes_left):
            left = tuple(itertools.compress(numbers, goes_left))
            right = tuple(number for number, is_left in zip(numbers, goes_left, strict=True) if not is_left)
            yield left, right


@cache
def _reachable_values(numbers: Numbers) -> dict[Fraction, str]:
    """Returns each value that these numbers can make, with one way to make it."""
    if len(numbers) == 1:
        return {Fraction(numbers[0]): str(numbers[0])}
    expressions: dict[Fraction, str] = {}
    for left, right in _partitions(numbers):
        pairs = itertools.product(_reachable_values(left).items(), _reachable_values(right).items())
        for (a, a_text), (b, b_text) in pairs:
            expressions[a + b] = f"({a_text} + {b_text})"
            expressions[a - b] = f"({a_text} - {b_text})"
            expressions[a * b] = f"({a_text} * {b_text})"
            if b:
                expressions[a / b] = f"({a_text} / {b_text})"
    return expressions


@cache
def _needed_values(numbers: Numbers) -> dict[Fraction, str]:
    """Returns each value that makes 24 with these numbers, and the expression with `_` in its place."""
    expressions: dict[Fraction, str] = {}
    for value, text in _reachable_values(numbers).items():
        expressions.setdefault(TARGET - value, f"{text} + _")
        expressions.setdefault(value - TARGET, f"{text} - _")
        expressions.setdefault(value + TARGET, f"_ - {text}")
        if value:
            expressions.setdefault(TARGET / value, f"{text} * _")
            expressions.setdefault(value / TARGET, f"{text} / _")
            expressions.setdefault(value * TARGET, f"_ / {text}")
    return expressions
