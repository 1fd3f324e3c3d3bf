"""`max_cost`: the limit on what the runs of one command pay together."""

import math
import threading
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import CapReached, InputError
from ..records.usage import Usage
from ..storage import RecordReader, is_held
from ..text import dollars
from .account import SPEND_FILE, Account, spendings
from .settings import ModelSettings, StageModels

_SHARE_LEFT_UNREAD = 0.01  # of the limit


@dataclass
class ReportedCosts:
    """What a provider has asked for calls to a model that has no price, or a price of 0.

    Attributes:
        is_known: Whether a reply has shown that the provider reports costs, or that it does not.
        first_call: Held by the one call that goes ahead to find that out.
    """

    dearest_call: float = 0.0
    dearest_token: float = 0.0
    is_known: bool = False
    first_call: threading.Lock = field(default_factory=threading.Lock)

    def add(self, used: Usage) -> None:
        if cost := used.charge and used.charge.dollars:
            self.dearest_call = max(self.dearest_call, cost)
            self.dearest_token = max(self.dearest_token, cost / (used.tokens or math.inf))
            self.is_known = True


class Cap:
    """`max_cost` over a set of runs, given as each run's folder and its models.

    Attributes:
        is_default: The user has not set it, so calls whose cost cannot be known are let through.
        is_final: Once it is reached, not even a cheaper call may go.
    """

    def __init__(
        self, limit: float, models_by_folder: Mapping[Path, StageModels], is_default: bool, is_final: bool
    ) -> None:
        self.limit = limit
        self.is_default = is_default
        self.is_final = is_final
        self._rosters = models_by_folder
        self._accounts = {
            folder: Account(folder, stage_models.prices) for folder, stage_models in models_by_folder.items()
        }
        self.name = uuid.uuid4().bytes
        self.turn = threading.Lock()
        self._unread: list[tuple[Path, float]] = []  # the lines that this process has written since it last read
        self.committed = 0.0
        self._reached = ""
        self._reported: dict[tuple[str, str | None], ReportedCosts] = {}
        self._recall_reported_costs()

    def __reduce__(self) -> tuple[Any, ...]:
        """A launcher writes this to a file, so it goes without the models' headers."""
        models_by_folder = {folder: stage_models.without_headers() for folder, stage_models in self._rosters.items()}
        return Cap, (self.limit, models_by_folder, self.is_default, self.is_final)

    def check_prices(self, called: Iterable[StageModels]) -> None:
        """Refuse a cap that the user has set, if it would hold nothing back.

        One that was raised to go on after a stop is accepted, since the earlier calls show that it has an effect.
        """
        for stage_models in () if self.is_default else called:
            for key, model in stage_models.by_key.items():
                if not (model.is_priced or model.is_openrouter or self._read_accounts()):
                    raise InputError(
                        f"max_cost cannot be kept, because {model.name} has no price. Set {key}.price.input and "
                        f"{key}.price.output, in dollars per million tokens, or to 0 if its server reports each cost."
                    )

    @property
    def needs_locks(self) -> bool:
        """Whether processes must be able to take turns at it. Free models under the default cap need not."""
        models = (model for stage_models in self._rosters.values() for model in stage_models.by_key.values())
        return not self.is_default or any(model.charges for model in models)

    def reported_costs(self, model: ModelSettings) -> ReportedCosts:
        return self._reported.setdefault((model.name, model.base_url), ReportedCosts())

    def _recall_reported_costs(self) -> None:
        for folder, stage_models in self._rosters.items():
            if not all(model.charges for model in stage_models.by_key.values()):
                for line in spendings(RecordReader(folder / SPEND_FILE)):
                    self.reported_costs(stage_models.of(line.stage)).add(line)

    def room_for(self, worst: float, least: float, locks: Path, last_to_reserve: bytes) -> float | None:
        """The dollars to reserve for a call, or None while calls in flight may yet leave room.

        A call whose `worst` case does not fit goes alone, with all that is left, if that is at `least` so much.
        Otherwise it raises CapReached.
        """
        if self._reached and self.is_final:
            raise CapReached(self._reached)
        # Reading holds up every other call, so it is put off while no other process reserves and the limit is far.
        if last_to_reserve == self.name:
            if self._unread_dollars() > _SHARE_LEFT_UNREAD * self.limit:
                self._read_own_lines()
            if self.committed + self._unread_dollars() + worst <= self.limit:
                return worst
        self._read_accounts()
        if self.committed + worst <= self.limit:
            return worst
        reservations = [reservation for account in self._accounts.values() for reservation in account.open.values()]
        alive = {process for process in {process for process, _ in reservations} if is_held(locks / process)}
        in_flight = sum(amount for process, amount in reservations if process in alive)
        spent = self.committed - in_flight
        if spent + least > self.limit:
            self._reached = self._how_to_go_on(spent, least)
            raise CapReached(self._reached)
        return None if in_flight else self.limit - spent

    def note_line(self, folder: Path, amount: float) -> None:
        """Call it after writing a line to the spend file in that folder."""
        self._unread.append((folder, amount))

    def _unread_dollars(self) -> float:
        """The most that they can add."""
        return sum(amount for _, amount in self._unread)

    def _take_unread(self) -> set[Path]:
        """Other threads may add to them meanwhile."""
        lines = self._unread[:]
        del self._unread[: len(lines)]
        return {folder for folder, _ in lines}

    def _read_own_lines(self) -> None:
        """Only the files that have changed, whatever the size of the sweep."""
        for folder in self._take_unread() & self._accounts.keys():
            account = self._accounts[folder]
            before = account.committed
            self.committed += account.refresh().committed - before

    def _read_accounts(self) -> float:
        self._take_unread()
        self.committed = sum(account.refresh().committed for account in self._accounts.values())
        return self.committed

    def _how_to_go_on(self, spent: float, next_call: float) -> str:
        which = ", the default" if self.is_default else ""
        return (
            f"Reached max_cost={self.limit:g}{which}: {dollars(spent)} is spent, and the next call could cost "
            f"{dollars(next_call)}. To go on, give the same command a higher cap, such as "
            f"max_cost={math.ceil(2 * max(self.limit, spent) + next_call)}, or max_cost=null for none."
        )
