"""Write docs/api.md from the docstrings of the public names. Run it as `python docs/make_api.py`."""

import ast
import inspect
import re
from pathlib import Path

from thinkrun import modules, pipeline
from thinkrun.pipeline import grading, tasks
from thinkrun.pipeline.analysis.loss import Loss
from thinkrun.pipeline.reports.gate import Flip, Gate, Side
from thinkrun.pipeline.reports.verdict import CascadeOffer, Standing, Verdict
from thinkrun.pipeline.workflows.calibrate import Calibration
from thinkrun.pipeline.workflows.cascade import CascadeFit
from thinkrun.pipeline.workflows.quote import Quote
from thinkrun.pipeline.workflows.report import Report

PAGE = Path(__file__).with_name("api.md")
OPENING = """# Python reference

[From Python](python.md) and [Add a strategy, dataset or grader](extending.md) show these names in use.
`python docs/make_api.py` writes this page from their docstrings."""
RETURNED = [
    pipeline.Results,
    Quote,
    Calibration,
    Report,
    Verdict,
    Standing,
    Loss,
    CascadeOffer,
    CascadeFit,
    Gate,
    Side,
    Flip,
]
BASES = (modules.Strategy, modules.Learner)


def sections() -> dict[str, dict[str, object]]:
    """Under each title, the objects by the path that imports them. One that is only returned has no path."""

    def exported(*packages):
        return {f"{one.__name__}.{name}": getattr(one, name) for one in packages for name in sorted(one.__all__)}

    return {
        "Workflows": {path: one for path, one in exported(pipeline).items() if inspect.isfunction(one)},
        "What they return or raise": {path: one for path, one in exported(pipeline).items() if inspect.isclass(one)}
        | {one.__name__: one for one in RETURNED[1:]},
        "Strategies": {path: one for path, one in exported(modules).items() if is_strategy(one)},
        "Parts of a strategy": {path: one for path, one in exported(modules).items() if not is_strategy(one)},
        "Datasets and graders": exported(tasks, grading),
    }


def is_strategy(thing) -> bool:
    return inspect.isclass(thing) and issubclass(thing, BASES) and thing not in BASES


def source(thing) -> ast.ClassDef | ast.FunctionDef:
    """Signatures are read from the source, where a type still has the short name that it was given."""
    return ast.parse(inspect.getsource(thing)).body[0]


def written(annotation: ast.expr) -> str:
    return ast.unparse(annotation).strip("'")


def call(name: str, arguments: list[str], returns: ast.expr | None = None, width: int = 100) -> str:
    ending = f") -> {written(returns)}" if returns else ")"
    line = f"{name}({', '.join(arguments)}{ending}"
    return line if len(line) <= width else "".join([f"{name}(\n", *(f"    {one},\n" for one in arguments), ending])


def parameters(function: ast.FunctionDef) -> list[str]:
    listed = re.split(r", (?![^\[(]*[\])])", ast.unparse(function.args))
    return [one.replace("=", " = ", 1) for one in listed if one not in ("self", "cls", "")]


def field(node: ast.AnnAssign) -> str:
    text = re.sub(r"field\(default_factory=(\w+).*", r"\1()", ast.unparse(node))
    return re.sub(r"field\(default=([^,)]+).*", r"\1", text)


def prose(docstring: str | None) -> str:
    """`Args:` and the like become lists."""
    text = re.sub(r"\n {8}", " ", docstring or "")
    return re.sub(r"(?m)^ {4}(\w+): ", r"- `\1`: ", re.sub(r"(?m)^(Args|Attributes|Raises):$", r"\1:\n", text))


def member(node: ast.FunctionDef) -> str:
    if any("property" in ast.unparse(one) for one in node.decorator_list):
        shown = f"{node.name}: {written(node.returns)}"
    else:
        shown = call(node.name, parameters(node), node.returns, width=999)
    return f"- `{shown}`: {' '.join((ast.get_docstring(node) or '').split())}".removesuffix(": ")


def entry(path: str, thing) -> str:
    node, (package, _, name), members = source(thing), path.rpartition("."), []
    if inspect.isclass(thing):
        kinds = [source(kind) for kind in thing.__mro__ if kind.__module__.startswith("thinkrun.")]
        body = [one for kind in kinds for one in kind.body]
        built_by = next((one for one in body if getattr(one, "name", "") == "__init__"), None)
        fields = [field(one) for one in body if isinstance(one, ast.AnnAssign)]
        arguments = parameters(built_by) if built_by else fields * hasattr(thing, "__dataclass_fields__")
        signature = call(name, arguments) if thing not in RETURNED and (arguments or is_strategy(thing)) else ""
        own = [] if is_strategy(thing) else node.body if issubclass(thing, BASES) else body
        members = [member(one) for one in own if isinstance(one, ast.FunctionDef) and one.name[0] != "_"]
    else:
        kinds, signature = [node], call(name, parameters(node), node.returns)
    code = "\n\n".join(filter(None, [package and f"from {package} import {name}", signature]))
    # A dataset's World extends the simulator of the same name, which has no entry of its own.
    texts = [prose(ast.get_docstring(one)) for one in kinds if one.name == name]
    parts = [f"### {name}", code and f"```python\n{code}\n```", *texts]
    return "\n\n".join(filter(None, [*parts, members and "Methods and properties:", "\n".join(members)]))


def page() -> str:
    listed, parts = sections(), [OPENING]
    for title, things in listed.items():
        names = [path.rpartition(".")[2] for path in things]
        parts.append(f"**{title}:** " + ", ".join(f"[{name}](#{name.lower()}{again(name)})" for name in names))
    for title, things in listed.items():
        parts += [f"## {title}", *[modules.__doc__.partition("\n\n")[2].strip()] * (title == "Strategies")]
        parts += [entry(path, thing) for path, thing in things.items()]
    return "\n\n".join(parts) + "\n"


def again(name: str) -> str:
    """Anchors ignore case, so that of `Quote` is numbered after that of `quote`."""
    return "-1" * (name[0].isupper() and name.lower() in pipeline.__all__)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
