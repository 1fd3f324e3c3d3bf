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
from .sandbox import ATTEMPTS, RETRY_SECONDS, Sandbox
from .servers import server_for
from .slots import slot

OUT_OF_TIME = "total_timeout"  # the failure of a call that was never tried
_MAX_BATCH_SIZE = 200  # calls before the core is offered to other jobs
_GATHER_SECONDS = 0.005  # waking for each reply would cost more than a quick call does

Calls = Sequence[Sequence[Any]]  # the arguments of each call


class Stream:
    """Calls one function of a program on many inputs, in batches that run on all cores.

    Each call has `sandbox.timeout` and fresh globals. A kill costs that call only. Once the calls have taken
    `total_timeout` seconds together, the rest are left untried, as OUT_OF_TIME.
    """

    def __init__(self, sandbox: Sandbox, code: str, function: str, total_timeout: float | None) -> None:
        self._sandbox = sandbox
        self._code = code
        self._function = function
        self._seconds_left = total_timeout or math.inf
        self._seconds_lock = threading.Lock()
        self._abandoned = False

    def map(self, calls: Calls) -> Iterator[Execution]:
        """Yields one outcome for each list of arguments, in order."""
        self._sandbox.containment()  # raises if programs may not run here
        cores = joblib.cpu_count()
        batch_size = max(1, min(_MAX_BATCH_SIZE, len(calls) // cores))
        batches = (calls[start : start + batch_size] for start in range(0, len(calls), batch_size))
        with ThreadPoolExecutor(cores) as pool:
            try:
                for outcomes in pool.map(self._run_batch, batches):
                    yield from outcomes
            finally:
                # If the reader has left, batches under way end at their next call.
                self._abandoned = True

    def _run_batch(self, calls: Calls) -> list[Execution]:
        """Returns an outcome for each call, using a new child whenever one is killed."""
        outcomes: list[Execution] = []
        sandbox_faults = 0
        while len(outcomes) < len(calls) and self._may_go_on:
            try:
                self._run_in_one_child(calls, outcomes)
            except SandboxError:
                sandbox_faults += 1
                if sandbox_faults == ATTEMPTS:
                    raise
                time.sleep(RETRY_SECONDS)
        untried = Execution(failure=OUT_OF_TIME, error="Earlier instances used up the time allowed for all.")
        return outcomes + [untried] * (len(calls) - len(outcomes))

    def _run_in_one_child(self, calls: Calls, outcomes: list[Execution]) -> None:
        """Runs the calls that have no outcome yet and adds theirs, until the child is killed or the time is spent."""
        server = server_for(self._code, self._sandbox.packages)
        with slot(), fresh_child(server, self._sandbox.memory_mb) as child:
            child.send({"code": self._code, "function": self._function, "calls": calls[len(outcomes) :]})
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
        with self._seconds_lock:
            self._seconds_left -= seconds
