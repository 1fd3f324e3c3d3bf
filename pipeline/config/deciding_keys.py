"""Which keys of a configuration decide a run's results, and so belong in its fingerprint and its params.

Each of our classes that a `_target_` can name says this for itself, in two attributes that its subclasses add to:

- `not_in_fingerprint` names the keys that never count, since they decide whether an instance is scored, but not how.
- `main_settings` names the keys that count whenever they are set, so that tables and MLflow always show them.

Any other key counts only where it differs from its default, so a new option starts no run afresh. If such a default
is changed, the class's `version` must be raised. In a user's class, every argument counts.
"""

import inspect
from contextlib import suppress
from functools import cache
from typing import Any

import dspy

from .own_files import is_file
from .stages import Tree
from .targets import target_of


def deciding_keys(tree: Tree) -> Tree:
    """Returns the tree with only the keys that decide results."""
    if "_target_" not in tree:
        return _set_keys(tree)
    if _is_ours(tree):
        return _of_our_class(tree)
    return _of_users_class(tree)


def _set_keys(tree: Tree) -> Tree:
    """Returns the tree without the keys that are null or an empty mapping."""
    kept = {}
    for key, value in _without_files(tree).items():
        # `extra_body` is sent as it is, so a null in it means something.
        if isinstance(value, dict) and key != "extra_body":
            # A loader declares nothing: what it is given shows in the digest of its instances.
            value = _set_keys(value) if key == "dataset" else deciding_keys(value)
        if value is not None and value != {}:
            kept[key] = value
    if _is_ours(tree):
        # Without the module's path, so that we can move a file.
        kept["_target_"] = f"thinkrun.{str(tree['_target_']).rpartition('.')[2]}"
    return kept


def _of_our_class(tree: Tree) -> Tree:
    target = target_of(tree)
    ignored = _declared(target, "not_in_fingerprint")
    main = _declared(target, "main_settings")
    defaults = _defaults(target)
    kept = {}
    for key, value in tree.items():
        is_at_default = key in defaults and value == defaults[key]
        if key in ignored or (is_at_default and key not in main):
            continue
        # A null that is not the default must not be dropped as unset, or it would pass for the default.
        kept[key] = "null" if value is None and key not in main else value
    return _set_keys(kept)


def _of_users_class(tree: Tree) -> Tree:
    """Any argument may matter, whatever its name. A null is left out only if it is the default."""
    defaults = _defaults(target_of(tree)) if "_target_" in tree else {}
    kept = {}
    for key, value in _without_files(tree).items():
        if isinstance(value, dict):
            value = _of_our_class(value) if _is_ours(value) else _of_users_class(value)
        is_null_by_default = value is None and key in defaults and defaults[key] is None
        if not is_null_by_default:
            kept[key] = value
    return kept


def _declared(target: Any, attribute: str) -> set[str]:
    """Returns the keys that the class and its bases name in this attribute."""
    return {key for base in getattr(target, "__mro__", ()) for key in vars(base).get(attribute, ())}


def _defaults(target: Any) -> dict[str, Any]:
    """Returns the default of each parameter that has one, as a configuration would spell it."""
    # The metaclass of a DSPy module hides the signature of its class.
    is_module = inspect.isclass(target) and issubclass(target, dspy.Module)
    return _defaults_of_function(target.__init__ if is_module else target)


@cache
def _defaults_of_function(function: Any) -> dict[str, Any]:
    defaults = {}
    # A built-in function may have no signature.
    with suppress(ValueError):
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.default is not parameter.empty:
                defaults[name] = list(parameter.default) if isinstance(parameter.default, tuple) else parameter.default
    return defaults


def _without_files(tree: Tree) -> Tree:
    """A file counts by its content, among the digests, so that it can be moved."""
    return {key: value for key, value in tree.items() if not (key == "path" and is_file(value))}


def _is_ours(tree: Tree) -> bool:
    return str(tree.get("_target_")).startswith("thinkrun.")
