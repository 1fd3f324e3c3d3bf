"""A model behind HTTP.

DSPy's own providers are not used. They report a reply that was aborted, cancelled or cut off as a complete one.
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
from .faults import MALFORMED, no_tools_message, quoted
from .protocols import ADAPTERS, ApiAdapter, anthropic, ollama
from .reading import Response
from .settings import ModelSettings
from .streams import events

CONNECT_SECONDS = 10
_STREAM_CONTENT_TYPES = ("text/event-stream", "application/x-ndjson")
_OLLAMA_FINGERPRINT = '"fp_ollama"'  # its `system_fingerprint` on chat completions


class Endpoint:
    """An engine that sends each request to a server, in the API that the settings name."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._secrets = settings.secrets()
        self._headers = request_headers(settings)
        self._tls = httpx.create_ssl_context()
        self._url = settings.url
        # A client for each call in flight: one shared pool spends time quadratic in its connections.
        self._idle_clients: queue.LifoQueue[httpx.Client] = queue.LifoQueue()
        # For Ollama, the first call finds out which API can be reached.
        self._api: str | None = None if settings.api == "ollama" else settings.api
        self._has_warned_of_cuts = False
        # Digests of the options, apart from the messages, of the requests that were answered.
        self._accepted_options: set[str] = set()

    def complete(self, body: Body, seed: int) -> Completion | Failure:
        """Makes one attempt. A fault of the connection is returned as a failure that is worth another."""
        client = self._take_client()
        try:
            return self._exchange(client, body)
        except httpx.HTTPError as error:
            return self._connection_failure(error)
        finally:
            self._idle_clients.put(client)

    def _take_client(self) -> httpx.Client:
        try:
            return self._idle_clients.get_nowait()
        except queue.Empty:
            timeout = httpx.Timeout(self._settings.timeout, connect=CONNECT_SECONDS)
            return httpx.Client(headers=self._headers, timeout=timeout, verify=self._tls)

    def _connection_failure(self, error: httpx.HTTPError) -> Failure:
        """Returns the failure for an error of httpx. Once a connection was made, the call may have been billed."""
        cause = quoted(str(error), self._secrets)
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return Failure(TransientError(f"Cannot reach {self._settings.base_url} ({cause}).", "unreachable"))
        if isinstance(error, httpx.TimeoutException):
            message = f"No reply within model.timeout={self._settings.timeout:g}."
            if not self._settings.stream:
                message += " For a long reply, raise it, or add model.stream=true."
            return Failure(TransientError(message, is_costly=True), UNKNOWN)
        return Failure(TransientError(f"The connection broke: {cause}"), UNKNOWN)

    def _exchange(self, client: httpx.Client, body: Body) -> Completion | Failure:
        """Sends the request, and reads what comes back."""
        settings = self._settings
        api = self._api or self._find_ollama_api(client)
        adapter = ADAPTERS[api]
        url = f"{settings.root}/api/chat" if api == "ollama" else self._url
        deadline = time.monotonic() + settings.timeout
        payload = json.dumps(adapter.request(settings, body)).encode()
        with client.stream("POST", url, content=payload) as response:
            content = self._receive(response, adapter, deadline)
        if content is None:
            return Failure(TransientError(f"The stream of {settings.label} broke off."), UNKNOWN)

        options = digest({**body, "messages": None})
        reply = Response(
            settings=settings,
            secrets=self._secrets,
            adapter=adapter,
            body=body,
            status=response.status_code,
            content=content,
            retry_after=retry_after_seconds(response),
            setup_works=options in self._accepted_options,
        ).read()
        if isinstance(reply, Failure):
            return reply
        self._accepted_options.add(options)

        if response.headers.get("server") == "llama.cpp" and ("tools" in body or api == "responses"):
            return self._check_llama_cpp_reply(client, body, reply)
        if settings.api == "ollama" or _OLLAMA_FINGERPRINT in content:
            return self._check_ollama_reply(body, reply)
        return reply

    def _receive(self, response: httpx.Response, adapter: ApiAdapter, deadline: float) -> str | None:
        """Returns the response's text, with a stream put together as one reply. None if the stream broke off."""
        is_stream = response.headers.get("content-type", "").startswith(_STREAM_CONTENT_TYPES)
        if not (response.is_success and is_stream):
            return "".join(_until_deadline(response.iter_text(), deadline))
        chunks = response.iter_bytes()
        try:
            reply = adapter.assemble(events(_until_broken(chunks), self._settings.timeout))
        except MALFORMED:
            return None
        return None if reply is None else json.dumps(reply)

    def _find_ollama_api(self, client: httpx.Client) -> str:
        """Chooses Ollama's own API if it answers. A proxy in front of it may pass on only chat completions."""
        response = client.get(f"{self._settings.root}/api/version")
        self._api = "ollama" if response.is_success and '"version"' in response.text else "chat"
        return self._api

    def _check_ollama_reply(self, body: Body, reply: Completion) -> Completion | Failure:
        """Returns the reply, or a failure if Ollama has read only a part of the prompt."""
        if self._api != "ollama" and not self._has_warned_of_cuts:
            self._has_warned_of_cuts = True
            warn(
                "On chat completions, Ollama cuts a prompt that passes its context, and only a large cut shows. "
                "Use model=ollama, at an address that also passes on its /api paths."
            )
        if ollama.was_cut(body, reply):
            return Failure(WindowError(f"Ollama cut the prompt to {reply.input_tokens} tokens.", None, None), reply)
        return reply

    def _check_llama_cpp_reply(self, client: httpx.Client, body: Body, reply: Completion) -> Completion | Failure:
        """Corrects for two things on which llama.cpp is silent, by asking it how it is set up.

        It drops tools that its template lacks, and on Responses it calls a reply complete that filled its context.
        """
        properties: dict[str, Any] = {}
        with contextlib.suppress(httpx.HTTPError, ValueError):
            properties = client.get(f"{self._settings.root}/props", params={"model": self._settings.name}).json()
        if "tools" in body and properties.get("chat_template_caps", {}).get("supports_tools") is False:
            return Failure(BadSetting(no_tools_message(self._settings, "Its chat template ignores them.")), reply)
        context_size = properties.get("default_generation_settings", {}).get("n_ctx")
        if sum(reply.tokens or ()) == context_size:
            return replace(reply, finish_reason="length", ending=WINDOW_FULL, tool_calls=(), state=None)
        return reply


