"""Running both routes and the switch on both splits; then fitting, judging and saving."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from thinkrun.modules import PIPS
from thinkrun.modules.pips.fitted import FittedSwitch

from ..analysis.aggregates import is_bbeh
from ..analysis.switch_fit import CannotFitError, Observation, Rule, fit_switch, rules_for
from ..analysis.switch_fit import leave_one_out as by_the_others
from ..config.build import Builder, build_strategy, with_settings
from ..config.compose import CellConfig, Composer
from ..config.keys import Config, Keys
from ..engine.cell import Cell
from ..errors import InputError
from ..reports import switch_report
from ..reports.results import Results
from ..storage import digest, write_whole
from ..store.journal import Journal
from ..tracking.tracker import log_now
from ..tracking.views import Figures, View
from .jobs import runner_for
from .launch import launch, sweep_view

# The zero-shot run supplies the scores, and shares the replies of whichever route it takes.
_ROUTES = ("strategy=cot", "switch.rule=always_code", "switch.rule=last")


@dataclass(frozen=True)
class Calibration:
    """`path` is for `switch.path`. Without a switch, `problem` says why; `figures` are those of figures.json."""

    results: Results
    problem: str | None
    folder: Path | None = None
    switch: FittedSwitch | None = None
    figures: dict[str, float | None] = field(default_factory=dict)
    headline: str = ""
    tables: dict[str, list[dict[str, str]]] = field(default_factory=dict)

    @property
    def path(self) -> Path | None:
        return self.folder / "switch.json" if self.folder and self.switch else None


def calibrate(
    config: Config = (), /, *, leave_one_out: bool = False, config_dir: str | Path | None = None, **keys: Any
) -> Calibration:
    """Fit the switch of PIPS on the calibration split, and judge it on the test split. It takes the keys of `sweep`."""
    given = Keys.of(config, keys, config_dir)
    composer = Composer(replace(given, overrides=["strategy=pips", *given.overrides], multirun=True))
    asked = _checked(composer.cells())
    configs = [
        _route(composer, one, split, route) for split in ("calibration", "test") for one in asked for route in _ROUTES
    ]
    cells = Builder().cells(configs)
    if leave_one_out and len({_unit(cell, instance.tags) for cell in cells for instance in cell.instances}) < 2:
        raise InputError(
            "--leave-one-out needs several datasets, as in dataset=bbeh,clutrr, or one with several tasks."
        )
    view = sweep_view(cells)
    key = digest([view.key, [len(cell.instances) for cell in cells], leave_one_out])[:12]
    view = replace(view, name=f"calibrate {cells[0].id.labels['model']}", key=key)
    results = launch(cells, runner_for(composer, configs, cells), view=view)
    if results.interrupted or any(outcome.problem for outcome in results.outcomes):
        return Calibration(results, "No switch was fitted, because some runs are incomplete.")
    return _fitted(cells, view, results, leave_one_out)


def _checked(configs: list[CellConfig]) -> list[CellConfig]:
    for config in configs:
        config.settings.refuse_repeats_and_race("calibrate")
        if swept := [key for key in config.swept if not key.startswith("dataset")]:
            raise InputError(f"One switch is fitted for one model and setting. Give {swept[0]} one value.")
        if config.settings.split or config.settings.switch["path"] or config.settings.ids:
            raise InputError("calibrate fits a new switch and uses both splits. Leave out split, ids and switch.path.")
        if "strategy" in config.live or not isinstance(build_strategy(config), PIPS):
            raise InputError("calibrate fits the switch of pips. Leave out strategy, and set its keys by name.")
    return configs


def _route(composer: Composer, config: CellConfig, split: str, route: str) -> CellConfig:
    # Options of pips mean nothing to cot.
    kept = {k: v for k, v in config.point.items() if route != _ROUTES[0] or not re.match(r"\+*strategy\b(?!@)", k)}
    key, _, value = route.partition("=")
    routed = composer.cell(kept | {key: value})
    limit = routed.settings.limit if split == "test" else routed.settings.fit.limit
    swept = {**config.swept, "split": split, "route": value}
    return replace(with_settings(routed, split=split, limit=limit), swept=swept)


def _unit(cell: Cell, tags: Mapping[str, str]) -> str:
    """Each task of BBEH counts as a dataset, as it does in the paper."""
    variant = [f"{key}={value}" for key, value in cell.swept.items() if key.startswith("dataset.")]
    return "/".join([" ".join([cell.id.labels["dataset"], *variant]), *([tags["task"]] if "task" in tags else [])])


def _observations(cells: Sequence[Cell]) -> list[Observation]:
    observations = {}
    for first in range(0, len(cells), len(_ROUTES)):
        text, code, rated = (Journal(cell.folder).results for cell in cells[first : first + len(_ROUTES)])
        for instance in cells[first].instances:
            metrics = rated[instance.id].metrics
            observations[cells[first].folder, instance.id] = Observation(
                _unit(cells[first], instance.tags),
                instance.id,
                instance.problem.key,
                tuple(value for name, value in metrics.items() if name.startswith("switch/score_")) or None,
                text[instance.id].points,
                code[instance.id].points,
                instance.group,
            )
    return list(observations.values())


def _fitted(cells: Sequence[Cell], view: View, results: Results, leave_one_out: bool) -> Calibration:
    calibration, test = _observations(cells[: len(cells) // 2]), _observations(cells[len(cells) // 2 :])
    learned = {seen.key for seen in calibration}
    test, criteria = [seen for seen in test if seen.key not in learned], cells[-1].strategy.switch.criteria
    switch, extra, problem = None, list[Rule](), None
    try:
        switch = fit_switch(calibration, criteria, cells[-1].roster.of("switch").name)
        extra = [by_the_others(calibration, test, criteria)] if leave_one_out else []
    except CannotFitError as error:
        problem = f"{'Leave-one-out was not possible' if switch else 'No switch was fitted'}. {error}"
    rules = rules_for(test, switch)
    rules[-1:-1] = extra
    folder, with_bbeh = results.output_dir / "switches" / view.key, any(is_bbeh(run.about) for run in results.stored)
    tables, metrics = switch_report.tables(rules, switch, with_bbeh), switch_report.metrics(rules, switch, with_bbeh)
    write_whole(folder / "figures.json", json.dumps(metrics, indent=2) + "\n")
    switch_report.draw_reliability(rules, folder / "reliability.png")
    if switch:
        write_whole(folder / "switch.json", switch.model_dump_json(indent=2) + "\n")
        switch_report.draw_weights(switch, folder / "weights.png")
    datasets = ", ".join(dict.fromkeys(cell.id.labels["dataset"] for cell in cells))
    figures = Figures(
        **vars(replace(view, params={"model": cells[0].id.labels["model"], "datasets": datasets})),
        complete=not problem,
        metrics=metrics,
        tables={f"{name}.json": lines for name, lines in tables.items()},
        files=sorted(folder.iterdir()),
    )
    results.untracked[:] = results.untracked or log_now(results.output_dir, figures)
    decisive, unreadable = map(switch_report.shown, switch_report.shares(test).values())
    line = (
        f"On {len(test):,} test instances, with 95% intervals. Decisive: {decisive}. Scores unreadable: {unreadable}."
    )
    return Calibration(results, problem, folder, switch, metrics, line, tables)
