"""Tuning a strategy's prompts on the calibration split, and comparing before and after on the test split."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..config.build import Builder, with_settings
from ..config.compose import Composer
from ..config.identity import model_definition
from ..config.keys import Keys
from ..config.prompts import Prompts, stage_prompts
from ..engine import optimizing
from ..errors import InputError
from ..models.client import Models
from ..notices import note
from ..reports.comparisons import Comparison, compare_all
from ..reports.panels import panels_of
from ..reports.results import Results
from ..storage import digest, locked, write_atomically
from .launch import cap_over, launch
from .readiness import check_ready

_FIT_LIMIT = 100


@dataclass(frozen=True)
class Optimization:
    """`path` is for `prompts.path`. There is a `gain` if both runs are complete."""

    path: Path
    learned_from: int
    paid: float | None
    gain: Comparison | None
    results: Results


def optimize(keys: Keys, optimizer: str, effort: int) -> Optimization:
    [config, *others] = Composer(keys).cells()
    if others or config.settings.split not in (None, "test") or effort < 1:
        raise InputError(
            "optimize takes one cell and an --effort of 1 or more, and uses both splits. Leave out -m and split."
        )
    config.settings.refuse_repeats_and_race("optimize")
    config, builder = replace(with_settings(config, split="test"), swept={"prompts": "before"}), Builder()
    [before], settings, strategy = builder.cells([config]), config.settings, str(config.choices["strategy"])
    if before.fit_instances or before.instances[0].problem.world or settings.prompts.path or settings.prompts.examples:
        raise InputError(
            "optimize takes a strategy that answers questions and learns nothing else, with no prompts.path "
            "or prompts.examples."
        )
    instances = builder.to_learn_from(config, settings.fit.limit or _FIT_LIMIT)
    stage_models = settings.stage_models(
        [*before.stage_models.stages, *[optimizing.REFLECTION] * (optimizer == "gepa")]
    )
    reflection = [model_definition(own) for stage, own in stage_models.stages.items() if stage == optimizing.REFLECTION]
    key = digest([before.id.fingerprint, optimizer, effort, len(instances), *reflection])[:12]
    path = settings.output_dir / "prompts" / f"{strategy}-{key}" / "prompts.json"
    paying = {path.parent: stage_models}
    models = Models(settings.output_dir, settings.workers, cap_over([before], paying), settings.offline)
    client = models.client(stage_models, path.parent)
    check_ready([before], [stage_models])
    with locked(path.with_name(".lock")):
        if not path.exists():
            saved = Prompts(
                strategy=strategy,
                model=settings.model.name,
                optimizer=optimizer,
                stages=stage_prompts(optimizing.optimize(before, instances, client, optimizer, effort)),
                learned_from={instance.id: instance.problem.key for instance in instances},
            )
            write_atomically(path, saved.model_dump_json(indent=2, exclude_none=True) + "\n")
    tuned = replace(
        with_settings(config, prompts=settings.prompts.model_copy(update={"path": str(path)})),
        swept={"prompts": "after"},
    )
    [after] = builder.cells([tuned])
    if stage_prompts(after.strategy) == stage_prompts(before.strategy):
        note("The optimizer found nothing better, so the saved prompts are those that it started from.")
    results = launch([before, after], as_latest=True, also_paying=paying)
    complete = not any(outcome.problem for outcome in results.outcomes)
    gains = compare_all(panels_of(results.stored), None)[0] if complete else []
    return Optimization(path, len(instances), client.account().paid, next(iter(gains), None), results)
