"""The work of `thinkrun optimize`."""

import argparse
from dataclasses import replace

from ..analysis.intervals import in_brackets
from ..cli.console import dollars, note, out, printable
from ..config.build import Builder, with_settings
from ..config.compose import Composer
from ..config.prompts import Prompts, stage_prompts
from ..engine.cell import Cell
from ..engine.optimizing import optimize
from ..engine.settings import PromptSettings
from ..engine.summary import describe_run
from ..engine.sweep import Sweep, paying
from ..errors import InputError
from ..models.client import Client
from ..models.ledger import Account, Cap
from ..reports.comparisons import compare_all
from ..reports.pooling import panels_of
from ..storage import digest, locked, write_whole
from ..store.stored import StoredRun
from ..tracking import Tracker
from .launch import check_ready, conclude, remember

_FIT_LIMIT = 100


def run_optimization(arguments: argparse.Namespace) -> int:
    [config, *others] = Composer(arguments.overrides, arguments.multirun, arguments.config_dir).cells()
    if others or config.settings.split not in (None, "test") or arguments.effort < 1:
        raise InputError(
            "optimize takes one cell and an --effort of 1 or more, and uses both splits. Leave out -m and split."
        )
    config, builder = replace(with_settings(config, split="test"), swept={"prompts": "before"}), Builder()
    before, settings = builder.cell(config), config.settings
    if before.fit_instances or before.instances[0].problem.world or settings.prompts.path:
        raise InputError(
            "optimize takes a strategy that answers questions and learns nothing else, with no prompts.path."
        )
    instances = builder.to_learn_from(settings, settings.fit.limit or _FIT_LIMIT)
    key = digest([before.fingerprint, arguments.optimizer, arguments.effort, len(instances)])[:12]
    path = settings.output_dir / "prompts" / f"{config.choices['strategy']}-{key}" / "prompts.json"

    def cap_over(*cells: Cell) -> Cap | None:
        models = paying(cells) | {path.parent: settings.model}
        return None if settings.max_cost is None else Cap.over(settings.max_cost, models)

    client = Client(settings.model, settings.output_dir, path.parent, cap_over(before))
    check_ready([before])
    with locked(path.with_name(".lock")):
        if not path.exists():
            stages = stage_prompts(optimize(before, instances, client, arguments.optimizer, arguments.effort))
            learned = {instance.id: instance.problem.key for instance in instances}
            saved = Prompts(
                strategy=config.choices["strategy"],
                model=settings.model.name,
                optimizer=arguments.optimizer,
                stages=stages,
                learned_from=learned,
            )
            write_whole(path, saved.model_dump_json(indent=2) + "\n")
    after = builder.cell(
        replace(with_settings(config, prompts=PromptSettings(path=str(path))), swept={"prompts": "after"})
    )
    if stage_prompts(after.strategy) == stage_prompts(before.strategy):
        note("The optimizer found nothing better, so the saved prompts are those that it started from.")
    cells, tracker = [before, after], Tracker(settings.output_dir)
    sweep = replace(Sweep.of(cells), cap=cap_over(before, after))
    remember(cells)
    outcomes = sweep.run_here(cells, tracker)
    status = conclude(cells, outcomes, sweep, tracker)
    if not any(outcome.problem for outcome in outcomes):
        _print_gain(cells)
    paid = Account(path.parent, settings.model.price).refresh().paid
    out.print(f"Optimizing on {len(instances)} calibration instances paid {dollars(paid)}.")
    out.print(printable(f"Use the prompts with: prompts.path={path}"), soft_wrap=True)
    return status


def _print_gain(cells: list[Cell]) -> None:
    runs = [StoredRun.as_asked(cell.folder, describe_run(cell)) for cell in cells]
    [comparison] = compare_all(panels_of(runs), None)[0]
    paired = comparison.paired
    interval = in_brackets(paired.interval, "+.3f")
    finding = "is a real difference" if comparison.significant else comparison.finding
    out.print(f"After less before: {paired.difference:+.3f}{interval}, p = {paired.p_value:.3g}. This {finding}.")
