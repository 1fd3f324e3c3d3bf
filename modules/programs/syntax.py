"""Reading Python without running it."""

import ast
import builtins
import threading

# Python 3.11 and 3.12 share the parser's depth counter between threads, and raise SystemError when two overlap.
_parsing = threading.Lock()


def parse(code: str) -> ast.Module | None:
    """Returns the syntax tree, or None if the text is not Python."""
    try:
        with _parsing:
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def names_bound(tree: ast.AST) -> set[str]:
    """Returns the names that the code assigns, defines or imports, in any scope. A star import gives `*`."""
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
    """Returns the names whose values the code uses, in any scope."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def is_whole(code: str) -> bool:
    """Returns whether the code could be a program and not an excerpt: it gives a result, and defines what it uses."""
    tree = parse(code)
    if tree is None:
        return False
    bound = names_bound(tree)
    read = names_read(tree)
    gives_a_result = "answer" in bound or "print" in read
    has_star_import = "*" in bound
    undefined = read - bound - vars(builtins).keys()
    return gives_a_result and (has_star_import or not undefined)


def imported_packages(tree: ast.AST) -> set[str]:
    """Returns the top-level packages that the code imports, such as `scipy` for `scipy.optimize`."""
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.append(node.module)
    return {module.partition(".")[0] for module in modules}
