"""What a server's response comes to: a reply, or a failure of some kind, and in either case a bill."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .bills import FREE, UNKNOWN, Bill, read_bill
from .completion import BLOCKED, WINDOW_FULL, Body, Completion, Failure, ToolCall, TransientError
from .faults import MALFORMED, NO_CREDIT, Fault, as_object, error_words, quoted
from .protocols import ApiAdapter
from .protocols.forms import Json, arguments_of, valid_text
from .settings import ModelSettings

# Servers' words for how a reply ended. Any other ending, or none, is a reply that broke off.
_NO_ENDING = "null"
_FINISHED_ENDINGS = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete")
_TOOL_CALL_ENDINGS = ("tool_calls", "function_call")
_TRUNCATED_ENDINGS = ("length", "max_tokens", WINDOW_FULL)
_OUTAGE_ENDINGS = ("error", "abort", "aborted", "cancelled", "insufficient_system_resource")
_FILTERED_ENDING = re.compile(r"content_filter|refusal|safety|recitation|prohibited_content|blocklist|sensitive")

# HTTP statuses.
_OK = 200
_BAD_GATEWAY = 502
_REQUEST_REJECTED = (400, 403, 422, 451)
# A gateway gave up on a server that may have gone on to finish, and to bill.
_MAYBE_BILLED = (408, 502, 504, 520, 524)
# For an error that comes inside a 200, and has a name where others have a number.
_STATUS_BY_ERROR_NAME = {
    402: NO_CREDIT,
    429: re.compile(r"rate_limit|resource_unavailable"),
    529: re.compile(r"overloaded"),
    400: re.compile(r"invalid_(request|prompt)|context_length|_policy"),
}

# Errors that count as the model's reply.
_CONTENT_REFUSED = re.compile(
    r"content[_ ](policy|filter)|content exists risk|(bio|cyber)_policy|invalid_prompt|flagged|moderation", re.I
)
_OUT_OF_TOKENS = re.compile(r"output limit was reached", re.I)
# The server could not read the model's call, which is the model's fault to mend.
_UNREAD_CALL = re.compile(r"tool_use_failed|output_parse_failed|malformed_function_call|(pars(e|ing)) tool call", re.I)


@dataclass(frozen=True)
class Response:
    """A server's response to one request. `Fault` describes the attributes."""

    settings: ModelSettings
    secrets: Sequence[str]
    adapter: ApiAdapter
    body: Body
    status: int
    content: str
    retry_after: float
    setup_works: bool

    def read(self) -> Completion | Failure:
        """Returns the reply that it holds, or else the failure."""
        data = as_object(self.content)
        bill = self._read_bill(data)
        if self.status != _OK:
            return self._read_error(self.status, self.content, bill, may_be_billed=self.status in _MAYBE_BILLED)
        try:
            # On Responses, a failed reply has an `output` and a bill beside its error.
            if "output" in data or not data.get("error"):
                data = self.adapter.as_chat(data, self.body)
                bill = self._read_bill(data)
            # Routers and streams report a failure inside a 200.
            if error := data.get("error") or data["choices"][0].get("error"):
                status = _status_of(error)
                may_be_billed = status >= 500 or status in _MAYBE_BILLED or bool(data.get("began"))
                return self._read_error(status, json.dumps({"error": error}), bill, may_be_billed=may_be_billed)
            return self._read_choice(data["choices"][0], bill)
        except MALFORMED:
            problem = f"The reply is not one of model.api={self.settings.api}: {self._quote(self.content)}"
            return Failure(TransientError(problem), bill)

    def _read_bill(self, data: Json) -> Bill:
        return read_bill(data, self.body.get("service_tier"))

    def _read_choice(self, choice: Json, bill: Bill) -> Completion | Failure:
        """Reads a reply in chat-completions form, according to how it ended."""
        message = choice.get("message") or {}
        ending = _normal_ending(choice.get("finish_reason"))
        content = message.get("content") or ""
        thinking = message.get("reasoning_content") or message.get("reasoning") or ""
        reply = Completion(valid_text(content), valid_text(thinking), ending=ending, **vars(bill))
        is_finished = ending in _FINISHED_ENDINGS or ending in map(_normal_ending, self.settings.endings)
        was_withheld = _lacks_its_message(choice) and (is_finished or ending == _NO_ENDING)
        if _FILTERED_ENDING.match(ending) or message.get("refusal") or was_withheld:
            return replace(reply, finish_reason="content_filter", refusal_category=choice.get("refusal_category"))
        if ending in _TRUNCATED_ENDINGS:
            return self._as_truncated(reply)
        if ending in _TOOL_CALL_ENDINGS or _UNREAD_CALL.search(ending) or (is_finished and message.get("tool_calls")):
            if "tools" not in self.body:
                return self._unasked_call_failure(bill)
            return _with_tool_calls(reply, message)
        if not is_finished:
            return self._broken_off_failure(ending, bill)
        if not (message and (content or thinking or bill.tokens)):
            return Failure(TransientError(f"{self.settings.label} sent neither a reply nor a count of tokens."), bill)
        if "tools" in self.body and content.strip():
            return replace(reply, state=message["state"])
        return reply

    def _as_truncated(self, reply: Completion) -> Completion:
        reply = replace(reply, finish_reason="length")
        if reply.hit_server_limit(self.body["max_tokens"]):
            return replace(reply, ending=WINDOW_FULL)
        return reply

    def _broken_off_failure(self, ending: str, bill: Bill) -> Failure:
        problem = f"{self.settings.label} broke off its reply with the ending {self._quote(ending)}."
        if ending not in _OUTAGE_ENDINGS:
            problem += f" If this server ends whole replies so, add 'model.endings=[{self._quote(ending)}]'."
        return Failure(TransientError(problem), bill)

    def _unasked_call_failure(self, bill: Bill) -> Failure:
        problem = (
            f"The server of {self.settings.label} took part of the reply for a tool call, though none was offered. "
            "Turn off its tool parser."
        )
        return Failure(TransientError(problem, is_costly=True), bill)

    def _read_error(self, status: int, content: str, bill: Bill, *, may_be_billed: bool) -> Completion | Failure:
        """Reads an error. One that is the model's own doing counts as an empty reply, and is scored."""
        words = error_words(content)
        if _UNREAD_CALL.search(words):
            if "tools" not in self.body:
                return self._unasked_call_failure(bill)
            return Completion("", finish_reason="tool_call", ending="unread_call", **vars(bill))
        if bill.is_known:
            bill_due = bill
        elif may_be_billed:
            bill_due = UNKNOWN
        else:
            bill_due = FREE
        if status in _REQUEST_REJECTED:
            if _CONTENT_REFUSED.search(words):
                return Completion("", finish_reason="content_filter", ending=BLOCKED, **vars(bill_due))
            if _OUT_OF_TOKENS.search(words):
                return Completion("", finish_reason="length", ending="length", **vars(bill))
        fault = Fault(self.settings, self.secrets, self.body, status, content, self.retry_after, self.setup_works)
        return Failure(fault.exception(), bill_due)

    def _quote(self, text: str) -> str:
        return quoted(text, self.secrets)


