"""Running both routes and the switch on both splits; then fitting the switch, judging it and saving it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from thinkrun.modules.pips.fitted import FittedSwitch

from ..analysis.aggregates import is_bbeh
from ..analysis.switch_study import Study
from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Config, Keys
from ..config.switch_routes import plan_of, route_configs
from ..engine.sweep import Sweep
from ..errors import InputError
from ..reports import switch_report, switch_text
from ..reports.formats import as_csv
from ..reports.results import Results
from ..storage import digest, write_atomically
from ..tracking.sender import log_now
from ..tracking.views import AggregateView, View
from .jobs import runner_for
from .launch import description_of, launch, sweep_view
from .switch_observations import cost_unit, study_of, tasks_of


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` returns.

    Attributes:
        problem: Why no switch was fitted, if none was.
        figures: The content of figures.json.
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
    """Fits the switch of PIPS on the calibration split, and judges it on the test split. It takes the keys of `sweep`.

    Given two strategies, it fits a switch between those, on the question's words. With `leave_one_out`, each dataset or
    task is also judged by a switch that was fitted on the others.
    """
    given = Keys.of(config, keys, config_dir)
    composer = Composer(replace(given, overrides=["strategy=pips", *given.overrides], multirun=True))
    asked = composer.cells()
    plan = plan_of(asked, leave_one_out)
    configs = route_configs(composer, asked, plan)
    cells = Builder().cells(configs)
    if not all(cell.spec.is_scored for cell in cells):
        raise InputError("calibrate needs gold answers. Without them, see `thinkrun cascade --reference`.")
    if leave_one_out and len({task for cell in cells for task in tasks_of(cell).values()}) < 2:
        raise InputError(
            "--leave-one-out needs several datasets, as in dataset=bbeh,clutrr, or one with several tasks."
        )
    sweep = Sweep.of(cells)
    view = sweep_view(sweep)
    key = digest([view.key, [len(cell.instances) for cell in cells], vars(plan)])[:12]
    view = replace(view, name=f"calibrate {cells[0].spec.labels['model']}", key=key)
    results = launch(sweep, runner_for(composer, configs, sweep), view=view, has_verdict=False)
    if results.interrupted or any(outcome.problem for outcome in results.outcomes):
        return Calibration(results, "No switch was fitted, because some runs are incomplete.")
    unit = cost_unit(results.stored)
    calibration = _saved(study_of(cells, plan, unit), unit, sweep, results, sweep.output_dir / "switches" / key)
    if not results.untracked:
        results.untracked.extend(_log(calibration, sweep, view))
    return calibration


def _saved(study: Study, unit: str, sweep: Sweep, results: Results, folder: Path) -> Calibration:
    """Writes the switch with its figures and its plots."""
    # In a switch for PIPS, the last route is the one that rates the questions.
    rating = sweep.all_cells[-1]
    criteria = [] if study.plan.between else rating.strategy.switch.criteria
    with_bbeh = any(is_bbeh(run.spec) for run in results.stored)
    figures = switch_report.metrics(study, unit, with_bbeh)
    write_atomically(folder / "figures.json", json.dumps(figures, indent=2) + "\n")
    _draw(study, unit, folder)
    switch = study.switch(rating.stage_models.of("switch").name, criteria)
    if switch:
        write_atomically(folder / "switch.json", switch.model_dump_json(indent=2) + "\n")
        switch_report.draw_weights(study, criteria, folder / "weights.png")
    has_fallback = not study.plan.between and rating.strategy.fallback
    return Calibration(
        results,
        study.problem,
        folder,
        switch,
        figures,
        headline=switch_text.headline(study),
        tables=switch_report.tables(study, criteria, unit, with_bbeh),
        advice=switch_text.advice(study, _keys_of_rules(study, folder, has_fallback=has_fallback)),
    )


def _draw(study: Study, unit: str, folder: Path) -> None:
    if study.zero_shot or study.subject:
        switch_report.draw_reliability(study.rules, folder / "reliability.png")
    if study.subject:
        thresholds = switch_report.thresholds(study.subject, unit)
        write_atomically(folder / "thresholds.csv", as_csv(thresholds))
        switch_report.draw_costs(study, thresholds, unit, folder / "cost.png")


def _log(calibration: Calibration, sweep: Sweep, view: View) -> Sequence[str]:
    """Gives the parent run in MLflow the switch's figures. Returns what to tell the user if that failed."""
    assert calibration.folder is not None
    datasets = dict.fromkeys(cell.spec.labels["dataset"] for cell in sweep.all_cells)
    params = {"model": sweep.all_cells[0].spec.labels["model"], "datasets": ", ".join(datasets)}
    description = description_of(calibration.results, "\n".join([calibration.headline, *calibration.advice]))
    parent = AggregateView(
        **vars(replace(view, params=params)),
        description=replace(description, reason=calibration.problem or ""),
        metrics=calibration.figures,
        tables={f"{name}.json": lines for name, lines in calibration.tables.items()},
        files=sorted(calibration.folder.iterdir()),
    )
    return log_now(sweep.output_dir, parent)


def _keys_of_rules(study: Study, folder: Path, *, has_fallback: bool) -> dict[str, str]:
    """Returns the keys with which a user would run each of the study's rules."""
    if between := study.plan.between:
        return {study.text.name: f"strategy={between[0]}", study.code.name: f"strategy={between[1]}"}
    by_code = "strategy=pips switch.rule=always_code"
    return {
        study.text.name: "strategy=cot",
        study.code.name: by_code if has_fallback else f"{by_code} strategy.fallback=false",
        study.fallback.name: by_code,
        "zero_shot": "strategy=pips",
        "fitted": f"strategy=pips switch.path={folder / 'switch.json'}",
    }
