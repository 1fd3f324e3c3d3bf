"""Making the object that a `_target_` names."""

import inspect
import pkgutil
from typing import Any

import dspy
import pydantic

from thinkrun.modules import Sandbox

from ..errors import InputError
from .compose import explain_invalid


def target_of(config: dict[str, Any]) -> Any:
    try:
        return pkgutil.resolve_name(str(config["_target_"]))
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"Cannot import {config['_target_']} ({error}). Keep its file in the --config-dir folder."
        ) from error


def instantiate(config: Any, key: str) -> Any:
    """Call each `_target_`. Hydra's own function would interpolate the resolved values a second time."""
    if isinstance(config, list):
        return [instantiate(item, key) for item in config]
    if not isinstance(config, dict):
        return config
    arguments = {name: instantiate(value, f"{key}.{name}") for name, value in config.items() if name != "_target_"}
    if "_target_" not in config:
        return arguments
    target = target_of(config)
    if inspect.isclass(target) and issubclass(target, dspy.Module):
        for name, parameter in inspect.signature(target.__init__).parameters.items():
            # Hydra leaves `no` and `off` as text, and any text counts as true.
            value = arguments.get(name) if parameter.annotation in (bool, "bool") else None
            if isinstance(value, str) and value.lower() not in ("true", "yes", "on"):
                raise InputError(f"{key}.{name} takes true or false, not {value!r}.")
    try:
        return target(**arguments)
    except pydantic.ValidationError as error:
        raise InputError(explain_invalid(error, "sandbox" if target is Sandbox else key)) from error
    except (TypeError, ValueError, OSError) as error:
        raise InputError(f"{key.rpartition('.')[2]}: {error}") from error
