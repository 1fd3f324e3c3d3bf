"""Which model to call, how, and at what price."""

import datetime
import importlib.util
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..errors import InputError
from ..records.base import Checked
from ..records.usage import Price, Prices, nearest_stage
from ..storage import Concealed
from .addresses import API_PATHS, base_address, check_address
from .environment import filled, variables_in, without_secret_options
from .headers import check_header, filled_header, header_variables

SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_LOCAL_OPTIONS = {"top_k", "min_p", "repetition_penalty", "chat_template_kwargs"}  # all that a local model applies
# In `extra_body`, each would change what a call costs or returns without the client knowing.
_RESERVED_OPTIONS = {*SAMPLING, "model", "messages", "n", "best_of", "stream", "max_completion_tokens"}
_RESERVED_ON_RESPONSES = {"input", "max_output_tokens", "background", "previous_response_id", "conversation"}
_SHORTEST_SECRET = 8
_LOGIN = re.compile(r"://[^/\s:@]+:[^/\s@$]+@")  # as in https://user:password@host


class LongPrompt(Checked):
    """The factors by which a call's input and output are dearer, if its prompt is `above` so many tokens."""

    above: PositiveInt
    input: float = Field(ge=1)
    output: float = Field(ge=1)


class Dates(Checked):
    """When a preset's price was checked, when it will change, and when the model will be shut down."""

    priced: datetime.date | None = None
    price_changes: datetime.date | None = None
    retires: datetime.date | None = None


class ModelSettings(Checked):
    """The settings of one model. conf/config.yaml says what each key means.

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
    batch: bool = False

    @pydantic.field_serializer("headers", when_used="json")
    def _without_secrets(self, headers: dict[str, str]) -> dict[str, str]:
        """Keeps only the headers that name a variable. Any value that was given outright may be a secret."""
        return {name: value for name, value in headers.items() if header_variables(value)}

    @pydantic.field_serializer("extra_body", when_used="json")
    def _without_secret_options(self, options: dict[str, Any]) -> dict[str, Any]:
        return without_secret_options(options)

    @pydantic.field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            check_header(name, value)
        return headers

    @pydantic.model_validator(mode="after")
    def _check_combination(self) -> Self:
        """Refuses a setting that would not reach the model, or would store a secret."""
        if self.context and self.api != "ollama":
            raise ValueError("only model=ollama can be asked for a context; set it where the server is started")
        if self.engine == "local" and self.api != "chat":
            raise ValueError("a local model has no api; add model=endpoint to use a server")
        self._check_options()
        if self.engine == "local" and self.base_url:
            raise ValueError("a local model has no base_url; add model=endpoint to use a server")
        if _LOGIN.search(str([self.id, self.extra_body])):
            raise ValueError("an address with a login would be stored; give it as ${oc.env:NAME} in extra_body")
        if self.engine == "endpoint" and not variables_in(self.base_url):
            check_address(self.base_url or "")
        return self

    def _check_options(self) -> None:
        reserved = _RESERVED_OPTIONS | _RESERVED_ON_RESPONSES if self.api == "responses" else _RESERVED_OPTIONS
        if misplaced := sorted(reserved & self.extra_body.keys()):
            raise ValueError(
                f"extra_body may not set {misplaced[0]}; sampling has keys of its own, like model.max_tokens"
            )
        for setting in self.unsupported:
            if self._sets(setting):
                raise ValueError(f"{self.name} ignores or rejects {setting}; leave it unset")
        unknown = sorted(self.extra_body.keys() - _LOCAL_OPTIONS)
        if self.engine == "local" and unknown:
            raise ValueError(f"a local model cannot apply extra_body.{unknown[0]}; it takes {sorted(_LOCAL_OPTIONS)}")

    def _sets(self, setting: str) -> bool:
        """Returns whether it sets `NAME`, or `NAME=VALUE`."""
        name, _, value = setting.partition("=")
        if value:
            return str(getattr(self, name, None)) == value
        return getattr(self, name, None) is not None or name in self.extra_body

    @property
    def is_priced(self) -> bool:
        """Whether its price is known, even if that is 0."""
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
        """Returns the sampling settings that are set."""
        values = {name: getattr(self, name) for name in SAMPLING}
        return {name: value for name, value in values.items() if value is not None}

    def identity(self) -> dict[str, Any]:
        """Returns what tells this model from another, in the cache and the fingerprint."""
        identity: dict[str, Any] = {"name": self.name}
        if self.revision:
            identity["revision"] = self.revision
        if self.id:
            identity["id"] = self.id
            if self.api not in ("chat", "ollama"):
                identity["api"] = self.api
        elif self.engine == "endpoint":
            is_from_environment = variables_in(self.base_url)
            identity["url"] = Concealed(str(self.base_url), self.url) if is_from_environment else self.url
        else:
            identity |= {"revision": self.revision, "dtype": self.dtype}
            if Path(self.name).is_dir():
                # Hashing the weights would take minutes, and a checkpoint saved over another must still count as new.
                identity["files"] = _file_stamps(Path(self.name))
        return identity

    @property
    def url(self) -> str:
        """The address for requests. Ollama's own chat counts as its chat completions, whose replies are the same."""
        if self.api == "anthropic":
            # Anthropic's own clients take the address without /v1.
            return f"{self.root}/v1/messages"
        return base_address(self.base_url, self.api) + API_PATHS[self.api]

    @property
    def root(self) -> str:
        """The server's address without /v1."""
        return base_address(self.base_url, self.api).removesuffix("/v1")

    def check_key_name(self) -> None:
        """Raises InputError if `api_key_env` does not look like the name of a variable."""
        name = self.api_key_env
        if name and not (name.replace("_", "").isalnum() and (name.isupper() or name in os.environ)):
            # It may be the key itself, so it is not repeated.
            raise InputError("model.api_key_env takes the name of a variable that is set, such as MY_KEY, never a key.")

    def api_key(self) -> str | None:
        """Reads the key from the environment. Returns None if the model needs none."""
        return self._read_secret(self.api_key_env) if self.api_key_env else None

    def filled_headers(self) -> dict[str, str]:
        """Returns the headers with their variables read from the environment."""
        return {name: filled_header(value, self._read_secret) for name, value in self.headers.items()}

    def variables(self) -> list[str]:
        """Returns the names of the variables that its key and headers need, each once."""
        names = [self.api_key_env] if self.api_key_env else []
        for value in self.headers.values():
            names += header_variables(value)
        return list(dict.fromkeys(names))

    def secrets(self) -> list[str]:
        """Returns all that a message must not repeat, longest first. A short word is no secret, and would garble it."""
        words = [word for value in self.headers.values() for word in value.split()]
        words += [os.environ.get(name, "") for name in variables_in([self.base_url, self.extra_body])]
        secrets = [self._read_secret(name) for name in self.variables()]
        secrets += [word for word in words if len(word) >= _SHORTEST_SECRET]
        return sorted(secrets, key=len, reverse=True)

    def _read_secret(self, variable: str) -> str:
        secret = os.environ.get(variable, "").strip()
        if not (secret and secret.isascii() and secret.isprintable()):
            wanted = "an API key" if variable == self.api_key_env else "a value for model.headers"
            raise InputError(f"{self.name} needs {wanted}. Set it with: export {variable}=...")
        return secret

    def check_ready(self) -> None:
        """Raises InputError if a call could not even be tried, for lack of a variable or a package."""
        self.secrets()
        filled(self.extra_body)
        if self.engine == "endpoint":
            base_address(self.base_url, self.api)
        elif not all(importlib.util.find_spec(package) for package in ("torch", "transformers")):
            raise InputError(
                f"{self.label} runs in this process and needs torch and transformers. Install the extra with "
                'pip install "thinkrun[local]", or choose a hosted model from `thinkrun list model`.'
            )


