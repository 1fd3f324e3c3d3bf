"""Runs sweeps from Python. Each name is loaded when it is first used, so that the command line starts at once."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import Halt, InputError
    from .reports.results import Results
    from .workflows.calibrate import calibrate
    from .workflows.cascade import cascade
    from .workflows.compare import compare
    from .workflows.import_runs import import_runs
    from .workflows.load import load
    from .workflows.quote import quote
    from .workflows.regrade import regrade
    from .workflows.report import report
    from .workflows.solve import connect
    from .workflows.sweep import sweep

__all__ = [
    "Halt",
    "InputError",
    "Results",
    "calibrate",
    "cascade",
    "compare",
    "connect",
    "import_runs",
    "load",
    "quote",
    "regrade",
    "report",
    "sweep",
]

# The modules of the names that are offered as they are. Each of the others is in the workflow module of its name.
_UNWRAPPED = {"Halt": "errors", "InputError": "errors", "Results": "reports.results", "connect": "workflows.solve"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"{__name__} has no {name}. It offers {', '.join(__all__)}.")
    if name in _UNWRAPPED:
        return _load(_UNWRAPPED[name], name)
    workflow = _load(f"workflows.{name}", name)
    like_a_command = _load("cli.library", "like_a_command")
    return like_a_command(workflow)


def _load(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f".{module}", __name__), name)
