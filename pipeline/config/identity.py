"""What decides a run's results, as its `RunSpec`. The fingerprint names the run's folder, so the same command resumes.

A run's *definition* is the tree of the settings that decide its results. The fingerprint is a hash of that and of the
labels and digests. The params are the same tree, flattened.
"""

import hashlib
from collections.abc import Mapping, Sequence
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
from ..records import CALIBRATION_SHARE, Digests, Instance, RunSpec
from ..storage import digest
from .deciding_keys import deciding_keys
from .own_files import file_digests
from .params import params_of
from .stages import Tree
from .wording import file_wording_digest, prompts_digest

# These choose or name the data, which counts by its digest.
_COVERED_BY_THE_DATA = ("path", "name", "data_seed")


def spec_of(
    labels: dict[str, str], definition: Tree, choices: dict[str, str | None], *, is_scored: bool = True
) -> RunSpec:
    return RunSpec(
        fingerprint=fingerprint_of(labels, definition),
        labels=labels,
        params=params_of(labels, definition),
        digests=Digests.model_validate(definition["digests"]),
        choices={group: choice for group, choice in choices.items() if group != "experiment"},
        is_scored=is_scored,
    )


def fingerprint_of(labels: dict[str, str], definition: Tree) -> str:
    return digest([labels, definition])[:12]


def define(
    settings: Settings,
    strategy: dspy.Module,
    grader: Grader,
    data_digest: str,
    fit_limit: int | None,
    *,
    has_files: bool = False,
) -> Tree:
    """Returns the definition of a run, with its digests under the key `digests`."""
    stage_models = settings.stage_models(stages_of(strategy, settings.dataset))
    model = model_definition(stage_models.model) if uses_model(strategy) else {}
    # A judge is a part of the grader, whichever model it is.
    judge = stage_models.stages.get(JUDGE)
    stages = _stages_definition(model, stage_models.stages)
    weights = model.pop("files", None)
    dataset = _dataset_keys(settings)
    loading_files = {"strategy": settings.strategy, "dataset": dataset, "prompts": dict(settings.prompts)}
    tagging = [AskIfAlgorithmic.instructions] if dataset.get("tag_algorithmic") else []
    share = settings.fit.share
    definition = {
        "model": model,
        "stages": stages,
        "dataset": _dataset_definition(settings, judge),
        "strategy": settings.strategy,
        "prompts": _prompts_definition(settings),
        "fit": {"limit": fit_limit, "share": None if share == CALIBRATION_SHARE else share},
        "split": settings.split,
        "seed": settings.seed,
        "data_seed": settings.data_seed,
        "digests": {
            "data": data_digest,
            "grader": grader_digest(grader, dataset.get("tolerance"), judge),
            "prompts": prompts_digest(strategy, tagging, is_object="_target_" not in settings.strategy),
            "files": dict(file_digests(loading_files)),
            "file_wording": file_wording_digest(strategy) if has_files else None,
            "weights": digest(weights) if weights else None,
        },
    }
    return deciding_keys(definition)


def define_strategy(settings: Settings, strategy: dspy.Module) -> Tree:
    """Returns the part of a definition that decides how a question is answered, whatever the dataset and its grader."""
    stages = settings.stage_models(stages_of(strategy), is_graded=False).stages
    # The prompt that tags a question is in the digest of the others.
    dataset = {"tag_algorithmic": settings.dataset.get("tag_algorithmic")}
    without_data = settings.model_copy(update={"stages": stages, "dataset": dataset})
    definition = define(without_data, strategy, Grader(), "", None)
    return {key: value for key, value in definition.items() if key not in ("fit", "split", "data_seed")}


def model_definition(model: ModelSettings) -> Tree:
    """Returns the settings of a model that can change its replies."""
    instructions = None if model.instructions == "system" else model.instructions
    options = {"extra_body": concealed(model.extra_body), "instructions": instructions}
    return model.identity() | model.sampling() | options


def instances_digest(instances: Sequence[Instance]) -> str:
    """Returns a hash of all that the instances hold. Empty fields are left out, so that a new one changes no hash."""
    running = hashlib.sha256()
    for instance in instances:
        problem = vars(instance.problem) | {"find_plan": None, "world": _world_digest(instance.problem.world)}
        problem["files"] = [(file.name, file.digest) for file in instance.problem.files]
        fields = vars(instance) | {"problem": _filled(problem), "unstored": None}
        running.update(digest(_filled(fields)).encode())
    return running.hexdigest()[:16]


def _stages_definition(model: Tree, stages: Mapping[str, ModelSettings]) -> Tree:
    return {stage: _differences(model, model_definition(own)) for stage, own in stages.items() if stage != JUDGE}


def _dataset_keys(settings: Settings) -> Tree:
    dataset = {key: value for key, value in settings.dataset.items() if key not in _COVERED_BY_THE_DATA}
    if settings.calibration_data:
        dataset["calibration"] = Path(settings.calibration_data).name
    return dataset


def _dataset_definition(settings: Settings, judge: ModelSettings | None) -> Tree:
    dataset = _dataset_keys(settings)
    if "data_seed" in settings.dataset:
        dataset["seeded"] = True
    if judge:
        dataset["judge"] = judge.label
    return dataset


def _prompts_definition(settings: Settings) -> Tree:
    prompts = settings.prompts
    examples = Path(prompts.examples).name if prompts.examples and prompts.shots != 0 else None
    return {"system": prompts.system or None, "examples": examples, "shots": prompts.shots or None}


def grader_digest(grader: Grader, tolerance: float | None, judge: ModelSettings | None = None) -> str:
    parts: list[object] = [type(grader).__name__, grader.version, tolerance]
    if judge:
        parts += [model_definition(judge), prompts_digest(Judge.for_unsure_grades(JUDGE), [], is_object=False)]
    return digest(parts)[:16]


def _differences(model: Tree, stage_model: Tree) -> Tree:
    """Returns where a stage's model differs from the run's. One that differs nowhere leaves it the same run."""
    changed = {key: stage_model.get(key) for key in model | stage_model if stage_model.get(key) != model.get(key)}
    if changed.get("files"):
        changed["files"] = digest(changed["files"])[:16]
    # A key that the stage unsets must not be dropped with the other unset keys.
    return {key: "null" if value in (None, {}) else value for key, value in changed.items()}


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=8)
def _world_digest(world: World | None) -> str | None:
    if not world:
        return None
    names = ("version", "rules", "actions", "arguments", "pseudocode", "curriculum", "first_part")
    return digest([getattr(world, name) for name in names])
