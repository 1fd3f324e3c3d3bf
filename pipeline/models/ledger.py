"""Writing each attempt at a call into the run's spend file, within the cap."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..notices import note
from ..storage import append_record, locked, process_lock_file
from .account import SPEND_FILE
from .bills import PRIORITY_TIERS, Bill, worst_bill
from .cap import Cap, ReportedCosts
from .completion import Body, Completion, Failure
from .settings import StageModels

_POLL_SECONDS = 0.02
_BILLED = {"input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "charge"}

Line = dict[str, Any]  # of the spend file


class Ledger:
    """Of the calls to one model of a run: the model of `stage`, or with None the run's own."""

    def __init__(
        self, folder: Path, stage_models: StageModels, stage: str | None, locks: Path, cap: Cap | None
    ) -> None:
        self._folder = folder
        self._settings = stage_models.of(stage)
        self._key = stage_models.key_of(stage)
        self._locks = locks
        self._cap = cap
        self._stage = {"stage": stage} if stage else {}
        # The most that the provider has asked, as a multiple of the price.
        self._markup = 1.0
        if self._settings.extra_body.get("service_tier") in PRIORITY_TIERS:
            self._markup = self._settings.priority_factor
        self._reported = cap.reported_costs(self._settings) if cap else ReportedCosts()

    @contextmanager
    def turn(self, check_running: Callable[[], None]) -> Iterator[None]:
        """Where only a reply can tell what a call costs, calls go one at a time until there is one."""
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
        """Under the default cap, a server of one's own is not slowed down on the chance."""
        settings = self._settings
        if not self._cap or settings.charges or settings.engine == "local":
            return False
        return settings.is_openrouter or not self._cap.is_default

    def reserve(self, body: Body, check_running: Callable[[], None]) -> Line:
        """Set aside a call's worst case, waiting while calls in flight may yet leave room."""
        bill = worst_bill(body, self._settings)
        call: Line = {"call": uuid.uuid4().hex[:16]} | self._amounts(bill)
        if call["dollars"]:
            least = call["dollars"] = call["dollars"] * self._markup
        elif least := self._reported.dearest_call:
            call["dollars"] = max(least, self._reported.dearest_token * sum(bill.tokens or ()))
        if self._cap and call["dollars"]:
            return self._reserve_under(self._cap, call, least, check_running)
        check_running()
        self._write(call, "reserved", process=process_lock_file(self._locks).name)
        if call["dollars"] != 0:
            # Another command's cap may cover this run, and must read its files again.
            with suppress(FileNotFoundError):
                os.truncate(self._locks / "spend", 0)
        return call

    def _reserve_under(self, cap: Cap, call: Line, least: float, check_running: Callable[[], None]) -> Line:
        process = process_lock_file(self._locks).name
        with cap.turn:
            while True:
                check_running()
                with locked(self._locks / "spend") as last_to_reserve:
                    last_to_reserve.seek(0)
                    last = last_to_reserve.read()
                    if amount := cap.room_for(call["dollars"], least, self._locks, last):
                        if last != cap.name:
                            last_to_reserve.truncate(0)
                            last_to_reserve.write(cap.name)
                        call = call | {"dollars": amount}
                        self._write(call, "reserved", process=process)
                        return call
                time.sleep(_POLL_SECONDS)

    def settle(self, reserved: Line, key: str, outcome: Completion | Failure) -> None:
        """The worst case stands if the provider gave no count. `key` is the cache's."""
        bill = outcome.bill if isinstance(outcome, Failure) else outcome
        amounts = self._amounts(bill)
        if bill.is_known:
            self._write({"call": reserved["call"]} | amounts, "settled", key=key)
        else:
            self._write(reserved, "assumed", key=key)
        if bill.reported_cost or bill.priority:
            self._reported.add(bill.usage(self._settings))
            listed = self._amounts(replace(bill, reported_cost=None, priority=False))["dollars"]
            if listed:
                self._markup = max(self._markup, amounts["dollars"] / listed)
        if isinstance(outcome, Completion) and not self._reported.is_known:
            self._reported.is_known = True
            # A server that needs no key is probably the user's own, and free.
            may_charge = self._settings.variables() or self._settings.headers
            if self._cap and may_charge and not self._settings.is_priced and bill.reported_cost is None:
                note(f"max_cost does not cover {self._settings.label}, since it has no {self._key}.price.")

    def _write(self, call: Line, state: str, **more: str) -> None:
        append_record(self._folder / SPEND_FILE, {**call, "state": state, **self._stage, **more})
        if self._cap and call["dollars"]:
            self._cap.note_line(self._folder, call["dollars"])

    def _amounts(self, bill: Bill) -> Line:
        used = bill.usage(self._settings)
        counts = {"input_tokens": 0, "output_tokens": 0} | used.model_dump(include=_BILLED, exclude_defaults=True)
        return counts | {"dollars": used.dollars(self._settings.price)}
