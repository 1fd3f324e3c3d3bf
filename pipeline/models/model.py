"""One model, as all the runs of a command share it: the cache first, then paced, reserved and retried attempts."""

import copy
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import BadSetting, CapReached, Halt, InputError, NotCached, ProviderError, SetupError, cannot_write
from ..notices import note
from ..storage import digest, locked
from .cache import Expiry, entry_path, read_entry, read_file, served_entry_path, was_broken_off, write_entry
from .completion import Body, Completion, Engine, Failure, TransientError
from .endpoint import Endpoint
from .ledger import Ledger
from .outages import Outages, Tries
from .pace import MAX_RETRY_AFTER_SECONDS, Pace, Ticket
from .protocols.ollama import was_cut
from .settings import ModelSettings

if TYPE_CHECKING:
    from .client import ModelClient

_RETRIES = 3
_CONNECTION_RETRIES_AT_START = 2
_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.5, 30.0
_LONGEST_HOLD_SECONDS, _NOTE_EVERY_SECONDS = 10.0, 30
ENTRIES_A_WORKER = 3  # cache files that may be open for each request in flight

_loading = threading.Lock()
_local_models: dict[str, Engine] = {}


@dataclass(frozen=True)
class ModelRequest:
    """One request, with who makes it and who pays.

    Attributes:
        draw: Tells apart the samples of one request.
        question: The key of the problem that it is about, if any.
    """

    body: Body
    draw: Any
    question: str | None
    client: "ModelClient"
    ledger: Ledger


