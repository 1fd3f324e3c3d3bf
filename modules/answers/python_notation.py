"""Answers as Python and sympy print them, such as `2*sqrt(3)/3`. The text is never evaluated as code."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

import sympy

from ..programs.syntax import parse

_FUNCTIONS = """Abs And Complement Eq FiniteSet Interval Matrix Max Min Ne Or Rational Union acos asin atan binomial
    cbrt ceiling cos cosh cot csc exp factorial floor log sec sin sinh sqrt tan tanh""".split()
_CALLABLE: dict[str, Callable[..., Any]] = {name: getattr(sympy, name) for name in _FUNCTIONS} | {
    "Fraction": sympy.Rational,
    "abs": sympy.Abs,
    "ln": sympy.log,
    "float64": lambda value: value,
    "int64": lambda value: value,
    "open": sympy.Interval.open,
    "Lopen": sympy.Interval.Lopen,
    "Ropen": sympy.Interval.Ropen,
}
_CONSTANTS = {"pi": sympy.pi, "E": sympy.E, "e": sympy.E, "I": sympy.I, "i": sympy.I, "oo": sympy.oo, "inf": sympy.oo}
_CONSTANTS |= {"EmptySet": sympy.EmptySet, "Reals": sympy.Interval(-sympy.oo, sympy.oo)}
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
    """The sympy object that `text` spells; a list stays a list. Raises ValueError for any other text."""
    # Python would read 52_8, which is in base 8, as 528.
    tree = None if re.search(r"\d_\d|#", text) else parse(text.replace("^", "**"))
    match tree:
        case ast.Module(body=[ast.Expr(value=ast.Tuple(elts=items, col_offset=0))]) if not text.startswith("("):
            return sympy.FiniteSet(*map(_convert, items))
        case ast.Module(body=[ast.Expr(value=expression)]):
            return _convert(expression)
    raise ValueError(text)


def _convert(node: ast.expr) -> Any:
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
            return _OPERATORS[type(sign)](_convert(operand))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_convert(left), _convert(right))
        case ast.Call(ast.Name(id=name) | ast.Attribute(attr=name), arguments, []) if name in _CALLABLE:
            return _CALLABLE[name](*map(_convert, arguments))
        case ast.Tuple(elts=items):
            return sympy.Tuple(*map(_convert, items))
        case ast.Set(elts=items):
            return sympy.FiniteSet(*map(_convert, items))
        case ast.List(elts=items):
            return [_convert(item) for item in items]
    raise ValueError(ast.dump(node))
