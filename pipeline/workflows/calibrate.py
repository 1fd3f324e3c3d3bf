"""Running both routes and the switch on both splits; then fitting, judging and saving."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from thinkrun.modules import PIPS, Learner
from thinkrun.modules.pips.fitted import EVEN, FittedSwitch
from thinkrun.modules.pips.switch import checked_threshold

from ..analysis.aggregates import is_bbeh, task_tag
from ..analysis.switch_fit import Costs, Observation
from ..analysis.switch_study import Plan, Study
from ..config.build import Builder, build_strategy, with_settings
from ..config.compose import CellConfig, Composer
from ..config.keys import Config, Keys
from ..engine.cell import Cell
from ..engine.parts import part_of
from ..errors import InputError
from ..grouping import batched, grouped
from ..records.usage import Usage
from ..reports import switch_report, switch_text
from ..reports.formats import as_csv
from ..reports.pooling import UNITS, Series
from ..reports.results import Results
from ..storage import digest, write_atomically
from ..store.journal import Journal
from ..tracking.tracker import log_now
from ..tracking.views import AggregateView, View
from .jobs import runner_for
from .launch import launch, sweep_view

# The zero-shot run supplies the scores, and shares the replies of whichever route it takes.
_ROUTES = ("strategy=cot", "switch.rule=always_code", "switch.rule=last")


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` returns.

    Attributes:
        problem: Why no switch was fitted, if none was.
        figures: Those of figures.json.
        advice: Sentences on which rule to use.
    """

    results: Results
    problem: str | None
    folder: Path | None = None
    switch: FittedSwitch | None = None
    figures: dict[str, float | None] = field(default_factory=dict)
    headline: str = ""
    tables: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)

    @property
    def path(self) -> Path | None:
        """The fitted switch, for `switch.path`; or None."""
        return self.folder / "switch.json" if self.folder and self.switch else None

    @property
    def helps(self) -> bool:
        """Whether the switch beats both fixed routes, beyond noise."""
        return bool(self.figures.get("helps"))


def calibrate(
    config: Config = (), /, *, leave_one_out: bool = False, config_dir: str | Path | None = None, **keys: Any
) -> Calibration:
    """Fit the switch of PIPS on the calibration split, and judge it on the test split. It takes the keys of `sweep`.

    Given two strategies, it fits a switch between those, on the question's words. With `leave_one_out`, each dataset or
    task is also judged by a switch that was fitted on the others.
    """
    given = Keys.of(config, keys, config_dir)
    composer = Composer(replace(given, overrides=["strategy=pips", *given.overrides], multirun=True))
    plan = _plan(asked := composer.cells(), leave_one_out)
    by_dataset = grouped(asked, lambda config: str(config.point | {"strategy": ""})).values()
    routes = [route for own in by_dataset for route in _routes(composer, own, plan)]
    splits = ["all"] if plan.folds else ["calibration", "test"]
    configs = [_on_split(route, split) for split in splits for route in routes]
    cells = Builder().cells(configs)
    if leave_one_out and len({unit for cell in cells for unit in _units(cell).values()}) < 2:
        raise InputError(
            "--leave-one-out needs several datasets, as in dataset=bbeh,clutrr, or one with several tasks."
        )
    view = sweep_view(cells)
    key = digest([view.key, [len(cell.instances) for cell in cells], vars(plan)])[:12]
    view = replace(view, name=f"calibrate {cells[0].id.labels['model']}", key=key)
    results = launch(cells, runner_for(composer, configs, cells), view=view)
    if results.interrupted or any(outcome.problem for outcome in results.outcomes):
        return Calibration(results, "No switch was fitted, because some runs are incomplete.")
    unit = _unit_known_for_all([Series.of([run]) for run in results.stored])
    sets = list(batched(cells, len(plan.between or _ROUTES)))
    calibration = _observations([own for own in sets if own[0].settings.split != "test"], unit)
    learned = {seen.key for seen in calibration}
    test = _observations([own for own in sets if own[0].settings.split == "test"], unit)
    study = Study(calibration, calibration if plan.folds else [seen for seen in test if seen.key not in learned], plan)
    return _saved(study, unit, cells, view, results)


def _unit_known_for_all(routes: Sequence[Series]) -> str:
    """A rule's cost adds up those of its routes, so each must be known."""
    amounts = {unit: [series.use(unit) for series in routes] for unit in UNITS}
    return next((unit for unit, own in amounts.items() if None not in own and any(own)), "calls")


def _plan(configs: list[CellConfig], leave_one_out: bool) -> Plan:
    names = list(dict.fromkeys(config.swept.get("strategy", "") for config in configs))
    for config in configs:
        settings, strategy = config.settings, build_strategy(config)
        settings.refuse_repeats_and_race("calibrate")
        if swept := [key for key in config.swept if not key.startswith("dataset") and key != "strategy"]:
            raise InputError(f"One switch is fitted for one model and setting. Give {swept[0]} one value.")
        if settings.split or settings.switch["path"] or settings.ids:
            raise InputError("calibrate fits a new switch and uses both splits. Leave out split, ids and switch.path.")
        if settings.fit.folds and settings.fit.limit:
            raise InputError("With fit.folds, all instances are learned from and scored. Use limit, not fit.limit.")
        is_pips = names == [""] and "strategy" not in config.objects and isinstance(strategy, PIPS)
        if not (is_pips or len(names) == 2):
            raise InputError(
                "calibrate fits the switch of pips, or one between two strategies. Leave out strategy, and set its "
                "keys by name; or give two that differ in name, as in strategy=cot,pot."
            )
        if part_of(strategy, Learner):
            raise InputError(f"{config.choices['strategy']} learns from the calibration split too. Choose another.")
    threshold, fit = settings.switch["threshold"], settings.fit
    try:
        threshold = EVEN if threshold is None else checked_threshold(threshold)
    except ValueError as error:
        raise InputError(f"{error}.") from error
    between = (names[0], names[1]) if names[1:] else None
    return Plan(between, fit.penalty, threshold, fit.folds, settings.data_seed, leave_one_out)


