"""A model's server on loopback, whose replies a test scripts. It speaks whichever protocol it is asked in."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .wires import EVENTS, WHOLE, framed

_API_OF_PATH = {"completions": "chat", "responses": "responses", "messages": "anthropic", "chat": "ollama"}


@dataclass
class Raw:
    """A response that is sent as it is. With status 0, the connection is dropped."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Reply(Raw):
    """A chat completion, which is sent in the request's protocol, and as a stream if that was asked for.

    `change` alters the list of events. `pause` is the seconds before each. With a `share`, only that much of the
    bytes is sent.
    """

    change: object = list
    pause: float = 0
    share: float = 1


def completion(text, finish_reason="stop", usage=(100, 10), **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    head = {"id": "x", "object": "chat.completion", "created": 0, "model": "mock"}
    return Reply(body=head | {"choices": [{"index": 0, **choice}]} | ({"usage": counts} if usage else {}))


def calling(*programs, text=None, name="python", usage=(100, 10), **message):
    """Calls of the tool. A program in bytes stands for the arguments themselves."""
    written = [code.decode() if isinstance(code, bytes) else json.dumps({"code": code}) for code in programs]
    calls = [
        {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for number, arguments in enumerate(written)
    ]
    return completion(text, "tool_calls", usage, tool_calls=calls, **message)


def broken(text, share=0.6):
    """The connection is lost in the middle of the reply."""
    return replace(completion(text), share=share)


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


class Request(dict):
    """The JSON body of a request."""

    @property
    def turns(self):
        return ([{"content": self["system"]}] if "system" in self else []) + self.get("messages", self.get("input"))

    @property
    def parts(self):
        return [part for turn in self.turns if isinstance(turn.get("content"), list) for part in turn["content"]]

    @property
    def texts(self):
        contents = [turn["content"] or "" for turn in self.turns if "content" in turn]
        return [c if isinstance(c, str) else "".join(part.get("text", "") for part in c) for c in contents]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def images(self):
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]

    @property
    def results(self):
        """Of the tool's calls so far, each as the call's id and its text."""
        return [
            (one.get("tool_call_id") or one.get("call_id") or one["tool_use_id"], one.get("output") or one["content"])
            for one in (*self.turns, *self.parts)
            if one.get("role") == "tool" or one.get("type") in ("function_call_output", "tool_result")
        ]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(Raw(body=page) if page else error(404, "not found"))

    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        request.headers, request.path = self.headers, self.path
        self.server.requests.append(request)
        reply = self.server.reply(request) if callable(self.server.reply) else self.server.reply
        reply = reply if isinstance(reply, Raw) else completion(reply)
        if not isinstance(reply, Reply):
            return self._send(reply)
        api = _API_OF_PATH[self.path.rpartition("/")[2]]
        whole = WHOLE[api](reply.body)
        if not request.get("stream"):
            return self._send(replace(reply, body=whole), reply.share)
        return self._stream(
            api, [framed(api, event).encode() for event in reply.change(list(EVENTS[api](whole)))], reply
        )

    def _send(self, raw, share=1):
        self.close_connection = share < 1 or not raw.status
        if raw.status:
            body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
            self._head(raw.status, {"content-type": "application/json", "content-length": len(body), **raw.headers})
            self.wfile.write(body[: int(len(body) * share)])

    def _stream(self, api, events, reply):
        kind = "application/x-ndjson" if api == "ollama" else "text/event-stream"
        self._head(200, {"content-type": kind, "transfer-encoding": "chunked", **reply.headers})
        left = int(sum(map(len, events)) * reply.share)
        self.close_connection = reply.share < 1
        for event in [*events, b""]:
            time.sleep(reply.pause)
            sent, left = event[:left], max(0, left - len(event))
            if sent or not self.close_connection:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(sent), sent))

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """`reply` is a text, a Raw, or a function from the request to either."""

    request_queue_size = 256

    def __init__(self, reply="\\boxed{0}", api="chat", stream=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests, self.api, self.stream = reply, [], api, stream
        self.pages = {"/api/version": {"version": "1.0"}} if api == "ollama" else {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.overrides = ["model=endpoint", "model.name=mock", f"model.base_url={self.url}"]
        self.overrides += [f"model.api={api}"] * (api != "chat") + ["model.stream=true"] * stream
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients on purpose, but a fault in a test's own script should be seen."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
