"""Optimized prompts, as `thinkrun optimize` saves them and `prompts.path` loads them."""

from typing import Literal

import dspy
import pydantic

from thinkrun.modules.packages import name_packages
from thinkrun.modules.user_files import read_saved

from ..errors import InputError


class StagePrompt(pydantic.BaseModel):
    instructions: str
    examples: list[dict[str, str]]


class Prompts(pydantic.BaseModel):
    """`stages` goes by each stage's name. `learned_from` has each instance's id, with the key of its question."""

    format: Literal[1] = 1
    strategy: str
    model: str
    optimizer: str
    stages: dict[str, StagePrompt]
    learned_from: dict[str, str]


def _named_stages(strategy: dspy.Module) -> dict[str, dspy.Predict]:
    """By the names that they are metered under, where those are unique, so that moving a stage orphans no file."""
    by_path = dict(strategy.named_predictors())
    by_name = {getattr(stage, "name", path): stage for path, stage in by_path.items()}
    return by_name if len(by_name) == len(by_path) else by_path


def stage_prompts(strategy: dspy.Module) -> dict[str, StagePrompt]:
    return {
        name: StagePrompt(
            instructions=stage.signature.instructions,
            examples=[{key: str(demo[key]) for key in stage.signature.fields if key in demo} for demo in stage.demos],
        )
        for name, stage in _named_stages(strategy).items()
    }


def load_prompts(strategy: dspy.Module, name: str, path: str) -> None:
    try:
        saved = read_saved(Prompts, path, "optimize")
    except ValueError as error:
        raise InputError(f"prompts.path: {error}") from error
    stages = _named_stages(strategy)
    if saved.strategy != name or saved.stages.keys() - stages.keys():
        raise InputError(
            f"{path} has prompts for {saved.strategy}, with the stages {', '.join(saved.stages)}. Choose that strategy."
        )
    for stage_name, prompt in saved.stages.items():
        stage = stages[stage_name]
        fields = list(stage.signature.fields)
        if any(example.keys() - set(fields) or fields[0] not in example for example in prompt.examples):
            raise InputError(f"In {path}, each example of {stage_name} needs {fields[0]}, and takes only {fields}.")
        stage.signature = stage.signature.with_instructions(prompt.instructions)
        stage.demos = [dspy.Example(**example) for example in prompt.examples]
    name_packages(strategy)
    strategy.learned_from = frozenset(saved.learned_from.values())
