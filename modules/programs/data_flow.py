"""Tracing which parts of a program feed a value, without running it.

The tracing is rough: it goes by names alone, so two variables with one name in different functions count as one.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from .syntax import names_read

# For each name, the expressions that give it a value, and the innermost branch or loop that each stands in.
# A function's sources are what it returns or yields.
Sources = dict[str, list[ast.AST]]

PRINTED = "<printed>"  # the name whose sources are the calls of `print`
CONTROL_FLOW = (ast.For, ast.While, ast.If, ast.Match, ast.Try)


def find_sources(tree: ast.Module) -> Sources:
    """Returns the sources of every name that the program gives a value to, or defines as a function or parameter."""
    sources: Sources = defaultdict(list)
    read_so_far: set[str] = set()
    last_set_in: dict[str, str] = {}  # the function that last gave each name a value
    # Each node comes with the name of the function that it stands in, and its innermost branch or loop.
    pending: list[tuple[ast.AST, str, ast.AST | None]] = [(tree, "", None)]
    while pending:
        node, function, control = pending.pop()
        assignments = _assignments(node, function)
        for value in {value for _, value in assignments}:
            read_so_far |= names_read(value)
        for name, value in assignments:
            # A value that is replaced before anything reads it feeds nothing.
            always_replaces = _is_plain_assignment(node) and control is None and last_set_in.get(name) == function
            if always_replaces and name not in read_so_far:
                sources[name].clear()
            if control is not None:
                sources[name].append(control)
            sources[name].append(value)
            last_set_in[name] = function

        if isinstance(node, ast.FunctionDef):
            function = node.name
            control = None
            sources.setdefault(function, [])
            for parameter in node.args.args:
                sources.setdefault(parameter.arg, [])
        elif isinstance(node, CONTROL_FLOW) and not _is_main_guard(node):
            control = node
        # Reversed, so that the children come off the stack in the order of the source.
        children = reversed(list(ast.iter_child_nodes(node)))
        pending += [(child, function, control) for child in children]
    return dict(sources)


def nodes_feeding(expressions: list[ast.AST], sources: Sources) -> Iterator[ast.AST]:
    """Yields every node of these expressions, and of the sources of each name that they read, however indirectly."""
    pending = list(expressions)
    seen: set[str] = set()
    while pending:
        expression = pending.pop()
        yield from ast.walk(expression)
        for name in names_read(expression) - seen:
            seen.add(name)
            pending += sources.get(name, [])


def called_name(node: ast.AST) -> str | None:
    """Returns `f` for a call such as `f(x)` or `module.f(x)`, and None for any other node."""
    match node:
        case ast.Call(func=ast.Name(id=name)) | ast.Call(func=ast.Attribute(attr=name)):
            return name
    return None


def _assignments(node: ast.AST, function: str) -> list[tuple[str, ast.AST]]:
    """Returns each name that a node in this `function` may give a value to, with what the value comes from."""
    match node:
        case ast.Return(value=ast.expr() as value) | ast.Yield(value=ast.expr() as value):
            return [(function, value)]
        case ast.Assign(targets=targets, value=value):
            return [(name, value) for target in targets for name in _names_in(target)]
        case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target=target, value=value):
            return [(name, value) for name in _names_in(target)]
        case ast.AugAssign(target=target, op=operator, value=value):
            # `x += 1` is read as `x = x + 1`.
            return [(name, ast.BinOp(ast.Name(name, ast.Load()), operator, value)) for name in _names_in(target)]
        case ast.For(target=target):
            return [(name, node) for name in _names_in(target)]
        case ast.Expr(value=ast.Call(func=ast.Name(id="print")) as call):
            return [(PRINTED, call)]
        case ast.Expr(value=ast.Call() as call):
            return [(name, call) for name in _names_changed_by(call)]
    return []


def _names_changed_by(call: ast.Call) -> Iterator[str]:
    """Yields the names that a call made for its effect may change: those of its object and of its arguments."""
    for part in (call.func, *call.args):
        yield from _names_in(part) - {called_name(call)}


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _is_plain_assignment(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and all(isinstance(target, ast.Name) for target in node.targets)


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_read(node.test)
