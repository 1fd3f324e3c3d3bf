"""The strategy of a stored run, built again as it was scored."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import dspy
import pydantic

from thinkrun.modules import Learner

from ..engine.parts import part_of
from ..engine.settings import Settings
from ..errors import InputError
from ..notices import warn
from ..records import Instance
from ..store.layout import read_fit
from ..store.stored import StoredRun
from ..text import version
from .build import build_strategy
from .compose import CellConfig, Composer
from .datasets import Datasets
from .examples import chosen_examples
from .explanations import explain_invalid
from .identity import define_strategy
from .keys import Keys
from .stages import merged

Tree = dict[str, Any]

_OF_THE_COMMAND = ("max_cost", "workers", "offline", "output_dir")
_OF_THE_RUN = ("model", "stages", "strategy", "dataset", "prompts", "fit", "seed", "data_seed")
_WAY_TO_A_MODEL = re.compile(
    r"(?:model|stages\.\w+)\."
    r"(?:base_url|api_key_env|headers|price|timeout|retries|patience|rpm|stream|device|batch_size)(?:\.|$)"
)


def rebuilt(run: StoredRun, keys: Keys) -> tuple[CellConfig, dspy.Module]:
    """`keys` may say how the run's models are reached and what may be spent, but not what is asked of them."""
    name = run.folder.name
    if "regraded" in run.params:
        raise InputError(f"{name} only grades the answers of another run. Name that one.")
    if "_target_" not in run.config["strategy"]:
        raise InputError(f"The strategy of {name} was a Python object, which is not stored. Give it a YAML file.")
    config = _config(run, keys)
    try:
        strategy = build_strategy(config, chosen_examples(config.settings, _dataset(config))[0])
    except InputError as error:
        raise InputError(f"{name}: {error} Start from the folder in which the run was made.") from error
    _check_unchanged(run, define_strategy(config.settings, strategy)["digests"])
    if learner := part_of(strategy, Learner):
        if not (fit := read_fit(run.folder)):
            raise InputError(f"{name} has not finished learning. Run its command again.")
        learner.restore(fit.learned)
    return config, strategy


def _config(run: StoredRun, keys: Keys) -> CellConfig:
    given = {override.lstrip("+").partition("=")[0]: override for override in keys.overrides}
    if other := next((key for key in given if key not in _OF_THE_COMMAND and not _WAY_TO_A_MODEL.match(key)), None):
        raise InputError(
            f"A stored run is served as it was scored, so it takes no {other}. Leave that out, or give keys in place "
            "of the run."
        )
    composer = Composer(
        replace(keys, overrides=[given[key] for key in given if key in _OF_THE_COMMAND], multirun=False)
    )
    [usual], outputs = composer.cells(), run.folder.parents[1]
    # The defaults stand in for keys that the run's release lacked, and for the sweep's own cap.
    tree = usual.settings.model_dump() | {key: run.config[key] for key in _OF_THE_RUN if key in run.config}
    tree["cap_is_default"] = usual.settings.cap_is_default
    tree = _with_paths_found(tree, Path(run.config["output_dir"]), outputs)
    if "output_dir" not in given and run.folder.parent.name == "runs":
        tree["output_dir"] = outputs
    for key in filter(_WAY_TO_A_MODEL.match, given):
        if key.startswith("stages.") and key.split(".")[1] not in tree["stages"]:
            raise InputError(f"{run.folder.name} has no model of its own for that stage. Leave out {key}.")
        change: Any = composer.files.parse(given[key]).value()
        for part in reversed(key.split(".")):
            change = {part: change}
        tree = merged(tree, change)
    try:
        settings = Settings.model_validate(tree)
    except pydantic.ValidationError as error:
        raise InputError(explain_invalid(error)) from error
    return replace(usual, settings=settings, choices=usual.choices | run.about.choices)


def _with_paths_found(tree: Tree, old_outputs: Path, outputs: Path) -> Tree:
    """The outputs folder may have been moved, or the command given from another folder."""

    def found(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _with_paths_found(value, old_outputs, outputs)
        if not (isinstance(value, str) and (key == "path" or (key == "examples" and "shots" in tree))):
            return value
        old = old_outputs.parent / value
        moved = [outputs / old.relative_to(old_outputs)] if old.is_relative_to(old_outputs) else []
        return next((str(path) for path in (*moved, Path(value), outputs.parent / value) if path.exists()), value)

    return {key: found(key, value) for key, value in tree.items()}


def _dataset(config: CellConfig) -> Sequence[Instance]:
    """It decided which examples were left out. If it is gone, the digest of the prompts tells whether that matters."""
    with suppress(InputError):
        return Datasets().all_instances(config)[0] if config.settings.prompts.examples else ()
    return ()


def _check_unchanged(run: StoredRun, now: Tree) -> None:
    name, then = run.folder.name, run.about.digests
    files = {key: value for key, value in then.get("files", {}).items() if not key.startswith("dataset.")}
    changed = [key for key in files if now.get("files", {}).get(key) != files[key]]
    changed += ["the model's weights"] * (now.get("weights") != then.get("weights"))
    is_reworded = now["prompts"] != then["prompts"]
    if changed or (is_reworded and run.about.thinkrun_version == version()):
        raise InputError(
            f"{name} was scored with another version of {changed[0] if changed else 'its prompts or examples'}. "
            "Put that back, or run the sweep again and serve the new run."
        )
    if is_reworded:
        warn(f"{name} was scored by another release, which worded or read some stages otherwise. Run it again.")
