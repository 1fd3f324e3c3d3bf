"""The strategy of a stored run, built again as it was scored."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import dspy
import pydantic

from thinkrun.modules import Learner

from ..engine.parts import part_of
from ..engine.settings import Settings
from ..errors import InputError
from ..notices import warn
from ..records import Digests, Instance
from ..store.stored import StoredRun
from ..tasks.questions.reader import Question
from ..text import version
from .components import build_strategy
from .compose import CellConfig, Composer
from .datasets import Datasets
from .examples import chosen_examples
from .explanations import explain_invalid
from .identity import define_strategy
from .keys import Keys
from .stages import Tree, deep_merged, nested

_OF_THE_COMMAND = ("max_cost", "workers", "offline", "output_dir")
_OF_THE_RUN = ("model", "stages", "strategy", "dataset", "prompts", "fit", "seed", "data_seed")
# The keys that say how a model is reached, and not what is asked of it.
_WAY_TO_A_MODEL = re.compile(
    r"(?:model|stages\.\w+)\."
    r"(?:base_url|api_key_env|headers|price|timeout|retries|patience|rpm|stream|device|batch_size)(?:\.|$)"
)


def rebuilt(run: StoredRun, keys: Keys) -> tuple[CellConfig, dspy.Module]:
    """Returns the run's configuration and its strategy, with what that has learned.

    `keys` may say how the run's models are reached and what may be spent, but not what is asked of them.
    """
    name = run.folder.name
    if run.spec.origin:
        raise InputError(f"{name} was imported, so thinkrun cannot ask its model. Give keys in place of the run.")
    if run.spec.derived_from:
        raise InputError(f"{name} only grades the answers of another run. Name that one.")
    if "_target_" not in run.config["strategy"]:
        raise InputError(f"The strategy of {name} was a Python object, which is not stored. Give it a YAML file.")
    config = _config(run, keys)
    try:
        strategy = build_strategy(config, _examples_of)
    except InputError as error:
        raise InputError(f"{name}: {error} Start from the folder in which the run was made.") from error
    _check_unchanged(run, Digests.model_validate(define_strategy(config.settings, strategy)["digests"]))
    if learner := part_of(strategy, Learner):
        if not run.fit:
            raise InputError(f"{name} has not finished learning. Run its command again.")
        learner.restore(run.fit.learned)
    return config, strategy


def _config(run: StoredRun, keys: Keys) -> CellConfig:
    overrides = {override.lstrip("+").partition("=")[0]: override for override in keys.overrides}
    for key in overrides:
        if key not in _OF_THE_COMMAND and not _WAY_TO_A_MODEL.match(key):
            raise InputError(
                f"A stored run is served as it was scored, so it takes no {key}. Leave that out, or give keys in "
                "place of the run."
            )
    of_the_command = [override for key, override in overrides.items() if key in _OF_THE_COMMAND]
    composer = Composer(replace(keys, overrides=of_the_command, multirun=False))
    [defaults] = composer.cells()
    tree = _stored_over_defaults(run, defaults.settings)
    if "output_dir" not in overrides and run.folder.parent.name == "runs":
        tree["output_dir"] = run.folder.parents[1]
    for key in filter(_WAY_TO_A_MODEL.match, overrides):
        if key.startswith("stages.") and key.split(".")[1] not in tree["stages"]:
            raise InputError(f"{run.folder.name} has no model of its own for that stage. Leave out {key}.")
        tree = deep_merged(tree, nested(key, composer.files.parse(overrides[key]).value()))
    try:
        settings = Settings.model_validate(tree)
    except pydantic.ValidationError as error:
        raise InputError(explain_invalid(error)) from error
    return replace(defaults, settings=settings, choices=defaults.choices | run.spec.choices)


def _stored_over_defaults(run: StoredRun, defaults: Settings) -> Tree:
    """The defaults stand in for keys that the run's release lacked, and for the sweep's own cap."""
    tree = defaults.model_dump() | {key: run.config[key] for key in _OF_THE_RUN if key in run.config}
    tree["cap_is_default"] = defaults.cap_is_default
    return _with_paths_found(tree, Path(run.config["output_dir"]), run.folder.parents[1])


def _with_paths_found(tree: Tree, old_outputs: Path, outputs: Path) -> Tree:
    """The outputs folder may have been moved, or the command given from another folder."""
    found = dict(tree)
    for key, value in tree.items():
        is_path = key == "path" or (key == "examples" and "shots" in tree)
        if isinstance(value, dict):
            found[key] = _with_paths_found(value, old_outputs, outputs)
        elif is_path and isinstance(value, str):
            found[key] = _found_path(value, old_outputs, outputs)
    return found


def _found_path(stored: str, old_outputs: Path, outputs: Path) -> str:
    candidates = [Path(stored), outputs.parent / stored]
    old_path = old_outputs.parent / stored
    if old_path.is_relative_to(old_outputs):
        candidates.insert(0, outputs / old_path.relative_to(old_outputs))
    return next((str(path) for path in candidates if path.exists()), stored)


def _examples_of(config: CellConfig) -> list[Question]:
    """The dataset decided which examples were left out. If it is gone, the prompts' digest tells if that matters."""
    instances: Sequence[Instance] = ()
    if config.settings.prompts.examples:
        with suppress(InputError):
            instances, _ = Datasets().all_instances(config)
    examples, _ = chosen_examples(config.settings, instances)
    return examples


def _check_unchanged(run: StoredRun, now: Digests) -> None:
    """Refuses a strategy that is no longer the one that was scored, unless only an upgrade has changed it."""
    then = run.spec.digests
    changed = [key for key in then.files if not key.startswith("dataset.") and now.files.get(key) != then.files[key]]
    if now.weights != then.weights:
        changed.append("the model's weights")
    is_reworded = now.prompts != then.prompts
    if is_reworded and run.state.thinkrun_version == version():
        changed.append("its prompts or examples")
    name = run.folder.name
    if changed:
        raise InputError(
            f"{name} was scored with another version of {changed[0]}. "
            "Put that back, or run the sweep again and serve the new run."
        )
    if is_reworded:
        warn(f"{name} was scored by another release, which worded or read some stages otherwise. Run it again.")
