"""How a run reaches its models: each stage's calls go to the right model, and into the run's spend file."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import Halt, SetupError
from ..records.usage import STEP_SEPARATOR, nearest_stage
from ..storage import digest
from .account import Account
from .batches.deferral import Deferral
from .cache import Expiry, KeyedCompletion
from .caller import Caller
from .cap import Cap
from .completion import Body
from .ledger import Ledger
from .model import Model, ModelRequest
from .settings import SAMPLING, ModelSettings, StageModels

# Runs that differ only in these settings share one `Model`, and so its rate limiter and its connections.
_PER_RUN_SETTINGS = {
    *SAMPLING,
    "batch",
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
    """The models that the runs of one command share. Each is made when a run first names it."""

    output_dir: Path
    workers: int
    cap: Cap | None
    offline: bool
    _models_by_key: dict[str, Model] = field(default_factory=dict)

    def client(self, stage_models: StageModels, folder: Path) -> "ModelClient":
        """Returns a client for the run that is stored in `folder`."""
        return ModelClient(self, stage_models, folder)

    def model(self, settings: ModelSettings) -> Model:
        """Returns the shared model for these settings, making it if need be."""
        key = model_key(settings)
        if key not in self._models_by_key:
            self._models_by_key[key] = Model(settings, self.output_dir, self.workers, self.offline)
        return self._models_by_key[key]


def model_key(settings: ModelSettings) -> str:
    """Returns a key that is equal for settings that can share one `Model`."""
    return digest(settings.model_dump(exclude=_PER_RUN_SETTINGS))


class ModelClient(Caller):
    """The way by which one run, or one request to `serve`, calls its models.

    Attributes:
        models: The models of all its stages.
        ledgers: A ledger for each stage that has a model of its own, and one for the others.
    """

    def __init__(self, shared: Models, stage_models: StageModels, folder: Path) -> None:
        super().__init__()
        self.stage_models = stage_models
        self.cap = shared.cap
        self._folder = folder
        # The entry under None is for every stage that has no model of its own.
        self._by_stage: dict[str | None, tuple[Model, Ledger]] = {}
        for stage in (None, *stage_models.stages):
            model = shared.model(stage_models.of(stage))
            ledger = Ledger(folder, stage_models, stage, shared.output_dir / "locks", self.cap)
            self._by_stage[stage] = (model, ledger)
        self.models = frozenset(model for model, _ in self._by_stage.values())
        self.ledgers = [ledger for _, ledger in self._by_stage.values()]

    def fork(self, expiry: Expiry) -> "ModelClient":
        """Returns a client for one request to `serve`. It shares the models and ledgers, but not a stop."""
        forked = copy.copy(self)
        # Replaces the stop state, which the copy would share with this client.
        Caller.__init__(forked, is_isolated=True, expiry=expiry)
        return forked

    def complete(
        self, stage: str, body: Body, draw: Any, question: str | None, deferral: Deferral | None
    ) -> KeyedCompletion:
        """Returns the reply of the stage's model. A `Halt` stops this client, and is raised.

        `draw` tells this sample from others of the same request, and `question` is the key of the problem. With a
        `deferral`, it raises Deferred if a batch is to bring the reply.
        """
        own_stage = nearest_stage(stage, self.stage_models.stages)
        model, ledger = self._by_stage[own_stage or None]
        try:
            return model.complete(ModelRequest(body, draw, question, self, ledger, self.models, deferral))
        except Halt as error:
            if own_stage and isinstance(error, SetupError) and not self.stop_error:
                error = type(error)(
                    f"{error} (This is the model of a stage, whose keys begin with stages.{own_stage}.)"
                )
            # When a cascade is served, another step may yet answer.
            if not (self.is_isolated and STEP_SEPARATOR in stage):
                self.stop(error)
            raise error from None

    def account(self) -> Account:
        """Reads what the run has spent so far."""
        return Account(self._folder, self.stage_models.prices).refresh()
