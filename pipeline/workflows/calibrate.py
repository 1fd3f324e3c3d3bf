"""The work of `thinkrun calibrate`: run both routes and the switch on both splits, then fit, judge and save."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from thinkrun.modules import PIPS
from thinkrun.modules.pips.fitted import FittedSwitch

from ..analysis.aggregates import is_bbeh
from ..analysis.switch_fit import CannotFitError, Observation, Rule, fit_switch, leave_one_out, rules_for
from ..cli.closing import print_advice, print_closing
from ..cli.console import complain, note, out, print_table, printable
from ..config.build import Builder, build_strategy, with_settings
from ..config.compose import CellConfig, Composer
from ..engine.cell import Cell
from ..engine.sweep import Sweep
from ..errors import COMPLETE, INCOMPLETE, InputError
from ..reports import switch_report
from ..storage import digest, write_whole
from ..store.journal import Journal
from ..tracking import SweepView, Tracker
from ..tracking.views import Figures
from .launch import check_ready, close, run_all

# The zero-shot run supplies the scores. It comes last, so that the cache holds whichever route it takes.
_ROUTES = (["strategy=cot"], ["switch.rule=always_code"], ["switch.rule=last"])


def calibrate(overrides: Sequence[str], config_dir: Path | None, leave_out: bool) -> int:
    composer = Composer(["strategy=pips", *overrides], True, config_dir)
    asked = _checked(composer.cells())
    configs = [
        _route(config, split, route) for split in ("calibration", "test") for config in asked for route in _ROUTES
    ]
    cells = Builder().cells(configs)
    if leave_out and len({_unit(cell, instance.tags) for cell in cells for instance in cell.instances}) < 2:
        raise InputError(
            "--leave-one-out needs several datasets, as in dataset=bbeh,clutrr, or one with several tasks."
        )
    sweep = Sweep.of(cells)
    assert sweep.view is not None
    key = digest([sweep.view.key, [len(cell.instances) for cell in cells], leave_out])[:12]
    view = sweep.view.model_copy(update={"name": f"calibrate {cells[0].labels['model']}", "key": key})
    check_ready(cells)
    tracker = Tracker(cells[0].settings.output_dir)
    outcomes = run_all(composer, configs, cells, replace(sweep, view=view), tracker)
    if status := max(outcome.exit_status for outcome in outcomes):
        print_closing(cells, outcomes)
        complain("No switch was fitted, because some runs are incomplete.")
        return close(tracker, status)
    print_advice(cells, outcomes)
    return close(tracker, _fit_and_report(cells, view, tracker, leave_out))


def _checked(configs: list[CellConfig]) -> list[CellConfig]:
    for config in configs:
        if swept := [key for key in config.swept if not key.startswith("dataset")]:
            raise InputError(f"One switch is fitted for one model and setting. Give {swept[0]} one value.")
        if config.settings.split or config.settings.switch["path"]:
            raise InputError("calibrate fits a new switch and uses both splits. Leave out split and switch.path.")
        if not isinstance(build_strategy(config), PIPS):
            raise InputError("calibrate fits the switch of pips. Leave out strategy.")
    return configs


def _route(config: CellConfig, split: str, route: list[str]) -> CellConfig:
    # Options of pips mean nothing to cot.
    kept = [item for item in config.overrides if route != _ROUTES[0] or not item.lstrip("+").startswith("strategy")]
    [routed] = Composer([*kept, *route], False, config.config_dir).cells()
    limit = routed.settings.limit if split == "test" else routed.settings.fit.limit
    swept = {**config.swept, "split": split, "route": route[0].partition("=")[2]}
    return replace(with_settings(routed, split=split, limit=limit), swept=swept)


def _unit(cell: Cell, tags: Mapping[str, str]) -> str:
    """Each task of BBEH counts as a dataset, as it does in the paper."""
    variant = [f"{key}={value}" for key, value in cell.swept.items() if key.startswith("dataset.")]
    return "/".join([" ".join([cell.labels["dataset"], *variant]), *([tags["task"]] if "task" in tags else [])])


def _observations(cells: Sequence[Cell]) -> list[Observation]:
    observations = {}
    for first in range(0, len(cells), len(_ROUTES)):
        text, code, rated = (Journal(cell.folder).rows for cell in cells[first : first + len(_ROUTES)])
        for instance in cells[first].instances:
            metrics = rated[instance.id]["metrics"]
            scores = tuple(value for name, value in metrics.items() if name.startswith("switch/score_"))
            observations[cells[first].fingerprint, instance.id] = Observation(
                _unit(cells[first], instance.tags),
                instance.id,
                instance.problem.key,
                scores or None,
                text[instance.id]["score"],
                code[instance.id]["score"],
                instance.group,
            )
    return list(observations.values())


def _fit_and_report(cells: Sequence[Cell], view: SweepView, tracker: Tracker, leave_out: bool) -> int:
    calibration, test = _observations(cells[: len(cells) // 2]), _observations(cells[len(cells) // 2 :])
    learned = {seen.key for seen in calibration}
    test = [seen for seen in test if seen.key not in learned]
    settings, criteria = cells[-1].settings, cells[-1].strategy.switch.criteria
    switch, extra, problem = None, list[Rule](), None
    try:
        switch = fit_switch(calibration, criteria, settings.model.name)
        extra = [leave_one_out(calibration, test, criteria)] if leave_out else []
    except CannotFitError as error:
        problem = f"{'Leave-one-out was not possible' if switch else 'No switch was fitted'}. {error}"
    rules = rules_for(test, switch)
    rules[-1:-1] = extra
    folder = settings.output_dir / "switches" / view.key
    with_bbeh = any(is_bbeh(cell.choices, cell.settings.dataset["grader"]) for cell in cells)
    tables, metrics = switch_report.tables(rules, switch, with_bbeh), switch_report.metrics(rules, switch, with_bbeh)
    _print(test, tables)
    files = _save(folder, rules, switch, metrics)
    params = {
        "model": cells[0].labels["model"],
        "datasets": ", ".join(dict.fromkeys(c.labels["dataset"] for c in cells)),
    }
    named = {f"{name}.json": lines for name, lines in tables.items()}
    tracker.log(view, Figures(complete=not problem, params=params, metrics=metrics, tables=named, files=files))
    if switch:
        out.print(printable(f"Use the switch with: strategy=pips switch.path={folder / 'switch.json'}"), soft_wrap=True)
    note(f"The figures and plots are in {folder}.")
    if problem:
        complain(problem)
    return INCOMPLETE if problem else COMPLETE


def _print(test: Sequence[Observation], tables: dict[str, list[dict[str, str]]]) -> None:
    decisive, unreadable = map(switch_report.shown, switch_report.shares(test).values())
    out.print(
        f"On {len(test):,} test instances, with 95% intervals. Decisive: {decisive}. Scores unreadable: {unreadable}."
    )
    for lines in tables.values():
        out.print()
        print_table(lines)


def _save(
    folder: Path, rules: Sequence[Rule], switch: FittedSwitch | None, metrics: dict[str, float | None]
) -> list[Path]:
    write_whole(folder / "figures.json", json.dumps(metrics, indent=2) + "\n")
    switch_report.draw_reliability(rules, folder / "reliability.png")
    if switch:
        write_whole(folder / "switch.json", switch.model_dump_json(indent=2) + "\n")
        switch_report.draw_weights(switch, folder / "weights.png")
    return sorted(folder.iterdir())
