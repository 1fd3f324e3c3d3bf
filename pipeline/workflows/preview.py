"""What a sweep would send and how it would be scored, with no call."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, cast

from thinkrun.modules import Learner

from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Keys
from ..engine.cell import Cell, merged
from ..engine.parts import part_of, uses_model
from ..engine.worker import attempt
from ..errors import Halt, InputError
from ..grading.answers import GoldGrader
from ..models.client import ModelClient
from ..models.completion import Body
from ..models.settings import StageModels
from ..records import Instance


@dataclass(frozen=True)
class Shown:
    """`messages` are the role and the text of each in the first request, and `reading` is the grader's."""

    instance: Instance
    messages: list[tuple[str, str]]
    reading: str


@dataclass
class _Unanswering:
    """Stands for the client, so that a request is built as in a run and goes no further."""

    stage_models: StageModels
    sent: dict[str, Body] = field(default_factory=dict)

    def complete(self, stage: str, body: Body, draw: Any, question: str | None) -> NoReturn:
        self.sent.setdefault(stage, body)
        raise Halt


def preview(keys: Keys, count: int) -> list[tuple[Cell, list[Shown]]]:
    if count < 1:
        raise InputError("-n takes 1 or more problems.")
    cells = merged(Builder(will_call=False).cells(Composer(keys).cells()))
    return [(cell, [_shown(cell, instance) for instance in cell.instances[:count]]) for cell in cells]


def _shown(cell: Cell, instance: Instance) -> Shown:
    client, grader = _Unanswering(cell.stage_models), cell.grader
    # What learns first has no request until it has learned.
    if uses_model(cell.strategy) and not part_of(cell.strategy, Learner):
        with suppress(Halt):
            attempt(cell.strategy, instance.problem, cast(ModelClient, client), cell.settings.seed)
    messages = client.sent[min(client.sent)]["messages"] if client.sent else []
    said = [(message["role"], _text(message["content"])) for message in messages]
    reading = grader.describe(instance) if isinstance(grader, GoldGrader) else f"scored by {type(grader).__name__}"
    return Shown(instance, said or [("problem", instance.problem.prompt)], reading)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "[image]") for part in content)
