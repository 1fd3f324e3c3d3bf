"""Reading the events of a streamed reply."""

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
    """Yields server-sent events, or Ollama's lines of JSON. They end where the stream does, even within one."""
    last_event = time.monotonic()
    for payload in _payloads(chunks):
        if payload == b"[DONE]":
            yield {"done": True}
            continue
        if payload:
            event = json.loads(payload.decode(errors="replace"))
            if event.get("type") not in _SIGNS_OF_LIFE:
                last_event = time.monotonic()
                yield event
                continue
        if time.monotonic() > last_event + _TIMEOUTS_WITH_ONLY_SIGNS_OF_LIFE * timeout:
            raise httpx.ReadTimeout("stalled")


def _payloads(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the data of each event, and an empty payload after each chunk so that a stall can be noticed.

    The lines are split here, since httpx would also end one at U+2028, which replies do hold.
    """
    unfinished_line = b""
    data_lines: list[bytes] = []
    # The blank line at the end closes an event that the stream left open.
    for chunk in itertools.chain(chunks, [b"\n\n"]):
        *lines, unfinished_line = (unfinished_line + chunk).split(b"\n")
        for line in map(bytes.rstrip, lines):
            if line.startswith(b"data:"):
                data_lines.append(line.removeprefix(b"data:").lstrip())
            elif line.startswith(b"{"):
                yield line
                data_lines = []
            elif not line:
                yield b"\n".join(data_lines)
                data_lines = []
        yield b""
