"""Score stored answers again, with dataset.grader=NAME or with a model as judge=NAME. No strategy is run.

The judge takes a model's keys, as in judge=endpoint judge.name=NAME judge.base_url=URL. The result is a new run.
"""

import argparse
import re
from dataclasses import replace

from ..errors import InputError
from .console import note, warn
from .options import add_config_dir, add_selection, split_selection

_SETTING = re.compile(r"\+*(?:judge|dataset\.grader|dataset\.tolerance|max_cost|workers|tracking)[.=]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    add_config_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    from ..config.build import build_grader
    from ..config.compose import Composer
    from ..engine.regrading import Regrading, regrading, stored_config
    from ..engine.sweep import Sweep
    from ..store.stored import StoredRun, choose_runs
    from ..tracking import Tracker
    from ..workflows.launch import check_ready, conclude

    settings = [item for item in arguments.selection if _SETTING.match(item)]
    judged, regraded = (any(item.startswith(key) for item in settings) for key in ("judge=", "dataset.grader="))
    if judged == regraded:
        raise InputError("Give either dataset.grader=NAME or judge=MODEL, such as dataset.grader=math.")
    output_dir, folders, filters = split_selection([item for item in arguments.selection if item not in settings])
    overrides = [re.sub(r"^(\+*)judge", r"\1model", item) for item in settings]
    [config] = Composer(["dataset.grader=auto", *overrides], False, arguments.config_dir).cells()
    asked = config.settings.model_copy(update={"output_dir": output_dir})
    keeps_tolerance = regraded and not any(item.lstrip("+").startswith("dataset.tolerance=") for item in settings)

    def cell_for(run: StoredRun) -> Regrading:
        dataset = asked.dataset | ({"tolerance": stored_config(run)["dataset"]["tolerance"]} if keeps_tolerance else {})
        grader = build_grader(dataset["grader"], dataset["tolerance"])
        return regrading(run, asked.model_copy(update={"dataset": dataset}), grader, judged)

    runs = [run for run in choose_runs(output_dir, folders, filters) if "regraded" not in run.params]
    for run in runs:
        if not run.complete:
            warn(f"{run.folder.name} is incomplete, and is left out. Finish it, or run it again with a lower limit.")
    if not (cells := [cell_for(run) for run in runs if run.complete]):
        raise InputError("There is no complete, original run among those chosen, so there is nothing to regrade.")
    sweep = Sweep.of(cells)
    sweep = replace(sweep, view=sweep.view and sweep.view.model_copy(update={"name": "regrade"}))
    check_ready(cells)
    tracker = Tracker(output_dir)
    status = conclude(cells, sweep.run_here(cells, tracker), sweep, tracker)
    note(f"`thinkrun report regraded=true dataset.grader={cells[0].labels['grader']}` compares them.")
    return status
