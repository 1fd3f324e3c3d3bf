"""Reads a cascade's file into the configuration of a cell, in which each step is a stage with a model of its own.

The file may come from anyone. So it can choose among the config files and set plain values, but it cannot name a class,
reach another file's settings, or loosen the sandbox.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from thinkrun.modules.user_files import read_saved

from ..engine.settings import FITTED_CASCADE, Settings
from ..errors import InputError
from ..notices import warn
from ..records.cascade import CascadeFile, step_name
from ..records.usage import STEP_SEPARATOR
from .explanations import errors_explained
from .files import ConfigFiles
from .groups import choices
from .keys import spell_value
from .shorthands import PRESET, as_typed, expand_shorthand
from .stages import Tree, check_complete, deep_merged, nested, stage_models

_KEY_OF_A_STEP = re.compile(
    r"cell|wording|seed|protocol"
    r"|(?:model|strategy|voter|budget)(?:\.[\w.-]+)?"  # a choice of file, or a key that changes it
    r"|(?:sandbox|switch|prompts|stages)\.[\w.-]+"
)
_OF_THE_COMMAND = re.compile(r"strategy|seed|model\.batch|sandbox\.allow_unconfined|stages\..+")
_NEVER_IN_A_FILE = re.compile(r"_target_|allow_unconfined")
_LABELS = ("cell", "wording")  # these record what a step was fitted as, and change nothing
_A_STAGE = re.compile(r"stages\.[^.]+")
_GROUP_OF_KEY = {"strategy": "strategy", "voter": "strategy", "budget": "budget", "protocol": "protocol"}
# The strategies' files refer to these, so Hydra must know them.
_MODEL_KEYS_FOR_HYDRA = ("model.examples", "model.temperature")


def read_cascade(path: str) -> CascadeFile:
    try:
        return read_saved(CascadeFile, path, "cascade")
    except ValueError as error:
        raise InputError(f"cascade.path: {error}") from error


def with_steps(config: Tree, files: ConfigFiles) -> Tree:
    """Returns a composed configuration with the cascade of its `cascade.path` for its strategy and its models.

    The command's keys under `stages.step1` and so on change a step's model. Its own `prompts` are dropped, and its
    `model` too, except for `model.batch`.
    """
    path = str(config["cascade"]["path"])
    stages = dict(config["stages"])
    models = {}
    steps = {}
    file = read_cascade(path)
    for number, given in enumerate(file.steps, start=1):
        name = step_name(number)
        changes = {"batch": config["model"]["batch"]} | (stages.pop(name, None) or {})
        keys = _with_model_changes(dict(dotted(given)), changes)
        try:
            _check_keys(keys, name, files)
            with errors_explained(files):
                step = composed_step(keys, files)
                # Validated by itself, so that a message names a key as the file has it.
                Settings.model_validate(step)
        except InputError as error:
            raise InputError(f"In step {number} of {path}: {error}") from error
        step["strategy"] = _with_confinement(step["strategy"], config["sandbox"]["allow_unconfined"])
        steps[name] = {"name": keys["strategy"], **{key: step[key] for key in ("seed", "strategy", "prompts")}}
        models[name] = step["model"]
        models |= {f"{name}{STEP_SEPARATOR}{stage}": model for stage, model in step["stages"].items()}
    # A fitted rule has been measured, and a provider's replies may vary even at temperature 0.
    if not file.learned_from:
        _check_steps_differ(path, steps, models)
    return config | {
        "strategy": {"_target_": FITTED_CASCADE, "path": path, "steps": steps},
        "model": models[step_name(1)],
        "stages": stage_models(stages, config["model"], files.model_of_preset) | models,
        "prompts": dict.fromkeys(config["prompts"]),
    }


def check_cascade_is_used(cells: Sequence[Settings], given_keys: Iterable[str]) -> None:
    """Refuses a file that no cell would load. If every cell does, it warns of any key that the file overrules."""
    if any(cell.cascade.path for cell in cells) and not any(cell.steps for cell in cells):
        raise InputError("cascade.path is for strategy=cascade. Add that.")
    if all(cell.steps for cell in cells):
        keys = [as_typed(key) for key in given_keys]
        overruled = [key for key in keys if _KEY_OF_A_STEP.fullmatch(key) and not _OF_THE_COMMAND.fullmatch(key)]
        if overruled:
            warn(
                f"Each step has its own settings, in the cascade's file, so {overruled[0]} has no effect. Edit the "
                "file, or change a step's model with stages.step1.KEY=VALUE."
            )


def _with_model_changes(keys: Tree, changes: Tree) -> Tree:
    """Returns a step's keys with the command's for its stage. A preset there takes the place of the whole model."""
    changes = dict(changes)
    if PRESET in changes:
        keys = {key: value for key, value in keys.items() if not key.startswith("model.")}
        keys["model"] = changes.pop(PRESET)
    return keys | dict(dotted(changes, "model."))


def composed_step(keys: Tree, files: ConfigFiles) -> Tree:
    """Returns the configuration that a step's keys compose."""
    # These keys hold values as a run stores them, so they go in after Hydra has resolved its references.
    as_stored = {key: value for key, value in keys.items() if key.startswith(("model.", "stages.", "strategy."))}
    for_hydra = {key: value for key, value in keys.items() if key not in as_stored or key in _MODEL_KEYS_FOR_HYDRA}
    overrides = [expand_shorthand(_override(key, value)) for key, value in for_hydra.items() if key not in _LABELS]
    config, _ = files.compose(overrides, allow_missing=True)
    for key, value in as_stored.items():
        config = deep_merged(config, nested(f"{key}.{PRESET}" if _A_STAGE.fullmatch(key) else key, value))
    check_complete(config["model"], "model", place="the step")
    config["stages"] = stage_models(config["stages"], config["model"], files.model_of_preset)
    return config


