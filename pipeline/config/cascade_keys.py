"""Spells a stored run's cell as a step of a cascade: its choices, and the keys in which it differs from those."""

from ..engine.settings import JUDGE
from ..models.environment import reference_for
from ..models.settings import ModelSettings
from ..store.stored import StoredRun
from .cascade_steps import composed_step, dotted, is_forbidden
from .files import ConfigFiles
from .groups import choices
from .stages import Tree, deep_merged


def step_keys(run: StoredRun, files: ConfigFiles) -> Tree:
    """Returns the keys that ask what the run asked. They hold no secret, since its config.yaml has none.

    The model is None if it is unknown how to reach it, and the strategy is None if no config file has it.
    """
    strategy = run.spec.choices.get("strategy") or run.params["strategy"]
    seed = {"seed": int(run.params["seed"])} if run.params["seed"] != "0" else {}
    original = _original_of(run)
    if original is None:
        return {"model": None, "strategy": strategy if strategy in choices("strategy", None) else None, **seed}

    config = original.config
    keys = _model_keys("model", config["model"], original.spec.choices.get("model"), files)
    for stage, model in config.get("stages", {}).items():
        if stage not in (JUDGE, "tag"):
            keys |= _model_keys(f"stages.{stage}", model | {"examples": False}, None, files)
    for key, names in config.get("unstored_headers", {}).items():
        if key in keys:
            variables = {name: reference_for("header", name) for name in names}
            keys[f"{key}.headers"] = keys.get(f"{key}.headers", {}) | variables
    if "_target_" not in config["strategy"]:
        return keys | {"strategy": None, **seed}
    keys |= {"strategy": strategy, **seed}
    keys |= {f"prompts.{key}": value for key, value in config.get("prompts", {}).items() if value is not None}
    keys = _with_strategy_settings(keys, original, files)
    # The digest of a run that tags its questions covers that prompt too.
    return keys if config["dataset"].get("tag_algorithmic") else keys | {"wording": original.spec.digests.prompts}


def _original_of(run: StoredRun) -> StoredRun | None:
    """Returns the run that made the calls: itself, or the one that it grades again. An imported run has none."""
    if run.spec.origin:
        return None
    if not run.spec.derived_from:
        return run
    folders = run.folder.parent.glob(f"*-{run.spec.derived_from}")
    return next(filter(None, map(StoredRun.if_any, folders)), None)


def _model_keys(key: str, stored: Tree, preset: str | None, files: ConfigFiles) -> Tree:
    """Returns a preset of ours and the changes to it. A model from another file is spelled out, to stand alone."""
    # An earlier release stored fewer settings.
    model = ModelSettings.model_validate(stored).model_dump(mode="json")
    plain_preset = "local" if model["engine"] == "local" else "endpoint"
    name = preset if preset in choices("model", None) else plain_preset
    base = files.model_of_preset(name)
    if not _can_be_changed_into(base, model):
        name = plain_preset
        base = files.model_of_preset(name)
    return {key: name} | {f"{key}.{setting}": value for setting, value in _changes(base, model).items()}


def _changes(base: Tree, settings: Tree) -> Tree:
    """Returns the settings that differ from the base. Of a mapping, it has only the items that differ."""
    changes = {}
    for key, value in settings.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            if changed_items := _changes(base[key], value):
                changes[key] = changed_items
        elif key not in base or value != base[key]:
            changes[key] = value
    return changes


def _can_be_changed_into(base: Tree, model: Tree) -> bool:
    """Keys cannot take an item out of a preset's mapping."""
    return deep_merged(base, _changes(base, model)) == model


def _with_strategy_settings(keys: Tree, run: StoredRun, files: ConfigFiles) -> Tree:
    """Adds the settings that the keys do not yet give the strategy. The file of a user's own is not at hand here."""
    stored = run.config["strategy"]
    names = [keys["strategy"]]
    if "voter" in stored:
        keys = keys | {"voter": run.spec.choices["voter"]}
        names.append(keys["voter"])
    are_ours = all(name in choices("strategy", None) for name in names)
    usual = composed_step(keys, files)["strategy"] if are_ours else {}
    changes = dotted(_changes(usual, stored), "strategy.")
    return keys | {key: value for key, value in changes if not is_forbidden(key, value)}
