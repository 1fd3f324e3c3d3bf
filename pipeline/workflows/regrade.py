"""Scoring stored answers again: with corrected gold, another grader, or a model as judge."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinkrun.modules import Problem, Strategy

from ..config.build import build_grader, with_settings
from ..config.compose import CellConfig, Composer
from ..config.datasets import NOT_FOR_LOADERS, Datasets
from ..config.identity import define
from ..config.keys import Keys
from ..engine.regrading import Regrading
from ..engine.run_id import RunId
from ..errors import InputError
from ..grading.answers import IS_A_PLAN, for_dataset
from ..grading.judge import Judge
from ..notices import note, warn
from ..records import Instance, Result
from ..reports.results import Results
from ..storage import digest
from ..store.stored import StoredRun
from .launch import launch, sweep_view
from .load import Choice, as_items, load

_SETTING = re.compile(
    r"\+*(?:judge|stages\.judge|dataset\.(?:grader|tolerance|margin|path)|only|max_cost|workers|offline|tracking)(?:[.=]|$)"
)

_JUDGE = "stages.judge"
_GRADING = ("grader", "tolerance", "margin")


class _NoCalls(Strategy):
    uses_model = False


def regrade(*selection: Choice, config_dir: str | Path | None = None, **keys: Any) -> Results:
    """Score the answers of some `Results`, or of the runs that `load` would give, as new runs. No strategy is called.

    Gold answers are read afresh from each run's dataset, or from `dataset.path`, or from a list of `Instance` given as
    `dataset`. The keys `dataset.grader`, `dataset.tolerance`, `dataset.margin` and `judge` change how they are
    compared. With `only="unsure"`, the judge is asked only about the verdicts that the rules are unsure of.
    """
    for mapping in selection:
        keys |= mapping if isinstance(mapping, Mapping) else {}
    corrected = keys.pop("dataset") if _is_data(keys.get("dataset")) else None
    own = {key: keys.pop(key) for key in list(keys) if _SETTING.match(key)}
    whole = [choice for choice in selection if isinstance(choice, Results)]
    items = list(as_items(choice for choice in selection if not isinstance(choice, Mapping | Results)))
    settings = [str(item) for item in items if _SETTING.match(str(item)) and "=" in str(item)]
    stored = load(*whole, *(item for item in items if item not in settings), **keys)
    asked = Keys.of(list(map(_as_stage, settings)), {_as_stage(key): value for key, value in own.items()}, config_dir)
    given = dict(override.lstrip("+").partition("=")[::2] for override in asked.overrides)
    has_judge = any(key.startswith(_JUDGE) for key in given)
    if "only" in given and not (has_judge and given["only"].strip("'") == "unsure"):
        raise InputError("only takes unsure, together with judge=MODEL.")
    if has_judge and "dataset.grader" in given and "only" not in given:
        raise InputError("Give either dataset.grader=NAME or judge=MODEL, not both; or add only=unsure.")
    overrides = ["dataset=file", "dataset.path=null", *(one for one in asked.overrides if not one.startswith("only="))]
    composer = Composer(replace(asked, overrides=overrides, multirun=False))

    def config_for(run: StoredRun) -> CellConfig:
        [config] = composer.cells(run.config["model"])
        return replace(
            with_settings(config, output_dir=stored.output_dir), objects=config.objects | {"dataset": corrected}
        )

    runs, datasets = [run for run in stored.stored if "regraded" not in run.params], Datasets()
    for run in runs:
        if not run.complete:
            warn(f"{run.folder.name} is incomplete, and is left out. Finish it, or run it again with a lower limit.")
    if not (cells := [_regrading(run, config_for(run), set(given), datasets) for run in runs if run.complete]):
        raise InputError("There is no complete, original run among those chosen, so there is nothing to regrade.")
    return launch(cells, view=replace(sweep_view(cells), name="regrade") if cells[1:] else None)


def _is_data(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, Instance) for item in value)


def _as_stage(key: str) -> str:
    return re.sub(r"^\+*(?:stages\.)?judge", _JUDGE, key)


def _regrading(run: StoredRun, config: CellConfig, given: set[str], datasets: Datasets) -> Regrading:
    """`config` holds the run's model, and the settings of the new grader or the judge."""
    asked, stored, judge = config.settings, run.config, config.settings.stages.get("judge")
    judged = judge is not None and "only" not in given
    changed = {key: asked.dataset[key] for key in (*_GRADING, "path") if f"dataset.{key}" in given}
    dataset, originals = stored["dataset"] | changed, {result.id: result for result in run.whole()}
    grading = {key: (asked.dataset if judged else dataset).get(key) for key in _GRADING}
    if isinstance(grading["grader"], dict) and "_target_" not in grading["grader"] and not changed.get("grader"):
        raise InputError(f"{run.folder.name} was graded by an object. Give it again, as dataset.grader.")
    grader = config.objects.get("dataset.grader") or build_grader(grading)
    strategy = Judge() if judged else Judge.of_doubts("judge") if judge else _NoCalls()
    current, now = _current(run, with_settings(config, dataset=dataset), datasets, must_load="path" in changed)
    instances = _instances(run, originals, current)
    grader = for_dataset(grader, (current or instances).values())
    before = run.about.digests["data"]
    data = before if now == before else digest([before, now])[:16]
    for instance in instances.values():
        if objection := IS_A_PLAN if originals[instance.id].is_plan else grader.objection(instance):
            raise InputError(
                f"Cannot regrade instance {instance.id} of {run.folder.name}: {objection}. Leave that run out."
            )
    if "dataset.judge" in run.params and not judge:
        warn(f"{run.folder.name} had a judge, and is now scored by the rules alone. Add judge=MODEL only=unsure.")
    elif not (judge or changed.keys() - {"path"} or data != run.about.digests["data"]):
        note(f"No gold answer of {run.folder.name} has changed. For another grader, add dataset.grader or judge.")
    as_a_run = {"model": judge or asked.model, "stages": {}, "strategy": {}, "dataset": grading}
    how = define(asked.model_copy(update=as_a_run), strategy, grader, "", None)
    name = f"judge:{judge.label}" if judge and judged else type(grader).__name__.removesuffix("Grader").lower()
    new = grading | {"grader": name, "judge": judge and not judged and judge.label}
    params = {key: value for key, value in run.params.items() if not key.startswith(tuple(f"dataset.{k}" for k in new))}
    params |= {f"dataset.{key}": str(value) for key, value in new.items() if value} | {"regraded": "true"}
    digests = run.about.digests | {"data": data, "grader": digest(how)[:16]}
    kept = {key: stored.get(key) for key in ("strategy", "limit")} | {"ids": run.about.ids}
    return Regrading(
        RunId(
            {key: params[key] for key in ("model", "dataset", "strategy")} | {"grader": name},
            {"regraded": run.about.fingerprint, "digests": digests},
            params,
        ),
        asked.model_copy(update=kept | {"dataset": dataset | grading}),
        strategy,
        grader,
        instances,
        {},
        run.about.containment,
        choices=run.about.choices,
        edition=run.about.edition,
        judged=judged,
        original_prices=run.about.prices,
        originals=originals,
    )


