"""A chat-completions server on loopback, whose replies a test scripts."""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response other than a plain reply. With status 0, the connection is dropped."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(text, finish_reason="stop", usage=(100, 10), **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return Raw(body={"id": "x", "model": "mock", "choices": [{"index": 0, **choice}], **counts})


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


class Request(dict):
    """The JSON body of a request."""

    @property
    def texts(self):
        contents = [message["content"] for message in self["messages"]]
        return [c if isinstance(c, str) else "".join(part.get("text", "") for part in c) for c in contents]

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def images(self):
        parts = [part for m in self["messages"] if isinstance(m["content"], list) for part in m["content"]]
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        request.headers, request.path = self.headers, self.path
        self.server.requests.append(request)
        reply = self.server.reply(request) if callable(self.server.reply) else self.server.reply
        raw = reply if isinstance(reply, Raw) else completion(reply)
        if not raw.status:
            self.close_connection = True
            return
        body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **raw.headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """`reply` is a text, a Raw, or a function from the request to either."""

    request_queue_size = 256

    def __init__(self, reply="\\boxed{0}"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests = reply, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.overrides = ["model=endpoint", "model.name=mock", f"model.base_url={self.url}"]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients on purpose, but a fault in a test's own script should be seen."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
