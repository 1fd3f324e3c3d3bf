"""A chat-completions server, light enough not to compete with what it measures.

It answers the question that holds "(item N)" with the Nth reply. Latencies go by the order of arrival, so that every
client meets the same ones, whichever question it asks first.
"""

import asyncio
import itertools
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ASKED = "asked"


@contextmanager
def serving(replies: list[str], latencies: list[float], folder: Path) -> Iterator[str]:
    """The address of a server in a process of its own. It makes the file ASKED when its first request comes."""
    (path := folder / "replies.json").write_text(json.dumps([replies, latencies]))
    with subprocess.Popen([sys.executable, __file__, path], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}/v1"
        finally:
            server.kill()


async def _serve(path: Path) -> None:
    (replies, latencies), arrivals = json.loads(path.read_text()), itertools.count()

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = re.findall(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[0]
                item = int([*re.findall(rb"\(item (\d+)\)", await reader.readexactly(int(length))), 0][0])
                if not (arrival := next(arrivals)):
                    path.with_name(ASKED).touch()
                await asyncio.sleep(latencies[arrival % len(latencies)])
                choice = {
                    "index": 0,
                    "finish_reason": "stop",
                    "message": {"role": "assistant", "content": replies[item]},
                }
                usage = {"prompt_tokens": 100, "completion_tokens": 200, "total_tokens": 300}
                body = json.dumps(
                    {
                        "id": "x",
                        "object": "chat.completion",
                        "created": 0,
                        "model": "mock",
                        "choices": [choice],
                        "usage": usage,
                    }
                )
                head = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}"
                writer.write(f"{head}\r\n\r\n{body}".encode())

    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1])))
