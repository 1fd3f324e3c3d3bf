"""What a sweep would send and how it would be scored, with no call."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, cast

from thinkrun.modules import Learner

from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Keys
from ..engine.calling import run_strategy
from ..engine.cell import Cell, merged
from ..engine.parts import part_of, uses_model
from ..errors import Halt, InputError
from ..grading.answers import GoldGrader
from ..models.client import ModelClient
from ..models.completion import Body
from ..models.settings import StageModels
from ..records import Instance


@dataclass(frozen=True)
class Shown:
    """One instance, as `preview` shows it.

    Attributes:
        messages: The role and the text of each message in the first request.
        reading: How the grader reads the gold answer.
    """

    instance: Instance
    messages: list[tuple[str, str]]
    reading: str


@dataclass
class _UnansweringClient:
    """Stands for the model client, so that a request is built as in a run and goes no further."""

    stage_models: StageModels
    is_isolated: bool = False
    first_requests: dict[str, Body] = field(default_factory=dict)  # by stage

    def complete(self, stage: str, body: Body, *_: object) -> NoReturn:
        self.first_requests.setdefault(stage, body)
        raise Halt


def preview(keys: Keys, count: int) -> list[tuple[Cell, list[Shown]]]:
    """Returns each cell with its first instances."""
    if count < 1:
        raise InputError("-n takes 1 or more problems.")
    cells = merged(Builder(will_call=False).cells(Composer(keys).cells()))
    return [(cell, [_shown(cell, instance) for instance in cell.instances[:count]]) for cell in cells]


def _shown(cell: Cell, instance: Instance) -> Shown:
    grader = cell.grader
    if isinstance(grader, GoldGrader):
        reading = grader.describe(instance)
    elif cell.spec.is_scored:
        reading = f"scored by {type(grader).__name__}"
    else:
        reading = "nothing is scored, since there is no gold answer"
    return Shown(instance, _first_request(cell, instance) or [("problem", instance.problem.prompt)], reading)


def _first_request(cell: Cell, instance: Instance) -> list[tuple[str, str]]:
    # What learns first has no request until it has learned.
    if not uses_model(cell.strategy) or part_of(cell.strategy, Learner):
        return []
    client = _UnansweringClient(cell.stage_models)
    with suppress(Halt):
        run_strategy(cell.strategy, instance.problem, cast(ModelClient, client), cell.settings.seed)
    if not client.first_requests:
        return []
    # Branches may ask at the same time, so the first stage by name is taken, which is always the same.
    request = client.first_requests[min(client.first_requests)]
    return [(message["role"], _text(message["content"])) for message in request["messages"]]


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", "[image]") for part in content)
