"""`thinkrun serve` under 64 clients, against the same clients asking the model directly.

The server has `workers=64` and a cap, the questions all differ, and all the processes share the cores.
"""

import http.client
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from thinkrun.modules.programs.extraction import fenced

from .harnesses import Job, thinkrun_at

_CLIENTS, _REQUESTS, _ALONE, _CHECKS = 64, 2_000, 50, 4


class _Clients:
    """Each thread keeps one connection. The standard library's client takes little of the cores that are measured."""

    def __init__(self, url: str, model: str) -> None:
        self._address, self._model, self._own = urlsplit(url).netloc, model, threading.local()

    def seconds(self, item: int) -> float:
        """Raises unless the reply is the one to this very question."""
        if not hasattr(self._own, "connection"):
            self._own.connection = http.client.HTTPConnection(self._address, timeout=120)
        messages, started = [{"role": "user", "content": f"Twice {item}? (item {item})"}], time.monotonic()
        body = json.dumps({"model": self._model, "messages": messages})
        self._own.connection.request("POST", "/v1/chat/completions", body.encode())
        reply = json.load(self._own.connection.getresponse())
        message = reply["choices"][0]["message"]
        if message.get("answer", re.findall(r"answer = (\d+)", message["content"])[0]) != str(2 * item):
            sys.exit(f"Request {item} got {reply}")
        return time.monotonic() - started

    def together(self, items: range, clients: int) -> Iterator[float]:
        with ThreadPoolExecutor(clients) as pool:
            yield from pool.map(self.seconds, items)


def serve() -> Iterator[str]:
    items = [("", "", f"{fenced(f'answer = {2 * n}')}\n\\boxed{{{2 * n}}}") for n in range(_REQUESTS + _ALONE)]
    with Job(items).served() as (folder, url):
        direct = _Clients(url, "mock")
        alone = statistics.median(direct.together(range(_ALONE), 1))
        crowded = list(direct.together(range(_REQUESTS), _CLIENTS))
        for strategy in ("cot", "pot"):
            yield from _served(folder, url, strategy, alone, crowded)


def _served(folder: Path, url: str, strategy: str, alone: float, crowded: list[float]) -> Iterator[str]:
    command = [*map(str, thinkrun_at(url, "serve")), f"strategy={strategy}", "max_cost=100", "--port", "0"]
    with psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            clients, seconds, memory = (
                _Clients(re.findall(r"http://\S+", server.stderr.readline())[0], strategy),
                [],
                [],
            )
            one = statistics.median(clients.together(range(_REQUESTS, _REQUESTS + _ALONE), 1))
            for took in clients.together(range(_REQUESTS), _CLIENTS):
                seconds.append(took)
                if not len(seconds) % (_REQUESTS // _CHECKS):
                    memory.append(f"{server.memory_info().rss / 2**20:.0f}")
        finally:
            server.terminate()
    (median, slow), (usual, usual_slow) = (statistics.quantiles(each, n=100)[49::49] for each in (seconds, crowded))
    yield (
        f"Serving {strategy}: {len(seconds):,} of {_REQUESTS:,} requests from {_CLIENTS} clients answered rightly. "
        f"Against the model alone, the median took {1000 * (median - usual):.0f} ms longer ({median / usual:.2f} times)"
        f" and the 99th percentile {1000 * (slow - usual_slow):.0f} ms; for one client, {1000 * (one - alone):.0f} ms. "
        f"The server held {', '.join(memory)} MB after each quarter"
    )
