"""A model behind HTTP.

DSPy's own providers are not used. They report a reply that was aborted, cancelled or cut off as a whole one.
"""

import contextlib
import email.utils
import json
import queue
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import httpx

from ..errors import BadSetting
from ..notices import warn
from ..storage import digest
from .bills import UNKNOWN
from .completion import WINDOW_FULL, Body, Completion, Failure, TransientError, WindowError
from .faults import MALFORMED, no_tools, quoted
from .protocols import WIRES, anthropic, ollama
from .reading import Response
from .settings import ModelSettings
from .streams import events

_CONNECT_SECONDS = 10
_STREAMS = ("text/event-stream", "application/x-ndjson")


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings, self._secrets = settings, settings.secrets()
        key, self._headers = settings.api_key(), httpx.Headers({"content-type": "application/json"})
        if settings.api == "anthropic":
            self._headers.update({"anthropic-version": anthropic.VERSION} | ({"x-api-key": key} if key else {}))
        elif key:
            self._headers["authorization"] = f"Bearer {key}"
        self._headers.update(settings.filled_headers())
        self._tls = httpx.create_ssl_context()
        self._url = settings.url
        # A client for each call in flight: one shared pool spends time quadratic in its connections.
        self._idle: queue.LifoQueue[httpx.Client] = queue.LifoQueue()
        self._api: str | None = None if settings.api == "ollama" else settings.api
        self._has_warned = False
        self._accepted: set[str] = set()  # the options, apart from the messages, of requests that were answered

    def complete(self, body: Body, seed: int) -> Completion | Failure:
        settings = self._settings
        try:
            client = self._idle.get_nowait()
        except queue.Empty:
            timeout = httpx.Timeout(settings.timeout, connect=_CONNECT_SECONDS)
            client = httpx.Client(headers=self._headers, timeout=timeout, verify=self._tls)
        try:
            return self._exchange(client, body)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = quoted(str(error), self._secrets)
            return Failure(TransientError(f"Cannot reach {settings.base_url} ({cause}).", "unreachable"))
        except httpx.TimeoutException:
            remedy = " For a long reply, raise it, or add model.stream=true." * (not settings.stream)
            message = f"No reply within model.timeout={settings.timeout:g}.{remedy}"
            return Failure(TransientError(message, is_costly=True), UNKNOWN)
        except httpx.HTTPError as error:
            return Failure(TransientError(f"The connection broke: {quoted(str(error), self._secrets)}"), UNKNOWN)
        finally:
            self._idle.put(client)

    def _exchange(self, client: httpx.Client, body: Body) -> Completion | Failure:
        settings, api = self._settings, self._api or self._find_ollama(client)
        wire, url = WIRES[api], f"{settings.root}/api/chat" if api == "ollama" else self._url
        deadline = time.monotonic() + settings.timeout
        with client.stream("POST", url, content=json.dumps(wire.request(settings, body)).encode()) as response:
            if response.is_success and response.headers.get("content-type", "").startswith(_STREAMS):
                chunks = response.iter_bytes()
                try:
                    whole = wire.assemble(events(_until_broken(chunks), settings.timeout))
                except MALFORMED:
                    whole = None
                if whole is None:
                    return Failure(TransientError(f"The stream of {settings.label} broke off."), UNKNOWN)
                content = json.dumps(whole)
            else:
                content = "".join(_before(deadline, response.iter_text()))
        options = digest({**body, "messages": None})
        status, retry_after = response.status_code, _retry_after(response)
        read = Response(settings, self._secrets, wire, body, status, content, retry_after, options in self._accepted)
        reply = read.read()
        if isinstance(reply, Failure):
            return reply
        self._accepted.add(options)
        if response.headers.get("server") == "llama.cpp" and ("tools" in body or api == "responses"):
            return self._as_llama_cpp_means_it(client, body, reply)
        return (
            self._if_ollama_read_it_all(body, reply) if settings.api == "ollama" or '"fp_ollama"' in content else reply
        )

    def _find_ollama(self, client: httpx.Client) -> str:
        """A proxy in front of it may pass on only chat completions."""
        answer = client.get(f"{self._settings.root}/api/version")
        self._api = "ollama" if answer.is_success and '"version"' in answer.text else "chat"
        return self._api

    def _if_ollama_read_it_all(self, body: Body, reply: Completion) -> Completion | Failure:
        if self._api != "ollama" and not self._has_warned:
            self._has_warned = True
            warn(
                "On chat completions, Ollama cuts a prompt that passes its context, and only a large cut shows. "
                "Use model=ollama, at an address that also passes on its /api paths."
            )
        if ollama.was_cut(body, reply):
            return Failure(WindowError(f"Ollama cut the prompt to {reply.input_tokens} tokens.", None, None), reply)
        return reply

    def _as_llama_cpp_means_it(self, client: httpx.Client, body: Body, reply: Completion) -> Completion | Failure:
        """It drops tools that its template lacks, and on Responses calls a reply complete that filled its context."""
        about: dict[str, Any] = {}
        with contextlib.suppress(httpx.HTTPError, ValueError):
            about = client.get(f"{self._settings.root}/props", params={"model": self._settings.name}).json()
        if "tools" in body and about.get("chat_template_caps", {}).get("supports_tools") is False:
            return Failure(BadSetting(no_tools(self._settings, "Its chat template ignores them.")), reply)
        if sum(reply.tokens or ()) == about.get("default_generation_settings", {}).get("n_ctx"):
            return replace(reply, finish_reason="length", ending=WINDOW_FULL, tool_calls=(), state=None)
        return reply


def _until_broken(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """What came before may be the whole reply, and paid for."""
    with contextlib.suppress(httpx.NetworkError, httpx.RemoteProtocolError):
        yield from chunks


def _before(deadline: float, chunks: Iterator[str]) -> Iterator[str]:
    """Some servers keep a stalled call alive by sending spaces."""
    for chunk in chunks:
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("stalled")
        yield chunk


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return float(value)
    date = email.utils.parsedate_tz(value)
    return email.utils.mktime_tz(date) - time.time() if date else 0.0
