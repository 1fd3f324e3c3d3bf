"""Any server that speaks OpenAI's chat completions.

DSPy's own client is not used: it drops `top_k`, refuses `chat_template_kwargs`, and retries where no ledger sees it.
"""

import contextlib
import email.utils
import json
import queue
import re
import time
from typing import Any

import httpx
from dspy.utils.exceptions import ContextWindowExceededError

from ..errors import BAD_INPUT, Halt, ProviderError
from .completion import Body, Completion, TransientError, UnreachableError
from .settings import ModelSettings

_CONNECT_SECONDS = 10
_TOO_LONG = re.compile(
    r"context.{0,12}(length|window|size|limit)|(prompt|input) is too long|input token count|maximum model length", re.I
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|insufficient (credits|balance|funds)|billing_", re.I)
_BAD_KEY = re.compile(r"api[ _]key", re.I)
_REFUSED = re.compile(r"content_(policy|filter)|invalid_prompt|flagged", re.I)
_BAD_SETTING = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|not a valid model|model_not_found"
    r"|temperature|top_[pk]|max_(completion_)?tokens|reasoning_effort",
    re.I,
)


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._key = settings.api_key()
        self._tls = httpx.create_ssl_context() if settings.url.startswith("https") else False
        # A client for each call in flight: one shared pool spends time quadratic in its connections.
        self._idle: queue.LifoQueue[httpx.Client] = queue.LifoQueue()

    def complete(self, body: Body, seed: int) -> Completion:
        payload = {"model": self._settings.name, **body}
        payload[self._settings.max_tokens_field] = payload.pop("max_tokens")
        response, content = self._post(json.dumps(payload).encode())
        if response.status_code != 200:
            raise self._failure(response.status_code, content, _retry_after(response))
        try:
            data = json.loads(content)
            # Routers report a provider's failure inside a 200.
            if error := data.get("error") or data["choices"][0].get("error"):
                code = error.get("code") if isinstance(error, dict) else None
                raise self._failure(code if isinstance(code, int) else 502, json.dumps({"error": error}), 0)
            return _completion(data)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise TransientError(
                f"The reply is not a chat completion: {self._quote(content)}", maybe_billed=True
            ) from error

    def _post(self, payload: bytes) -> tuple[httpx.Response, str]:
        try:
            client = self._idle.get_nowait()
        except queue.Empty:
            headers = {"content-type": "application/json"} | (
                {"authorization": f"Bearer {self._key}"} if self._key else {}
            )
            timeout = httpx.Timeout(self._settings.timeout, connect=_CONNECT_SECONDS)
            client = httpx.Client(headers=headers, timeout=timeout, verify=self._tls)
        deadline, chunks = time.monotonic() + self._settings.timeout, []
        try:
            with client.stream("POST", self._settings.url, content=payload) as response:
                for chunk in response.iter_text():
                    # Some servers keep a stalled call alive by sending spaces.
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("stalled")
                    chunks.append(chunk)
            return response, "".join(chunks)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise UnreachableError(f"Cannot reach {self._settings.base_url} ({self._quote(str(error))}).") from error
        except httpx.TimeoutException as error:
            raise TransientError(
                f"No reply within model.timeout={self._settings.timeout:g}.", maybe_billed=True
            ) from error
        except httpx.HTTPError as error:
            raise TransientError(f"The connection broke: {self._quote(str(error))}", maybe_billed=True) from error
        finally:
            self._idle.put(client)

    def _failure(self, status: int, content: str, retry_after: float) -> Exception:
        said = f"{self._settings.label} answered {status}: {self._quote(content)}"
        if status == 402 or _NO_CREDIT.search(content):
            return Halt(f"The account is out of credit or quota; top it up. {said}")
        if status in (408, 409, 425, 429) or status >= 500:
            return TransientError(said, retry_after=retry_after)
        if status == 413 or _TOO_LONG.search(content):
            return ContextWindowExceededError(message=said)  # type: ignore[no-any-return]
        if _REFUSED.search(content):
            return ProviderError(said)
        if status in (401, 403) or _BAD_KEY.search(content):
            remedy = f"check {self._settings.api_key_env}" if self._key else "name its variable in model.api_key_env"
            return Halt(f"The API key was refused; {remedy}. {said}", BAD_INPUT)
        if status in (404, 405) or status < 400:
            return Halt(f"Check model.name and model.base_url, which usually ends in /v1. {said}", BAD_INPUT)
        if _BAD_SETTING.search(content):
            return Halt(f"The server refused a setting; change it under model. {said}", BAD_INPUT)
        return ProviderError(said)

    def _quote(self, content: str) -> str:
        """The server's words on one line. Some servers repeat the key in them."""
        with contextlib.suppress(ValueError, LookupError, TypeError):
            content = str(json.loads(content)["error"]["message"])
        return " ".join((content.replace(self._key, "[key]") if self._key else content).split())[:300]


def _completion(data: dict[str, Any]) -> Completion:
    choice, usage = data["choices"][0], data.get("usage") or {}
    message, ending = choice["message"], choice.get("finish_reason")
    if ending in ("error", "abort"):
        raise ValueError(ending)
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    read, written, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    if not read:
        # No prompt is empty: a server that says 0 did not count.
        read = written = None
    elif written is not None and total:
        # Gemini bills thinking, but counts it only in the total.
        written = max(written, total - read)
    refused = ending == "content_filter" or message.get("refusal")
    return Completion(
        text=_valid_text(content),
        thinking=_valid_text(message.get("reasoning_content") or message.get("reasoning") or ""),
        finish_reason="content_filter" if refused else "length" if ending in ("length", "max_tokens") else "stop",
        input_tokens=read,
        output_tokens=written,
        reasoning_tokens=_count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
    )


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None


def _valid_text(text: str) -> str:
    """A reply cut between tokens can end in half a character, which no database accepts."""
    return text.encode(errors="replace").decode()


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return float(value)
    date = email.utils.parsedate_tz(value)
    return email.utils.mktime_tz(date) - time.time() if date else 0.0