def _routes(composer: Composer, of_one_dataset: list[CellConfig], plan: Plan) -> list[CellConfig]:
    if plan.between:
        return list({config.swept["strategy"]: config for config in of_one_dataset}.values())
    config = of_one_dataset[0]
    # An answer in text must not count for the code route.
    point = {"strategy.fallback": "false"} if "fallback" in config.settings.strategy else {}
    point |= {key: value for key, value in config.point.items() if key.lstrip("+") != "switch.threshold"}
    routes = []
    for key, value in (route.split("=") for route in _ROUTES):
        # Options of pips mean nothing to cot.
        kept = {k: v for k, v in point.items() if key != "strategy" or not re.match(r"\+*strategy\b(?!@)", k)}
        routes.append(replace(composer.cell(kept | {key: value}), swept=config.swept | {"route": value}))
    return routes


def _on_split(config: CellConfig, split: str) -> CellConfig:
    limit = config.settings.fit.limit if split == "calibration" else config.settings.limit
    return replace(with_settings(config, split=split, limit=limit), swept=config.swept | {"split": split})


def _units(cell: Cell) -> dict[str, str]:
    """The dataset of each instance. Each task within one counts alone, as it does in the paper."""
    variant = [f"{key}={value}" for key, value in cell.swept.items() if key.startswith("dataset.")]
    name, tag = " ".join([cell.id.labels["dataset"], *variant]), task_tag(cell.about())
    return {one.id: f"{name}/{one.tags[tag]}" if tag in one.tags else name for one in cell.instances}


def _observations(sets: Sequence[Sequence[Cell]], unit: str) -> list[Observation]:
    """Each set has the cells of one dataset and split: text, code and any that rates."""
    observations = {}
    for routes in sets:
        journals, datasets = [Journal(cell.folder).results for cell in routes], _units(routes[0])
        for instance in routes[0].instances:
            text, code, *rated = (journal[instance.id] for journal in journals)
            stages = [text.stages, code.stages, *({"switch": one.stages.get("switch", Usage())} for one in rated)]
            costs = (getattr(cell.prices.total(own), UNITS[unit]) for cell, own in zip(routes, stages, strict=True))
            scores = (value for one in rated for name, value in one.metrics.items() if name.startswith("switch/score_"))
            observations[routes[0].folder, instance.id] = Observation(
                datasets[instance.id],
                instance.id,
                instance.problem.key,
                tuple(scores) or None,
                text.points,
                code.points,
                instance.group,
                instance.problem.prompt,
                code.answer is None,
                Costs(*costs),
            )
    return list(observations.values())


def _saved(study: Study, unit: str, cells: Sequence[Cell], view: View, results: Results) -> Calibration:
    folder, with_bbeh = results.output_dir / "switches" / view.key, any(is_bbeh(run.about) for run in results.stored)
    criteria = [] if study.plan.between else cells[-1].strategy.switch.criteria
    tables = switch_report.tables(study, criteria, unit, with_bbeh)
    metrics = switch_report.metrics(study, unit, with_bbeh)
    write_atomically(folder / "figures.json", json.dumps(metrics, indent=2) + "\n")
    if study.zero_shot or study.subject:
        switch_report.draw_reliability(study.rules, folder / "reliability.png")
    if study.subject:
        write_atomically(folder / "thresholds.csv", as_csv(curve := switch_report.thresholds(study.subject, unit)))
        switch_report.draw_costs(study, curve, unit, folder / "cost.png")
    if switch := study.switch(cells[-1].stage_models.of("switch").name, criteria):
        write_atomically(folder / "switch.json", switch.model_dump_json(indent=2) + "\n")
        switch_report.draw_weights(study, criteria, folder / "weights.png")
    datasets = ", ".join(dict.fromkeys(cell.id.labels["dataset"] for cell in cells))
    figures = AggregateView(
        **vars(replace(view, params={"model": cells[0].id.labels["model"], "datasets": datasets})),
        complete=not study.problem,
        metrics=metrics,
        tables={f"{name}.json": lines for name, lines in tables.items()},
        files=sorted(folder.iterdir()),
    )
    results.untracked[:] = results.untracked or log_now(results.output_dir, figures)
    advice = switch_text.advice(study, _keys_of_rules(study, cells[-1], folder))
    return Calibration(results, study.problem, folder, switch, metrics, switch_text.headline(study), tables, advice)


def _keys_of_rules(study: Study, rated: Cell, folder: Path) -> dict[str, str]:
    if between := study.plan.between:
        return {study.text.name: f"strategy={between[0]}", study.code.name: f"strategy={between[1]}"}
    by_code = "strategy=pips switch.rule=always_code"
    return {
        study.text.name: "strategy=cot",
        study.code.name: by_code if rated.strategy.fallback else f"{by_code} strategy.fallback=false",
        study.fallback.name: by_code,
        "zero_shot": "strategy=pips",
        "fitted": f"strategy=pips switch.path={folder / 'switch.json'}",
    }
