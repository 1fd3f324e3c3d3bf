"""Setting up a model's engine: the connection to its server, or its weights in this process.

This waits for the first call that the cache cannot answer, so that a rerun needs no key and loads no weights.
"""

import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from ..errors import InputError, SetupError
from ..storage import digest
from .completion import Engine
from .endpoint import Endpoint
from .settings import ModelSettings

_loading = threading.Lock()
# By `weights_key`. They outlast a command, so that a later one in this process finds them loaded.
_local_models: dict[str, Engine] = {}


def check_can_call(settings: ModelSettings) -> None:
    """Stops the run if the model lacks a variable or a package, now that a call is needed."""
    try:
        settings.check_ready()
    except InputError as error:
        raise SetupError(str(error)) from error


class EngineLoader:
    """Provides the engine of one model. `identity` returns what tells that model from another."""

    def __init__(self, settings: ModelSettings, identity: Callable[[], dict[str, Any]]) -> None:
        self._settings = settings
        self._identity = identity
        self._endpoint: Engine | None = None

    @cached_property
    def weights_key(self) -> str:
        """A key that is equal for local models that can share their loaded weights."""
        return digest([self._identity(), self._settings.device, self._settings.batch_size])

    def load(self, in_use: Iterable["EngineLoader"], check_not_stopped: Callable[[], None]) -> Engine:
        """Returns the engine, and sets it up if that is still to do.

        Args:
            in_use: The loaders of the run that asks. Loading weights drops those of all other local models.
            check_not_stopped: Raises if the model was given up while this thread waited for another to load it.
        """
        if self._endpoint:
            return self._endpoint
        check_can_call(self._settings)
        if self._settings.engine == "endpoint":
            return self._connect()
        return self._load_weights(in_use, check_not_stopped)

    def _connect(self) -> Engine:
        with _loading:
            if self._endpoint is None:
                self._endpoint = Endpoint(self._settings)
            return self._endpoint

    def _load_weights(self, in_use: Iterable["EngineLoader"], check_not_stopped: Callable[[], None]) -> Engine:
        # This needs torch, which is optional and slow to import.
        from .local import LocalModel

        with _loading:
            check_not_stopped()
            if self.weights_key not in _local_models:
                keys_in_use = {loader.weights_key for loader in in_use}
                for key in _local_models.keys() - keys_in_use:
                    del _local_models[key]
                _local_models[self.weights_key] = LocalModel(self._settings)
            return _local_models[self.weights_key]
