"""A run's definition as flat keys, spelled as on the command line. Tables, filters and MLflow use these."""

import re
from typing import Any

from ..engine.settings import Budget
from ..models.settings import label_of
from ..text import flatten

_MODEL_OF_A_STAGE = re.compile(r"stages\.[^.]+\.name")
_BEFORE_A_SHARED_PART = re.compile(r"^strategy\.(?:\w+\.)*?(?=(?:sandbox|switch)\.)")  # as in strategy.sandbox.timeout
_BEFORE_THE_VOTER = re.compile(r"^strategy\.(?=voter\.)")


def params_of(labels: dict[str, str], definition: dict[str, Any]) -> dict[str, str]:
    settings = flatten({key: value for key, value in definition.items() if key != "digests"})
    settings |= definition["digests"].get("files", {})
    params = dict(labels)
    for key, value in settings.items():
        if _MODEL_OF_A_STAGE.fullmatch(key):
            params[key.removesuffix(".name")] = label_of(value)
    names = _names_as_typed(list(settings))
    for key, value in settings.items():
        # The labels say as much as the names of our own classes would.
        is_our_class = key.endswith("_target_") and value.startswith("thinkrun.")
        if not is_our_class:
            params[names[key]] = value
    return params


def _names_as_typed(keys: list[str]) -> dict[str, str]:
    """A short name goes to the outermost key that could have it, so that no setting hides another."""
    names: dict[str, str] = {}
    for key in sorted(keys, key=lambda key: key.count(".")):
        short_name = _short_name(key)
        is_taken = short_name in names.values()
        names[key] = _BEFORE_THE_VOTER.sub("", key) if is_taken else short_name
    return names


def _short_name(key: str) -> str:
    """Returns `budget.k` for `strategy.k`, and `sandbox.timeout` for `strategy.sandbox.timeout`."""
    last_part = key.rpartition(".")[2]
    if key.startswith("strategy.") and last_part in Budget.model_fields:
        return f"budget.{last_part}"
    return _BEFORE_A_SHARED_PART.sub("", key)
