"""What a server's refusal means, and so what should happen next."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import BadSetting, Halt, ProviderError, SetupError
from .completion import Body, Cause, TransientError, WindowError
from .settings import ModelSettings

MALFORMED = (LookupError, TypeError, AttributeError, ValueError, RecursionError)  # what reading odd JSON raises

_DOWN = (503, 521, 522, 523, 529)
_TIMED_OUT = (408, 504, 524)
_BUSY = re.compile(r"rate_limit_exceeded|in_flight_budget", re.I)
_ABOVE_THE_ALLOWANCE = re.compile(r"request too large", re.I)
NO_CREDIT = re.compile(
    r"insufficient_quota|credit[ _]balance|insufficient (credits|balance|funds)|billing_"
    r"|API usage limits|key limit exceeded",
    re.I,
)
_WINDOW = r"context.{0,12}(?:length|window|size|limit)|max(?:imum)?[ _]model[ _]len(?:gth)?|max_new_tokens. must be"
_TOO_LONG = re.compile(rf"{_WINDOW}|(prompt|input) is too long|input token count", re.I)
_WINDOW_SIZE = re.compile(rf"(?:{_WINDOW})(?:: \d+ \+ \d+ >)?\D{{0,20}}(\d+)", re.I)
_BAD_KEY = re.compile(r"api[ _]key", re.I)
_NAMES_A_SETTING = re.compile(
    r"not a valid model|unknown model|model_not_found"
    r"|temperature|top_[pk]|max_(completion_|output_)?tokens|reasoning[_.](effort|summary)",
    re.I,
)
_NOT_KNOWN = re.compile(r"unsupported|not support|unrecognized|unknown|not permitted", re.I)
_PARTS_OF_ANY_REQUEST = ("parameter", "argument", "field", "property", "role", "thinking", "extra inputs")
_NO_TOOLS = re.compile(
    r"support\w*\W{1,3}(?:\w+\W{1,3}){0,2}(tool|function)|(tool|function).{0,60}(not (supported|enabled)|unsupported)"
    r"|enable-auto-tool-choice|--jinja",
    re.I,
)
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class Fault:
    """A server's error for one request.

    Attributes:
        secrets: Those that were sent, so that they can be kept out of messages.
        setup_works: Whether the server has answered another request with the same key and settings.
    """

    settings: ModelSettings
    secrets: Sequence[str]
    body: Body
    status: int
    content: str
    retry_after: float
    setup_works: bool

    def exception(self) -> Exception:
        status = self.status
        words = servers_words(self.content)
        message = _message(as_object(self.content)) or self.content
        said = f"{self.settings.label} answered {status}: {quoted(message, self.secrets)}"
        is_busy = bool(_BUSY.search(words))
        if not is_busy and (status == 402 or NO_CREDIT.search(words)):
            return Halt(f"The account is out of credit or quota; top it up. {said}")
        if "tools" in self.body and not self.setup_works and _NO_TOOLS.search(message[:2_000]):
            return BadSetting(no_tools(self.settings, said))
        if (is_busy or status == 429) and (status == 413 or _ABOVE_THE_ALLOWANCE.search(words)):
            # It is larger than the whole allowance for a minute, so waiting is no use.
            return ProviderError(f"{said} Lower model.max_tokens, or raise the account's limit.")
        if is_busy or status in (408, 409, 425, 429) or status >= 500:
            return self._transient(said, is_busy)
        if _TOO_LONG.search(words):
            return WindowError(said, *_window_and_prompt(message, self.body["max_tokens"]))
        if status == 413:
            return ProviderError(f"{said} Raise the limit on a request's size, in the server or its proxy.")
        if status != 401 and (self.setup_works or "image" in words.lower()):
            return ProviderError(said)
        return self._of_the_setup(said, words) or ProviderError(said)

    def _transient(self, said: str, is_busy: bool) -> TransientError:
        delay = _RETRY_DELAY.search(self.content)
        wait = float(delay[1]) if delay else self.retry_after
        if is_busy or self.status == 429:
            return TransientError(said, "limit", retry_after=wait)
        cause: Cause = "down" if self.status in _DOWN else None
        return TransientError(said, cause, retry_after=wait, is_costly=self.status in _TIMED_OUT)

    def _of_the_setup(self, said: str, words: str) -> SetupError | None:
        """The error, if every other request would get it too."""
        settings = self.settings
        if self.status in (401, 403) or _BAD_KEY.search(words):
            names = " and ".join(settings.variables())
            remedy = f"check {names}" if names else "name its variable in model.api_key_env"
            return SetupError(f"The API key was refused; {remedy}. {said}")
        if self.status in (404, 405, 410) or self.status < 400:
            successor = f" If it has been shut down, use model={settings.successor}." if settings.successor else ""
            return SetupError(f"Check model.name and model.base_url, which usually ends in /v1.{successor} {said}")
        parts = (*_PARTS_OF_ANY_REQUEST, *(self.body.keys() - {"messages"}))
        names_a_part = any(part in words.lower() for part in parts)
        if _NAMES_A_SETTING.search(words) or (_NOT_KNOWN.search(words) and names_a_part):
            return BadSetting(f"The server refused a setting; change it under model. {said}")
        return None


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


def servers_words(content: str) -> str:
    """An error's code, type and message. Its other fields may quote the prompt or the model, and decide nothing."""
    data = as_object(content)
    error = data.get("error", data)
    if not (error and isinstance(error, dict)):
        return _message(data) or content
    words = [str(error[name]) for name in ("code", "type", "status", "param") if error.get(name)]
    match error:
        case {"metadata": {"raw": str(inner)}}:
            words += [str(error.get("message")), servers_words(inner)]
        case {"message": str(inner)}:
            words.append(servers_words(inner))
        case _:
            words.append(_message(data))
    return " ".join(words).strip() or content


def _message(data: dict[str, Any]) -> str:
    match data.get("error", data):
        case {"metadata": {"raw": str(raw)}}:
            # OpenRouter says only "Provider returned error", and passes on the provider's words here.
            return _message(as_object(raw)) or raw
        case {"message": str(message)} | {"detail": str(message)} | str(message):
            return _message(as_object(message)) or message
        case {"detail": [{"loc": place, "msg": str(message)}, *_]}:
            # A server built on FastAPI repeats the whole request beside this.
            return f"{place}: {message}"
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
