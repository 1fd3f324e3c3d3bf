"""Which model to call, how, and at what price."""

import datetime
import importlib.util
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..errors import InputError
from ..records import Checked, Price, Prices

SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_LOCAL_OPTIONS = {"top_k", "min_p", "repetition_penalty", "chat_template_kwargs"}
# Each would change what a call costs or returns without the meter knowing.
_RESERVED_OPTIONS = {*SAMPLING, "model", "messages", "n", "best_of", "stream", "max_completion_tokens"}
_RESERVED_ELSEWHERE = {"input", "max_output_tokens", "background", "previous_response_id", "conversation"}
_PATHS = {
    "chat": "/chat/completions",
    "ollama": "/chat/completions",
    "responses": "/responses",
    "anthropic": "/messages",
}
_VARIABLE = re.compile(r"\\?\$\{(?:oc\.env:)?(\w+)\}|\$([A-Z_][A-Z\d_]*)")


class LongPrompt(Checked):
    """The factors by which a call's input and output are dearer, if its prompt is `above` so many tokens."""

    above: PositiveInt
    input: float = Field(ge=1)
    output: float = Field(ge=1)


class Dates(Checked):
    priced: datetime.date | None = None
    price_changes: datetime.date | None = None
    retires: datetime.date | None = None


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
    api: Literal["chat", "responses", "anthropic", "ollama"] = "chat"
    stream: bool = False
    headers: dict[str, str] = Field({}, repr=False)
    context: PositiveInt | None = None
    long_prompt: LongPrompt | None = None
    dates: Dates = Dates()
    successor: str | None = None

    @pydantic.field_serializer("headers", when_used="json")
    def _without_secrets(self, headers: dict[str, str]) -> dict[str, str]:
        """Any value that was given outright may be one."""
        return {name: value for name, value in headers.items() if _VARIABLE.search(value)}

    @pydantic.field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
                raise ValueError("a name takes letters, digits and hyphens, and a value one line of plain ASCII")
            if "${" in _VARIABLE.sub("", value):
                raise ValueError(f"{name} can refer only to the environment, as in ${{oc.env:MY_KEY}}")
        return headers

    @pydantic.model_validator(mode="after")
    def _reaches_the_model(self) -> Self:
        if self.context and self.api != "ollama":
            raise ValueError("only model=ollama can be asked for a context; set it where the server is started")
        if self.engine == "local" and self.api != "chat":
            raise ValueError("a local model has no api; add model=endpoint to use a server")
        own = _RESERVED_ELSEWHERE if self.api == "responses" else set()
        if reserved := sorted((_RESERVED_OPTIONS | own) & self.extra_body.keys()):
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
        return label_of(self.name)

    def sampling(self) -> dict[str, Any]:
        return {name: value for name in SAMPLING if (value := getattr(self, name)) is not None}

    def identity(self) -> dict[str, Any]:
        """What tells this model from another, in the cache and the fingerprint."""
        if self.id:
            return {"name": self.name, "id": self.id} | ({} if self.api in ("chat", "ollama") else {"api": self.api})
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
        """Ollama's own chat counts as its chat completions, whose replies are the same."""
        base = (self.base_url or "").rstrip("/").removesuffix(_PATHS[self.api])
        # Anthropic's own clients take the address without /v1.
        return f"{self.root}/v1/messages" if self.api == "anthropic" else base + _PATHS[self.api]

    @property
    def root(self) -> str:
        return (self.base_url or "").rstrip("/").removesuffix(_PATHS[self.api]).removesuffix("/v1")

    def check_key_name(self) -> None:
        name = self.api_key_env
        if name and not (name.replace("_", "").isalnum() and (name.isupper() or name in os.environ)):
            # It may be the key itself, so it is not repeated.
            raise InputError("model.api_key_env takes the name of a variable that is set, such as MY_KEY, never a key.")

    def api_key(self) -> str | None:
        return self._secret(self.api_key_env) if self.api_key_env else None

    def filled_headers(self) -> dict[str, str]:
        return {
            name: _VARIABLE.sub(lambda found: self._secret(found[1] or found[2]), value).strip()
            for name, value in self.headers.items()
        }

    def variables(self) -> list[str]:
        """Those of the environment that it needs."""
        in_headers = (found[1] or found[2] for value in self.headers.values() for found in _VARIABLE.finditer(value))
        return list(dict.fromkeys(filter(None, [self.api_key_env, *in_headers])))

    def secrets(self) -> list[str]:
        """All that a message must not repeat. A short word in a header is none, and would garble it."""
        words = [word for value in self.headers.values() for word in value.split() if len(word) >= 8]
        return sorted([*map(self._secret, self.variables()), *words], key=len, reverse=True)

    def _secret(self, variable: str) -> str:
        secret = os.environ.get(variable, "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            wanted = "an API key" if variable == self.api_key_env else "a value for model.headers"
            raise InputError(f"{self.name} needs {wanted}. Set it with: export {variable}=...")
        return secret

    def check_ready(self) -> None:
        """Raise InputError if a call could not even be tried."""
        self.secrets()
        if self.engine == "local" and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise InputError(
                f"{self.label} runs in this process and needs torch and transformers. Install the extra with "
                'pip install "thinkrun[local]", or choose a hosted model from `thinkrun list model`.'
            )


def label_of(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2]


@dataclass(frozen=True)
class Roster:
    """The model of a run, and those that some of its stages have in its place."""

    model: ModelSettings
    stages: Mapping[str, ModelSettings] = field(default_factory=dict)

    def of(self, stage: str | None) -> ModelSettings:
        return self.stages.get(stage or "", self.model)

    def key_of(self, stage: str | None) -> str:
        return f"stages.{stage}" if stage in self.stages else "model"

    @property
    def by_key(self) -> dict[str, ModelSettings]:
        stages = {self.key_of(stage): own for stage, own in self.stages.items()}
        return stages if any(own is self.model for own in stages.values()) else {"model": self.model} | stages

    @property
    def prices(self) -> Prices:
        return Prices(self.model.price, {stage: own.price for stage, own in self.stages.items()})
