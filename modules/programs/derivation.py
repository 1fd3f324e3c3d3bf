"""Whether a program computes its result or merely states it, judged from the code that feeds the result.

On held-out programs, most false alarms had dummy constants, and were labelled as placeholders. Most misses wrote the
answer as a fraction, as a date, or as one operation on numbers that are also in the question.
"""

import ast
import re
from collections.abc import Iterable

from ..answers.spelled import SMALL_NUMBERS
from .data_flow import CONTROL_FLOW, PRINTED, Sources, called_name, find_sources, nodes_feeding
from .syntax import names_bound, names_read

# Calls that only spell a value, or change its form.
_CONVERSIONS = {"str", "int", "float", "bool", "list", "tuple", "set", "round", "print", "format", "get", "array"}
_CONVERSIONS |= {"S", "N", "Integer", "Float", "Decimal", "Matrix", "sympify", "simplify", "latex", "evalf", "append"}
# Calls that may be a calculation, or only the way to write a constant such as sqrt(2).
_NOTATION = {"Rational", "Fraction", "sqrt", "complex", "abs", "Abs", "exp", "log", "sin", "cos", "tan"}
_NAMES_IN_CONSTANTS = _CONVERSIONS | _NOTATION | {"pi", "E", "I", "oo"}

# Syntax that always counts as computing.
_COMPUTING_SYNTAX = (ast.Compare, ast.BoolOp, ast.IfExp, ast.comprehension, ast.Lambda, ast.Slice, *CONTROL_FLOW)
# This many operations on bare numbers are more than it takes to write a constant.
_MIN_OPERATIONS_IN_A_CALCULATION = 3
# These bound the time that a huge program can take.
_MAX_NODES = 50_000
_MAX_OPERATIONS = 100

# The comma in 1,000 or, in LaTeX, 1{,}000.
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)(?:,|\{,\})(?=\d{3})")
_NUMBER = re.compile(r"\d{0,300}\.\d{1,300}|\d{1,300}")
_LARGEST_SPELLED_NUMBER = 12


def is_constant(tree: ast.Module, function: str | None, question: str) -> bool:
    """Returns whether the program's result is hard-coded. Where that is in doubt, it counts as computed."""
    sources = find_sources(tree)
    nodes: list[ast.AST] = []
    for node in nodes_feeding(_result_expressions(sources, function), sources):
        if isinstance(node, _COMPUTING_SYNTAX) or len(nodes) == _MAX_NODES:
            return False
        nodes.append(node)
    if not nodes or _count_operations(nodes) > _MAX_OPERATIONS:
        return False

    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    unknown_names = names - names_bound(tree) - _NAMES_IN_CONSTANTS
    if unknown_names or any(_computes(node, sources) for node in nodes):
        return False

    arithmetic = [node for node in nodes if isinstance(node, ast.BinOp) or called_name(node) in _NOTATION]
    is_on_variables = any(names_read(node) & sources.keys() for node in arithmetic)
    return not is_on_variables and not _is_calculation(arithmetic, question)


def _result_expressions(sources: Sources, function: str | None) -> list[ast.AST]:
    """Returns what gives the result: what `function` returns, else the variable `answer`, else the last `print`."""
    last_print = sources.get(PRINTED, [])[-1:]
    return sources.get(function or "") or sources.get("answer") or last_print


def _computes(node: ast.AST, sources: Sources) -> bool:
    """Returns whether a call, a subscript or an operation does more than spell a value or pass one on."""
    match node:
        case ast.Call():
            return _call_computes(node, sources)
        case ast.Subscript(slice=index):
            return not isinstance(index, ast.Constant)
        case ast.BinOp():
            # An operation on an item of some data, as in symbols["a"] * 2.
            return any(isinstance(part, ast.Subscript) or called_name(part) == "get" for part in ast.walk(node))
    return False


def _call_computes(call: ast.Call, sources: Sources) -> bool:
    name = called_name(call)
    if name in sources:
        # The program's own function, called with nothing, only passes on what it returns. That is judged by itself.
        return bool(call.args or call.keywords or not sources[name])
    converts_from_a_base = isinstance(call.func, ast.Name) and name == "int" and len(call.args) == 2
    return converts_from_a_base or name not in _CONVERSIONS | _NOTATION


def _is_calculation(arithmetic: list[ast.AST], question: str) -> bool:
    """Returns whether arithmetic on literal numbers works something out.

    `47 * 12` is a calculation if the question holds such a number, and a way to write a constant if not.
    """
    on_bare_numbers = [node for node in arithmetic if not names_read(node)]
    if any(_count_operations(ast.walk(node)) >= _MIN_OPERATIONS_IN_A_CALCULATION for node in on_bare_numbers):
        return True
    operands = _literal_numbers(arithmetic)
    # Nearly every question has a 1 or a 2 somewhere, so they prove nothing in 1/2 or 2 * pi. They do in 1 + 2.
    evidence = operands - {1, 2}
    is_more_than_a_fraction = any(
        isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Div) for node in on_bare_numbers
    )
    if not evidence and is_more_than_a_fraction:
        evidence = operands
    return bool(evidence & _numbers_in(question))


def _count_operations(nodes: Iterable[ast.AST]) -> int:
    return sum(isinstance(node, ast.BinOp) for node in nodes)


def _literal_numbers(expressions: list[ast.AST]) -> set[float]:
    numbers: set[float] = set()
    for expression in expressions:
        for node in ast.walk(expression):
            if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
                numbers.add(node.value)
    return numbers


def _numbers_in(question: str) -> set[float]:
    """Returns the numbers that a question gives in digits or in words, and as hundredths too if it has a percentage."""
    # "1,000" may be one number or two, so it is read both ways.
    without_separators = _THOUSANDS_SEPARATOR.sub("", question)
    texts = _NUMBER.findall(f"{question} {without_separators}")
    numbers: set[float] = {float(text) if "." in text else int(text) for text in texts}
    if "%" in question:
        numbers |= {number / 100 for number in numbers}
    words = set(re.findall("[a-z]+", question.lower()))
    for value, word in enumerate(SMALL_NUMBERS[: _LARGEST_SPELLED_NUMBER + 1]):
        if word in words:
            numbers.add(value)
    return numbers