def dotted(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields the values of nested mappings under dotted keys. Options and headers may have any name, and stay whole."""
    for key, value in tree.items():
        if isinstance(value, dict) and not str(key).endswith(("extra_body", "headers")):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def is_forbidden(key: str, value: Any) -> bool:
    """Tells whether a setting names a class at any depth, or could loosen the sandbox."""
    return bool(_NEVER_IN_A_FILE.search(f"{key} {value!r}"))


def _check_keys(keys: Tree, name: str, files: ConfigFiles) -> None:
    for key, value in keys.items():
        if not _KEY_OF_A_STEP.fullmatch(key) or is_forbidden(key, value):
            raise InputError(
                f"A step cannot have this {key[:60]}. It takes the keys that choose and change a model and a strategy, "
                "but no _target_ and no allow_unconfined."
            )
    if not keys.get("model"):
        raise InputError(
            f'It has no model. Name one in the file, as in "model": "gpt-6-luna", or add stages.{name}=MODEL to the '
            "command. `thinkrun list model` shows the choices."
        )
    if not keys.get("strategy"):
        raise InputError('It has no strategy. Name one in the file, as in "strategy": "cot".')
    _check_choices(keys, files)


def _check_choices(keys: Tree, files: ConfigFiles) -> None:
    """Refuses a choice that is no listed config file. Hydra would take a path to any other."""
    for key, value in keys.items():
        chooses_a_model = key == "model" or _A_STAGE.fullmatch(key.removesuffix(f".{PRESET}"))
        group = "model" if chooses_a_model else _GROUP_OF_KEY.get(key)
        if group and not (isinstance(value, str) and value in choices(group, files.config_dir)):
            raise InputError(
                f"There is no {group} {str(value)[:60]}. See `thinkrun list {group}`; one of your own needs "
                "--config-dir."
            )


def _override(key: str, value: Any) -> str:
    """A choice of file has been checked, and takes no quotes. Any other text stays text."""
    if key == "model" or key in _GROUP_OF_KEY:
        return f"{key}={value}"
    return f"{key}={spell_value(key, value)}"


def _with_confinement(tree: Tree, allow_unconfined: bool) -> Tree:
    """Returns a strategy's settings with the command's `sandbox.allow_unconfined` in each sandbox."""
    changed = {
        key: _with_confinement(value, allow_unconfined) for key, value in tree.items() if isinstance(value, dict)
    }
    if "allow_unconfined" in tree:
        return tree | changed | {"allow_unconfined": allow_unconfined}
    return tree | changed


def _check_steps_differ(path: str, steps: Tree, models: Tree) -> None:
    """Two equal steps would always agree. Another seed makes a difference only to a step that samples."""
    seen = []
    for number, (name, step) in enumerate(steps.items(), start=1):
        own_models = {key.removeprefix(name): model for key, model in models.items() if key.startswith(name)}
        samples = step["strategy"].get("temperature") or any(model["temperature"] != 0 for model in own_models.values())
        asked = (step if samples else step | {"seed": 0}, own_models)
        if asked in seen:
            raise InputError(
                f"Step {number} of {path} repeats an earlier one, and would only give its answer again. For a second "
                'sample, give it "seed": 1, and both a model.temperature above 0.'
            )
        seen.append(asked)
