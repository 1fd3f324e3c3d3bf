"""Reading answers as Python and sympy print them, such as `2*sqrt(3)/3`. The text is never evaluated as code."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import sympy

from ..programs.syntax import parse

_SYMPY_NAMES = """Abs And Complement Eq FiniteSet Interval Matrix Max Min Ne Or Rational Union acos asin atan binomial
    cbrt ceiling cos cosh cot csc exp factorial floor log sec sin sinh sqrt tan tanh""".split()
# The only functions that an answer may call. A method is found by its last name: `Interval.open`, `np.float64`.
_FUNCTIONS: dict[str, Callable[..., Any]] = {name: getattr(sympy, name) for name in _SYMPY_NAMES} | {
    "Fraction": sympy.Rational,
    "abs": sympy.Abs,
    "ln": sympy.log,
    "float64": lambda value: value,
    "int64": lambda value: value,
    "open": sympy.Interval.open,
    "Lopen": sympy.Interval.Lopen,
    "Ropen": sympy.Interval.Ropen,
}
_CONSTANTS = {
    "pi": sympy.pi,
    "E": sympy.E,
    "e": sympy.E,
    "I": sympy.I,
    "i": sympy.I,
    "oo": sympy.oo,
    "inf": sympy.oo,
    "EmptySet": sympy.EmptySet,
    "Reals": sympy.Interval(-sympy.oo, sympy.oo),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.BitAnd: sympy.And,
    ast.BitOr: sympy.Or,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: sympy.Lt,
    ast.LtE: sympy.Le,
    ast.Gt: sympy.Gt,
    ast.GtE: sympy.Ge,
}


def read_python(text: str) -> Any:
    """Returns the sympy object that `text` spells; a list stays a list. Raises ValueError for any other text."""
    # Python would read 52_8, which is in base 8, as 528, and would drop all that follows a #.
    if re.search(r"\d_\d|#", text):
        raise ValueError(text)
    match parse(text.replace("^", "**")):
        # Items with no brackets around them, as in "1, 2", are a set.
        case ast.Module(body=[ast.Expr(value=ast.Tuple(elts=items, col_offset=0))]) if not text.startswith("("):
            return sympy.FiniteSet(*map(_to_sympy, items))
        case ast.Module(body=[ast.Expr(value=expression)]):
            return _to_sympy(expression)
    raise ValueError(text)


def _to_sympy(node: ast.expr) -> Any:
    """Builds the sympy object for a syntax tree. Raises ValueError for any syntax that is not listed here."""
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return sympy.Integer(value)
        case ast.Constant(value=float(value)):
            return sympy.Float(repr(value))
        case ast.Constant(value=complex() as value):
            return sympy.Float(repr(value.imag)) * sympy.I
        case ast.Constant(value=str(text)):
            return read_python(text)
        case ast.Name(id=name):
            return _CONSTANTS.get(name, sympy.Symbol(name.lower()))
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_to_sympy(operand))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_to_sympy(left), _to_sympy(right))
        case ast.Call(ast.Name(id=name) | ast.Attribute(attr=name), arguments, []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(_to_sympy, arguments))
        case ast.Tuple(elts=items):
            return sympy.Tuple(*map(_to_sympy, items))
        case ast.Set(elts=items):
            return sympy.FiniteSet(*map(_to_sympy, items))
        case ast.List(elts=items):
            return [_to_sympy(item) for item in items]
    raise ValueError(ast.dump(node))
