"""Sweeps from Python. Each name is loaded when it is first used, so that the command line starts at once."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import Halt, InputError
    from .reports.results import Results
    from .workflows.calibrate import calibrate
    from .workflows.load import load
    from .workflows.quote import quote
    from .workflows.regrade import regrade
    from .workflows.report import report
    from .workflows.solve import connect
    from .workflows.sweep import sweep

__all__ = ["Halt", "InputError", "Results", "calibrate", "connect", "load", "quote", "regrade", "report", "sweep"]

_HOMES = {"Halt": "errors", "InputError": "errors", "Results": "reports.results", "connect": "workflows.solve"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"{__name__} has no {name}. It offers {', '.join(__all__)}.")
    found = getattr(importlib.import_module(f".{_HOMES.get(name, f'workflows.{name}')}", __name__), name)
    return found if name in _HOMES else importlib.import_module(".cli.library", __name__).shown(found)
