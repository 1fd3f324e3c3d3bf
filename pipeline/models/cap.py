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
from ..text import dollars, paid_text
from .account import SPEND_FILE, Account, Reservation, spendings
from .settings import ModelSettings, StageModels

_SHARE_LEFT_UNREAD = 0.01  # of the limit


@dataclass
class ReportedCosts:
    """What a provider has asked for calls to a model that has no price, or a price of 0.

    Attributes:
        dearest_call: The most dollars for one call.
        dearest_token: The most dollars for one token, averaged over a call.
        is_known: Whether a reply has shown that the provider reports costs, or that it does not.
        first_call: Held by the one call that goes ahead to find that out.
    """

    dearest_call: float = 0.0
    dearest_token: float = 0.0
    is_known: bool = False
    first_call: threading.Lock = field(default_factory=threading.Lock)

    def add(self, usage: Usage) -> None:
        """Takes account of one call, if its provider named a cost."""
        if usage.charge and usage.charge.dollars:
            cost = usage.charge.dollars
            self.dearest_call = max(self.dearest_call, cost)
            self.dearest_token = max(self.dearest_token, cost / (usage.tokens or math.inf))
            self.is_known = True


class Cap:
    """`max_cost` over a set of runs, given as each run's folder and its models.

    The runs' spend files are the truth, since other processes may write to them too.

    Attributes:
        is_default: The user has not set it, so calls whose cost cannot be known are let through.
        is_final: Once it is reached, not even a cheaper call may go.
        id: Tells this object from the caps of other processes and commands.
        reserving: Held by the one thread of this process that may ask for room.
        committed: The dollars that were spent or reserved when it last read the spend files.
    """

    def __init__(
        self, limit: float, models_by_folder: Mapping[Path, StageModels], is_default: bool, is_final: bool
    ) -> None:
        self.limit = limit
        self.is_default = is_default
        self.is_final = is_final
        self.id = uuid.uuid4().bytes
        self.reserving = threading.Lock()
        self.committed = 0.0
        self._models_by_folder = models_by_folder
        self._accounts = {folder: Account(folder, models.prices) for folder, models in models_by_folder.items()}
        # The folder and dollars of each line that this process has written since it last read.
        self._unread_lines: list[tuple[Path, float]] = []
        self._reached_message = ""
        self._reported_costs: dict[tuple[str, str | None], ReportedCosts] = {}
        self._recall_reported_costs()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles it without the models' headers, which may be secret, since a launcher writes it to a file."""
        models_by_folder = {folder: models.without_headers() for folder, models in self._models_by_folder.items()}
        return Cap, (self.limit, models_by_folder, self.is_default, self.is_final)

    def check_prices(self, called: Iterable[StageModels]) -> None:
        """Refuses a cap that the user has set, if it would hold nothing back.

        One that was raised to go on after a stop is accepted, since the earlier calls show that it has an effect.
        """
        if self.is_default:
            return
        for stage_models in called:
            for key, model in stage_models.by_key.items():
                if model.is_priced or model.is_openrouter:
                    continue
                if not self._read_all_accounts():
                    raise InputError(
                        f"max_cost cannot be kept, because {model.name} has no price. Set {key}.price.input and "
                        f"{key}.price.output, in dollars per million tokens, or to 0 if its server reports each cost."
                    )

    @property
    def needs_locks(self) -> bool:
        """Whether processes must be able to take turns at it. Free models under the default cap need not."""
        if not self.is_default:
            return True
        for stage_models in self._models_by_folder.values():
            if any(model.charges for model in stage_models.by_key.values()):
                return True
        return False

    def reported_costs(self, model: ModelSettings) -> ReportedCosts:
        """Returns what the model's provider has asked so far. All runs under this cap share it."""
        return self._reported_costs.setdefault((model.name, model.base_url), ReportedCosts())

    def _recall_reported_costs(self) -> None:
        """Reads what providers asked before a restart, for the runs that have a model with no price."""
        for folder, stage_models in self._models_by_folder.items():
            if not all(model.charges for model in stage_models.by_key.values()):
                for line in spendings(RecordReader(folder / SPEND_FILE)):
                    self.reported_costs(stage_models.of(line.stage)).add(line)

    def room_for(self, worst: float, least: float, locks: Path, last_to_reserve: bytes) -> float | None:
        """Returns the dollars to reserve for a call, or None while calls in flight may yet leave room.

        Args:
            worst: The most that the call can cost.
            least: A call whose worst case does not fit goes alone, with all that is left, if that is at least this.
            locks: The folder of the processes' lock files.
            last_to_reserve: The id of the cap that made the latest reservation in this output folder.

        Raises:
            CapReached: Less than `least` is left.
        """
        if self._reached_message and self.is_final:
            raise CapReached(self._reached_message)
        # Reading holds up every other call, so it is put off while no other process reserves and the limit is far.
        if last_to_reserve == self.id:
            if self._unread_dollars() > _SHARE_LEFT_UNREAD * self.limit:
                self._read_changed_accounts()
            if self.committed + self._unread_dollars() + worst <= self.limit:
                return worst
        self._read_all_accounts()
        if self.committed + worst <= self.limit:
            return worst
        in_flight = self._dollars_in_flight(locks)
        spent = self.committed - in_flight
        if spent + least > self.limit:
            self._reached_message = self._how_to_go_on(spent, least)
            raise CapReached(self._reached_message)
        return None if in_flight else self.limit - spent

    def room(self) -> float:
        """Returns the dollars that are neither spent nor reserved."""
        return self.limit - self._read_all_accounts()

    def note_line(self, folder: Path, amount: float) -> None:
        """Records that this process has just written a line to the spend file in that folder."""
        self._unread_lines.append((folder, amount))

    def _dollars_in_flight(self, locks: Path) -> float:
        """Returns what living processes have reserved. The reservations of a dead one count as spent."""
        reservations: list[Reservation] = []
        for account in self._accounts.values():
            reservations.extend(account.open.values())
        processes = {reservation.process for reservation in reservations}
        alive = {process for process in processes if is_held(locks / process)}
        return sum(reservation.dollars for reservation in reservations if reservation.process in alive)

    def _unread_dollars(self) -> float:
        """Returns the most that the unread lines can add to `committed`."""
        return sum(amount for _, amount in self._unread_lines)

    def _take_unread_folders(self) -> set[Path]:
        """Forgets the unread lines, and returns their folders. Lines that other threads add meanwhile stay."""
        lines = self._unread_lines.copy()
        del self._unread_lines[: len(lines)]
        return {folder for folder, _ in lines}

    def _read_changed_accounts(self) -> None:
        """Updates `committed` from only the files that this process has written to, whatever the size of the sweep."""
        for folder in self._take_unread_folders() & self._accounts.keys():
            account = self._accounts[folder]
            before = account.committed
            self.committed += account.refresh().committed - before

    def _read_all_accounts(self) -> float:
        """Updates `committed` from every run's spend file, and returns it."""
        self._take_unread_folders()
        self.committed = sum(account.refresh().committed for account in self._accounts.values())
        return self.committed

    def _how_to_go_on(self, spent: float, next_call: float) -> str:
        default_remark = ", the default" if self.is_default else ""
        suggested_limit = math.ceil(2 * max(self.limit, spent) + next_call)
        assumed = sum(account.assumed for account in self._accounts.values())
        sentences = [
            f"Reached max_cost={self.limit:g}{default_remark}: {paid_text(spent, assumed)} is spent, "
            f"and the next call could cost {dollars(next_call)}."
        ]
        if assumed:
            sentences.append(
                f"Of that, {dollars(assumed)} is the worst case of calls that failed or reported no usage, "
                "so first check that the server works."
            )
        sentences.append(
            f"To go on, give the same command a higher cap, such as max_cost={suggested_limit}, "
            "or max_cost=null for none."
        )
        return " ".join(sentences)
