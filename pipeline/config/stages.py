"""From the keys under `stages` to a whole model for each stage."""

from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..notices import warn
from ..text import flatten
from .files import PRESET

Tree = dict[str, Any]

_OF_ONE_NAME: Tree = {"dates": {}, "successor": None, "notice": None}


def stage_models(stages: Tree, model: Tree, preset: Callable[[str], Tree]) -> Tree:
    """A stage's keys change its preset, or else a copy of `model`. A stage that is set to null has none of its own."""
    models = {}
    for stage, given in stages.items():
        keys = dict(given) if isinstance(given, dict) else {PRESET: given}
        name = keys.pop(PRESET, None)
        if name is None and not keys:
            continue
        base = model if name is None else preset(str(name))
        if keys.get("examples", model["examples"]) != model["examples"]:
            raise InputError(f"stages.{stage}.examples has no effect. model.examples holds for all stages.")
        if keys.get("name", base["name"]) != base["name"]:
            base = base | _OF_ONE_NAME
            if base["price"]["output"] and "price" not in keys:
                warn(f"{keys['name']} is taken to cost what {base['name']} does. If not, set stages.{stage}.price.")
        models[stage] = merged(base, keys)
        for key, value in flatten(models[stage], f"stages.{stage}.").items():
            if value == "???":
                raise InputError(f"{key} needs a value. Add {key}=... to the command.")
    return models


def merged(base: Tree, keys: Tree) -> Tree:
    both = {key for key, value in keys.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    return base | keys | {key: merged(base[key], keys[key]) for key in both}