def _current(
    run: StoredRun, config: CellConfig, datasets: Datasets, must_load: bool
) -> tuple[dict[str, Instance], str]:
    """The run's dataset as it is today, by id, and its digest. If it cannot be read: nothing, and the stored digest."""
    try:
        if config.objects["dataset"] or config.settings.dataset.keys() - {*NOT_FOR_LOADERS}:
            loaded, now = datasets.all_instances(config)
            return {instance.id: instance for instance in loaded}, now
    except InputError as error:
        if must_load or config.objects["dataset"]:
            raise
        warn(f"{run.folder.name} keeps its stored gold answers, since its dataset cannot be read now. {error}")
    return {}, run.about.digests["data"]


def _instances(run: StoredRun, originals: dict[str, Result], current: dict[str, Instance]) -> dict[int, Instance]:
    """The run's instances, with today's gold wherever the question is still the same."""
    instances, corrected, unmatched = {}, 0, 0
    for row in run.rows.values():
        old = originals[row.id]
        instance = Instance(old.id, Problem(old.question), old.gold, old.tags, tuple(old.alternatives), old.group)
        if (new := current.get(old.id)) and old.question in ("", new.problem.prompt):
            corrected += (new.gold, tuple(new.alternatives)) != (instance.gold, instance.alternatives)
            instance = replace(new, problem=instance.problem, alternatives=tuple(new.alternatives))
        else:
            unmatched += bool(current)
        instances[old.position] = instance
    if corrected:
        note(f"{run.folder.name}: {corrected} of its gold answers have been corrected.")
    if unmatched:
        warn(f"{run.folder.name}: {unmatched} questions have changed or gone, and keep their stored gold answers.")
    return instances
