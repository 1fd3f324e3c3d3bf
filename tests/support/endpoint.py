"""A model's server on loopback, whose replies a test scripts. It speaks whichever protocol it is asked in."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .api_replies import EVENTS, REPLY_IN, framed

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
    """Returns a reply with this text. `usage` is the input and output tokens, or None for a reply with no counts."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    body = {"id": "x", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Reply(body=body)


def calling(*programs, text=None, name="python", usage=(100, 10), **message):
    """Returns a reply that calls the tool with each program. One in bytes stands for the arguments themselves."""
    calls = []
    for number, code in enumerate(programs):
        arguments = code.decode() if isinstance(code, bytes) else json.dumps({"code": code})
        calls.append({"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}})
    return completion(text, "tool_calls", usage, tool_calls=calls, **message)


def broken(text, share=0.6):
    """Returns a reply in the middle of which the connection is lost."""
    return replace(completion(text), share=share)


def error(status, message, **headers):
    """Returns an error in OpenAI's form."""
    return Raw(status, {"error": {"message": message}}, headers)


class Request(dict):
    """The JSON body of a request, with views of it that work for every protocol."""

    @property
    def turns(self):
        """The messages, with the instructions first."""
        system = [{"content": self["system"]}] if "system" in self else []
        return system + self.get("messages", self.get("input"))

    @property
    def parts(self):
        """The parts of all the messages whose content is a list."""
        return [part for turn in self.turns if isinstance(turn.get("content"), list) for part in turn["content"]]

    @property
    def texts(self):
        """The text of each message."""
        return [_text_of(turn["content"] or "") for turn in self.turns if "content" in turn]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def images(self):
        """The URL of each image."""
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]

    @property
    def results(self):
        """The results of the tool's calls so far, each as the call's id and its text."""
        results = []
        for item in (*self.turns, *self.parts):
            if item.get("role") == "tool" or item.get("type") in ("function_call_output", "tool_result"):
                call_id = item.get("tool_call_id") or item.get("call_id") or item["tool_use_id"]
                results.append((call_id, item.get("output") or item["content"]))
        return results


def _text_of(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


class Handler(BaseHTTPRequestHandler):
    """Records each request on its `Endpoint`, and sends the reply that the test has scripted."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        page = self.server.pages.get(self.path)
        self.send(Raw(body=page) if page else error(404, "not found"))

    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        request.headers = self.headers
        request.path = self.path
        self.server.requests.append(request)
        reply = self.server.reply(request) if callable(self.server.reply) else self.server.reply
        if not isinstance(reply, Raw):
            reply = completion(reply)
        if not isinstance(reply, Reply):
            self.send(reply)
            return
        api = _API_OF_PATH[self.path.rpartition("/")[2]]
        body = REPLY_IN[api](reply.body)
        if request.get("stream"):
            events = reply.change(list(EVENTS[api](body)))
            self._stream(api, [framed(api, event).encode() for event in events], reply)
        else:
            self.send(replace(reply, body=body), reply.share)

    def send(self, raw, share=1):
        self.close_connection = share < 1 or not raw.status
        if raw.status:
            body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
            self._head(raw.status, {"content-type": "application/json", "content-length": len(body), **raw.headers})
            self.wfile.write(body[: int(len(body) * share)])

    def _stream(self, api, events, reply):
        content_type = "application/x-ndjson" if api == "ollama" else "text/event-stream"
        self._head(200, {"content-type": content_type, "transfer-encoding": "chunked", **reply.headers})
        bytes_left = int(sum(map(len, events)) * reply.share)
        self.close_connection = reply.share < 1
        # An empty chunk ends a stream, so one that is to break off gets none.
        for event in [*events, b""]:
            time.sleep(reply.pause)
            chunk = event[:bytes_left]
            bytes_left -= len(chunk)
            if chunk or not self.close_connection:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """A model's server, which runs from when it is made until its `with` block ends.

    Attributes:
        reply: A text, a Raw, or a function from the request to either.
        requests: All that it has been sent.
        pages: What a GET of each path returns.
        overrides: The keys that send a run to it.
    """

    handler = Handler
    request_queue_size = 256

    def __init__(self, reply="\\boxed{0}", api="chat", stream=False):
        super().__init__(("127.0.0.1", 0), self.handler)
        self.reply = reply
        self.requests = []
        self.api = api
        self.stream = stream
        self.pages = {"/api/version": {"version": "1.0"}} if api == "ollama" else {}
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.overrides = ["model=endpoint", "model.name=mock", f"model.base_url={self.url}"]
        if api != "chat":
            self.overrides.append(f"model.api={api}")
        if stream:
            self.overrides.append("model.stream=true")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Shows a fault in a test's own script, but no lost connection: tests kill clients on purpose."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
