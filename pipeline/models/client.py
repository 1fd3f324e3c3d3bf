"""One run's access to its model: the cache first, then paced, reserved and retried attempts."""

import json
import random
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import Halt, ProviderError
from ..storage import digest, locked
from .cache import cached, was_broken_off
from .completion import Body, Completion, Engine, Failure, TransientError, UnreachableError
from .endpoint import Endpoint
from .ledger import Cap, Ledger
from .settings import ModelSettings

_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS, _MAX_RETRY_AFTER_SECONDS = 0.5, 30.0, 120.0
_CONNECTION_RETRIES_AT_START = 2
_TOKENS_AROUND_MESSAGES = 100
_MAX_IMAGE_TOKENS = 50_000  # gpt-4o-mini, the dearest, counts up to 48,169

_loading = threading.Lock()
_local_models: dict[str, Engine] = {}


class Client:
    def __init__(self, settings: ModelSettings, output_dir: Path, run_folder: Path, cap: Cap | None) -> None:
        self.settings, self.cap, self._output_dir = settings, cap, output_dir
        self._ledger = Ledger(run_folder, settings.price, output_dir / "locks", cap)
        self._identity = settings.identity()
        self._engine: Engine | None = None
        self._has_answered = False
        self._halted = threading.Event()
        self.halt: Halt | None = None

    def stop(self, halt: Halt) -> None:
        """Make no further attempts. Calls in flight finish, and are cached. The first reason given stands."""
        self.halt = self.halt or halt
        self._halted.set()

    def complete(self, body: Body, draw: Any) -> tuple[Completion, bool]:
        """The reply, and whether the cache gave it. `draw` tells apart samples of one request."""
        key = digest([self._identity, body, draw])

        def is_sound(entry: Completion) -> bool:
            return self.settings.engine == "local" or not was_broken_off(entry, body["max_tokens"])

        try:
            return cached(self._output_dir / "cache", key, lambda: self._fetch(body, int(key[:15], 16)), is_sound)
        except Halt as halt:
            self.stop(halt)
            raise

    def _fetch(self, body: Body, seed: int) -> Completion:
        failures = 0
        while True:
            try:
                return self._attempt(body, seed)
            except TransientError as error:
                failures += 1
                self._give_up_if_hopeless(error, failures)
                ceiling = min(_MAX_BACKOFF_SECONDS, _FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 10))
                asked = min(_MAX_RETRY_AFTER_SECONDS, max(0.0, error.retry_after))
                self._halted.wait(asked + random.uniform(0, ceiling))

    def _give_up_if_hopeless(self, error: TransientError, failures: int) -> None:
        if isinstance(error, UnreachableError):
            # A server that has answered may be restarting; one that never did is probably not there.
            allowed = self.settings.retries if self._has_answered else _CONNECTION_RETRIES_AT_START
            if failures > allowed:
                raise Halt(f"{error} Check model.base_url, and that the server is up.") from error
        elif failures > min(self.settings.retries, error.most_retries or self.settings.retries):
            raise ProviderError(f"{error} (tried {failures} times)") from error

    def _attempt(self, body: Body, seed: int) -> Completion:
        self._check_running()
        engine = self._load_engine()
        self._keep_pace()
        worst = (most_input_tokens(body), body["max_tokens"])
        call = self._ledger.reserve(*worst, self._check_running)
        started = time.monotonic()
        try:
            outcome = engine.complete(body, seed)
        except Exception as error:
            outcome = Failure(error)
        self._ledger.settle(call, *(outcome.tokens or worst), assumed=outcome.tokens is None)
        if isinstance(outcome, Failure):
            raise outcome.error
        self._has_answered = True
        if outcome.finish_reason == "content_filter" and not (outcome.text or outcome.tokens):
            # One blocked prompt must not make the cost of a whole run unknown.
            outcome = replace(outcome, input_tokens=0, output_tokens=0)
        return replace(outcome, seconds=time.monotonic() - started)

    def _check_running(self) -> None:
        if self.halt:
            raise Halt(self.halt.reason, self.halt.exit_status)

    def _load_engine(self) -> Engine:
        """On the first call that the cache cannot answer, so that a rerun loads no weights."""
        with _loading:
            self._check_running()
            if self._engine is None:
                try:
                    self._engine = (
                        Endpoint(self.settings) if self.settings.engine == "endpoint" else self._local_model()
                    )
                except Halt as halt:
                    self.stop(halt)
                    raise
            return self._engine

    def _local_model(self) -> Engine:
        from .local import LocalModel

        # The cells of a sweep share the weights, and only one set is kept.
        key = digest([self._identity, self.settings.device, self.settings.batch_size])
        if key not in _local_models:
            _local_models.clear()
            _local_models[key] = LocalModel(self.settings)
        return _local_models[key]

    def _keep_pace(self) -> None:
        """Space out requests to `model.rpm`, across all jobs that share the output folder."""
        if not self.settings.rpm:
            return
        with locked(self._output_dir / "locks" / f"pace-{digest(self._identity)[:12]}") as file:
            file.seek(0)
            interval = 60 / self.settings.rpm
            self._halted.wait(min(interval, float(file.read() or 0) + interval - time.time()))
            file.truncate(0)
            file.write(repr(time.time()).encode())


def most_input_tokens(body: Body) -> int:
    """No tokenizer makes more than one token of a byte."""
    total = _TOKENS_AROUND_MESSAGES + len(json.dumps({**body, "messages": None}))
    for message in body["messages"]:
        parts = [{"text": message["content"]}] if isinstance(message["content"], str) else message["content"]
        total += 8 + sum(len(part["text"].encode()) if "text" in part else _MAX_IMAGE_TOKENS for part in parts)
    return total
