"""The helper process that compares answers as mathematics, or works one out. Each line in and out is JSON.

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
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy
from latex2sympy2_extended import NormalizationConfig
from math_verify import LatexExtractionConfig, parse, verify

from .python_notation import read_python
from .quantities import Number, same_number

CPU_SECONDS = 5
_MEMORY_BYTES = 8 << 30
_DIGITS = 60
# Its removal of units also removes variables: 4t would equal 4.
_LATEX = LatexExtractionConfig(
    normalization_config=NormalizationConfig(
        basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="all", equations=False
    )
)
_REWRITES = (
    (
        r"(?<=[\w})])\s*(?:\\[, ])?\\(?:text|mbox|mathrm)\{\s*(?!or\b|and\b|million|billion|thousand)"
        r"[A-Za-z][A-Za-z ./]+\}(?:\^\{?[23]\}?)?$",
        "",
    ),
    (r"(?<=[\d})]) (?:square |cubic )?(?:units?|cm|inches|feet|meters|degrees|radians)$", ""),
    (r"\^\s*\{?\\circ\}?|°", ""),
    (r",\\!\s*|\{,\}", ""),
    ("∛", r"\\sqrt[3]"),
    (r"√\s*\(([^()]*)\)", r"\\sqrt{\1}"),
    (r"√\s*(\d+|\w)", r"\\sqrt{\1}"),
    (r"(?<![\\\w])(?<!\*)sqrt\(([^()]*)\)(?!.*[*/])|(?<=\d)sqrt\(([^()]*)\)", r"\\sqrt{\1\2}"),
    (r"π|(?<=\d) ?pi\b", r"\\pi "),
    ("∞", r"\\infty "),
    ("∪", r"\\cup "),
    (r"≤|⩽|<=|\\leqslant", r"\\le "),
    (r"≥|⩾|>=|\\geqslant", r"\\ge "),
    ("±", r"\\pm "),
    ("[×·]", r"\\cdot "),
    (r"(\\sqrt\[\w+\])\s*(\d+|[a-z]|\\[a-z]+\b(?!\{))", r"\1{\2}"),
    (r"(\\\\)\s*\[\s*-?[\d.]+\s*(?:pt|mm|cm|ex|em|in)\s*\]", r"\1 "),
    (r"^[a-z]\s*\\in\b(?!f)", ""),
    (r",?\s*(?:\\text\{\s*and\s*\}|\band\b)", ","),
)
_BASE = re.compile(r"(\w+(?:\.\w+)?)_\{?(\d+)\}?")
_OR = re.compile(r",?(?:\s|\\[,; ]|\\q?quad)*(?:\\(?:text|mbox|mathrm)\{\s*or\s*\}|\bor\b|\\lor\b|\\vee\b|∨)")
# The LaTeX reader adds up numbers that stand side by side.
_ROW = re.compile(r"(?:^|[=(\[,])\s*-?\d+(?:\s|\\[,; ])+\d{1,2}(?![\d/])")


def compare(gold: str, answer: str) -> bool:
    if _ROW.search(answer):
        return False
    if (based := _BASE.fullmatch(gold)) and gold[0].isdigit():
        return re.sub(r"[{}\s]", "", answer) in (based[1], f"{based[1]}_{based[2]}")
    wanted = next(_readings(gold), None)
    return wanted is not None and any(_same(_one_form(wanted), _one_form(given)) for given in _readings(answer))


def evaluate(expression: str) -> str | None:
    """Its value as a decimal; None unless it is a real number."""
    value = next(_readings(expression), None)
    if value is None or not _is_number(value):
        return None
    decimal = value.doit().evalf(_DIGITS)
    return str(decimal) if decimal.is_Float and 1e-300 < abs(decimal) < 1e300 else None


def _one_form(value: Any) -> Any:
    """Several spellings of one answer, as in "x + 11 or 11 + x", are that answer."""
    items = _items(value) if isinstance(value, sympy.FiniteSet) else None
    return items[0] if items and all(_same(items[0], item) for item in items[1:]) else value


def _readings(text: str) -> Iterator[Any]:
    """`[1, 2]` may be an interval or a Python list, so an answer can have two."""
    if (union := _union(text)) is not None:
        yield union
        return
    looks_like_python = "\\" not in text and re.search(
        r"\*|[A-Za-z]{2}[(.]|\b(?:pi|oo|inf|I|EmptySet|Reals)\b|\dj\b|\de[-+]?\d|'", text
    )
    if looks_like_python or text.startswith("[["):
        with contextlib.suppress(Exception):
            yield read_python(text)
            return
    latex = text
    for pattern, replacement in _REWRITES:
        latex = re.sub(pattern, replacement, latex)
    # Unboxed, only the first piece would be read: 2\sqrt{2} as 2.
    for parsed in parse(rf"\boxed{{{latex}}}", [_LATEX], "no_fallback", "first_match", parsing_timeout=None):
        yield parsed.xreplace({symbol: sympy.I for symbol in parsed.free_symbols if symbol.name == "i"})
    if text.startswith(("[", "(")):
        with contextlib.suppress(Exception):
            yield read_python(text)


def _union(text: str) -> Any:
    """The set that conditions on one variable describe, as in "x < 2 or x > 7"; None for any other text."""
    parts = _OR.split(text)
    if len(parts) < 2 or not re.search(r"[<>≤≥⩽⩾]|\\[lg](?:eq?|t)|\\infty|∞", text):
        return None
    readings: list[Any] = [next(_readings(re.sub(r"^(?:\s|\\[,; ]|\\q?quad)+", "", part)), None) for part in parts]
    if not all(isinstance(part, sympy.Set | sympy.And | sympy.Rel) for part in readings):
        return None
    if len(set().union(*(part.free_symbols for part in readings))) > 1:
        return None
    return sympy.Union(*(part if isinstance(part, sympy.Set) else part.as_set() for part in readings))


def _same(gold: Any, answer: Any) -> bool:
    # An equation that was misread collapses to true or false, and so would equal any other such.
    if isinstance(gold, sympy.logic.boolalg.BooleanAtom):
        return False
    # math-verify compares real solutions, and so takes any two equations that have none for equal.
    if _is_definition(gold) and _is_definition(answer) and gold.lhs == answer.lhs:
        gold, answer = gold.rhs, answer.rhs
    if isinstance(answer, sympy.Eq) and answer.lhs.is_Symbol and not getattr(gold, "is_Relational", False):
        answer = answer.rhs
    if isinstance(gold, sympy.Eq) and gold.lhs.is_Symbol and _is_number(answer):
        gold = gold.rhs
    if _is_number(gold) and _is_number(answer):
        return _same_value(gold, answer)
    if isinstance(gold, sympy.Interval) and isinstance(answer, sympy.Interval):
        same_ends = (gold.left_open, gold.right_open) == (answer.left_open, answer.right_open)
        return same_ends and _same(gold.start, answer.start) and _same(gold.end, answer.end)
    if isinstance(answer, list) and len(answer) == 1 and _items(gold) is None:
        return _same(gold, answer[0])
    wanted, given = _items(gold), _items(answer)
    if wanted is not None and given is not None:
        return _same_items(gold, wanted, answer, given)
    if isinstance(gold, list) or isinstance(answer, list):
        return False
    if _is_number(gold) and isinstance(answer, sympy.Eq):
        return _is_number(answer.lhs) and _same(gold, answer.rhs)
    return bool(
        verify(_plain(gold), _plain(answer), float_rounding=12, allow_set_relation_comp=True, timeout_seconds=None)
    )


def _is_definition(value: Any) -> bool:
    return isinstance(value, sympy.Eq) and not value.rhs.has(value.lhs)


def _plain(value: Any) -> Any:
    """Symbols without assumptions, so that the two readers' `x` is one symbol."""
    return value.xreplace({symbol: sympy.Symbol(symbol.name, real=True) for symbol in value.free_symbols})


