"""One function called on many inputs, streamed through a confined child on each core."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import joblib

from .child import fresh_child
from .execution import Execution, SandboxError
from .sandbox import Sandbox
from .servers import server_for
from .slots import slot

OUT_OF_TIME = "total_timeout"
_CALLS_A_TURN = 200  # before the core is offered to other jobs
_ATTEMPTS = 3
_GATHER_SECONDS = 0.005  # waking for each reply would cost more than a quick call does


class Stream:
    """Each call has `sandbox.timeout` and fresh globals. A kill costs that call only.

    Once the calls have taken `total_timeout` seconds together, the rest are left untried, as OUT_OF_TIME.
    """

    def __init__(self, sandbox: Sandbox, code: str, function: str, total_timeout: float | None) -> None:
        self._sandbox, self._request = sandbox, {"code": code, "function": function}
        self._code, self._seconds_left = code, total_timeout or math.inf
        self._clock, self._abandoned = threading.Lock(), False

    def map(self, calls: Sequence[Sequence[Any]]) -> Iterator[Execution]:
        """One outcome for each list of arguments, in order."""
        self._sandbox.containment()
        cores = joblib.cpu_count()
        size = max(1, min(_CALLS_A_TURN, len(calls) // cores))
        with ThreadPoolExecutor(cores) as pool:
            try:
                for outcomes in pool.map(self._turn, (calls[at : at + size] for at in range(0, len(calls), size))):
                    yield from outcomes
            finally:
                # If the reader has left, turns under way end at their next call.
                self._abandoned = True

    def _turn(self, calls: Sequence[Sequence[Any]]) -> list[Execution]:
        outcomes: list[Execution] = []
        lost_servers = 0
        while len(outcomes) < len(calls) and self._may_go_on:
            try:
                self._until_killed(calls, outcomes)
            except SandboxError:
                if (lost_servers := lost_servers + 1) == _ATTEMPTS:
                    raise
                time.sleep(0.1)
        untried = Execution(failure=OUT_OF_TIME, error="Earlier instances used up the time allowed for all.")
        return outcomes + [untried] * (len(calls) - len(outcomes))

    def _until_killed(self, calls: Sequence[Sequence[Any]], outcomes: list[Execution]) -> None:
        server = server_for(self._code, self._sandbox.packages)
        with slot(), fresh_child(server, self._sandbox.memory_mb) as child:
            child.send({**self._request, "calls": calls[len(outcomes) :]})
            while len(outcomes) < len(calls) and child.alive and self._may_go_on:
                started = time.monotonic()
                if not child.has_replied:
                    time.sleep(_GATHER_SECONDS)
                outcomes.append(child.receive(self._sandbox.timeout))
                self._spend(time.monotonic() - started)

    @property
    def _may_go_on(self) -> bool:
        return self._seconds_left > 0 and not self._abandoned

    def _spend(self, seconds: float) -> None:
        with self._clock:
            self._seconds_left -= seconds