class Model:
    """Answers requests to one model from the cache, or else from its provider.

    Attributes:
        sharing: One item for each request that waits for an identical one in flight.
    """

    def __init__(self, settings: ModelSettings, output_dir: Path, workers: int, offline: bool) -> None:
        self.settings, self._output_dir, self._offline = settings, output_dir, offline
        self._retries = _RETRIES if settings.retries is None else settings.retries
        longest_hold = _LONGEST_HOLD_SECONDS
        if settings.retries is not None:
            longest_hold = min(longest_hold, 0.25 * 2 ** min(settings.retries, 10))
        self._pace = Pace(workers, longest_hold)
        self.outages = Outages(longest_hold)
        self._open_entries = threading.Semaphore(ENTRIES_A_WORKER * workers)
        self._engine: Engine | None = None
        self._halt: Halt | None = None
        self._noted = -math.inf
        self._waiting_since = math.inf
        self.sharing: list[None] = []

    @cached_property
    def _identity(self) -> dict[str, Any]:
        return self.settings.identity()

    @cached_property
    def _weights(self) -> str:
        return digest([self._identity, self.settings.device, self.settings.batch_size])

    def complete(self, request: ModelRequest) -> tuple[Completion, bool]:
        """The reply, and whether the cache gave it."""
        key = digest([self._identity, request.body, request.draw])
        if request.client.expiry:
            return self._complete_for_a_client(request, key, request.client.expiry)
        path = entry_path(self._output_dir, key)
        served = served_entry_path(self._output_dir, key)
        if self._offline and not (path.exists() or served.exists()):
            raise NotCached
        # The entry stays locked while it is fetched, so that runs which send one request together pay for it once.
        with self._open_entries, locked(path, self._shared) as file:
            file.seek(0)
            stored = read_entry(file.read())
            if stored and self._can_stand(stored, request.body):
                return stored, True
            paid_for = read_file(served)
            completion = paid_for or self._fetch(request, key)
            write_entry(file, completion)
            return completion, paid_for is not None

    def _complete_for_a_client(self, request: ModelRequest, key: str, expiry: Expiry) -> tuple[Completion, bool]:
        """A run's reply is used too, but a new one is kept only until it expires."""
        path = served_entry_path(self._output_dir, key)
        # A client who wants a new sample must not wait for the others who do.
        fresh = None if expiry.may_reuse else self._fetch(request, key, seed=random.getrandbits(60))
        with self._open_entries, locked(path, self._shared) as file:
            if not fresh:
                stored = read_file(path, expiry.seconds) or read_file(entry_path(self._output_dir, key))
                if stored and self._can_stand(stored, request.body):
                    return stored, True
                fresh = self._fetch(request, key)
            if expiry.may_store:
                write_entry(file, fresh)
            return fresh, False

    def _can_stand(self, stored: Completion, body: Body) -> bool:
        """Release 0.1 cached some replies that it should not have."""
        if self.settings.api == "ollama" and was_cut(body, stored):
            return False
        return self.settings.engine == "local" or not was_broken_off(stored, body["max_tokens"])

    @contextmanager
    def _shared(self) -> Iterator[None]:
        """The scheduler starts another instance meanwhile."""
        self.sharing.append(None)
        try:
            yield
        finally:
            self.sharing.pop()

    def _fetch(self, request: ModelRequest, key: str, seed: int | None = None) -> Completion:
        """`seed` is for an engine that does its own sampling. By default it follows from the key."""
        if self._offline:
            raise NotCached
        client = request.client
        seed = int(key[:15], 16) if seed is None else seed
        check_running = partial(self._check_running, client)
        tries = Tries(request.question or key)
        try:
            while True:
                check_running()
                engine = self._load_engine(client)
                ticket = self._pace.wait_turn(check_running)
                tries.first_sent = min(tries.first_sent, ticket.sent)
                try:
                    self._keep_rpm(client)
                    with request.ledger.turn(check_running):
                        completion = _attempt(engine, request, key, seed, check_running)
                except TransientError as error:
                    self._after_failure(error, ticket, tries, client)
                except BaseException:
                    self._pace.done(ticket, answered=False)
                    raise
                else:
                    self._pace.done(ticket, answered=True)
                    self.outages.answered(ticket.sent)
                    self._waiting_since = math.inf
                    return completion
        except Halt as halt:
            # A wrong key or address needs no second proof from each run.
            if not (client.stop_error or client.is_alone or isinstance(halt, BadSetting | CapReached)):
                self._halt = self._halt or halt
            raise

    def _check_running(self, client: "ModelClient") -> None:
        if halt := client.stop_error or self._halt:
            raise copy.copy(halt)

    def _after_failure(self, error: TransientError, ticket: Ticket, tries: Tries, client: "ModelClient") -> None:
        """Wait for the request's next attempt, or raise if it is not to have one."""
        tries.first_failure = min(tries.first_failure, time.monotonic())
        if error.cause == "limit":
            self._pace.refused(ticket, error.retry_after)
            self._keep_waiting(error)
            if self.settings.retries is not None or time.monotonic() > tries.first_failure + self.settings.patience:
                self._count(error, tries, client)
            return
        self._pace.done(ticket, answered=False)
        # A client of `serve` would rather hear of its error than wait for others to have one too.
        if not (client.is_alone or error.is_costly):
            self.outages.failed(tries)
        if self._is_worth_waiting_out(error, tries):
            self._keep_waiting(error)
            if self.settings.retries is None:
                # It goes on for as long as the outage does, but will have had its tries if that was none.
                tries.counted += 1
            else:
                self._count(error, tries, client)
            self.outages.wait(error, tries, partial(self._check_running, client))
            return
        self._count(error, tries, client)
        ceiling = min(_MAX_BACKOFF_SECONDS, _FIRST_BACKOFF_SECONDS * 2 ** min(tries.counted - 1, 10))
        client.sleep(min(MAX_RETRY_AFTER_SECONDS, max(0.0, error.retry_after)) + random.uniform(0, ceiling))

    def _is_worth_waiting_out(self, error: TransientError, tries: Tries) -> bool:
        outages = self.outages
        is_overdue = time.monotonic() > tries.first_failure + self.settings.patience
        # With one worker, nothing else could show that the server is up, and one question would stop the run.
        may_be_its_own = error.cause == "down" and not outages.is_widespread
        return outages.explain(error, tries) and not (is_overdue and may_be_its_own)

    def _count(self, error: TransientError, tries: Tries, client: "ModelClient") -> None:
        """Raises if that was the request's last try."""
        tries.counted += 1
        tries.costly += error.is_costly
        if error.cause == "unreachable":
            if tries.counted > (self._retries if self.outages.has_answered else _CONNECTION_RETRIES_AT_START):
                raise Halt(f"{error} Check model.base_url, and that the server is up.") from error
        elif tries.counted > self._retries or tries.costly > 1:
            if not client.is_alone:
                self.outages.give_up([tries.question])
            raise ProviderError(f"{error} (tried {tries.counted} times)") from error

    def _keep_waiting(self, error: TransientError) -> None:
        now = time.monotonic()
        label, patience = self.settings.label, self.settings.patience
        self._waiting_since = min(self._waiting_since, now)
        if now > self._waiting_since + patience and not self._pace.in_flight:
            raise Halt(f"{label} has answered nothing for model.patience={patience:g} seconds. {error}") from error
        if self._retries and now > self._noted + _NOTE_EVERY_SECONDS:
            self._noted = now
            wait = "its rate limit, and slowing down" if error.cause == "limit" else "it to come back"
            note(f"{label}: waiting for {wait}. {error}")

    def _load_engine(self, client: "ModelClient") -> Engine:
        """On the first call that the cache cannot answer, so that a rerun needs no key and loads no weights."""
        if self._engine:
            return self._engine
        try:
            self.settings.check_ready()
        except InputError as error:
            raise SetupError(str(error)) from error
        if self.settings.engine == "endpoint":
            with _loading:
                self._engine = self._engine or Endpoint(self.settings)
                return self._engine
        from .local import LocalModel

        # Only the weights of one run are kept, and a later command finds them loaded.
        with _loading:
            if self._halt:
                raise copy.copy(self._halt)
            if self._weights not in _local_models:
                for other in _local_models.keys() - {model._weights for model in client.models}:
                    del _local_models[other]
                _local_models[self._weights] = LocalModel(self.settings)
            return _local_models[self._weights]

    def _keep_rpm(self, client: "ModelClient") -> None:
        """Space out requests to `model.rpm`, across all jobs that share the output folder."""
        if self.settings.rpm:
            with locked(self._output_dir / "locks" / f"pace-{digest(self._identity)[:12]}") as file:
                file.seek(0)
                interval = 60 / self.settings.rpm
                client.sleep(min(interval, float(file.read() or 0) + interval - time.time()))
                file.truncate(0)
                file.write(repr(time.time()).encode())


def _attempt(
    engine: Engine, request: ModelRequest, key: str, seed: int, check_running: Callable[[], None]
) -> Completion:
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
        request.client.stop(cannot_write(error))
    if isinstance(outcome, Failure):
        raise outcome.error
    if outcome.finish_reason == "content_filter" and not (outcome.text or outcome.tokens):
        # One blocked prompt must not make the cost of a whole run unknown.
        outcome = replace(outcome, input_tokens=0, output_tokens=0)
    return replace(outcome, seconds=seconds)
