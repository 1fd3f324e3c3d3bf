"""A model outside any run: for one question, or for a user's own code. Nothing is logged to MLflow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dspy

from thinkrun.modules import Learner, Problem, Solution
from thinkrun.modules.steps import Step, recording
from thinkrun.modules.strategy import QUESTIONS

from ..config.build import build_strategy, containment
from ..config.compose import Composer
from ..config.examples import chosen_examples
from ..config.keys import Config, Keys
from ..engine.parts import part_of, stages_of, takes
from ..engine.run_id import as_file_name
from ..engine.settings import Settings
from ..engine.usage import stage_usage
from ..engine.worker import attempt, describe
from ..errors import Halt, InputError
from ..models.ledger import Cap
from ..models.lm import MeteredLM
from ..models.meter import Meter, Models
from ..models.settings import Roster
from ..records import PricedUsage
from ..storage import digest
from ..tasks.images import read_image
from .readiness import check_models, no_such_stage, warn_of_containment


@dataclass(frozen=True)
class Solved:
    solution: Solution
    steps: list[Step]
    used: PricedUsage
    paid: float | None


def solve(question: str, images: Sequence[Path], keys: Keys, on_step: Callable[[Step], None]) -> Solved:
    """The question never passes through Hydra."""
    [config, *others] = Composer(keys).cells()
    settings = config.settings
    settings.refuse_repeats_and_race("solve")
    strategy = build_strategy(config, chosen_examples(settings, [])[0])
    if others or QUESTIONS not in takes(strategy) or part_of(strategy, Learner):
        raise InputError("solve takes one strategy that answers questions and learns nothing first, such as iipc.")
    roster = settings.roster(stages := stages_of(strategy))
    if unused := settings.stages.keys() - stages:
        raise no_such_stage(min(unused), stages)
    if images and any(model.engine == "local" for model in roster.by_key.values()):
        raise InputError("A local model reads only text. Choose a hosted model, or serve it and use model=endpoint.")
    problem = Problem(question, images=tuple(read_image(path, "--image") for path in images))
    meter = _meter(settings, roster, problem.key)
    warn_of_containment(containment(strategy))
    paid_before, steps = meter.account().paid, list[Step]()
    try:
        with recording(steps.append), recording(on_step):
            solution, _ = attempt(strategy, problem, meter, settings.seed)
    except Halt:
        raise
    except Exception as error:
        raise Halt(describe(error)) from error
    used, paid = roster.prices.total(stage_usage(steps)), meter.account().paid
    return Solved(solution, steps, used, None if paid is None or paid_before is None else paid - paid_before)


def connect(config: Config = (), /, *, config_dir: str | Path | None = None, **keys: Any) -> dspy.BaseLM:
    """The model as a run calls it, with the same cache, pace, retries and `max_cost`, for `dspy.configure(lm=...)`.

    Its `paid` has the dollars spent through it, over restarts too. A request that it has sent before is a new sample.
    """
    [cell, *others] = Composer(Keys.of(config, keys, config_dir)).cells()
    if others:
        raise InputError("connect takes one model. Give each key one value.")
    model = cell.settings.model
    name = f"{as_file_name(model.label)}-{digest(model.identity())[:12]}"
    return MeteredLM(_meter(cell.settings, Roster(model, cell.settings.stages), name), cell.settings.seed)


def _meter(settings: Settings, roster: Roster, name: str) -> Meter:
    folder = settings.output_dir / "solved" / name
    check_models([roster], settings)
    cap = None if settings.max_cost is None else Cap(settings.max_cost, {folder: roster})
    return Models(settings.output_dir, settings.workers, cap, settings.offline).meter(roster, folder)
