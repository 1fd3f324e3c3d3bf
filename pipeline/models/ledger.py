"""Writing each attempt at a call into the run's spend file, within the cap."""

import copy
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from ..notices import note
from ..storage import append_record, locked, process_lock_file
from .account import SPEND_FILE, CallState
from .bills import PRIORITY_TIERS, Bill, worst_bill
from .cap import Cap, ReportedCosts
from .completion import Body, Completion, Failure
from .settings import StageModels

_POLL_SECONDS = 0.02
_CALL_ID_LENGTH = 16
# It is locked for each reservation under a cap, and holds the id of the cap that made the latest.
_SPEND_LOCK_FILE = "spend"


class BilledCounts(TypedDict):
    """The fields of a `Usage` that a price applies to. The optional ones are left out at their defaults."""

    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: NotRequired[int]
    cache_write_tokens: NotRequired[int]
    charge: NotRequired[dict[str, float]]


class Line(BilledCounts):
    """What a line of the spend file says that an attempt costs. `account.Spending` reads it back."""

    call: str  # the attempt's id
    dollars: float | None


_BILLED_FIELDS = set(BilledCounts.__annotations__)


@contextmanager
def reserving_alone(locks: Path) -> Iterator[None]:
    """Keeps every other thread and process from reserving under a cap, and makes them read the ledgers afterwards."""
    with locked(locks / _SPEND_LOCK_FILE) as lock_file:
        lock_file.truncate(0)
        yield


class Ledger:
    """Records a run's calls to one of its models: the model of `stage`, or with None the run's own."""

    def __init__(
        self, folder: Path, stage_models: StageModels, stage: str | None, locks: Path, cap: Cap | None
    ) -> None:
        self.folder = folder
        self.settings = stage_models.of(stage)
        self.stage = stage
        self._config_key = stage_models.key_of(stage)
        self._locks = locks
        self._cap = cap
        self._stage_field = {"stage": stage} if stage else {}
        self._in_batch = False
        # The most that the provider has asked, as a multiple of the price.
        self._markup = 1.0
        if self.settings.extra_body.get("service_tier") in PRIORITY_TIERS:
            self._markup = self.settings.priority_factor
        self._reported = cap.reported_costs(self.settings) if cap else ReportedCosts()

    def for_batches(self) -> "Ledger":
        """Returns a copy that books calls at the batch price."""
        copied = copy.copy(self)
        copied._in_batch = True
        return copied

    def worst_case(self, body: Body) -> Line:
        """Returns the line that would reserve a new call, at the model's price."""
        return self._line(uuid.uuid4().hex[:_CALL_ID_LENGTH], worst_bill(body, self.settings))

    def hold(self, worst_case: Line, lock_name: str) -> None:
        """Reserves a call for which the cap is known to have room. It is in flight while that lock is held."""
        self._write(worst_case, "reserved", process=lock_name)

    @contextmanager
    def alone_until_cost_is_known(self, check_running: Callable[[], None]) -> Iterator[None]:
        """Lets calls go one at a time until there is a reply, where only a reply can tell what a call costs."""
        reported = self._reported
        while not reported.is_known and self._may_report_costs():
            check_running()
            if reported.first_call.acquire(timeout=_POLL_SECONDS):
                try:
                    if not reported.is_known:
                        yield
                        return
                finally:
                    reported.first_call.release()
        yield

    def _may_report_costs(self) -> bool:
        """Returns whether a model with no price may yet name costs that the cap must count."""
        settings = self.settings
        if not self._cap or settings.charges or settings.engine == "local":
            return False
        # Under the default cap, a server of one's own is not slowed down on the chance.
        return settings.is_openrouter or not self._cap.is_default

    def reserve(self, body: Body, check_running: Callable[[], None]) -> Line:
        """Sets aside a call's worst case, waiting while calls in flight may yet leave room."""
        line = self.worst_case(body)
        if line["dollars"]:
            line["dollars"] *= self._markup
            least = line["dollars"]
        else:
            # With no price, the worst case is judged from what the provider has asked so far.
            least = self._reported.dearest_call
            if least:
                tokens = (line["input_tokens"] or 0) + (line["output_tokens"] or 0)
                line["dollars"] = max(least, self._reported.dearest_token * tokens)
        if self._cap and line["dollars"]:
            return self._reserve_under_cap(self._cap, line, line["dollars"], least, check_running)
        check_running()
        self.hold(line, process_lock_file(self._locks).name)
        if line["dollars"] != 0:
            # Another command's cap may cover this run, and must read its files again.
            with suppress(FileNotFoundError):
                os.truncate(self._locks / _SPEND_LOCK_FILE, 0)
        return line

    def _reserve_under_cap(
        self, cap: Cap, line: Line, worst: float, least: float, check_running: Callable[[], None]
    ) -> Line:
        """Waits until the cap has room, and writes the reservation while no other thread or process can reserve."""
        process = process_lock_file(self._locks).name
        with cap.reserving:
            while True:
                check_running()
                with locked(self._locks / _SPEND_LOCK_FILE) as lock_file:
                    lock_file.seek(0)
                    last_to_reserve = lock_file.read()
                    if amount := cap.room_for(worst, least, self._locks, last_to_reserve):
                        if last_to_reserve != cap.id:
                            lock_file.truncate(0)
                            lock_file.write(cap.id)
                        line["dollars"] = amount
                        self.hold(line, process)
                        return line
                time.sleep(_POLL_SECONDS)

    def settle(self, reserved: Line, cache_key: str, outcome: Completion | Failure) -> None:
        """Writes what an attempt came to. Its worst case stands if the provider gave no count."""
        bill = outcome.bill if isinstance(outcome, Failure) else outcome
        settled = self._line(reserved["call"], bill)
        if bill.is_known:
            self._write(settled, "settled", key=cache_key)
        else:
            self._write(reserved, "assumed", key=cache_key)
        if bill.reported_cost or bill.priority:
            self._raise_worst_case(bill, settled["dollars"])
        if isinstance(outcome, Completion) and not self._reported.is_known:
            self._reported.is_known = True
            if bill.reported_cost is None:
                self.note_if_outside_cap()

    def _raise_worst_case(self, bill: Bill, dollars: float | None) -> None:
        """Learns from a call that may have cost more than the price says, so that later calls reserve enough."""
        self._reported.add(bill.usage(self.settings))
        plain_bill = replace(bill, reported_cost=None, priority=False)
        at_list_price = plain_bill.usage(self.settings).dollars(self.settings.price)
        if dollars and at_list_price:
            self._markup = max(self._markup, dollars / at_list_price)

    def note_if_outside_cap(self) -> None:
        """Tells the user if this model has no price, and so the cap cannot know what it costs."""
        # A server that needs no key is probably the user's own, and free.
        may_charge = self.settings.variables() or self.settings.headers
        if self._cap and may_charge and not self.settings.is_priced:
            note(f"max_cost does not cover {self.settings.label}, since it has no {self._config_key}.price.")

    def _write(self, line: Line, state: CallState, **more_fields: str) -> None:
        append_record(self.folder / SPEND_FILE, {**line, "state": state, **self._stage_field, **more_fields})
        if self._cap and line["dollars"]:
            self._cap.note_line(self.folder, line["dollars"])

    def _line(self, call_id: str, bill: Bill) -> Line:
        usage = bill.usage(self.settings, in_batch=self._in_batch)
        counts = {"input_tokens": 0, "output_tokens": 0}
        counts |= usage.model_dump(include=_BILLED_FIELDS, exclude_defaults=True)
        return {"call": call_id, **cast(BilledCounts, counts), "dollars": usage.dollars(self.settings.price)}
