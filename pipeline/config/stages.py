"""Makes the full settings of each stage's model from the keys under `stages`."""

from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..notices import warn
from ..text import flatten
from .shorthands import PRESET

Tree = dict[str, Any]

# These settings are facts about one named model, so a stage that changes the name does not inherit them.
_CLEARED_BY_NEW_NAME: Tree = {"dates": {}, "successor": None, "notice": None}


def stage_models(stages: Tree, model: Tree, model_of_preset: Callable[[str], Tree]) -> Tree:
    """Returns the model settings of each stage that has a model of its own.

    A stage's keys change its preset, or else a copy of `model`. A stage that is set to null is left out. `model.batch`
    holds for each stage that does not set its own.
    """
    models = {}
    for stage, setting in stages.items():
        changes = dict(setting) if isinstance(setting, dict) else {PRESET: setting}
        preset = changes.pop(PRESET, None)
        if preset is None and not changes:
            continue
        base = model if preset is None else model_of_preset(str(preset)) | {"batch": model.get("batch", False)}
        if changes.get("examples", model["examples"]) != model["examples"]:
            raise InputError(f"stages.{stage}.examples has no effect. model.examples holds for all stages.")
        models[stage] = _changed_model(stage, base, changes)
        check_complete(models[stage], f"stages.{stage}", place="the command")
    return models


def _changed_model(stage: str, base: Tree, changes: Tree) -> Tree:
    """Applies a stage's keys to a model, and warns if they name another model but keep the price."""
    name = changes.get("name", base["name"])
    if name != base["name"]:
        base = base | _CLEARED_BY_NEW_NAME
        if base["price"]["output"] and "price" not in changes:
            warn(f"{name} is taken to cost what {base['name']} does. If not, set stages.{stage}.price.")
    return deep_merged(base, changes)


def check_complete(model: Tree, model_key: str, place: str) -> None:
    """Refuses a model that still has `???`, which is how a preset marks a value that the user must give."""
    for key, value in flatten(model, f"{model_key}.").items():
        if value == "???":
            raise InputError(f"{key} needs a value. Add {key}=... to {place}.")


def nested(key: str, value: Any) -> Tree:
    """Returns `{"a": {"b": value}}` for the key `a.b`."""
    first, _, others = key.partition(".")
    return {first: nested(others, value) if others else value}


def deep_merged(base: Tree, changes: Tree) -> Tree:
    """Returns a copy of `base` with the changes. Where both have a mapping, the two are merged in turn."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = deep_merged(base[key], value)
        else:
            result[key] = value
    return result
