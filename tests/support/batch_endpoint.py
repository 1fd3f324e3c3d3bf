"""The scripted endpoint, with OpenAI's and Anthropic's batch APIs beside its live ones.

tests/pipeline/models/batches/test_sdk_types.py holds it against the providers' own SDKs.
"""

import datetime
import email.parser
import itertools
import json
import re
import time
from urllib.parse import parse_qs, urlsplit

from .api_replies import REPLY_IN
from .endpoint import Endpoint, Handler, Raw, Reply, Request, completion, error

_ROUTES = [
    ("upload", "POST", r"/v1/files"),
    ("list_files", "GET", r"/v1/files"),
    ("results", "GET", r"/v1/files/([\w-]+)/content"),
    ("delete", "DELETE", r"/v1/files/([\w-]+)"),
    ("create", "POST", r"/v1(?:/messages)?/batches"),
    ("list", "GET", r"/v1(?:/messages)?/batches"),
    ("status", "GET", r"/v1(?:/messages)?/batches/(\w+)"),
    ("cancel", "POST", r"/v1(?:/messages)?/batches/(\w+)/cancel"),
    ("results", "GET", r"/v1/messages/batches/(\w+)/results"),
    ("delete", "DELETE", r"/v1/messages/batches/(\w+)"),
]
_API_OF_URL = {"/v1/chat/completions": "chat", "/v1/responses": "responses"}
_ERROR_TYPES = {400: "invalid_request_error", 402: "billing_error", 404: "not_found_error", 429: "rate_limit_error"}
_PAGE_SIZE = 3


class Batch:
    """A batch at the provider. `items` are as they were sent, and `requests` are their bodies by id."""

    def __init__(self, server, api, items, order=None):
        self.server = server
        self.api = api
        self.items = items
        self.order = order
        self.requests = {item["custom_id"]: Request(item.get("body") or item["params"]) for item in items}
        assert len(self.requests) == len(items)
        assert not any(request.get("stream") for request in self.requests.values())
        self.id = f"batch_{next(server.counter)}"
        self.created = int(time.time())
        self.state = "in_progress"
        self.responses = {}
        self.errors = []
        self.files = {}
        self.is_deleted = False

    def run(self, count=None):
        """Answers so many more of its requests, or all."""
        waiting = [call for call in self.requests if call not in self.responses]
        for call in waiting[:count]:
            request = self.requests[call]
            self.server.batched.append(request)
            reply = self.server.reply(request) if callable(self.server.reply) else self.server.reply
            reply = reply if isinstance(reply, Raw) else completion(reply)
            body = REPLY_IN[self.api](reply.body) if isinstance(reply, Reply) else reply.body
            self.responses[call] = Raw(reply.status, body)
        return self

    def end(self, state="completed", errors=()):
        """Ends it as completed, expired, cancelled or failed."""
        self.errors = list(errors)
        if self.api != "anthropic" and state != "failed":
            lines = [self._openai_line(call, state) for call in reversed(self.requests)]
            good = [line for line in lines if line["response"] and line["response"]["status_code"] == 200]
            bad = [line for line in lines if line not in good and (line["response"] or state != "completed")]
            for name, part in {"output_file_id": good, "error_file_id": bad}.items():
                if part:
                    self.files[name] = self.server.store(f"{self.id}_{name}.jsonl", _jsonl(part))["id"]
        self.state = state

    def _openai_line(self, call, state):
        line = {"id": f"batch_req_{call}", "custom_id": call, "response": None, "error": None}
        if response := self.responses.get(call):
            return line | {"response": {"status_code": response.status, "request_id": "r", "body": response.body}}
        return line | {"error": {"code": f"batch_{state}", "message": "This request could not be executed."}}

    def anthropic_results(self):
        return _jsonl({"custom_id": call, "result": self._anthropic_result(call)} for call in reversed(self.requests))

    def _anthropic_result(self, call):
        response = self.responses.get(call)
        if response is None:
            return {"type": "canceled" if self.state == "cancelled" else "expired"}
        if response.status == 200:
            return {"type": "succeeded", "message": response.body}
        inner = {"type": _ERROR_TYPES.get(response.status, "api_error"), "message": response.body["error"]["message"]}
        return {"type": "errored", "error": {"type": "error", "error": inner, "request_id": "r"}}

    @property
    def has_ended(self):
        return self.state not in ("in_progress", "cancelling")

    def described(self):
        good = sum(response.status == 200 for response in self.responses.values())
        bad = len(self.responses) - good
        if self.api == "anthropic":
            return self._as_anthropics(good, bad)
        return {
            **self.order,
            **self.files,
            "id": self.id,
            "object": "batch",
            "created_at": self.created,
            "status": self.state,
            "request_counts": {"total": len(self.requests), "completed": good, "failed": bad},
            "errors": {"object": "list", "data": self.errors} if self.errors else None,
        }

    def _as_anthropics(self, good, bad):
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        if self.has_ended:
            rest = "canceled" if self.state == "cancelled" else "expired"
            counts |= {"succeeded": good, "errored": bad, rest: len(self.requests) - good - bad}
        else:
            counts["processing"] = len(self.requests)
        when = datetime.datetime.fromtimestamp(self.created, datetime.UTC).isoformat()
        return {
            "id": self.id,
            "type": "message_batch",
            "processing_status": "ended" if self.has_ended else self.state.replace("cancelling", "canceling"),
            "request_counts": counts,
            "created_at": when,
            "expires_at": when,
            "cancel_initiated_at": when if self.state.startswith("cancel") else None,
            "results_url": f"{self.server.url}/messages/batches/{self.id}/results" if self.has_ended else None,
        }


