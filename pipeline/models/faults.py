"""What a server's error means, and so what should happen next."""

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

_MAX_SEARCHED_LENGTH = 2_000  # of a message
_MAX_QUOTED_LENGTH = 300

# HTTP statuses.
_UNAUTHORIZED = 401
_PAYMENT_REQUIRED = 402
_FORBIDDEN = 403
_TOO_LARGE = 413
_TOO_MANY_REQUESTS = 429
_WRONG_ADDRESS = (404, 405, 410)
_WORTH_ANOTHER_ATTEMPT = (408, 409, 425, 429)  # as is every status from 500 on
_DOWN = (503, 521, 522, 523, 529)
_TIMED_OUT = (408, 504, 524)

# Limits on the account.
_BUSY = re.compile(r"rate_limit_exceeded|in_flight_budget", re.I)
_ABOVE_THE_ALLOWANCE = re.compile(r"request too large", re.I)
NO_CREDIT = re.compile(
    r"insufficient_quota|credit[ _]balance|insufficient (credits|balance|funds)|billing_"
    r"|API usage limits|key limit exceeded",
    re.I,
)
# Gemini's wait, as in `"retryDelay": "7s"`.
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')

# A name for the context window, such as "context length" or "max_model_len".
_WINDOW = r"context.{0,12}(?:length|window|size|limit)|max(?:imum)?[ _]model[ _]len(?:gth)?|max_new_tokens. must be"
_TOO_LONG = re.compile(rf"{_WINDOW}|(prompt|input) is too long|input token count", re.I)
# The 4096 in "context length is 4096 tokens", or in "context limit: 3000 + 2000 > 4096".
_WINDOW_SIZE = re.compile(rf"(?:{_WINDOW})(?:: \d+ \+ \d+ >)?\D{{0,20}}(?P<size>\d+)", re.I)
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3})")
# A whole number that is not part of a name or a version, and is no count of characters.
_TOKEN_COUNT = re.compile(r"(?<![\w.-])\d{1,12}(?!\w|\.\d| char)")

# Faults of the setup.
_BAD_KEY = re.compile(r"api[ _]key", re.I)
_NAMES_A_SETTING = re.compile(
    r"not a valid model|unknown model|model_not_found"
    r"|temperature|top_[pk]|max_(completion_|output_)?tokens|reasoning[_.](effort|summary)",
    re.I,
)
_NOT_SUPPORTED = re.compile(r"unsupported|not support|unrecognized|unknown|not permitted", re.I)
_PARTS_OF_ANY_REQUEST = ("parameter", "argument", "field", "property", "role", "thinking", "extra inputs")
_NO_TOOLS = re.compile(
    r"support\w*\W{1,3}(?:\w+\W{1,3}){0,2}(tool|function)"  # "does not support native tools"
    r"|(tool|function).{0,60}(not (supported|enabled)|unsupported)"  # "function calling is not enabled"
    r"|enable-auto-tool-choice|--jinja",  # the options that vLLM and llama.cpp ask for
    re.I,
)