def request_headers(settings: ModelSettings) -> httpx.Headers:
    """Returns the headers of every request. Those of `model.headers` go over the others."""
    api_key = settings.api_key()
    headers = httpx.Headers({"content-type": "application/json"})
    if settings.api == "anthropic":
        headers["anthropic-version"] = anthropic.VERSION
        if api_key:
            headers["x-api-key"] = api_key
    elif api_key:
        headers["authorization"] = f"Bearer {api_key}"
    headers.update(settings.filled_headers())
    return headers


def _until_broken(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields the chunks, and ends quietly if the connection breaks. What came may be all the reply, and paid for."""
    with contextlib.suppress(httpx.NetworkError, httpx.RemoteProtocolError):
        yield from chunks


def _until_deadline(chunks: Iterator[str], deadline: float) -> Iterator[str]:
    """Yields the chunks, and times out at the deadline. Some servers keep a stalled call alive by sending spaces."""
    for chunk in chunks:
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("stalled")
        yield chunk


def retry_after_seconds(response: httpx.Response) -> float:
    """Reads the Retry-After header, which holds seconds or a date. Returns 0 if there is none."""
    value = response.headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return float(value)
    date = email.utils.parsedate_tz(value)
    return email.utils.mktime_tz(date) - time.time() if date else 0.0
