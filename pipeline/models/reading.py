"""What a server's response comes to: a reply, or a failure of some kind, and in either case a bill."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .bills import FREE, UNKNOWN, Bill, read_bill
from .completion import BLOCKED, WINDOW_FULL, Body, Completion, Failure, ToolCall, TransientError
from .faults import MALFORMED, NO_CREDIT, Fault, as_object, quoted, servers_words
from .protocols import Wire
from .protocols.forms import arguments_of, valid_text
from .settings import ModelSettings

# Any other ending, or none, is a reply that broke off.
_FINISHED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete")
_CALLING = ("tool_calls", "function_call")
_TRUNCATED = ("length", "max_tokens", WINDOW_FULL)
_OUTAGES = ("error", "abort", "aborted", "cancelled", "insufficient_system_resource")
_FILTERED = re.compile(r"content_filter|refusal|safety|recitation|prohibited_content|blocklist|sensitive")
# A gateway gave up on a server that may have gone on to finish, and to bill.
_MAYBE_BILLED = (408, 502, 504, 520, 524)
# Of an error that comes inside a 200, and has a name where others have a number.
_STATUSES = {
    402: NO_CREDIT,
    429: re.compile(r"rate_limit|resource_unavailable"),
    529: re.compile(r"overloaded"),
    400: re.compile(r"invalid_(request|prompt)|context_length|_policy"),
}

_REFUSED = re.compile(
    r"content[_ ](policy|filter)|content exists risk|(bio|cyber)_policy|invalid_prompt|flagged|moderation", re.I
)
_OUT_OF_TOKENS = re.compile(r"output limit was reached", re.I)
# The server could not read the model's call, which is the model's fault to mend.
_UNREAD_CALL = re.compile(r"tool_use_failed|output_parse_failed|malformed_function_call|(pars(e|ing)) tool call", re.I)


@dataclass(frozen=True)
class Response:
    settings: ModelSettings
    secrets: Sequence[str]
    wire: Wire
    body: Body
    status: int
    content: str
    retry_after: float
    setup_works: bool

    def read(self) -> Completion | Failure:
        data = as_object(self.content)
        bill = self._bill(data)
        if self.status != 200:
            return self._error(self.status, self.content, bill, self.status in _MAYBE_BILLED)
        try:
            if "output" in data or not data.get("error"):
                bill = self._bill(data := self.wire.as_chat(data, self.body))
            # Routers and streams report a failure inside a 200.
            if error := data.get("error") or data["choices"][0].get("error"):
                status = _status_of(error)
                may_be_billed = status >= 500 or status in _MAYBE_BILLED or bool(data.get("began"))
                return self._error(status, json.dumps({"error": error}), bill, may_be_billed)
            return self._choice(data["choices"][0], bill)
        except MALFORMED:
            form = f"model.api={self.settings.api}"
            return Failure(TransientError(f"The reply is not one of {form}: {self._quote(self.content)}"), bill)

    def _bill(self, data: dict[str, Any]) -> Bill:
        return read_bill(data, self.body.get("service_tier"))

    def _choice(self, choice: dict[str, Any], bill: Bill) -> Completion | Failure:
        message, ending = choice.get("message") or {}, str(choice.get("finish_reason") or "null").lower()
        label, content = self.settings.label, message.get("content") or ""
        thinking = message.get("reasoning_content") or message.get("reasoning") or ""
        reply = Completion(valid_text(content), valid_text(thinking), ending=ending, **vars(bill))
        finished = ending in (*_FINISHED, *(str(own or "null").lower() for own in self.settings.endings))
        withheld = not message and choice.keys() & {"index", "finish_reason"} and not choice.keys() & {"text", "delta"}
        if _FILTERED.match(ending) or message.get("refusal") or (withheld and (finished or ending == "null")):
            return replace(reply, finish_reason="content_filter", refusal_category=choice.get("refusal_category"))
        if ending in _TRUNCATED:
            reply = replace(reply, finish_reason="length")
            return replace(reply, ending=WINDOW_FULL) if reply.hit_server_limit(self.body["max_tokens"]) else reply
        is_call = ending in _CALLING or _UNREAD_CALL.search(ending) or (finished and message.get("tool_calls"))
        if is_call and "tools" not in self.body:
            return self._unasked_call(bill)
        if is_call:
            calls = tuple(map(_tool_call, message.get("tool_calls") or ()))
            return replace(
                reply, finish_reason="tool_call", tool_calls=calls, state=message["state"] if calls else None
            )
        if not finished:
            cause = f"{label} broke off its reply with the ending {self._quote(ending)}."
            remedy = f"If this server ends whole replies so, add 'model.endings=[{self._quote(ending)}]'."
            return Failure(TransientError(cause if ending in _OUTAGES else f"{cause} {remedy}"), bill)
        if not (message and (content or thinking or bill.tokens)):
            return Failure(TransientError(f"{label} sent neither a reply nor a count of tokens."), bill)
        return replace(reply, state=message["state"]) if "tools" in self.body and content.strip() else reply

    def _unasked_call(self, bill: Bill) -> Failure:
        cause = "took part of the reply for a tool call, though none was offered. Turn off its tool parser."
        return Failure(TransientError(f"The server of {self.settings.label} {cause}", is_costly=True), bill)

    def _error(self, status: int, content: str, bill: Bill, may_be_billed: bool) -> Completion | Failure:
        words = servers_words(content)
        if _UNREAD_CALL.search(words):
            if "tools" not in self.body:
                return self._unasked_call(bill)
            return Completion("", "", "tool_call", ending="unread_call", **vars(bill))
        due = bill if bill.is_known else UNKNOWN if may_be_billed else FREE
        if status in (400, 403, 422, 451):
            if _REFUSED.search(words):
                return Completion("", "", "content_filter", ending=BLOCKED, **vars(due))
            if _OUT_OF_TOKENS.search(words):
                return Completion("", "", "length", ending="length", **vars(bill))
        fault = Fault(self.settings, self.secrets, self.body, status, content, self.retry_after, self.setup_works)
        return Failure(fault.exception(), due)

    def _quote(self, words: str) -> str:
        return quoted(words, self.secrets)


def _status_of(error: Any) -> int:
    code, kind = (error.get("code"), error.get("type")) if isinstance(error, dict) else (None, None)
    named = (status for status, names in _STATUSES.items() if names.search(f"{code} {kind}"))
    return code if isinstance(code, int) else next(named, 502)


def _tool_call(call: dict[str, Any]) -> ToolCall:
    function = call["function"]
    return ToolCall(str(call["id"]), valid_text(function["name"] or "unnamed"), arguments_of(function["arguments"]))
