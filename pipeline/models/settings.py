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
from ..records.base import Checked
from ..records.usage import Price, Prices
from ..storage import Concealed
from .environment import filled, variables_in

SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_LOCAL_OPTIONS = {"top_k", "min_p", "repetition_penalty", "chat_template_kwargs"}
# Each would change what a call costs or returns without the client knowing.
_RESERVED_OPTIONS = {*SAMPLING, "model", "messages", "n", "best_of", "stream", "max_completion_tokens"}
_RESERVED_ELSEWHERE = {"input", "max_output_tokens", "background", "previous_response_id", "conversation"}
_PATHS = {
    "chat": "/chat/completions",
    "ollama": "/chat/completions",
    "responses": "/responses",
    "anthropic": "/messages",
}
_SHORTEST_SECRET = 8
_LOGIN = re.compile(r"://[^/\s:@]+:[^/\s@$]+@")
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
    """conf/config.yaml says what each key means.

    `base_url`, `headers` and `extra_body` hold variables of the environment by name, so they can be stored.
    """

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
    priority_factor: float = Field(2, ge=1)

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
        for setting in self.unsupported:
            if self._has(setting):
                raise ValueError(f"{self.name} ignores or rejects {setting}; leave it unset")
        if self.engine == "local" and (unknown := sorted(self.extra_body.keys() - _LOCAL_OPTIONS)):
            raise ValueError(f"a local model cannot apply extra_body.{unknown[0]}; it takes {sorted(_LOCAL_OPTIONS)}")
        if self.engine == "local" and self.base_url:
            raise ValueError("a local model has no base_url; add model=endpoint to use a server")
        if _LOGIN.search(str([self.id, self.extra_body])):
            raise ValueError("an address with a login would be stored; give it as ${oc.env:NAME} in extra_body")
        if self.engine == "endpoint" and not variables_in(self.base_url):
            _check_address(self.base_url or "")
        return self

    def _has(self, setting: str) -> bool:
        """Whether it sets `NAME`, or `NAME=VALUE`."""
        name, _, value = setting.partition("=")
        if value:
            return str(getattr(self, name, None)) == value
        return getattr(self, name, None) is not None or name in self.extra_body

    @property
    def is_priced(self) -> bool:
        return self.price.input is not None and self.price.output is not None

    @property
    def charges(self) -> bool:
        """Whether its price is known, and above 0."""
        return self.is_priced and bool(self.price.input or self.price.output)

    @property
    def is_openrouter(self) -> bool:
        return "openrouter" in f"{filled(self.base_url)} {self.api_key_env}".lower()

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
            is_from_environment = variables_in(self.base_url)
            url = Concealed(str(self.base_url), self.url) if is_from_environment else self.url
            return {"name": self.name, "url": url}
        identity: dict[str, Any] = {"name": self.name, "revision": self.revision, "dtype": self.dtype}
        if Path(self.name).is_dir():
            # Hashing the weights would take minutes, and a checkpoint saved over another must still count as new.
            files = [(path.name, path.stat()) for path in sorted(Path(self.name).iterdir()) if path.is_file()]
            identity["files"] = [(name, status.st_size, status.st_mtime_ns) for name, status in files]
        return identity

    @property
    def url(self) -> str:
        """Ollama's own chat counts as its chat completions, whose replies are the same."""
        # Anthropic's own clients take the address without /v1.
        return f"{self.root}/v1/messages" if self.api == "anthropic" else self._base() + _PATHS[self.api]

    @property
    def root(self) -> str:
        return self._base().removesuffix("/v1")

    def _base(self) -> str:
        address = str(filled(self.base_url))
        try:
            _check_address(address)
        except ValueError as error:
            raise InputError(f"model: {error}.") from None
        return address.rstrip("/").removesuffix(_PATHS[self.api])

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
        """All that a message must not repeat. A short word is none, and would garble it."""
        words = [word for value in self.headers.values() for word in value.split()]
        words += [os.environ.get(name, "") for name in variables_in([self.base_url, self.extra_body])]
        long_words = [word for word in words if len(word) >= _SHORTEST_SECRET]
        return sorted([*map(self._secret, self.variables()), *long_words], key=len, reverse=True)

    def _secret(self, variable: str) -> str:
        secret = os.environ.get(variable, "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            wanted = "an API key" if variable == self.api_key_env else "a value for model.headers"
            raise InputError(f"{self.name} needs {wanted}. Set it with: export {variable}=...")
        return secret

    def check_ready(self) -> None:
        """Raise InputError if a call could not even be tried."""
        self.secrets()
        filled(self.extra_body)
        if self.engine == "endpoint":
            self._base()
        if self.engine == "local" and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
            raise InputError(
                f"{self.label} runs in this process and needs torch and transformers. Install the extra with "
                'pip install "thinkrun[local]", or choose a hosted model from `thinkrun list model`.'
            )


def _check_address(text: str) -> None:
    address = urlsplit(text)
    if address.username or address.password or address.query or address.fragment:
        raise ValueError("base_url may hold no login or query; name the key's variable in model.api_key_env")
    if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
        raise ValueError("base_url must be an address such as http://localhost:8000/v1")


def label_of(name: str) -> str:
    return name.rstrip("/").rpartition("/")[2]


@dataclass(frozen=True)
class StageModels:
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

    def without_headers(self) -> "StageModels":
        stages = {stage: own.model_copy(update={"headers": {}}) for stage, own in self.stages.items()}
        return StageModels(self.model.model_copy(update={"headers": {}}), stages)

    @property
    def prices(self) -> Prices:
        return Prices(self.model.price, {stage: own.price for stage, own in self.stages.items()})
