"""The helper process that compares answers as mathematics, or works one out. `symbolic_pool` starts it.

Each line in is a JSON list of two texts to compare, or of one to evaluate. Each line out is the outcome in JSON.

math-verify reads the LaTeX and does the algebra. Numbers are compared here instead, at any depth, because it rounds
to six decimal places and so takes any two tiny values for equal.
"""

import contextlib
import json
import logging
import re
import resource
import signal
import sys
from fractions import Fraction
from typing import Any

import sympy
from math_verify import verify

from .number_comparison import same_number
from .quantities import Number
from .symbolic_reading import first_reading, readings_of

_CPU_SECONDS = 5
_MEMORY_BYTES = 8 * 2**30
_DIGITS = 60
# A number with its base: "52_8", "1A_{16}".
_IN_A_BASE = re.compile(r"(?P<digits>\w+(?:\.\w+)?)_\{?(?P<base>\d+)\}?")
# Numbers that stand side by side, as in "3 4", which the LaTeX reader would add up.
_ROW = re.compile(r"(?:^|[=(\[,])\s*-?\d+(?:\s|\\[,; ])+\d{1,2}(?![\d/])")


def compare(gold: str, answer: str) -> bool:
    """Returns whether some reading of the answer equals the likeliest reading of the gold."""
    if _ROW.search(answer):
        return False
    in_a_base = _IN_A_BASE.fullmatch(gold)
    if in_a_base and gold[0].isdigit():
        digits, base = in_a_base.groups()
        return re.sub(r"[{}\s]", "", answer) in (digits, f"{digits}_{base}")
    expected = first_reading(gold)
    if expected is None:
        return False
    return any(_are_equal(_without_repeats(expected), _without_repeats(given)) for given in readings_of(answer))


def evaluate(expression: str) -> str | None:
    """Returns the value of an expression as a decimal, or None unless it is a real number in a float's range."""
    value = first_reading(expression)
    if value is None or not _is_number(value):
        return None
    decimal = value.doit().evalf(_DIGITS)
    return str(decimal) if decimal.is_Float and 1e-300 < abs(decimal) < 1e300 else None


def _without_repeats(value: Any) -> Any:
    """Reduces several spellings of one answer, as in "x + 11 or 11 + x", to that answer."""
    items = _items(value) if isinstance(value, sympy.FiniteSet) else None
    if items and all(_are_equal(items[0], item) for item in items[1:]):
        return items[0]
    return value


def _are_equal(gold: Any, answer: Any) -> bool:
    """Compares two sympy objects or lists: numbers by value, collections item by item, and the rest by math-verify."""
    # An equation that was misread collapses to true or false, and so would equal any other such.
    if isinstance(gold, sympy.logic.boolalg.BooleanAtom):
        return False
    gold, answer = _without_left_sides(gold, answer)
    if _is_number(gold) and _is_number(answer):
        return _same_value(gold, answer)
    if isinstance(gold, sympy.Interval) and isinstance(answer, sympy.Interval):
        same_brackets = (gold.left_open, gold.right_open) == (answer.left_open, answer.right_open)
        return same_brackets and _are_equal(gold.start, answer.start) and _are_equal(gold.end, answer.end)
    gold_items = _items(gold)
    if gold_items is None and isinstance(answer, list) and len(answer) == 1:
        return _are_equal(gold, answer[0])
    answer_items = _items(answer)
    if gold_items is not None and answer_items is not None:
        if len(gold_items) != len(answer_items) or _brackets_disagree(gold, answer):
            return False
        if isinstance(gold, sympy.FiniteSet):
            return _equal_in_any_order(gold_items, answer_items)
        return all(map(_are_equal, gold_items, answer_items))
    if isinstance(gold, list) or isinstance(answer, list):
        return False
    # An answer that shows its sum: "3 + 4 = 7".
    if _is_number(gold) and isinstance(answer, sympy.Eq):
        return _is_number(answer.lhs) and _are_equal(gold, answer.rhs)
    gold = _with_real_symbols(gold)
    answer = _with_real_symbols(answer)
    return bool(verify(gold, answer, float_rounding=12, allow_set_relation_comp=True, timeout_seconds=None))


