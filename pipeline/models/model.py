"""One model, as all the runs of a command share it.

A request goes to the cache first. On a miss, each attempt waits for the rate limiter, reserves its worst case in the
ledger, calls the engine and settles the bill. The retry policy decides what follows a failure.
"""

import copy
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..errors import BadSetting, CapReached, Halt, NotCached, cannot_write
from ..storage import digest, locked
from .batches.deferral import Deferral, Miss
from .cache import KeyedCompletion, ReplyCache
from .caller import Caller
from .completion import Body, Completion, Engine, Failure, TransientError, counted
from .ledger import Ledger
from .loading import EngineLoader
from .outages import Attempts
from .retries import RetryPolicy
from .settings import ModelSettings

ENTRIES_A_WORKER = 3  # cache files that may be open for each request in flight
_SEED_HEX_DIGITS = 15
_SEED_BITS = 4 * _SEED_HEX_DIGITS


@dataclass(frozen=True)
class ModelRequest:
    """One request, with who makes it and who pays.

    Attributes:
        draw: Tells apart the samples of one request.
        question: The key of the problem that it is about, if any.
        run_models: All the models of the run that makes it. The weights of the local ones stay loaded together.
        deferral: Set if its instance can wait for a batch.
    """

    body: Body
    draw: Any
    question: str | None
    caller: Caller
    ledger: Ledger
    run_models: frozenset["Model"]
    deferral: Deferral | None


class Model:
    """Answers requests to one model from the cache, or else from its provider.

    Attributes:
        sharing: One item for each request that waits for an identical one in flight.
        outages: What its failures so far say about its server.
    """

    def __init__(self, settings: ModelSettings, output_dir: Path, workers: int, offline: bool) -> None:
        self.settings = settings
        self._output_dir = output_dir
        self._offline = offline
        self._identity = cache(settings.identity)  # worked out once, when it is first needed
        self._cache = ReplyCache(settings, output_dir, ENTRIES_A_WORKER * workers, offline)
        self._loader = EngineLoader(settings, self._identity)
        self._retry_policy = RetryPolicy(settings, workers)
        self._stop_error: Halt | None = None  # stops every run that uses this model
        self.sharing = self._cache.sharing
        self.outages = self._retry_policy.outages

    def complete(self, request: ModelRequest) -> KeyedCompletion:
        """Returns the reply to a request, and pays for one only if the cache has none."""
        key = digest([self._identity(), request.body, request.draw])
        fetch = partial(self._fetch, request, key)
        if request.deferral:
            request.deferral.asked.add(key)
            fetch = partial(request.deferral.fetch, key, Miss(request.body, request.ledger), fetch)
        if expiry := request.caller.expiry:
            return self._cache.for_serving(key, request.body, fetch, expiry)
        return self._cache.for_run(key, request.body, fetch)

    def _fetch(self, request: ModelRequest, key: str) -> Completion:
        """Gets a reply from the provider. A stop error that any run would meet stops the model for them all."""
        if self._offline:
            raise NotCached
        caller = request.caller
        try:
            return self._attempt_until_answered(request, key)
        except Halt as error:
            # A wrong key or address needs no second proof from each run.
            stops_only_the_caller = (
                caller.stop_error or caller.is_isolated or isinstance(error, BadSetting | CapReached)
            )
            if not stops_only_the_caller:
                self._stop_error = self._stop_error or error
            raise

    def _attempt_until_answered(self, request: ModelRequest, key: str) -> Completion:
        """Repeats attempts at a request until one is answered, or the retry policy raises."""
        policy = self._retry_policy
        seed = _sampling_seed(request.caller, key)
        check_running = partial(self._check_running, request.caller)
        attempts = Attempts(request.question or key)
        while True:
            check_running()
            engine = self._loader.load((model._loader for model in request.run_models), self._check_not_stopped)
            ticket = policy.rate_limiter.wait_turn(check_running)
            attempts.first_sent = min(attempts.first_sent, ticket.sent)
            try:
                self._keep_to_rpm(request.caller)
                with request.ledger.alone_until_cost_is_known(check_running):
                    completion = _attempt(engine, request, key, seed, check_running)
            except TransientError as error:
                policy.after_failure(error, ticket, attempts, request.caller, check_running)
            except BaseException:
                policy.rate_limiter.done(ticket, answered=False)
                raise
            else:
                policy.after_reply(ticket)
                return completion

    def _check_running(self, caller: Caller) -> None:
        """Raises the stop error of the caller, or else of this model, if there is one. Each thread gets a copy."""
        if caller.stop_error:
            raise copy.copy(caller.stop_error)
        self._check_not_stopped()

    def _check_not_stopped(self) -> None:
        if self._stop_error:
            raise copy.copy(self._stop_error)

    def _keep_to_rpm(self, caller: Caller) -> None:
        """Spaces out requests to `model.rpm`, across all jobs that share the output folder."""
        if not self.settings.rpm:
            return
        interval = 60 / self.settings.rpm
        # The file holds the time of the latest request. Other processes look for it under this name.
        with locked(self._output_dir / "locks" / f"pace-{digest(self._identity())[:12]}") as file:
            file.seek(0)
            last_sent = float(file.read() or 0)
            caller.sleep(min(interval, last_sent + interval - time.time()))
            file.truncate(0)
            file.write(repr(time.time()).encode())


def _sampling_seed(caller: Caller, key: str) -> int:
    """Returns the seed for an engine that does its own sampling. It follows from the key, unless reuse is forbidden."""
    if caller.expiry and not caller.expiry.may_reuse:
        return random.getrandbits(_SEED_BITS)
    return int(key[:_SEED_HEX_DIGITS], 16)


def _attempt(
    engine: Engine, request: ModelRequest, key: str, seed: int, check_running: Callable[[], None]
) -> Completion:
    """Makes one attempt: reserves its worst case, calls the engine and settles. Raises the error of a failure."""
    reserved = request.ledger.reserve(request.body, check_running)
    started = time.monotonic()
    try:
        outcome = engine.complete(request.body, seed)
    except Exception as error:
        outcome = Failure(error)
    seconds = time.monotonic() - started
    try:
        request.ledger.settle(reserved, key, outcome)
    except OSError as error:
        # The reply is paid for, and may yet be cached. Its worst case stands in the ledger.
        request.caller.stop(cannot_write(error))
    if isinstance(outcome, Failure):
        raise outcome.error
    return replace(counted(outcome), seconds=seconds)
