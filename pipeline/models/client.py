"""One run's access to its models: what it spends, and whether it may go on."""

import copy
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import Halt, SetupError
from ..records.usage import Prices
from ..storage import digest
from .account import Account
from .cache import Expiry
from .cap import Cap
from .completion import Body, Completion
from .ledger import Ledger
from .model import Model, ModelRequest
from .settings import SAMPLING, ModelSettings, StageModels

_OF_A_RUN = {
    *SAMPLING,
    "extra_body",
    "price",
    "long_prompt",
    "priority_factor",
    "examples",
    "instructions",
    "notice",
    "unsupported",
    "dates",
}


@dataclass
class Models:
    """Those of one command, each made when a run first names it."""

    output_dir: Path
    workers: int
    cap: Cap | None
    offline: bool
    _made: dict[str, Model] = field(default_factory=dict)

    def client(self, stage_models: StageModels, folder: Path) -> "ModelClient":
        return ModelClient(self, stage_models, folder)

    def model(self, settings: ModelSettings) -> Model:
        if (key := model_key(settings)) not in self._made:
            self._made[key] = Model(settings, self.output_dir, self.workers, self.offline)
        return self._made[key]


def model_key(settings: ModelSettings) -> str:
    return digest(settings.model_dump(exclude=_OF_A_RUN))


class ModelClient:
    """The way by which one run, or one request to `serve`, calls its models.

    Attributes:
        is_alone: A fault that stops it is no reason to stop others who use the same model.
        expiry: Set where its replies are not to be kept for good.
    """

    def __init__(self, shared: Models, stage_models: StageModels, folder: Path) -> None:
        self.stage_models, self.cap, self._folder = stage_models, shared.cap, folder
        self._routes = {
            stage: (
                shared.model(stage_models.of(stage)),
                Ledger(folder, stage_models, stage, shared.output_dir / "locks", self.cap),
            )
            for stage in (None, *stage_models.stages)
        }
        self.models = frozenset(model for model, _ in self._routes.values())
        self.stop_error: Halt | None = None
        self._halted, self.is_alone = threading.Event(), False
        self.expiry: Expiry | None = None

    def fork(self, expiry: Expiry) -> "ModelClient":
        """For one request to a server: the same models and ledger, with a stop of its own."""
        forked = copy.copy(self)
        forked.stop_error, forked._halted, forked.is_alone = None, threading.Event(), True
        forked.expiry = expiry
        return forked

    def complete(self, stage: str, body: Body, draw: Any, question: str | None) -> tuple[Completion, bool]:
        model, ledger = self._routes.get(stage) or self._routes[None]
        try:
            return model.complete(ModelRequest(body, draw, question, self, ledger))
        except Halt as halt:
            if stage in self.stage_models.stages and isinstance(halt, SetupError) and not self.stop_error:
                halt = type(halt)(f"{halt} (This is the model of a stage, whose keys begin with stages.{stage}.)")
            self.stop(halt)
            raise halt from None

    def stop(self, halt: Halt) -> None:
        """Make no further attempts. Calls in flight finish, and are cached. The first reason given stands."""
        self.stop_error = self.stop_error or halt
        self._halted.set()

    def sleep(self, seconds: float) -> None:
        """A stop ends it early."""
        self._halted.wait(seconds)

    def account(self, prices: Prices | None = None) -> Account:
        return Account(self._folder, prices or self.stage_models.prices).refresh()