def _without_left_sides(gold: Any, answer: Any) -> tuple[Any, Any]:
    """Drops the left side of an equation that only names a value, so that "x = 5" can equal "5"."""
    # math-verify compares real solutions, and so takes any two equations that have none for equal.
    if _is_definition(gold) and _is_definition(answer) and gold.lhs == answer.lhs:
        gold = gold.rhs
        answer = answer.rhs
    if isinstance(answer, sympy.Eq) and answer.lhs.is_Symbol and not getattr(gold, "is_Relational", False):
        answer = answer.rhs
    if isinstance(gold, sympy.Eq) and gold.lhs.is_Symbol and _is_number(answer):
        gold = gold.rhs
    return gold, answer


def _is_definition(value: Any) -> bool:
    """Returns whether it is an equation whose left side does not come again on its right, such as y = 2x."""
    return isinstance(value, sympy.Eq) and not value.rhs.has(value.lhs)


def _with_real_symbols(value: Any) -> Any:
    """Gives all symbols the same assumptions, so that the LaTeX reader's `x` and Python's are one symbol."""
    return value.xreplace({symbol: sympy.Symbol(symbol.name, real=True) for symbol in value.free_symbols})


def _items(value: Any) -> list[Any] | None:
    """Returns the items of a matrix, set, tuple or list, or None if the value is no collection."""
    if isinstance(value, sympy.MatrixBase):
        is_vector = 1 in value.shape
        return list(value) if is_vector else value.tolist()
    if isinstance(value, sympy.Interval):
        # The LaTeX reader takes the point (1, 2) for an interval, and the list [1, 2] too.
        return [value.start, value.end] if value.left_open == value.right_open else None
    if isinstance(value, sympy.FiniteSet):
        # The LaTeX reader's sets remember the order in which their items were written.
        return list(getattr(value, "_unsorted_args", value.args))
    return list(value) if isinstance(value, list | sympy.Tuple) else None


def _brackets_disagree(gold: Any, answer: Any) -> bool:
    """Returns whether two collections differ in their brackets. The LaTeX reader makes an interval of a pair."""
    if isinstance(gold, sympy.Interval):
        # A gold [1, 2] needs a list, and a gold (1, 2) anything else.
        has_square_brackets = not gold.left_open
        return has_square_brackets != isinstance(answer, list)
    # [1, 2] is not the set {1, 2}.
    return isinstance(gold, sympy.FiniteSet) and isinstance(answer, sympy.Interval) and not answer.left_open


def _equal_in_any_order(gold_items: list[Any], answer_items: list[Any]) -> bool:
    unpaired = list(answer_items)
    for item in gold_items:
        partner = next((index for index, other in enumerate(unpaired) if _are_equal(item, other)), None)
        if partner is None:
            return False
        del unpaired[partner]
    return True


def _is_number(value: Any) -> bool:
    return isinstance(value, sympy.Expr) and not value.is_Matrix and bool(value.doit().is_number)


def _same_value(gold: Any, answer: Any) -> bool:
    """Compares two numbers. Exact ones must be equal, and decimals as close as `same_number` requires."""
    gold = gold.doit()
    answer = answer.doit()
    if gold == answer:
        return True
    if not (gold.is_finite and answer.is_finite):
        return False
    if gold.has(sympy.Float) or answer.has(sympy.Float):
        return all(map(same_number, _real_and_imaginary(gold), _real_and_imaginary(answer)))
    gap = gold - answer
    # evalf raises its precision until it finds a significant digit, and says so when it never does.
    try:
        return bool(gap.evalf(15, maxn=1_000, strict=True) == 0)
    except sympy.core.evalf.PrecisionExhausted:
        return True


def _real_and_imaginary(value: Any) -> list[Number]:
    return [_as_number(part) for part in value.as_real_imag()]


def _as_number(real: Any) -> Number:
    """Converts a real sympy number. Only one that was written with a decimal point gets a last place."""
    if real.is_Rational:
        return Number(Fraction(real.p, real.q))
    if real.is_Float:
        return Number.from_decimal(repr(float(real)))
    if real.has(sympy.Float):
        return Number.from_decimal(f"{float(real):.17}")
    return Number(Fraction(str(real.evalf(_DIGITS))))


def main() -> None:
    """Answers each line of standard input, within limits on memory and processor time."""
    logging.disable()
    sys.set_int_max_str_digits(0)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    # The first comparison loads the grammar, which should not count against an answer.
    compare(r"\frac{x+1}{2}", "x/2 + 1/2")
    for line in sys.stdin:
        # Processor time, so that a busy machine changes no grade. Unhandled, the signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        texts = json.loads(line)
        try:
            outcome = compare(*texts) if len(texts) == 2 else evaluate(*texts)
        except Exception:
            # sympy raises nearly anything on nonsense, and nonsense is not the gold answer.
            outcome = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    main()
