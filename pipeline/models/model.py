"""One model, as all the runs of a command share it: the cache first, then paced, reserved and retried attempts."""

import copy
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import BadSetting, CapReached, Halt, InputError, NotCached, ProviderError, SetupError, cannot_write
from ..notices import note
from ..storage import digest, locked
from .cache import entry_path, read_entry, was_broken_off, write_entry
from .completion import Body, Completion, Engine, Failure, TransientError
from .endpoint import Endpoint
from .ledger import Ledger
from .pace import MAX_RETRY_AFTER_SECONDS, Pace, Ticket
from .protocols.ollama import was_cut
from .settings import ModelSettings

if TYPE_CHECKING:
    from .meter import Meter

_RETRIES, _CONNECTION_RETRIES_AT_START = 6, 2
_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.5, 30.0
_LONGEST_HOLD_SECONDS, _NOTE_EVERY_SECONDS = 10.0, 30
_FAILING_IN_AN_OUTAGE = 4
ENTRIES_A_WORKER = 3  # cache files that may be open for each request in flight

_loading = threading.Lock()
_local_models: dict[str, Engine] = {}


@dataclass
class _Tries:
    """Of one request. `counted` are the failures that may have been its own."""

    counted: int = 0
    first_failure: float = math.inf


class Model:
    """`sharing` has an item for each request that waits for the reply to an equal one."""

    def __init__(self, settings: ModelSettings, output_dir: Path, workers: int, offline: bool) -> None:
        self.settings, self._output_dir, self._offline = settings, output_dir, offline
        self._identity = settings.identity()
        self._weights = digest([self._identity, settings.device, settings.batch_size])
        self._retries = _RETRIES if settings.retries is None else settings.retries
        self._pace = Pace(workers, min(_LONGEST_HOLD_SECONDS, 0.25 * 2 ** min(self._retries, 10)))
        self._open_entries = threading.Semaphore(ENTRIES_A_WORKER * workers)
        self._many = max(2, min(workers, _FAILING_IN_AN_OUTAGE))
        self._engine: Engine | None = None
        self._halt: Halt | None = None
        self._failing: set[str] = set()  # the requests that have failed since the last answer
        self._last_answered_was_sent = self._noted = -math.inf
        self._waiting_since = math.inf
        self.sharing: list[None] = []

    def complete(self, body: Body, draw: Any, meter: "Meter", ledger: Ledger) -> tuple[Completion, bool]:
        """The reply, and whether the cache gave it. `draw` tells apart samples of one request."""
        path = entry_path(self._output_dir, key := digest([self._identity, body, draw]))
        if self._offline and not path.exists():
            raise NotCached
        # The entry stays locked while it is fetched, so that runs which send one request together pay for it once.
        with self._open_entries, locked(path, self._shared) as file:
            file.seek(0)
            stored = read_entry(file.read())
            if stored and self._can_stand(stored, body):
                return stored, True
            if self._offline:
                raise NotCached
            write_entry(file, completion := self._fetch(body, key, meter, ledger))
            return completion, False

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

    def _fetch(self, body: Body, key: str, meter: "Meter", ledger: Ledger) -> Completion:
        def check_running() -> None:
            if halt := meter.halt or self._halt:
                raise copy.copy(halt)

        tries = _Tries()
        try:
            while True:
                check_running()
                engine, ticket = self._load_engine(meter), self._pace.wait_turn(check_running)
                try:
                    self._keep_rpm(meter)
                    completion = _attempt(engine, body, key, meter, ledger, check_running)
                except TransientError as error:
                    meter.sleep(self._after_failure(error, ticket, key, tries))
                except BaseException:
                    self._pace.done(ticket, answered=False)
                    raise
                else:
                    self._pace.done(ticket, answered=True)
                    self._last_answered_was_sent = max(self._last_answered_was_sent, ticket.sent)
                    self._failing, self._waiting_since = set(), math.inf
                    return completion
        except Halt as halt:
            # A wrong key or address needs no second proof from each run.
            if not (meter.halt or meter.is_alone or isinstance(halt, BadSetting | CapReached)):
                self._halt = self._halt or halt
            raise

    def _after_failure(self, error: TransientError, ticket: Ticket, key: str, tries: _Tries) -> float:
        """How long this request should rest, besides the hold on all. Raises if it is not to be tried again."""
        now, has_answered = time.monotonic(), self._last_answered_was_sent > -math.inf
        tries.first_failure = min(tries.first_failure, now)
        self._failing.add(key)
        if error.cause == "limit":
            is_own = now > tries.first_failure + self.settings.patience
        else:
            # A server that has answered may be restarting; one that never did is probably not there.
            is_outage = error.cause == "down" or (has_answered and (error.cause or len(self._failing) >= self._many))
            is_own = not is_outage or self._last_answered_was_sent > tries.first_failure
        if is_own and error.cause != "limit":
            self._pace.done(ticket, answered=False)
        else:
            self._pace.refused(ticket, error.retry_after, by_limit=error.cause == "limit")
            self._keep_waiting(error, now)
        tries.counted += is_own or self.settings.retries is not None
        if error.cause == "unreachable":
            if tries.counted > (self._retries if has_answered else _CONNECTION_RETRIES_AT_START):
                raise Halt(f"{error} Check model.base_url, and that the server is up.") from error
        elif tries.counted > min(self._retries, error.most_retries or self._retries):
            raise ProviderError(f"{error} (tried {tries.counted} times)") from error
        ceiling = min(_MAX_BACKOFF_SECONDS, _FIRST_BACKOFF_SECONDS * 2 ** min(tries.counted - 1, 10))
        return is_own * (min(MAX_RETRY_AFTER_SECONDS, max(0.0, error.retry_after)) + random.uniform(0, ceiling))

    def _keep_waiting(self, error: TransientError, now: float) -> None:
        label, patience = self.settings.label, self.settings.patience
        self._waiting_since = min(self._waiting_since, now)
        if now > self._waiting_since + patience and not self._pace.in_flight:
            raise Halt(f"{label} has answered nothing for model.patience={patience:g} seconds. {error}") from error
        if self._retries and now > self._noted + _NOTE_EVERY_SECONDS:
            self._noted = now
            wait = "its rate limit, and slowing down" if error.cause == "limit" else "it to come back"
            note(f"{label}: waiting for {wait}. {error}")

    def _load_engine(self, meter: "Meter") -> Engine:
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
                for other in _local_models.keys() - {model._weights for model in meter.models}:
                    del _local_models[other]
                _local_models[self._weights] = LocalModel(self.settings)
            return _local_models[self._weights]

    def _keep_rpm(self, meter: "Meter") -> None:
        """Space out requests to `model.rpm`, across all jobs that share the output folder."""
        if self.settings.rpm:
            with locked(self._output_dir / "locks" / f"pace-{digest(self._identity)[:12]}") as file:
                file.seek(0)
                interval = 60 / self.settings.rpm
                meter.sleep(min(interval, float(file.read() or 0) + interval - time.time()))
                file.truncate(0)
                file.write(repr(time.time()).encode())


def _attempt(
    engine: Engine, body: Body, key: str, meter: "Meter", ledger: Ledger, check_running: Callable[[], None]
) -> Completion:
    reserved, started = ledger.reserve(body, check_running), time.monotonic()
    try:
        outcome = engine.complete(body, int(key[:15], 16))
    except Exception as error:
        outcome = Failure(error)
    seconds = time.monotonic() - started
    try:
        ledger.settle(reserved, key, outcome.bill if isinstance(outcome, Failure) else outcome)
    except OSError as error:
        # The reply is paid for, and may yet be cached. Its worst case stands in the ledger.
        meter.stop(cannot_write(error))
    if isinstance(outcome, Failure):
        raise outcome.error
    if outcome.finish_reason == "content_filter" and not (outcome.text or outcome.tokens):
        # One blocked prompt must not make the cost of a whole run unknown.
        outcome = replace(outcome, input_tokens=0, output_tokens=0)
    return replace(outcome, seconds=seconds)
