"""The events of a streamed reply."""

import itertools
import json
import time
from collections.abc import Iterable, Iterator
from typing import Any

import httpx

# A model that hides its thinking sends only signs of life meanwhile. So does a gateway whose server is gone.
_TIMEOUTS_WITH_ONLY_SIGNS_OF_LIFE = 10
_SIGNS_OF_LIFE = ("ping", "keepalive")


def events(chunks: Iterable[bytes], timeout: float) -> Iterator[dict[str, Any]]:
    """Server-sent events, or Ollama's lines of JSON. They end where the stream does, even in the middle of one."""
    last_event = time.monotonic()
    for data in _payloads(chunks):
        if data == b"[DONE]":
            yield {"done": True}
        elif data and (event := json.loads(data.decode(errors="replace"))).get("type") not in _SIGNS_OF_LIFE:
            last_event = time.monotonic()
            yield event
        elif time.monotonic() > last_event + _TIMEOUTS_WITH_ONLY_SIGNS_OF_LIFE * timeout:
            raise httpx.ReadTimeout("stalled")


def _payloads(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """With an empty one after each chunk. httpx's own lines would also end at U+2028, which replies do hold."""
    rest, data = b"", list[bytes]()
    for chunk in itertools.chain(chunks, [b"\n\n"]):
        *lines, rest = (rest + chunk).split(b"\n")
        for line in map(bytes.rstrip, lines):
            if line.startswith(b"data:"):
                data.append(line[5:].lstrip())
            elif line.startswith(b"{") or not line:
                yield line or b"\n".join(data)
                data = []
        yield b""
