"""What a server's response comes to: a reply, or a failure of some kind, and in either case a bill."""

import contextlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from ..errors import BadSetting, Halt, ProviderError, SetupError
from .completion import BLOCKED, FREE, WINDOW_FULL, Completion, Failure, Tokens, TransientError, WindowError
from .settings import ModelSettings

# Any other ending, or none, is a reply that broke off.
_FINISHED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete")
_TRUNCATED = ("length", "max_tokens", WINDOW_FULL)
_OUTAGES = ("error", "abort", "aborted", "insufficient_system_resource")
_FILTERED = re.compile(r"content_filter|refusal|safety|recitation|prohibited_content|blocklist|sensitive")
# A gateway gave up on a server that may have gone on to finish, and to bill.
_MAYBE_BILLED = (408, 502, 504, 520, 524)
_DOWN = (502, 503, 521, 522, 523, 529)

_REFUSED = re.compile(r"content_(policy|filter)|invalid_prompt|flagged|moderation", re.I)
_BUSY = re.compile(r"rate_limit_exceeded|in_flight_budget", re.I)
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance|insufficient (credits|balance|funds)|billing_"
    r"|API usage limits|key limit exceeded",
    re.I,
)
_OUT_OF_TOKENS = re.compile(r"output limit was reached", re.I)
_WINDOW = r"context.{0,12}(?:length|window|size|limit)|max(?:imum)?[ _]model[ _]len(?:gth)?|max_new_tokens. must be"
_TOO_LONG = re.compile(rf"{_WINDOW}|(prompt|input) is too long|input token count", re.I)
_WINDOW_SIZE = re.compile(rf"(?:{_WINDOW})(?:: \d+ \+ \d+ >)?\D{{0,20}}(\d+)", re.I)
_BAD_KEY = re.compile(r"api[ _]key", re.I)
_BAD_SETTING = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|not a valid model|model_not_found"
    r"|temperature|top_[pk]|max_(completion_)?tokens|reasoning_effort",
    re.I,
)
_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class Response:
    """`key` is the one that was sent, so that it can be kept out of messages."""

    settings: ModelSettings
    key: str | None
    max_tokens: int
    status: int
    content: str
    retry_after: float

    def read(self) -> Completion | Failure:
        data = _as_object(self.content)
        tokens = _tokens(data.get("usage"))
        if self.status != 200:
            return self._error(self.status, data, tokens or (None if self.status in _MAYBE_BILLED else FREE))
        try:
            # Routers report a provider's failure inside a 200.
            if error := data.get("error") or data["choices"][0].get("error"):
                code = error.get("code") if isinstance(error, dict) else None
                status = code if isinstance(code, int) else 502
                turned_away = status < 500 and status not in _MAYBE_BILLED
                only_error = replace(self, content=json.dumps({"error": error}))
                return only_error._error(status, {"error": error}, tokens or (FREE if turned_away else None))
            return self._choice(data["choices"][0], data.get("usage"), tokens)
        except (LookupError, TypeError, AttributeError):
            return Failure(TransientError(f"The reply is not a chat completion: {self._quote(self.content)}"), tokens)

    def _choice(self, choice: dict[str, Any], usage: Any, tokens: Tokens | None) -> Completion | Failure:
        message, ending = choice.get("message") or {}, str(choice.get("finish_reason") or "null").lower()
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        thinking = message.get("reasoning_content") or message.get("reasoning") or ""
        read, written = tokens or (None, None)
        reply = Completion(
            _valid_text(content), _valid_text(thinking), "stop", read, written, _reasoning(usage), ending=ending
        )
        finished = ending in (*_FINISHED, *(str(own or "null").lower() for own in self.settings.endings))
        withheld = not message and choice.keys() & {"index", "finish_reason"} and not choice.keys() & {"text", "delta"}
        if _FILTERED.match(ending) or message.get("refusal") or (withheld and (finished or ending == "null")):
            return replace(reply, finish_reason="content_filter")
        if ending in _TRUNCATED:
            reply = replace(reply, finish_reason="length")
            return replace(reply, ending=WINDOW_FULL) if reply.hit_server_limit(self.max_tokens) else reply
        if ending in ("tool_calls", "function_call") or message.get("tool_calls"):
            cause = "took part of the reply for a tool call, though none was offered. Turn off its tool parser."
            return Failure(TransientError(f"The server of {self.settings.label} {cause}", most_retries=1), tokens)
        if not finished:
            cause = f"{self.settings.label} broke off its reply with the ending {self._quote(ending)}."
            remedy = f"If this server ends whole replies so, add 'model.endings=[{self._quote(ending)}]'."
            return Failure(TransientError(cause if ending in _OUTAGES else f"{cause} {remedy}"), tokens)
        if not (message and (content or thinking or tokens)):
            return Failure(TransientError(f"{self.settings.label} sent neither a reply nor a count of tokens."), tokens)
        return reply

    def _error(self, status: int, data: dict[str, Any], tokens: Tokens | None) -> Completion | Failure:
        if status in (400, 403, 422, 451):
            if _REFUSED.search(self.content):
                return Completion("", "", "content_filter", *(tokens or FREE), ending=BLOCKED)
            if _OUT_OF_TOKENS.search(self.content):
                read, written = tokens if tokens and tokens != FREE else (None, None)
                return Completion("", "", "length", read, written, ending="length")
        return Failure(self._exception(status, _message(data) or self.content), tokens)

    def _exception(self, status: int, message: str) -> Exception:
        content, said = self.content, f"{self.settings.label} answered {status}: {self._quote(message)}"
        busy = _BUSY.search(content)
        if not busy and (status == 402 or _NO_CREDIT.search(content)):
            return Halt(f"The account is out of credit or quota; top it up. {said}")
        if busy or status in (408, 409, 425, 429) or status >= 500:
            remedy = " Lower model.max_tokens or workers, or raise the account's limit." * (status == 413)
            delay = _RETRY_DELAY.search(content)
            wait = float(delay[1]) if delay else self.retry_after
            # A 413 is for one request that is larger than the whole allowance, so waiting is no use.
            if status == 429 or (busy and status != 413):
                return TransientError(said, "limit", retry_after=wait)
            return TransientError(said + remedy, "down" if status in _DOWN else None, retry_after=wait)
        if _TOO_LONG.search(content):
            return WindowError(said, *_window_and_prompt(message, self.max_tokens))
        if status == 413:
            return ProviderError(f"{said} Raise the limit on a request's size, in the server or its proxy.")
        if status in (401, 403) or _BAD_KEY.search(content):
            remedy = f"check {self.settings.api_key_env}" if self.key else "name its variable in model.api_key_env"
            return SetupError(f"The API key was refused; {remedy}. {said}")
        if status in (404, 405) or status < 400:
            return SetupError(f"Check model.name and model.base_url, which usually ends in /v1. {said}")
        if _BAD_SETTING.search(content):
            return BadSetting(f"The server refused a setting; change it under model. {said}")
        return ProviderError(said)

    def _quote(self, words: str) -> str:
        return quoted(words, self.key)


def quoted(words: str, key: str | None) -> str:
    """The server's words on one line. Some servers repeat the key in them."""
    return " ".join((words.replace(key, "[key]") if key else words).split())[:300]


def _as_object(content: str) -> dict[str, Any]:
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
            return _message(_as_object(raw)) or raw
        case {"message": str(message)} | str(message):
            return message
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


def _tokens(usage: Any) -> Tokens | None:
    if not isinstance(usage, dict):
        return None
    read, written, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    # No prompt is empty: a server that says 0 did not count.
    if not read or (written is None and (total or 0) < read):
        return None
    # Gemini bills thinking, but counts it only in the total.
    return read, max(written or 0, total - read if total else _reasoning(usage) or 0)


def _reasoning(usage: Any) -> int | None:
    match usage:
        case {"completion_tokens_details": {"reasoning_tokens": count}}:
            return _count(count)
    return None


def _count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None


def _valid_text(text: str) -> str:
    """A reply cut between tokens can end in half a character, which no database accepts."""
    return text.encode(errors="replace").decode()
