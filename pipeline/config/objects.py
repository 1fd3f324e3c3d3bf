"""The fingerprint of an object that has no config file, and perhaps no source file: its state and its code."""

import dis
import functools
import re
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

import dspy
import joblib

from ..engine.settings import Budget
from ..storage import digest

# DSPy's bookkeeping, which changes with each call, and the prompts, which have a digest of their own.
_NO_BEARING = {"history", "callbacks", "traces", "train", "stage", "signature", "_compiled", "lm"}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))


def as_settings(thing: object) -> dict[str, Any]:
    """Its class, its plain attributes and the budgets of its parts, to be shown as params; and a digest of all."""
    parts = thing.named_sub_modules() if isinstance(thing, dspy.Module) else ()
    budgets = {name: vars(part)[name] for _, part in parts for name in Budget.model_fields if name in vars(part)}
    plain = {name: value for name, value in (budgets | _attributes(thing)).items() if isinstance(value, int | float)}
    return {"class": type(thing).__qualname__, **plain, "digest": digest(list(_traits(thing, {})))[:16]}


def _attributes(thing: object) -> dict[str, Any]:
    is_dspys = any(kind.__module__.startswith("dspy.") for kind in type(thing).__mro__)
    skipped = _NO_BEARING if hasattr(thing, "signature") else {"history", "callbacks", "_compiled"} if is_dspys else ()
    return {name: value for name, value in getattr(thing, "__dict__", {}).items() if name not in skipped}


def _traits(thing: Any, seen: dict[int, object]) -> Iterator[object]:
    if thing is None or isinstance(thing, str | bytes | int | float | re.Pattern):
        yield repr(getattr(thing, "pattern", thing))
    elif isinstance(thing, set | frozenset):
        yield sorted(digest(list(_traits(item, dict(seen)))) for item in thing)
    elif isinstance(thing, tuple | list | dict):
        if id(thing) not in seen or isinstance(thing, tuple):
            seen[id(thing)] = thing
            items = thing.items() if isinstance(thing, dict) else thing
            yield [list(_traits(item, seen)) for item in items]
    elif id(thing) not in seen:
        seen[id(thing)] = thing
        yield from _traits(_parts(thing), seen)


def _parts(thing: Any) -> Any:
    if isinstance(thing, types.CodeType):
        return thing.co_code, thing.co_consts, thing.co_names
    if isinstance(thing, types.ModuleType | types.FunctionType | type) and not _is_own(thing):
        return thing.__name__
    if isinstance(thing, dspy.SignatureMeta):
        return thing.instructions, [(name, repr(field)) for name, field in thing.fields.items()]
    if isinstance(thing, types.FunctionType):
        used = {name: thing.__globals__[name] for name in _names(thing.__code__) if name in thing.__globals__}
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, thing.__closure__, used
    if isinstance(thing, types.ModuleType | type):
        own = {name: value for name, value in vars(thing).items() if _is_part(name, value)}
        return thing.__name__, getattr(thing, "__bases__", ()), own
    for wrapper, held in _WRAPPERS.items():
        if isinstance(thing, wrapper):
            return [getattr(thing, name) for name in held]
    if _is_own(type(thing)) or type(thing).__module__.startswith(("thinkrun.", "dspy.")):
        return type(thing), _attributes(thing), getattr(thing, "__wrapped__", None)
    try:
        return getattr(thing, "__wrapped__", None) or joblib.hash(thing)
    except Exception:
        # What cannot be pickled, such as a lock or a connection, holds no setting that could be read.
        return type(thing)


_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.CellType: ("cell_contents",),
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget",),
}


def _is_part(name: str, value: object) -> bool:
    return not name.startswith("__") or isinstance(value, types.FunctionType) or name == "__doc__"


def _names(code: types.CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _is_own(thing: Any) -> bool:
    """Whether it is the user's. Our own behaviour counts by its `version`, and a library's not at all."""
    name = thing.__name__ if isinstance(thing, types.ModuleType) else str(thing.__module__)
    if name.partition(".")[0] in ("thinkrun", *sys.stdlib_module_names) and name != "__main__":
        return False
    return name == "__main__" or not str(getattr(sys.modules.get(name), "__file__", "")).startswith(_INSTALLED)