def _file_stamps(folder: Path) -> list[tuple[str, int, int]]:
    """Returns the name, size and time of change of each file in the folder."""
    statuses = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
    return [(name, status.st_size, status.st_mtime_ns) for name, status in statuses.items()]


def label_of(name: str) -> str:
    """Returns a model's name without its owner or folder, for messages and tables."""
    return name.rstrip("/").rpartition("/")[2]


@dataclass(frozen=True)
class StageModels:
    """The model of a run, and those that some of its stages have in its place."""

    model: ModelSettings
    stages: Mapping[str, ModelSettings] = field(default_factory=dict)

    def of(self, stage: str | None) -> ModelSettings:
        """Returns the model that a stage calls."""
        return self.stages.get(nearest_stage(stage, self.stages), self.model)

    def key_of(self, stage: str | None) -> str:
        """Returns the config key under which that model is set."""
        nearest = nearest_stage(stage, self.stages)
        return f"stages.{nearest}" if nearest else "model"

    @property
    def by_key(self) -> dict[str, ModelSettings]:
        """Each model by its config key. One that stands both for the run and for a stage has only the stage's key."""
        stages = {self.key_of(stage): model for stage, model in self.stages.items()}
        if any(model is self.model for model in stages.values()):
            return stages
        return {"model": self.model} | stages

    @property
    def unstored_headers(self) -> dict[str, list[str]]:
        """The names of the headers whose values were given outright, and so are stored nowhere, by the model's key."""
        names = {}
        for key, model in self.by_key.items():
            names[key] = [name for name, value in model.headers.items() if not header_variables(value)]
        return {key: of_the_model for key, of_the_model in names.items() if of_the_model}

    def without_headers(self) -> "StageModels":
        """Returns a copy that is safe to write to a file."""
        stages = {stage: model.model_copy(update={"headers": {}}) for stage, model in self.stages.items()}
        return StageModels(self.model.model_copy(update={"headers": {}}), stages)

    @property
    def prices(self) -> Prices:
        return Prices(self.model.price, {stage: model.price for stage, model in self.stages.items()})
