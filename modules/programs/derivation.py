"""Whether a program computes its result or merely states it, judged from the code that feeds the result."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from ..answers.spelled import SMALL_NUMBERS
from .syntax import names_bound, names_read

# Calls that only spell a value, or change its form.
_CONVERSIONS = {"str", "int", "float", "bool", "list", "tuple", "set", "round", "print", "format", "get", "array"}
_CONVERSIONS |= {"S", "N", "Integer", "Float", "Decimal", "Matrix", "sympify", "simplify", "latex", "evalf", "append"}
_NOTATION = {"Rational", "Fraction", "sqrt", "complex", "abs", "Abs", "exp", "log", "sin", "cos", "tan"}
_SPELLINGS = _CONVERSIONS | _NOTATION | {"pi", "E", "I", "oo"}
_PRINTED = "<printed>"
_CONTROL = (ast.For, ast.While, ast.If, ast.Match, ast.Try)
_WORK = (ast.Compare, ast.BoolOp, ast.IfExp, ast.comprehension, ast.Lambda, ast.Slice, *_CONTROL)
_LONG_SUM = 3  # operations on bare numbers, more than it takes to write a constant
# These bound the time that a huge program can take.
_MAX_NODES, _MAX_OPERATIONS = 50_000, 100


def is_constant(tree: ast.Module, function: str | None, question: str) -> bool:
    sources = _sources(tree)
    result = sources.get(function or "") or sources.get("answer") or sources.get(_PRINTED, [])[-1:]
    nodes: list[ast.AST] = []
    for node in _feeding(result, sources):
        if isinstance(node, _WORK) or len(nodes) == _MAX_NODES:
            return False
        nodes.append(node)
    if sum(isinstance(node, ast.BinOp) for node in nodes) > _MAX_OPERATIONS:
        return False
    unknown = {node.id for node in nodes if isinstance(node, ast.Name)} - names_bound(tree) - _SPELLINGS
    if not nodes or unknown or any(_works(node, sources) for node in nodes):
        return False
    arithmetic = [node for node in nodes if isinstance(node, ast.BinOp) or _called(node) in _NOTATION]
    if any(names_read(node) & sources.keys() for node in arithmetic):
        return False
    return not _calculates(arithmetic, question)


def _calculates(arithmetic: list[ast.AST], question: str) -> bool:
    """`47 * 12` is a calculation if the question holds such a number, and a way to write a constant if not."""
    operands = [part.value for node in arithmetic for part in ast.walk(node) if isinstance(part, ast.Constant)]
    written = {operand for operand in operands if isinstance(operand, int | float)}
    plain = [node for node in arithmetic if not names_read(node)]
    if any(sum(isinstance(part, ast.BinOp) for part in ast.walk(node)) >= _LONG_SUM for node in plain):
        return True
    # Nearly every question has a 1 or a 2 somewhere, so they prove nothing in 1/2 or 2 * pi.
    telling = written - {1, 2}
    if any(isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Div) for node in plain):
        telling = telling or written
    return bool(telling & _numbers_in(question))


def _sources(tree: ast.Module) -> dict[str, list[ast.AST]]:
    """For each name, the expressions that give it a value and the innermost branch or loop that each stands in."""
    sources: dict[str, list[ast.AST]] = defaultdict(list)
    pending: list[tuple[ast.AST, str, list[ast.AST]]] = [(tree, "", [])]
    read: set[str] = set()
    owner: dict[str, str] = {}
    while pending:
        node, function, control = pending.pop()
        flows = _flows(node, function)
        read |= {name for value in {value for _, value in flows} for name in names_read(value)}
        for name, value in flows:
            # A value that is replaced before anything reads it feeds nothing.
            if _is_plain_assignment(node) and not control and name not in read and owner.get(name) == function:
                sources[name].clear()
            sources[name] += [*control, value]
            owner[name] = function
        if isinstance(node, ast.FunctionDef):
            function, control = node.name, []
            for name in (function, *(argument.arg for argument in node.args.args)):
                sources.setdefault(name, [])
        elif isinstance(node, _CONTROL) and not _is_main_guard(node):
            control = [node]
        pending += [(child, function, control) for child in reversed(list(ast.iter_child_nodes(node)))]
    return dict(sources)


def _flows(node: ast.AST, function: str) -> list[tuple[str, ast.AST]]:
    match node:
        case ast.Return(value=ast.expr() as value) | ast.Yield(value=ast.expr() as value):
            return [(function, value)]
        case ast.Assign(targets=targets, value=value):
            return [(name, value) for target in targets for name in _names(target)]
        case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target=target, value=value):
            return [(name, value) for name in _names(target)]
        case ast.AugAssign(target=target, op=operator, value=value):
            return [(name, ast.BinOp(ast.Name(name, ast.Load()), operator, value)) for name in _names(target)]
        case ast.For(target=target):
            return [(name, node) for name in _names(target)]
        case ast.Expr(value=ast.Call(func=ast.Name(id="print")) as call):
            return [(_PRINTED, call)]
        case ast.Expr(value=ast.Call() as call):
            # A call made for its effect may change its object or any of its arguments.
            return [(name, call) for part in (call.func, *call.args) for name in _names(part) - {_called(call)}]
    return []


def _feeding(result: list[ast.AST], sources: dict[str, list[ast.AST]]) -> Iterator[ast.AST]:
    pending, seen = list(result), set[str]()
    while pending:
        expression = pending.pop()
        yield from ast.walk(expression)
        for name in names_read(expression) - seen:
            seen.add(name)
            pending += sources.get(name, [])


def _works(node: ast.AST, sources: dict[str, list[ast.AST]]) -> bool:
    match node:
        case ast.Call(args=arguments) if (name := _called(node)) in sources:
            return bool(arguments or node.keywords or not sources[name])
        case ast.Call(func=ast.Name(id="int"), args=[_, _]):
            return True
        case ast.Call():
            return _called(node) not in _CONVERSIONS | _NOTATION
        case ast.Subscript(slice=index):
            return not isinstance(index, ast.Constant)
        case ast.BinOp():
            return any(isinstance(part, ast.Subscript) or _called(part) == "get" for part in ast.walk(node))
    return False


def _called(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id=name)) | ast.Call(func=ast.Attribute(attr=name)):
            return name
    return None


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _is_plain_assignment(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets)


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_read(node.test)


def _numbers_in(question: str) -> set[float]:
    plain = re.sub(r"(?<=\d)(?:,|\{,\})(?=\d{3})", "", question)
    written = re.findall(r"\d{0,300}\.\d{1,300}|\d{1,300}", f"{question} {plain}")
    numbers: set[float] = {float(text) if "." in text else int(text) for text in written}
    words = set(re.findall("[a-z]+", question.lower()))
    spelled = {value for value, word in enumerate(SMALL_NUMBERS[:13]) if word in words}
    return numbers | spelled | ({number / 100 for number in numbers} if "%" in question else set())
