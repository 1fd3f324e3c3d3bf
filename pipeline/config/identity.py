"""What decides a run's results. Its hash names the run's folder, so the same command resumes."""

import hashlib
import inspect
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import dspy

from thinkrun.modules.pips.tagging import AskIfAlgorithmic
from thinkrun.modules.world import World

from ..engine.parts import stages_of, uses_model
from ..engine.settings import JUDGE, Settings
from ..grading import Grader
from ..grading.judge import Judge
from ..models.environment import concealed
from ..models.settings import ModelSettings
from ..records import CALIBRATION_SHARE, Instance
from ..storage import digest
from .own_files import file_digests, is_file
from .retired import as_named
from .targets import target_of
from .wording import prompts_digest

# These decide whether an instance is scored, but not how.
_NO_BEARING = ("allow_unconfined", "total_timeout")
_IN_THE_DATA = ("path", "name", "data_seed")
_ADDED_DEFAULTS: list[tuple[str, object]] = [
    ("packages", []),
    ("native", False),
    ("first_block", False),
    ("two_turns", False),
    ("show_plans", True),
]


def define(
    settings: Settings, strategy: dspy.Module, grader: Grader, data_digest: str, fit_limit: int | None
) -> dict[str, Any]:
    stage_models = settings.stage_models(stages_of(strategy, settings.dataset))
    dataset = {key: value for key, value in as_named(settings.dataset).items() if key not in _IN_THE_DATA}
    if second := settings.calibration_data:
        dataset["calibration"] = Path(second).name
    loading = {"strategy": settings.strategy, "dataset": dataset, "prompts": dict(settings.prompts)}
    model = model_definition(stage_models.model) if uses_model(strategy) else {}
    stages = {stage: _changes(model, model_definition(own)) for stage, own in stage_models.stages.items()}
    # A judge is a part of the grader, whichever model it is.
    stages.pop(JUDGE, None)
    judge = stage_models.stages.get(JUDGE)
    judging = [model_definition(judge), prompts_digest(Judge.of_doubts(JUDGE), [], is_object=False)] if judge else []
    prompts = settings.prompts
    examples = prompts.examples and prompts.shots != 0 and Path(prompts.examples).name
    weights = model.pop("files", None)
    tagging = [AskIfAlgorithmic.instructions] if dataset.get("tag_algorithmic") else []
    return _essential(
        {
            "model": model,
            "stages": stages,
            "dataset": {**dataset, "seeded": "data_seed" in settings.dataset or None}
            | ({"judge": judge.label} if judge else {}),
            "strategy": settings.strategy,
            "prompts": {"system": prompts.system or None, "examples": examples or None, "shots": prompts.shots or None},
            "fit": {
                "limit": fit_limit,
                "share": None if settings.fit.share == CALIBRATION_SHARE else settings.fit.share,
            },
            "split": settings.split,
            "seed": settings.seed,
            "data_seed": settings.data_seed,
            "digests": {
                "data": data_digest,
                "grader": digest([type(grader).__name__, grader.version, dataset.get("tolerance"), *judging])[:16],
                "prompts": prompts_digest(strategy, tagging, is_object="_target_" not in settings.strategy),
                "files": dict(file_digests(loading)),
                "weights": digest(weights) if weights else None,
            },
        }
    )


def define_strategy(settings: Settings, strategy: dspy.Module) -> dict[str, Any]:
    """The part that decides how a question is answered, whatever the dataset and its grader."""
    stages = settings.stage_models(stages_of(strategy), is_graded=False).stages
    # The prompt that tags a question is in the digest of the others.
    dataset = {"tag_algorithmic": settings.dataset.get("tag_algorithmic")}
    alone = settings.model_copy(update={"stages": stages, "dataset": dataset})
    defined = define(alone, strategy, Grader(), "", None)
    return {key: value for key, value in defined.items() if key not in ("fit", "split", "data_seed")}


def model_definition(model: ModelSettings) -> dict[str, Any]:
    instructions = None if model.instructions == "system" else model.instructions
    options = {"extra_body": concealed(model.extra_body), "instructions": instructions}
    return model.identity() | model.sampling() | options


def _changes(model: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A stage that has the run's own model changes nothing, so it is the same run."""
    changed = {key: own.get(key) for key in model | own if own.get(key) != model.get(key)}
    changed |= {"files": digest(changed["files"])[:16]} if changed.get("files") else {}
    return {key: "null" if value in (None, {}) else value for key, value in changed.items()}


def instances_digest(instances: Sequence[Instance]) -> str:
    running = hashlib.sha256()
    for instance in instances:
        problem = vars(instance.problem) | {"find_plan": None, "world": _world_digest(instance.problem.world)}
        fields = {**vars(instance), "problem": {key: value for key, value in problem.items() if value}}
        del fields["unstored"]
        running.update(digest({key: value for key, value in fields.items() if value}).encode())
    return running.hexdigest()[:16]


@lru_cache(maxsize=8)
def _world_digest(world: World | None) -> str | None:
    names = ("version", "rules", "actions", "arguments", "pseudocode", "curriculum", "first_part")
    return digest([getattr(world, name) for name in names]) if world else None


def _essential(tree: dict[str, Any]) -> dict[str, Any]:
    """Our own settings without unset keys and module paths, so that a new option or a moved file orphans no run."""
    kept = {}
    has_our_target = _is_ours(tree)
    for key, value in tree.items():
        if isinstance(value, dict) and key != "extra_body":
            # What a user's loader is given shows in the digest of its instances.
            is_users = "_target_" in value and not _is_ours(value) and key != "dataset"
            value = _users_arguments(value) if is_users else _essential(value)
        if has_our_target and (key, value) in _ADDED_DEFAULTS:
            continue
        if has_our_target and key == "_target_":
            value = f"thinkrun.{str(value).rpartition('.')[2]}"
        if value is not None and value != {} and key not in _NO_BEARING and not _is_file(key, value):
            kept[key] = value
    return kept


def _users_arguments(tree: dict[str, Any]) -> dict[str, Any]:
    """Any argument of a user's class may matter, whatever its name. A null is left out only if it is the default."""
    null_by_default = _null_by_default(target_of(tree)) if "_target_" in tree else set()
    kept = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            value = _essential(value) if _is_ours(value) else _users_arguments(value)
        is_default = value is None and key in null_by_default
        if not (is_default or _is_file(key, value)):
            kept[key] = value
    return kept


def _null_by_default(target: Any) -> set[str]:
    # The metaclass of a DSPy module hides the signature of its class.
    function = target.__init__ if inspect.isclass(target) else target
    # A built-in function may have none.
    with suppress(ValueError):
        return {name for name, parameter in inspect.signature(function).parameters.items() if parameter.default is None}
    return set()


def _is_ours(tree: dict[str, Any]) -> bool:
    return str(tree.get("_target_")).startswith("thinkrun.")


def _is_file(key: str, value: Any) -> bool:
    """A file counts by its content, so that it can be moved."""
    return key == "path" and is_file(value)
