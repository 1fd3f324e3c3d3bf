"""Writes and reads the files that `prompts.path` takes, which hold the wording of a strategy's stages.

`thinkrun optimize` writes such a file, and `thinkrun prompts` writes one for the user to edit.
"""

from typing import Any, Literal, Self

import dspy
import pydantic
import yaml

from thinkrun.modules.packages import name_packages
from thinkrun.modules.user_files import is_yaml, read_saved

from ..errors import InputError

_HEADING = """\
# The wording of {name}. Edit it, and add prompts.path=THIS_FILE to a run.
# A stage or a key that you delete keeps its usual wording. Keep each text indented below its key.
# Replies are read as before, so go on asking for the same form of answer.
"""


class StagePrompt(pydantic.BaseModel):
    """The wording of one stage. What is None stays as it was.

    Attributes:
        parts: The description of each part of a reply that has several.
        examples: The few-shot examples, each with a text for some of the stage's fields.
    """

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    instructions: str | None = pydantic.Field(None, min_length=1)
    parts: dict[str, str] | None = None
    examples: list[dict[str, str]] | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _take_text_as_instructions(cls, given: Any) -> Any:
        return {"instructions": given} if isinstance(given, str) else given


class Prompts(pydantic.BaseModel):
    """The content of a file of prompts.

    Attributes:
        optimizer: The optimizer that wrote the file, if one did.
        stages: The wording of each stage, under its name.
        learned_from: The id of each instance that the optimizer saw, with the key of its question.
    """

    format: Literal[1] = 1
    strategy: str | None = None
    model: str | None = None
    optimizer: str | None = None
    stages: dict[str, StagePrompt]
    learned_from: dict[str, str] | None = None

    @pydantic.model_validator(mode="after")
    def _require_learned_from_if_optimized(self) -> Self:
        if self.optimizer and self.learned_from is None:
            raise ValueError("learned_from: Field required")
        return self


def stage_prompts(strategy: dspy.Module) -> dict[str, StagePrompt]:
    """Returns the instructions and the examples that each stage has now."""
    prompts = {}
    for name, stage in _stages_by_name(strategy).items():
        examples = []
        for demo in stage.demos:
            examples.append({field: str(demo[field]) for field in stage.signature.fields if field in demo})
        prompts[name] = StagePrompt(instructions=stage.signature.instructions, examples=examples)
    return prompts


def editable_yaml(strategy: dspy.Module, name: str) -> str:
    """Returns the wording of the strategy called `name` as the text of a YAML file for the user to edit."""
    stages = {}
    for stage_name, stage in _stages_by_name(strategy).items():
        if not _sends_instructions(stage):
            continue
        stages[stage_name] = {"instructions": stage.signature.instructions}
        if parts := _part_descriptions(stage):
            stages[stage_name]["parts"] = parts
    if not stages:
        raise InputError(f"{name} sends no instructions, so it has no wording to edit. prompts.system adds some.")
    document = {"format": 1, "strategy": name, "stages": stages}
    return _HEADING.format(name=name) + yaml.dump(document, Dumper=_BlockDumper, sort_keys=False, allow_unicode=True)


class _BlockDumper(yaml.SafeDumper):
    """A YAML writer that puts texts in blocks, in which backslashes and quotes need no escape."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if " " in value else style)


def load_prompts(strategy: dspy.Module, name: str, path: str) -> None:
    """Gives the stages of the strategy called `name` the wording in a file."""
    writing_command = "prompts" if is_yaml(path) else "optimize"
    try:
        saved = read_saved(Prompts, path, writing_command)
    except ValueError as error:
        raise InputError(f"prompts.path: {error}") from error
    if saved.strategy not in (None, name):
        raise InputError(
            f"{path} has prompts for {saved.strategy}, with the stages {', '.join(saved.stages)}. Choose that strategy."
        )
    stages = _stages_by_name(strategy)
    worded = [stage_name for stage_name, stage in stages.items() if _sends_instructions(stage)]
    # An optimizer saves every stage, even one whose instructions are never sent.
    allowed = list(stages) if saved.optimizer else worded
    for stage_name, prompt in saved.stages.items():
        if stage_name not in allowed:
            known = ", ".join(worded) or "none"
            raise InputError(f"{path} has the stage {stage_name}, but those of {name} with wording are: {known}.")
        _reword(stages[stage_name], prompt, f"In {path}, {stage_name}")
    name_packages(strategy)
    strategy.learned_from = frozenset((saved.learned_from or {}).values())


def _reword(stage: dspy.Predict, prompt: StagePrompt, place: str) -> None:
    """Gives a stage the wording that the prompt has. `place` opens any message about it."""
    fields = list(stage.signature.fields)
    for example in prompt.examples or ():
        unknown_fields = example.keys() - set(fields)
        if unknown_fields or fields[0] not in example:
            raise InputError(f"{place} needs {fields[0]} in each example, and takes only {fields}.")

    outputs = list(stage.signature.output_fields)
    for part, description in (prompt.parts or {}).items():
        if len(outputs) < 2 or part not in outputs:
            known = ", ".join(_part_descriptions(stage)) or "none"
            raise InputError(f"{place} has no part {part}. Its parts are: {known}.")
        stage.signature = stage.signature.with_updated_fields(part, desc=description.strip())

    if prompt.instructions is not None:
        stage.signature = stage.signature.with_instructions(prompt.instructions)
    if prompt.examples is not None:
        stage.demos = [dspy.Example(**example) for example in prompt.examples]


def _stages_by_name(strategy: dspy.Module) -> dict[str, dspy.Predict]:
    """Returns the stages under the names that they are metered under, so that moving a stage orphans no file.

    If those names are not unique, it returns the stages under their attribute paths.
    """
    by_path = dict(strategy.named_predictors())
    by_name = {getattr(stage, "name", path): stage for path, stage in by_path.items()}
    return by_name if len(by_name) == len(by_path) else by_path


def _part_descriptions(stage: dspy.Predict) -> dict[str, str]:
    """Returns the description of each part of the stage's reply. A reply with one output has no parts."""
    outputs = stage.signature.output_fields
    if len(outputs) < 2:
        return {}
    descriptions = {name: field.json_schema_extra["desc"] for name, field in outputs.items()}
    # DSPy describes a field that has no description as "${NAME}".
    return {name: text for name, text in descriptions.items() if not text.startswith("${")}


def _sends_instructions(stage: dspy.Predict) -> bool:
    return getattr(stage, "placement", None) != "nowhere"
