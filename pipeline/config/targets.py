"""Makes the object that a `_target_` in a configuration names."""

import inspect
import pkgutil
from typing import Any

import dspy
import pydantic

from thinkrun.modules import Sandbox

from ..errors import InputError
from .explanations import explain_invalid

_WORDS_FOR_TRUE = ("true", "yes", "on")


def target_of(config: dict[str, Any]) -> Any:
    """Imports and returns the class or function that the configuration's `_target_` names."""
    try:
        return pkgutil.resolve_name(str(config["_target_"]))
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"Cannot import {config['_target_']} ({error}). Keep its file in the --config-dir folder."
        ) from error


def instantiate(config: Any, key: str) -> Any:
    """Calls each `_target_` in the configuration, the innermost first, with the keys beside it as arguments.

    `key` is where the configuration stands, for messages. Hydra's own function would interpolate the resolved values
    a second time.
    """
    if isinstance(config, list):
        return [instantiate(item, key) for item in config]
    if not isinstance(config, dict):
        return config
    arguments = {name: instantiate(value, f"{key}.{name}") for name, value in config.items() if name != "_target_"}
    if "_target_" not in config:
        return arguments
    target = target_of(config)
    if inspect.isclass(target) and issubclass(target, dspy.Module):
        _check_flags(target, arguments, key)
    try:
        return target(**arguments)
    except pydantic.ValidationError as error:
        # The sandbox is an argument of the strategy, but the user sets its keys under `sandbox`.
        prefix = "sandbox" if target is Sandbox else key
        raise InputError(explain_invalid(error, prefix)) from error
    except (TypeError, ValueError, OSError) as error:
        last_part = key.rpartition(".")[2]
        raise InputError(f"{last_part}: {error}") from error


def _check_flags(module_class: type[dspy.Module], arguments: dict[str, Any], key: str) -> None:
    """Refuses text for a bool parameter, unless it means true.

    Hydra leaves `no` and `off` as text, and any text counts as true.
    """
    for name, parameter in inspect.signature(module_class.__init__).parameters.items():
        is_flag = parameter.annotation in (bool, "bool")
        value = arguments.get(name)
        if is_flag and isinstance(value, str) and value.lower() not in _WORDS_FOR_TRUE:
            raise InputError(f"{key}.{name} takes true or false, not {value!r}.")
