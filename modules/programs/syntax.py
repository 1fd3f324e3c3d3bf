"""Reading Python without running it."""

import ast
import builtins
import threading

# Python 3.11 and 3.12 share the parser's depth counter between threads, and raise SystemError when two overlap.
_parsing = threading.Lock()


def parse(code: str) -> ast.Module | None:
    """The syntax tree; None if the text is not Python."""
    try:
        with _parsing:
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def names_bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                names.add(name)
            case ast.alias(name=module, asname=alias):
                names.add(alias or module.partition(".")[0])
    return names


def names_read(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def is_whole(code: str) -> bool:
    """Whether it could be a program and not an excerpt: it gives a result, and defines the names that it uses."""
    if (tree := parse(code)) is None:
        return False
    bound, read = names_bound(tree), names_read(tree)
    return ("answer" in bound or "print" in read) and ("*" in bound or read <= bound | vars(builtins).keys())


def imported_packages(tree: ast.AST) -> set[str]:
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}
