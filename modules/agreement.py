"""Decides whether two answers to a problem mean the same, with no help from the gold answer."""

import math
import re

from .answers.asking import is_english
from .answers.golds import read_gold
from .answers.kinds.gold import Rules
from .answers.named_values import read_named_values
from .problem import Problem

_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")
_WIDER_THAN_ROUNDING = 1e-4  # a relative difference


def agree(
    problem: Problem, first: str | None, second: str | None, *, margin: float = 0.0, tolerance: float = 0.0
) -> bool:
    """Returns whether two answers to a problem mean the same, as 0.5 and 1/2 do. A missing answer agrees with nothing.

    Votes and cascades go by this. `margin` and `tolerance` let numbers differ, as the dataset's keys of those names do.
    """
    if not first or not second:
        return False
    # Plans are written in one set form, so there is nothing to interpret.
    if first == second or problem.find_plan:
        return first == second
    if first.startswith("@") and (named := read_named_values(first)):
        others = read_named_values(second)
        allowances = {"margin": margin, "tolerance": tolerance}
        return named.keys() == others.keys() and all(
            value == others[name] or agree(problem, value, others[name], **allowances) for name, value in named.items()
        )
    if _are_far_apart(first, second, max(margin, tolerance)) and is_english(problem.text):
        return False
    rules = Rules(problem.text, tolerance, margin)
    # Each is tried as the reference, since "(B)" recognises an option's text but the text does not recognise "(B)".
    return read_gold(first, rules).compare(second).right or read_gold(second, rules).compare(first).right


def _are_far_apart(first: str, second: str, allowed_error: float) -> bool:
    """Returns whether both are plain numbers that clearly differ. Reading them in full takes a hundred times as long.

    This holds only in English. Elsewhere, 1.234 may be 1234.
    """
    if not (_PLAIN_NUMBER.fullmatch(first) and _PLAIN_NUMBER.fullmatch(second)):
        return False
    # As labels, such as the numbers of sections, the same digits match whatever stands between them.
    if re.sub(r"\D", "", first) == re.sub(r"\D", "", second):
        return False
    return not math.isclose(float(first), float(second), rel_tol=allowed_error + _WIDER_THAN_ROUNDING)
