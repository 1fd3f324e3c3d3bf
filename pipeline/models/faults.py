"""What a server's refusal means, and so what should happen next."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import BadSetting, Halt, ProviderError, SetupError
from .completion import Body, TransientError, WindowError
from .settings import ModelSettings

MALFORMED = (LookupError, TypeError, AttributeError, ValueError, RecursionError)  # what reading odd JSON raises

_DOWN = (502, 503, 521, 522, 523, 529)
_BUSY = re.compile(r"rate_limit_exceeded|in_flight_budget", re.I)
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance|insufficient (credits|balance|funds)|billing_"
    r"|API usage limits|key limit exceeded",
    re.I,
)
_WINDOW = r"context.{0,12}(?:length|window|size|limit)|max(?:imum)?[ _]model[ _]len(?:gth)?|max_new_tokens. must be"
_TOO_LONG = re.compile(rf"{_WINDOW}|(prompt|input) is too long|input token count", re.I)
_WINDOW_SIZE = re.compile(rf"(?:{_WINDOW})(?:: \d+ \+ \d+ >)?\D{{0,20}}(\d+)", re.I)
_BAD_KEY = re.compile(r"api[ _]key", re.I)
_BAD_SETTING = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|not a valid model|model_not_found"
    r"|temperature|top_[pk]|max_(completion_|output_)?tokens|reasoning[_.](effort|summary)",
    re.I,
)
_NO_TOOLS = re.compile(
    r"support\w*\W{1,3}(?:\w+\W{1,3}){0,2}(tool|function)|(tool|function).{0,60}(not (supported|enabled)|unsupported)"
    r"|enable-auto-tool-choice|--jinja",
    re.I,
)
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class Fault:
    """`secrets` are those that were sent, so that they can be kept out of messages."""

    settings: ModelSettings
    secrets: Sequence[str]
    body: Body
    status: int
    content: str
    retry_after: float

    def exception(self) -> Exception:
        settings, status, content = self.settings, self.status, self.content
        message = _message(as_object(content)) or content
        said, busy = f"{settings.label} answered {status}: {quoted(message, self.secrets)}", _BUSY.search(content)
        if not busy and (status == 402 or _NO_CREDIT.search(content)):
            return Halt(f"The account is out of credit or quota; top it up. {said}")
        if "tools" in self.body and _NO_TOOLS.search(message[:2_000]):
            return BadSetting(no_tools(settings, said))
        if busy or status in (408, 409, 425, 429) or status >= 500:
            remedy = " Lower model.max_tokens or workers, or raise the account's limit." * (status == 413)
            delay = _RETRY_DELAY.search(content)
            wait = float(delay[1]) if delay else self.retry_after
            # A 413 is for one request that is larger than the whole allowance, so waiting is no use.
            if status == 429 or (busy and status != 413):
                return TransientError(said, "limit", retry_after=wait)
            return TransientError(said + remedy, "down" if status in _DOWN else None, retry_after=wait)
        if _TOO_LONG.search(content):
            return WindowError(said, *_window_and_prompt(message, self.body["max_tokens"]))
        if status == 413:
            return ProviderError(f"{said} Raise the limit on a request's size, in the server or its proxy.")
        if status in (401, 403) or _BAD_KEY.search(content):
            names = " and ".join(settings.variables())
            remedy = f"check {names}" if names else "name its variable in model.api_key_env"
            return SetupError(f"The API key was refused; {remedy}. {said}")
        if status in (404, 405, 410) or status < 400:
            successor = f" If it has been shut down, use model={settings.successor}." * bool(settings.successor)
            return SetupError(f"Check model.name and model.base_url, which usually ends in /v1.{successor} {said}")
        if _BAD_SETTING.search(content):
            return BadSetting(f"The server refused a setting; change it under model. {said}")
        return ProviderError(said)


def no_tools(settings: ModelSettings, cause: str) -> str:
    other_api = " OpenAI's reasoning models take them with model.api=responses." * settings.name.startswith("gpt-")
    return (
        f"{settings.label} takes no tools as it is set up. {cause}{other_api} Choose a model or server that does, "
        "or strategy=code_interpreter without strategy.native, which asks for code in text."
    )


def quoted(words: str, secrets: Sequence[str]) -> str:
    """The server's words on one line. Some servers repeat the key in them."""
    for secret in secrets:
        words = words.replace(secret, "[key]")
    return " ".join(words.split())[:300]


def as_object(content: str) -> dict[str, Any]:
    """Empty if it is none. Gemini wraps an error in a list."""
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(content):
            case [dict(data), *_] | dict(data):
                return data
    return {}


def _message(data: dict[str, Any]) -> str:
    match data.get("error", data):
        case {"metadata": {"raw": str(raw)}}:
            # OpenRouter says only "Provider returned error", and passes on the provider's words here.
            return _message(as_object(raw)) or raw
        case {"message": str(message)} | str(message):
            return _message(as_object(message)) or message
    return ""


def _window_and_prompt(message: str, max_tokens: int) -> tuple[int | None, int | None]:
    """Every server words this differently, so the prompt's size is the number that explains the refusal."""
    message = re.sub(r"(?<=\d),(?=\d{3})", "", message[:2_000])
    if not (found := _WINDOW_SIZE.search(message)):
        return None, None
    window, others = int(found[1]), message[: found.start(1)] + message[found.end(1) :]
    counts = [int(number) for number in re.findall(r"(?<![\w.-])\d{1,12}(?!\w|\.\d| char)", others)]
    if max_tokens in counts:
        counts.remove(max_tokens)
    telling = (count for count in counts if count and count + max_tokens > window and count != window)
    return window, min(telling, default=None)