@dataclass(frozen=True)
class Fault:
    """A server's error for one request.

    Attributes:
        secrets: The secrets that were sent, so that they can be kept out of messages.
        body: The request.
        content: The text of the response.
        retry_after: The seconds that the response's header asks us to wait.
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
        """Returns the error to raise, whose class says what happens next: a retry, one unscored instance, or a stop."""
        status = self.status
        words = error_words(self.content)
        message = _error_message(as_object(self.content)) or self.content
        report = f"{self.settings.label} answered {status}: {quoted(message, self.secrets)}"
        is_busy = bool(_BUSY.search(words))
        is_rate_limit = is_busy or status == _TOO_MANY_REQUESTS
        if not is_busy and (status == _PAYMENT_REQUIRED or NO_CREDIT.search(words)):
            return Halt(f"The account is out of credit or quota; top it up. {report}")
        if "tools" in self.body and not self.setup_works and _NO_TOOLS.search(message[:_MAX_SEARCHED_LENGTH]):
            return BadSetting(no_tools_message(self.settings, report))
        if is_rate_limit and (status == _TOO_LARGE or _ABOVE_THE_ALLOWANCE.search(words)):
            # It is larger than the whole allowance for a minute, so waiting is no use.
            return ProviderError(f"{report} Lower model.max_tokens, or raise the account's limit.")
        if is_rate_limit or status in _WORTH_ANOTHER_ATTEMPT or status >= 500:
            return self._transient_error(report, is_rate_limit)
        if _TOO_LONG.search(words):
            window, prompt = _window_and_prompt_sizes(message, self.body["max_tokens"])
            return WindowError(report, window, prompt)
        if status == _TOO_LARGE:
            return ProviderError(f"{report} Raise the limit on a request's size, in the server or its proxy.")
        is_about_this_request = self.setup_works or "image" in words.lower()
        if is_about_this_request and status != _UNAUTHORIZED:
            return ProviderError(report)
        return self._setup_error(report, words) or ProviderError(report)

    def _transient_error(self, report: str, is_rate_limit: bool) -> TransientError:
        delay = _RETRY_DELAY.search(self.content)
        wait = float(delay[1]) if delay else self.retry_after
        if is_rate_limit:
            return TransientError(report, "limit", retry_after=wait)
        cause: Cause = "down" if self.status in _DOWN else None
        return TransientError(report, cause, retry_after=wait, is_costly=self.status in _TIMED_OUT)

    def _setup_error(self, report: str, words: str) -> SetupError | None:
        """Returns an error if every other request would be refused too."""
        settings = self.settings
        if self.status in (_UNAUTHORIZED, _FORBIDDEN) or _BAD_KEY.search(words):
            variables = " and ".join(settings.variables())
            remedy = f"check {variables}" if variables else "name its variable in model.api_key_env"
            return SetupError(f"The API key was refused; {remedy}. {report}")
        # A status below 400 is most often a redirect.
        if self.status in _WRONG_ADDRESS or self.status < 400:
            successor = f" If it has been shut down, use model={settings.successor}." if settings.successor else ""
            remedy = "Check model.name and model.base_url, which usually ends in /v1."
            if settings.api != "chat":
                remedy += f" If the server has only chat completions, use model.api=chat in place of {settings.api}."
            return SetupError(f"{remedy}{successor} {report}")
        parts = (*_PARTS_OF_ANY_REQUEST, *(self.body.keys() - {"messages"}))
        names_a_part = any(part in words.lower() for part in parts)
        if _NAMES_A_SETTING.search(words) or (_NOT_SUPPORTED.search(words) and names_a_part):
            return BadSetting(f"The server refused a setting; change it under model. {report}")
        return None


def no_tools_message(settings: ModelSettings, cause: str) -> str:
    """Returns the message for a model that was offered tools and cannot use them."""
    if settings.name.startswith("gpt-"):
        cause += " OpenAI's reasoning models take them with model.api=responses."
    return (
        f"{settings.label} takes no tools as it is set up. {cause} Choose a model or server that does, "
        "or strategy=code_interpreter without strategy.native, which asks for code in text."
    )


def quoted(text: str, secrets: Sequence[str]) -> str:
    """Returns a server's text on one short line, without the secrets. Some servers repeat the key."""
    for secret in secrets:
        text = text.replace(secret, "[key]")
    return " ".join(text.split())[:_MAX_QUOTED_LENGTH]


def as_object(content: str) -> dict[str, Any]:
    """Reads a JSON object, or returns an empty one if the text is none. Gemini wraps an error in a list."""
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(content):
            case [dict(data), *_] | dict(data):
                return data
    return {}


def error_words(content: str) -> str:
    """Returns an error's code, type and message. Its other fields may quote the prompt, and so decide nothing."""
    data = as_object(content)
    error = data.get("error", data)
    if not (error and isinstance(error, dict)):
        return _error_message(data) or content
    words = [str(error[name]) for name in ("code", "type", "status", "param") if error.get(name)]
    # A router may pass on its provider's error as JSON inside a text.
    match error:
        case {"metadata": {"raw": str(inner)}}:
            words += [str(error.get("message")), error_words(inner)]
        case {"message": str(inner)}:
            words.append(error_words(inner))
        case _:
            words.append(_error_message(data))
    return " ".join(words).strip() or content


def _error_message(data: dict[str, Any]) -> str:
    """Returns the innermost message of an error, or an empty text if it has none."""
    match data.get("error", data):
        case {"metadata": {"raw": str(raw)}}:
            # OpenRouter says only "Provider returned error", and passes on the provider's words here.
            return _error_message(as_object(raw)) or raw
        case {"message": str(message)} | {"detail": str(message)} | str(message):
            return _error_message(as_object(message)) or message
        case {"detail": [{"loc": place, "msg": str(message)}, *_]}:
            # A server built on FastAPI repeats the whole request beside this.
            return f"{place}: {message}"
    return ""


def _window_and_prompt_sizes(message: str, max_tokens: int) -> tuple[int | None, int | None]:
    """Returns the tokens of the context window and of the prompt, as far as the message gives them.

    Every server words this differently, so the prompt's size is taken to be the least number that explains the refusal.
    """
    message = _THOUSANDS_COMMA.sub("", message[:_MAX_SEARCHED_LENGTH])
    match = _WINDOW_SIZE.search(message)
    if not match:
        return None, None
    window = int(match["size"])
    without_window = message[: match.start("size")] + message[match.end("size") :]
    counts = [int(number) for number in _TOKEN_COUNT.findall(without_window)]
    if max_tokens in counts:
        counts.remove(max_tokens)
    too_large = [count for count in counts if count not in (0, window) and count + max_tokens > window]
    return window, min(too_large, default=None)
