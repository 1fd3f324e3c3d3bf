"""The paper's style rules for programs. Breaches are counted, never punished."""

import ast
import sys
from collections.abc import Collection

from ..programs.syntax import imported_packages, names_read, parse

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "sympy"}


def style_breaches(code: str, packages: Collection[str] = ()) -> dict[str, float]:
    """Returns a metric for each rule: 1 if the program breaks it, else 0. It is empty if there is no valid program."""
    tree = parse(code)
    if not code or tree is None:
        return {}
    nodes = list(ast.walk(tree))
    breaches = {
        "recursion": any(isinstance(node, ast.FunctionDef) and node.name in names_read(node) for node in nodes),
        "list_comprehension": any(isinstance(node, ast.ListComp) for node in nodes),
        "no_comments": "#" not in code,
        "no_prints": "print" not in names_read(tree),
        "other_library": bool(imported_packages(tree) - {*_LIBRARIES, *packages}),
    }
    return {f"style/{rule}": float(broken) for rule, broken in breaches.items()}