def _jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


class _BatchHandler(Handler):
    def do_GET(self):
        self._route() or super().do_GET()

    def do_POST(self):
        self._route() or super().do_POST()

    def do_DELETE(self):
        self._route()

    def _route(self):
        address = urlsplit(self.path)
        for step, method, pattern in _ROUTES:
            if self.command == method and (match := re.fullmatch(pattern, address.path)):
                self.query = {name: value for name, [value] in parse_qs(address.query).items()}
                self.content = self.rfile.read(int(self.headers.get("content-length", 0)))
                self.is_anthropic = "/messages" in address.path
                self._answer(step, *match.groups())
                return True
        return False

    def _answer(self, step, *ids):
        server = self.server
        server.steps.append((step, time.monotonic()))
        server.headers_seen.append(self.headers)
        instead = server.before(step)
        if isinstance(instead, Raw):
            self.send(instead)
            return
        try:
            response = Raw(body=getattr(self, f"_{step}")(*ids))
        except KeyError:
            response = error(404, "No such object.")
        instead = server.after(step)
        if isinstance(instead, float):
            self.send(response, share=instead)
        else:
            self.send(instead if isinstance(instead, Raw) else response)

    def _batch(self, batch_id):
        return {batch.id: batch for batch in self.server.batches if not batch.is_deleted}[batch_id]

    def _upload(self):
        header = f"content-type: {self.headers['content-type']}\r\n\r\n".encode()
        purpose, file = email.parser.BytesParser().parsebytes(header + self.content).get_payload()
        assert purpose.get_payload() == "batch"
        return self.server.store(file.get_filename(), file.get_payload(decode=True).decode())

    def _list_files(self):
        return {"object": "list", "data": [file for file, _ in self.server.files.values()], "has_more": False}

    def _create(self):
        order = json.loads(self.content)
        if self.is_anthropic:
            batch = Batch(self.server, "anthropic", order["requests"])
        else:
            _, text = self.server.files[order["input_file_id"]]
            items = [json.loads(line) for line in text.split("\n") if line]
            assert {item["url"] for item in items} == {order["endpoint"]}
            assert len({item["body"]["model"] for item in items}) == 1
            batch = Batch(self.server, _API_OF_URL[order["endpoint"]], items, order)
        self.server.batches.append(batch)
        created = batch.described()
        self.server.handle(batch)
        return created

    def _list(self):
        batches = [batch.described() for batch in reversed(self.server.batches) if not batch.is_deleted]
        ids = [batch["id"] for batch in batches]
        after = self.query.get("after_id" if self.is_anthropic else "after")
        rest = batches[ids.index(after) + 1 :] if after else batches
        page = rest[:_PAGE_SIZE]
        return {"data": page, "has_more": len(rest) > len(page), "last_id": page[-1]["id"] if page else None}

    def _status(self, batch_id):
        batch = self._batch(batch_id)
        described = batch.described()
        if batch.state == "cancelling":
            batch.end("cancelled")
        return described

    def _cancel(self, batch_id):
        batch = self._batch(batch_id)
        if not batch.has_ended:
            batch.state = "cancelling"
        return batch.described()

    def _results(self, name):
        return self._batch(name).anthropic_results() if self.is_anthropic else self.server.files[name][1]

    def _delete(self, name):
        if self.is_anthropic:
            self._batch(name).is_deleted = True
            return {"id": name, "message_batch_id": name, "type": "message_batch_deleted"}
        del self.server.files[name]
        return {"id": name, "object": "file", "deleted": True}


class BatchEndpoint(Endpoint):
    """An `Endpoint` that also takes batches. Its `requests` are the live ones.

    Attributes:
        batches: Every batch that was started.
        batched: The requests that were run in them.
        handle: Is given each new batch. By default it answers all of it at once.
        before: Is given the name of each step, such as "create", before it is taken. A Raw is sent in its place.
        after: The same, once the step is taken. A float is the share of the response to send.
        steps: The name and time of each step.
    """

    handler = _BatchHandler

    def __init__(self, *arguments, **options):
        self.counter = itertools.count(1)
        self.batches = []
        self.batched = []
        self.files = {}
        self.steps = []
        self.headers_seen = []
        self.handle = lambda batch: batch.run().end()
        self.before = lambda step: None
        self.after = lambda step: None
        super().__init__(*arguments, **options)

    def store(self, name, text):
        file = {"id": f"file-{next(self.counter)}", "object": "file", "filename": name, "purpose": "batch"}
        file |= {"bytes": len(text.encode()), "created_at": 0, "status": "processed"}
        self.files[file["id"]] = (file, text)
        return file

    def hold(self):
        """Leaves each new batch in progress."""
        self.handle = lambda batch: None

    def release(self):
        """Answers the batches in progress, and each new one."""
        self.handle = lambda batch: batch.run().end()
        for batch in self.batches:
            if not batch.has_ended:
                self.handle(batch)

    @property
    def sizes(self):
        return [len(batch.requests) for batch in self.batches]

    @property
    def left_behind(self):
        """The files and the batches that still hold prompts or replies."""
        kept = [batch.id for batch in self.batches if batch.api == "anthropic" and not batch.is_deleted]
        return [*self.files, *kept]
