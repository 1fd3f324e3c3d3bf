"""The wording of a strategy's stages, as `prompts.path` loads it: optimized, or written out and edited."""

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
    """`parts` describes each part of a reply that has several. What is None stays as it was."""

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    instructions: str | None = pydantic.Field(None, min_length=1)
    parts: dict[str, str] | None = None
    examples: list[dict[str, str]] | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _text_alone(cls, given: Any) -> Any:
        return {"instructions": given} if isinstance(given, str) else given


class Prompts(pydantic.BaseModel):
    """`stages` goes by each stage's name. `learned_from` has each instance's id, with the key of its question."""

    format: Literal[1] = 1
    strategy: str | None = None
    model: str | None = None
    optimizer: str | None = None
    stages: dict[str, StagePrompt]
    learned_from: dict[str, str] | None = None

    @pydantic.model_validator(mode="after")
    def _says_what_it_saw(self) -> Self:
        if self.optimizer and self.learned_from is None:
            raise ValueError("learned_from: Field required")
        return self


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


def _parts(stage: dspy.Predict) -> dict[str, str]:
    outputs = stage.signature.output_fields
    described = {name: field.json_schema_extra["desc"] for name, field in outputs.items() if len(outputs) > 1}
    return {name: text for name, text in described.items() if not text.startswith("${")}


def _is_sent(stage: dspy.Predict) -> bool:
    return getattr(stage, "placement", None) != "nowhere"


class _Dumper(yaml.SafeDumper):
    """Texts as blocks, in which backslashes and quotes need no escape."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if " " in value else style)


def editable(strategy: dspy.Module, name: str) -> str:
    stages = {
        own: {"instructions": stage.signature.instructions} | ({"parts": parts} if (parts := _parts(stage)) else {})
        for own, stage in _named_stages(strategy).items()
        if _is_sent(stage)
    }
    if not stages:
        raise InputError(f"{name} sends no instructions, so it has no wording to edit. prompts.system adds some.")
    document = {"format": 1, "strategy": name, "stages": stages}
    return _HEADING.format(name=name) + yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def load_prompts(strategy: dspy.Module, name: str, path: str) -> None:
    try:
        saved = read_saved(Prompts, path, "prompts" if is_yaml(path) else "optimize")
    except ValueError as error:
        raise InputError(f"prompts.path: {error}") from error
    stages = _named_stages(strategy)
    if saved.strategy not in (None, name):
        raise InputError(
            f"{path} has prompts for {saved.strategy}, with the stages {', '.join(saved.stages)}. Choose that strategy."
        )
    for stage_name, prompt in saved.stages.items():
        if stage_name not in stages or not (saved.optimizer or _is_sent(stages[stage_name])):
            known = ", ".join(own for own in stages if _is_sent(stages[own])) or "none"
            raise InputError(f"{path} has the stage {stage_name}, but those of {name} with wording are: {known}.")
        _reword(stages[stage_name], prompt, f"In {path}, {stage_name}")
    name_packages(strategy)
    strategy.learned_from = frozenset((saved.learned_from or {}).values())


def _reword(stage: dspy.Predict, prompt: StagePrompt, place: str) -> None:
    fields, outputs = list(stage.signature.fields), list(stage.signature.output_fields)
    if any(example.keys() - set(fields) or fields[0] not in example for example in prompt.examples or ()):
        raise InputError(f"{place} needs {fields[0]} in each example, and takes only {fields}.")
    for part, description in (prompt.parts or {}).items():
        if part not in outputs or not outputs[1:]:
            raise InputError(f"{place} has no part {part}. Its parts are: {', '.join(_parts(stage)) or 'none'}.")
        stage.signature = stage.signature.with_updated_fields(part, desc=description.strip())
    if prompt.instructions is not None:
        stage.signature = stage.signature.with_instructions(prompt.instructions)
    if prompt.examples is not None:
        stage.demos = [dspy.Example(**example) for example in prompt.examples]
