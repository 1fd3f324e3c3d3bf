"""One run's access to its model: what it spends, and whether it may go on."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import Halt
from ..records import Price
from ..storage import digest
from .completion import Body, Completion
from .ledger import Account, Cap, Ledger
from .model import Model
from .settings import SAMPLING, ModelSettings

_OF_A_RUN = {*SAMPLING, "extra_body", "price", "examples", "instructions", "notice", "unsupported"}


@dataclass
class Models:
    """Those of one command, each made when a run first names it."""

    output_dir: Path
    workers: int
    cap: Cap | None
    offline: bool
    _made: dict[str, Model] = field(default_factory=dict)

    def meter(self, settings: ModelSettings, folder: Path) -> "Meter":
        if (key := model_key(settings)) not in self._made:
            self._made[key] = Model(settings, self.output_dir, self.workers, self.offline)
        return Meter(self._made[key], settings, folder, self.output_dir / "locks", self.cap)


def model_key(settings: ModelSettings) -> str:
    return digest(settings.model_dump(exclude=_OF_A_RUN))


class Meter:
    def __init__(self, model: Model, settings: ModelSettings, folder: Path, locks: Path, cap: Cap | None) -> None:
        self.model, self.settings, self.cap, self._folder = model, settings, cap, folder
        self.ledger = Ledger(folder, settings.price, locks, cap)
        self.halt: Halt | None = None
        self._halted = threading.Event()

    def complete(self, body: Body, draw: Any) -> tuple[Completion, bool]:
        try:
            return self.model.complete(body, draw, self)
        except Halt as halt:
            self.stop(halt)
            raise

    def stop(self, halt: Halt) -> None:
        """Make no further attempts. Calls in flight finish, and are cached. The first reason given stands."""
        self.halt = self.halt or halt
        self._halted.set()

    def sleep(self, seconds: float) -> None:
        """A stop ends it early."""
        self._halted.wait(seconds)

    def account(self, price: Price | None = None) -> Account:
        return Account(self._folder, price or self.settings.price).refresh()