def _items(value: Any) -> list[Any] | None:
    if isinstance(value, sympy.MatrixBase):
        return list(value) if 1 in value.shape else value.tolist()
    if isinstance(value, sympy.Interval):
        # The LaTeX reader takes the point (1, 2) for an interval, and the list [1, 2] too.
        return [value.start, value.end] if value.left_open == value.right_open else None
    if isinstance(value, sympy.FiniteSet):
        return list(getattr(value, "_unsorted_args", value.args))
    return list(value) if isinstance(value, list | sympy.Tuple) else None


def _same_items(gold: Any, wanted: list[Any], answer: Any, given: list[Any]) -> bool:
    if len(wanted) != len(given):
        return False
    if isinstance(gold, sympy.Interval) and not gold.left_open and not isinstance(answer, list):
        return False
    if isinstance(gold, sympy.Interval) and isinstance(answer, list) and gold.left_open:
        return False
    if not isinstance(gold, sympy.FiniteSet):
        return all(map(_same, wanted, given))
    if isinstance(answer, sympy.Interval) and not answer.left_open:
        return False
    for item in wanted:
        match = next((index for index, other in enumerate(given) if _same(item, other)), None)
        if match is None:
            return False
        del given[match]
    return True


def _is_number(value: Any) -> bool:
    return isinstance(value, sympy.Expr) and not value.is_Matrix and bool(value.doit().is_number)


def _same_value(gold: Any, answer: Any) -> bool:
    gold, answer = gold.doit(), answer.doit()
    if gold == answer or not (gold.is_finite and answer.is_finite):
        return bool(gold == answer)
    if gold.has(sympy.Float) or answer.has(sympy.Float):
        return all(map(same_number, _parts(gold), _parts(answer)))
    gap = gold - answer
    # evalf raises its precision until it finds a significant digit, and says so when it never does.
    try:
        return bool(gap.evalf(15, maxn=1_000, strict=True) == 0)
    except sympy.core.evalf.PrecisionExhausted:
        return True


def _parts(value: Any) -> list[Number]:
    """The real and the imaginary part."""
    parts = []
    for part in value.as_real_imag():
        if part.is_Rational:
            parts.append(Number(Fraction(part.p, part.q)))
        elif part.has(sympy.Float):
            parts.append(Number.of_decimal(f"{float(part):.17}" if not part.is_Float else repr(float(part))))
        else:
            parts.append(Number(Fraction(str(part.evalf(_DIGITS)))))
    return parts


def main() -> None:
    logging.disable()
    sys.set_int_max_str_digits(0)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    # The first comparison loads the grammar, which should not count against an answer.
    compare(r"\frac{x+1}{2}", "x/2 + 1/2")
    for line in sys.stdin:
        # Processor time, so that a busy machine changes no verdict. Unhandled, the signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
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
