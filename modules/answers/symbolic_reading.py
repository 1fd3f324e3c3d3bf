"""Reading an answer in LaTeX or in Python's notation as a sympy object. This runs only in the helper process."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import sympy
from latex2sympy2_extended import NormalizationConfig
from math_verify import LatexExtractionConfig, parse

from .python_notation import read_python

# math-verify's removal of units is off, because it also removes variables: 4t would equal 4.
_LATEX_CONFIG = LatexExtractionConfig(
    normalization_config=NormalizationConfig(
        basic_latex=True, units=False, malformed_operators=True, nits=True, boxed="all", equations=False
    )
)
# Spellings that the LaTeX reader does not know, each with its replacement.
_REWRITES = (
    # A closing unit: "5 \text{ cm}^2", "5 square units", "30^\circ"
    (
        r"(?<=[\w})])\s*(?:\\[, ])?\\(?:text|mbox|mathrm)\{\s*(?!or\b|and\b|million|billion|thousand)"
        r"[A-Za-z][A-Za-z ./]+\}(?:\^\{?[23]\}?)?$",
        "",
    ),
    (r"(?<=[\d})]) (?:square |cubic )?(?:units?|cm|inches|feet|meters|degrees|radians)$", ""),
    (r"\^\s*\{?\\circ\}?|°", ""),
    # A thousands separator: "1,\!250", "1{,}250"
    (r",\\!\s*|\{,\}", ""),
    # Roots: "∛2", "√(x+1)", "√2", "2sqrt(3)"
    ("∛", r"\\sqrt[3]"),
    (r"√\s*\(([^()]*)\)", r"\\sqrt{\1}"),
    (r"√\s*(\d+|\w)", r"\\sqrt{\1}"),
    (r"(?<![\\\w])(?<!\*)sqrt\(([^()]*)\)(?!.*[*/])|(?<=\d)sqrt\(([^()]*)\)", r"\\sqrt{\1\2}"),
    # Other signs
    (r"π|(?<=\d) ?pi\b", r"\\pi "),
    ("∞", r"\\infty "),
    ("∪", r"\\cup "),
    (r"≤|⩽|<=|\\leqslant", r"\\le "),
    (r"≥|⩾|>=|\\geqslant", r"\\ge "),
    ("±", r"\\pm "),
    ("[×·]", r"\\cdot "),
    # A root without its braces: "\sqrt[3]2"
    (r"(\\sqrt\[\w+\])\s*(\d+|[a-z]|\\[a-z]+\b(?!\{))", r"\1{\2}"),
    # Extra space between the rows of a matrix: "\\[2pt]"
    (r"(\\\\)\s*\[\s*-?[\d.]+\s*(?:pt|mm|cm|ex|em|in)\s*\]", r"\1 "),
    # The variable of "x \in [1, 2]"
    (r"^[a-z]\s*\\in\b(?!f)", ""),
    # The last separator of "1, 2 and 3"
    (r",?\s*(?:\\text\{\s*and\s*\}|\band\b)", ","),
)
# Signs of Python's notation: "2*x", "sqrt(2)", "oo", "3j", "1e-5", a quoted string.
_PYTHON_NOTATION = re.compile(r"\*|[A-Za-z]{2}[(.]|\b(?:pi|oo|inf|I|EmptySet|Reals)\b|\dj\b|\de[-+]?\d|'")
# "or", "\quad \text{or}", "\lor"
_OR = re.compile(r",?(?:\s|\\[,; ]|\\q?quad)*(?:\\(?:text|mbox|mathrm)\{\s*or\s*\}|\bor\b|\\lor\b|\\vee\b|∨)")
# "x < 2", "x \ge 7", "(7, \infty)"
_INEQUALITY_OR_INFINITY = re.compile(r"[<>≤≥⩽⩾]|\\[lg](?:eq?|t)|\\infty|∞")
# Plain or LaTeX spaces: "\, ", "\quad ".
_OPENING_SPACE = re.compile(r"^(?:\s|\\[,; ]|\\q?quad)+")


def readings_of(text: str) -> Iterator[Any]:
    """Yields each way to read the text, the likeliest first: `[1, 2]` may be an interval or a Python list."""
    union = _read_union(text)
    if union is not None:
        yield union
        return
    looks_like_python = "\\" not in text and _PYTHON_NOTATION.search(text)
    if looks_like_python or text.startswith("[["):
        with contextlib.suppress(Exception):
            yield read_python(text)
            return
    yield from _latex_readings(text)
    if text.startswith(("[", "(")):
        with contextlib.suppress(Exception):
            yield read_python(text)


def first_reading(text: str) -> Any:
    """Returns the likeliest reading of the text, or None if it has none."""
    return next(readings_of(text), None)


def _latex_readings(latex: str) -> Iterator[Any]:
    """Yields what math-verify reads in the text, with `i` as the imaginary unit."""
    for pattern, replacement in _REWRITES:
        latex = re.sub(pattern, replacement, latex)
    # Unboxed, only the first piece would be read: 2\sqrt{2} as 2.
    for parsed in parse(rf"\boxed{{{latex}}}", [_LATEX_CONFIG], "no_fallback", "first_match", parsing_timeout=None):
        yield parsed.xreplace({symbol: sympy.I for symbol in parsed.free_symbols if symbol.name == "i"})


def _read_union(text: str) -> Any:
    """Returns the set that conditions on one variable describe, as in "x < 2 or x > 7", or None for any other text."""
    parts = _OR.split(text)
    if len(parts) < 2 or not _INEQUALITY_OR_INFINITY.search(text):
        return None
    conditions = [first_reading(_OPENING_SPACE.sub("", part)) for part in parts]
    if not all(isinstance(condition, sympy.Set | sympy.And | sympy.Rel) for condition in conditions):
        return None
    variables = {symbol for condition in conditions for symbol in condition.free_symbols}
    if len(variables) > 1:
        return None
    sets = [condition if isinstance(condition, sympy.Set) else condition.as_set() for condition in conditions]
    return sympy.Union(*sets)