def _normal_ending(finish_reason: object) -> str:
    return str(finish_reason or _NO_ENDING).lower()


def _lacks_its_message(choice: Json) -> bool:
    """Returns whether it is a chat choice with no message, and not a choice of some other API or of a stream."""
    is_a_choice = "index" in choice or "finish_reason" in choice
    has_other_form = "text" in choice or "delta" in choice
    return not choice.get("message") and is_a_choice and not has_other_form


def _status_of(error: Any) -> int:
    """Returns the HTTP status that an error inside a 200 stands for."""
    if not isinstance(error, dict):
        return _BAD_GATEWAY
    code = error.get("code")
    if isinstance(code, int):
        return code
    names = f"{code} {error.get('type')}"
    for status, pattern in _STATUS_BY_ERROR_NAME.items():
        if pattern.search(names):
            return status
    return _BAD_GATEWAY


def _with_tool_calls(reply: Completion, message: Json) -> Completion:
    calls = tuple(_tool_call(call) for call in message.get("tool_calls") or ())
    state = message["state"] if calls else None
    return replace(reply, finish_reason="tool_call", tool_calls=calls, state=state)


def _tool_call(call: Json) -> ToolCall:
    function = call["function"]
    return ToolCall(str(call["id"]), valid_text(function["name"] or "unnamed"), arguments_of(function["arguments"]))
