"""Which model to call, how, and at what price."""

import importlib.util
import os
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..errors import InputError
from ..records import Checked, Price

SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_LOCAL_OPTIONS = {"top_k", "min_p", "repetition_penalty", "chat_template_kwargs"}
# Each would change what a call costs or returns without the meter knowing.
_RESERVED_OPTIONS = {*SAMPLING, "model", "messages", "n", "best_of", "stream", "max_completion_tokens"}


class ModelSettings(Checked):
    """conf/config.yaml says what each key means."""

    engine: Literal["endpoint", "local"]
    name: str = Field(min_length=1)
    id: str | None
    temperature: NonNegativeFloat | None
    top_p: float | None = Field(gt=0, le=1)
    max_tokens: PositiveInt
    reasoning_effort: str | None
    extra_body: dict[str, Any]
    price: Price
    examples: bool
    notice: str | None
    base_url: str | None
    api_key_env: str | None
    timeout: PositiveFloat
    retries: NonNegativeInt | None
    rpm: PositiveFloat | None
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"]
    unsupported: tuple[str, ...]
    revision: str | None
    device: str | None
    dtype: str | None
    batch_size: PositiveInt
    # The configuration that an earlier release stored lacks these.
    instructions: Literal["system", "user"] = "system"
    endings: tuple[str | None, ...] = ()
    patience: PositiveFloat = 300

    @model_validator(mode="after")
    def _reaches_the_model(self) -> Self:
        if reserved := sorted(_RESERVED_OPTIONS & self.extra_body.keys()):
            raise ValueError(
                f"extra_body may not set {reserved[0]}; sampling has keys of its own, like model.max_tokens"
            )
        for name in self.unsupported:
            if getattr(self, name, None) is not None or name in self.extra_body:
                raise ValueError(f"{self.name} ignores or rejects {name}; leave it unset")
        if self.engine == "local" and (unknown := sorted(self.extra_body.keys() - _LOCAL_OPTIONS)):
            raise ValueError(f"a local model cannot apply extra_body.{unknown[0]}; it takes {sorted(_LOCAL_OPTIONS)}")
        if self.engine == "local" and self.base_url:
            raise ValueError("a local model has no base_url; add model=endpoint to use a server")
        if self.engine == "endpoint":
            address = urlsplit(self.base_url or "")
            if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
                raise ValueError("base_url must be an address such as http://localhost:8000/v1")
            if address.username or address.password or address.query:
                raise ValueError("base_url may hold no login or query; name the key's variable in model.api_key_env")
        return self

    @property
    def label(self) -> str:
        return self.name.rstrip("/").rpartition("/")[2]

    def sampling(self) -> dict[str, Any]:
        return {name: value for name in SAMPLING if (value := getattr(self, name)) is not None}

    def identity(self) -> dict[str, Any]:
        """What tells this model from another, in the cache and the fingerprint."""
        if self.id:
            return {"name": self.name, "id": self.id}
        if self.engine == "endpoint":
            return {"name": self.name, "url": self.url}
        identity: dict[str, Any] = {"name": self.name, "revision": self.revision, "dtype": self.dtype}
        if Path(self.name).is_dir():
            # Hashing the weights would take minutes, and a checkpoint saved over another must still count as new.
            files = [(path.name, path.stat()) for path in sorted(Path(self.name).iterdir()) if path.is_file()]
            identity["files"] = [(name, status.st_size, status.st_mtime_ns) for name, status in files]
        return identity

    @property
    def url(self) -> str:
        return (self.base_url or "").rstrip("/").removesuffix("/chat/completions") + "/chat/completions"

    def check_key_name(self) -> None:
        name = self.api_key_env
        if name and not (name.replace("_", "").isalnum() and (name.isupper() or name in os.environ)):
            # It may be the key itself, so it is not repeated.
            raise InputError("model.api_key_env takes the name of a variable that is set, such as MY_KEY, never a key.")

    def api_key(self) -> str | None:
        if not self.api_key_env:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError(f"{self.name} needs an API key. Set it with: export {self.api_key_env}=...")
        return key

    def check_ready(self) -> None:
        """Raise InputError if a call could not even be tried."""
        self.api_key()
        if self.engine == "local" and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise InputError(
                f"{self.label} runs in this process and needs torch and transformers. Install the extra with "
                'pip install ".[local]" in the thinkrun folder, or choose a hosted model from `thinkrun list model`.'
            )
