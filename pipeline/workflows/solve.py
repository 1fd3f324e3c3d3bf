"""A model outside any run: for one question, or for a user's own code. Nothing is logged to MLflow."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dspy

from thinkrun.modules import Learner, Problem
from thinkrun.modules.files.data_file import read_files
from thinkrun.modules.steps import Step, recording
from thinkrun.modules.strategy import QUESTIONS

from ..config.components import build_strategy
from ..config.compose import CellConfig, Composer
from ..config.examples import chosen_examples
from ..config.keys import Config, Keys
from ..engine.files import saw_only_a_part
from ..engine.parts import containment, part_of, stages_of, takes
from ..engine.settings import Settings
from ..engine.solver import Solved, Solver, describe
from ..errors import Halt, InputError, ThinkrunError
from ..models.client import ModelClient, Models
from ..models.lm import MeteredLM
from ..models.settings import StageModels
from ..notices import warn
from ..records.run import as_file_name
from ..storage import digest
from ..tasks.images import read_image
from .model_checks import check_models
from .readiness import no_such_stage, switch_warning, warn_of_containment


def solve(
    question: str, images: Sequence[Path], files: Sequence[Path], keys: Keys, on_step: Callable[[Step], None]
) -> tuple[Solved, float | None]:
    """Returns the solution, and the dollars paid for it. The question never passes through Hydra."""
    [config, *others] = Composer(keys).cells()
    if others:
        raise InputError("solve takes one strategy that answers questions, such as iipc. Give each key one value.")
    settings = config.settings
    [strategy] = strategies_of([config], "solve")
    problem = _problem(question, images, files)
    stage_models = settings.stage_models(stages_of(strategy))
    client = _client(settings, stage_models, problem.key)
    check_can_answer(strategy, stage_models, "solve")
    paid_before = client.account().paid
    try:
        with recording(on_step):
            solved = Solver(strategy, client, settings.seed).solve(problem)
    except ThinkrunError:
        raise
    except Exception as error:
        raise Halt(describe(error)) from error
    if problem.files and saw_only_a_part(solved.steps):
        warn("The files are too long or binary, so the model saw only a part in text. A program can read them whole.")
    paid = client.account().paid
    if paid is None or paid_before is None:
        return solved, None
    return solved, paid - paid_before


def _problem(question: str, images: Sequence[Path], files: Sequence[Path]) -> Problem:
    try:
        data_files = read_files(files)
    except ValueError as error:
        raise InputError(f"In --file: {error}") from error
    return Problem(question, images=tuple(read_image(path, "--image") for path in images), files=data_files)


def strategies_of(configs: Sequence[CellConfig], command: str) -> list[dspy.Module]:
    """Builds and checks the strategies of a command that has no dataset."""
    strategies = [build_strategy(config, lambda part: chosen_examples(part.settings, [])[0]) for config in configs]
    stages = {stage for strategy in strategies for stage in stages_of(strategy)}
    for config, strategy in zip(configs, strategies, strict=True):
        config.settings.refuse_repeats_and_race(command)
        config.settings.refuse_batches(command)
        if part_of(strategy, Learner) and QUESTIONS in takes(strategy):
            name = config.choices["strategy"]
            raise InputError(f"{name} learns from a dataset first. Run it, and give that run to `thinkrun serve`.")
        if unused := config.settings.stages.keys() - stages:
            raise no_such_stage(min(unused), stages)
    return strategies


def check_can_answer(strategy: dspy.Module, stage_models: StageModels, command: str) -> None:
    if QUESTIONS not in takes(strategy):
        raise InputError(f"{command} takes a strategy that answers questions, such as iipc. This one plans in a world.")
    warn_of_containment(containment(strategy))
    if warning := switch_warning(strategy, stage_models):
        warn(warning)


def connect(config: Config = (), /, *, config_dir: str | Path | None = None, **keys: Any) -> dspy.BaseLM:
    """Returns a model for `dspy.configure(lm=...)`, with the cache, pace, retries and `max_cost` of a run.

    It takes the keys of `sweep`, with one value each. The model's `paid` is the dollars spent through it, over restarts
    too. A request that it has sent before is a new sample.
    """
    [cell, *others] = Composer(Keys.of(config, keys, config_dir)).cells()
    if others:
        raise InputError("connect takes one model. Give each key one value.")
    cell.settings.refuse_batches("connect")
    model = cell.settings.model
    name = f"{as_file_name(model.label)}-{digest(model.identity())[:12]}"
    return MeteredLM(_client(cell.settings, StageModels(model, cell.settings.stages), name), cell.settings.seed)


def _client(settings: Settings, stage_models: StageModels, name: str) -> ModelClient:
    """Returns a client that keeps its ledger in a folder of this name, under a cap of its own."""
    folder = settings.output_dir / "solved" / name
    check_models([stage_models], settings.output_dir, offline=settings.offline)
    cap = settings.cap_over({folder: stage_models})
    return Models(settings.output_dir, settings.workers, cap, settings.offline).client(stage_models, folder)
