"""Benchmarks that had a loader of their own, whose runs are named and stored by that loader."""

from functools import cache
from importlib import resources
from typing import Any, cast

import yaml
from omegaconf import OmegaConf

_NAMES = ("math500", "gsm8k", "gsm_hard", "clutrr")
_LOADERS = "thinkrun.pipeline.tasks.benchmarks."

Keys = dict[str, Any]


@cache
def _reading(name: str) -> Keys:
    """The keys that took the loader's place."""
    keys = yaml.safe_load((resources.files("thinkrun.conf") / "dataset" / f"{name}.yaml").read_bytes())
    own = {key: value for key, value in keys.items() if key not in ("defaults", "path", "grader", "tolerance")}
    return cast(Keys, OmegaConf.to_container(OmegaConf.create(own), resolve=True))


def as_named(dataset: Keys) -> Keys:
    """For the fingerprint. The digest of the instances shows any change in how they are read."""
    for name in _NAMES if "source" in dataset else ():
        if dataset["source"] == _reading(name)["source"]:
            return _other_than(dataset, _reading(name)) | {"_target_": _LOADERS + name}
    return dataset


def _other_than(keys: Keys, usual: Keys) -> Keys:
    own = {key: value for key, value in keys.items() if key not in usual or value != usual[key]}
    return own | ({"columns": _other_than(own["columns"], usual.get("columns", {}))} if own.get("columns") else {})


def as_loaded(dataset: Keys) -> Keys:
    """For the settings of a stored run."""
    name = str(dataset.get("_target_")).removeprefix(_LOADERS)
    return dataset | _reading(name) if name in _NAMES else dataset
