"""The fingerprint of a strategy or grader that is given as an object.

Such an object has no config file, and perhaps no source file, as in a notebook. So its digest is made by walking all
that it refers to: its attributes, the bytecode of the user's classes and functions, and the globals that those use.
Any change to what the walk yields, or to its order, starts users' runs afresh.
"""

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

# These attributes are DSPy's bookkeeping, which changes with each call, and prompts, which have a digest of their own.
_NOT_IN_MODULE_FINGERPRINT = {"history", "callbacks", "_compiled"}
_NOT_IN_STAGE_FINGERPRINT = _NOT_IN_MODULE_FINGERPRINT | {"traces", "train", "stage", "signature", "lm", "route"}

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))

# The types that only wrap other things, each with the attributes that hold those.
_WRAPPED_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    types.CellType: ("cell_contents",),
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget",),
}


def as_settings(value: object) -> dict[str, Any]:
    """Returns the settings that stand for an object in a configuration.

    Its class, its numbers and flags, and the budgets of its parts are there to be shown as params. The digest covers
    everything.
    """
    attributes = _budgets_of_parts(value) | _attributes(value)
    numbers = {name: attribute for name, attribute in attributes.items() if isinstance(attribute, int | float)}
    return {"class": type(value).__qualname__, **numbers, "digest": digest(_describe(value, {}))[:16]}


def _budgets_of_parts(value: object) -> dict[str, Any]:
    """Returns the attributes of a strategy and of its sub-modules that are named like a key of `budget`."""
    if not isinstance(value, dspy.Module):
        return {}
    budgets = {}
    for _, module in value.named_sub_modules():
        for name in Budget.model_fields:
            if name in vars(module):
                budgets[name] = vars(module)[name]
    return budgets


def _attributes(value: object) -> dict[str, Any]:
    """Returns the attributes of an instance that belong in the fingerprint."""
    if hasattr(value, "signature"):
        skipped = _NOT_IN_STAGE_FINGERPRINT
    elif any(base.__module__.startswith("dspy.") for base in type(value).__mro__):
        skipped = _NOT_IN_MODULE_FINGERPRINT
    else:
        skipped = set()
    return {name: attribute for name, attribute in getattr(value, "__dict__", {}).items() if name not in skipped}


def _describe(value: Any, seen: dict[int, object]) -> list[object]:
    """Describes a value as nested lists of texts. The description is empty if the walk has met the value before.

    `seen` has the values met so far, by id, which stops cycles. It keeps them alive, so that no id is used twice.
    """
    if value is None or isinstance(value, str | bytes | int | float | re.Pattern):
        return [repr(getattr(value, "pattern", value))]
    if isinstance(value, set | frozenset):
        # A set has no order, so each item gets its own copy of `seen`, and cannot affect another's description.
        return [sorted(digest(_describe(item, dict(seen))) for item in value)]
    # A tuple is described every time, since Python may or may not make one object of two equal tuples.
    if id(value) in seen and not isinstance(value, tuple):
        return []
    seen[id(value)] = value
    if isinstance(value, dict):
        return [[_describe(item, seen) for item in value.items()]]
    if isinstance(value, tuple | list):
        return [[_describe(item, seen) for item in value]]
    return _describe(_contents(value), seen)


def _contents(value: Any) -> Any:
    """Returns what decides the behaviour of a value that is neither a scalar nor a collection."""
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, types.ModuleType | types.FunctionType | type):
        return _contents_of_definition(value)
    for wrapper_type, attributes in _WRAPPED_ATTRIBUTES.items():
        if isinstance(value, wrapper_type):
            return [getattr(value, name) for name in attributes]
    if _is_users(type(value)) or type(value).__module__.startswith(("thinkrun.", "dspy.")):
        return type(value), _attributes(value), getattr(value, "__wrapped__", None)
    try:
        return getattr(value, "__wrapped__", None) or joblib.hash(value)
    except Exception:
        # What cannot be pickled, such as a lock or a connection, holds no setting that could be read.
        return type(value)


def _contents_of_definition(definition: Any) -> Any:
    """Returns the code and the members of a module, class or function of the user's, and the name of any other.

    Our own behaviour counts by its `version`, and a library's not at all.
    """
    if not _is_users(definition):
        return definition.__name__
    if isinstance(definition, dspy.SignatureMeta):
        return definition.instructions, [(name, repr(field)) for name, field in definition.fields.items()]
    if isinstance(definition, types.FunctionType):
        code = definition.__code__
        namespace = definition.__globals__
        used_globals = {name: namespace[name] for name in _global_names(code) if name in namespace}
        return code, definition.__defaults__, definition.__kwdefaults__, definition.__closure__, used_globals
    members = {name: member for name, member in vars(definition).items() if _is_written_member(name, member)}
    return definition.__name__, getattr(definition, "__bases__", ()), members


def _is_written_member(name: str, member: object) -> bool:
    """Returns whether a member of a class or module comes from its source, unlike `__file__` or `__dict__`."""
    return not name.startswith("__") or isinstance(member, types.FunctionType) or name == "__doc__"


def _global_names(code: types.CodeType) -> Iterator[str]:
    """Yields the global names that the code loads, and those that the functions and classes inside it load."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def _is_users(definition: Any) -> bool:
    """Returns whether a module, class or function is the user's: neither ours, Python's nor an installed library's."""
    module_name = definition.__name__ if isinstance(definition, types.ModuleType) else str(definition.__module__)
    if module_name == "__main__":
        return True
    package = module_name.partition(".")[0]
    if package == "thinkrun" or package in sys.stdlib_module_names:
        return False
    source = str(getattr(sys.modules.get(module_name), "__file__", ""))
    return not source.startswith(_LIBRARY_FOLDERS)
