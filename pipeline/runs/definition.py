"""What decides a run's results. Its hash names the run's folder, so the same command resumes."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import dspy

from thinkrun.modules import adapter
from thinkrun.modules.world import World

from ..grading import Grader
from ..settings import Settings
from ..storage import digest
from ..tasks import Instance
from .parts import uses_model


def define(
    settings: Settings, strategy: dspy.Module, grader: Grader, data_digest: str, fit_limit: int | None
) -> dict[str, Any]:
    model = settings.model
    dataset = {key: value for key, value in settings.dataset.items() if key not in ("path", "name", "data_seed")}
    loading = {"strategy": settings.strategy, "dataset": dataset, "prompts": dict(settings.prompts)}
    identity = model.identity()
    weights = identity.pop("files", None)
    return _essential(
        {
            "model": {**identity, **model.sampling(), "extra_body": model.extra_body} if uses_model(strategy) else None,
            "dataset": {**dataset, "seeded": "data_seed" in settings.dataset or None},
            "strategy": settings.strategy,
            "fit": {"limit": fit_limit},
            "split": settings.split,
            "seed": settings.seed,
            "data_seed": settings.data_seed,
            "digests": {
                "data": data_digest,
                "grader": digest([type(grader).__name__, grader.version, dataset.get("tolerance")])[:16],
                "prompts": _prompts_digest(strategy),
                "files": {key: _file_digest(path) for key, path in _loaded_files(loading)},
                "weights": digest(weights) if weights and uses_model(strategy) else None,
            },
        }
    )


def instances_digest(instances: Sequence[Instance]) -> str:
    running = hashlib.sha256()
    for instance in instances:
        problem = vars(instance.problem) | {"find_plan": None, "world": _world_digest(instance.problem.world)}
        fields = {**vars(instance), "problem": {key: value for key, value in problem.items() if value}}
        running.update(digest({key: value for key, value in fields.items() if value}).encode())
    return running.hexdigest()[:16]


@lru_cache(maxsize=8)
def _world_digest(world: World | None) -> str | None:
    names = ("version", "rules", "actions", "arguments", "pseudocode", "curriculum", "first_part")
    return digest([getattr(world, name) for name in names]) if world else None


def _essential(tree: dict[str, Any]) -> dict[str, Any]:
    """Without unset keys and module paths, so that a new option or a moved file of ours orphans no run."""
    kept = {}
    for key, value in tree.items():
        value = _essential(value) if isinstance(value, dict) else value
        if isinstance(value, str) and key == "_target_" and value.startswith("thinkrun."):
            value = f"thinkrun.{value.rpartition('.')[2]}"
        if value is not None and value != {} and key not in ("allow_unconfined", "path"):
            kept[key] = value
    return kept


def _prompts_digest(strategy: dspy.Module) -> str:
    stages = [
        [
            stage.signature.instructions,
            [(name, field.json_schema_extra["desc"]) for name, field in stage.signature.fields.items()],
            [dict(demo) for demo in stage.demos],
            stage.config,
            getattr(stage, "placement", "system"),
        ]
        for stage in strategy.predictors()
    ]
    versions = [module.version for _, module in strategy.named_sub_modules() if hasattr(module, "version")]
    return digest([sorted(map(digest, stages)), versions, adapter.VERSION])[:16]


def _loaded_files(config: Any, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Files named by a `path` key, and the source of each `_target_` that is the user's own."""
    for key, value in (
        config.items() if isinstance(config, dict) else enumerate(config if isinstance(config, list) else ())
    ):
        if key == "path" and value and Path(str(value)).expanduser().is_file():
            yield f"{prefix}file", Path(str(value)).expanduser()
        elif key == "_target_" and not value.startswith("thinkrun."):
            value = value.partition(":")[0]
            while value and value not in sys.modules:
                value = value.rpartition(".")[0]
            if source := getattr(sys.modules.get(value), "__file__", None):
                yield f"{prefix}source", Path(source)
        else:
            yield from _loaded_files(value, f"{prefix}{key}.")


def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
