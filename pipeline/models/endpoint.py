"""Any server that speaks OpenAI's chat completions.

DSPy's own client is not used: it drops `top_k`, refuses `chat_template_kwargs`, and retries where no ledger sees it.
"""

import contextlib
import email.utils
import json
import queue
import time

import httpx

from .completion import Body, Completion, Failure, TransientError
from .responses import Response, quoted
from .settings import ModelSettings

_CONNECT_SECONDS = 10


class Endpoint:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._key = settings.api_key()
        self._tls = httpx.create_ssl_context() if settings.url.startswith("https") else False
        # A client for each call in flight: one shared pool spends time quadratic in its connections.
        self._idle: queue.LifoQueue[httpx.Client] = queue.LifoQueue()

    def complete(self, body: Body, seed: int) -> Completion | Failure:
        settings = self._settings
        payload = {"model": settings.name, **body}
        payload[settings.max_tokens_field] = payload.pop("max_tokens")
        try:
            response, content = self._post(json.dumps(payload).encode())
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = quoted(str(error), self._key)
            return Failure(TransientError(f"Cannot reach {settings.base_url} ({cause}).", "unreachable"))
        except httpx.TimeoutException:
            return Failure(TransientError(f"No reply within model.timeout={settings.timeout:g}."), None)
        except httpx.HTTPError as error:
            return Failure(TransientError(f"The connection broke: {quoted(str(error), self._key)}"), None)
        return Response(
            settings, self._key, body["max_tokens"], response.status_code, content, _retry_after(response)
        ).read()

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
        finally:
            self._idle.put(client)


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return float(value)
    date = email.utils.parsedate_tz(value)
    return email.utils.mktime_tz(date) - time.time() if date else 0.0
