"""Turns a result into an MLflow trace: a root span, and one span for each call and each program."""

import json
import re
from typing import Any

from mlflow.entities import Span

from ..records import Result, StoredCall, StoredProgram
from ..records.usage import Charge, Usage
from ..storage import digest
from ..store.stored import StoredRun

_ROOT = 0  # the number of the root span; the steps follow from 1
_MAX_NAME_CHARACTERS = 200
_SHORTEST_FENCE = 3


_MARKDOWN_SYNTAX = re.compile(
    r"""
      [*`~]                                 # emphasis, code or a strike-through
    | (?<![^\W_])_                          # an underscore that follows no letter or digit
    | \\\W                                  # an escape, as in \{
    | <\S                                   # an HTML tag
    | \]\(                                  # a link
    | &\w+;                                 # an HTML entity
    | .\n.                                  # a single line break, which would become a space
    | ^\s*(?:[#>|]|(?:[-+]|\d+[.)])\s)      # a heading, a quotation, a table or a list
    | ^[ ]{4}                               # an indented block
    """,
    re.MULTILINE | re.VERBOSE,
)


def trace_id(namespace: str, result: Result) -> str:
    """Returns the id of a result's trace.

    It is the same on every attempt, so that sending a trace twice stores it once. A provisional result has its own.
    """
    identity: list[object] = [namespace, result.id]
    if result.provisional:
        identity.append(result.started)
    return f"tr-{digest(identity)[:32]}"


def spans_of(result: Result, namespace: str, run: StoredRun) -> list[Span]:
    """Returns the spans of a result's trace, the root first."""
    trace = trace_id(namespace, result)
    name = result.id[:_MAX_NAME_CHARACTERS]
    attributes = _root_attributes(result, run)
    spans = [_span(trace, _ROOT, name, result.started, result.seconds, attributes, result.failure)]
    for number, step in enumerate(result.steps, start=_ROOT + 1):
        if step["kind"] == "call":
            seconds = 0 if step["cached"] else step["seconds"]
            span = _span(trace, number, step["stage"], step["started"], seconds, _call_attributes(step, run))
        else:
            attributes = _program_attributes(step)
            span = _span(trace, number, "run program", step["started"], step["seconds"], attributes, step["failure"])
        spans.append(span)
    return spans


def _root_attributes(result: Result, run: StoredRun) -> dict[str, Any]:
    question = result.question
    # A fence's lines do not wrap, so prose gets one only where its products would be misread.
    if question.count("*") > 1:
        question = _verbatim(question)
    outputs = {name: _verbatim(getattr(result, name)) for name in ("answer", "gold", "score", "failure")}
    attributes = {
        "mlflow.spanType": "CHAIN",
        "mlflow.spanInputs": {"question": question},
        "mlflow.spanOutputs": outputs,
    }
    tags = {
        "mlflow.traceName": result.id[:_MAX_NAME_CHARACTERS],
        "id": result.id,
        "score": None if result.score is None else json.dumps(result.score),  # as the outputs show it
        "failure": result.failure,
        "seed": run.params["seed"],
    }
    for name, value in tags.items():
        if value:
            attributes[f"mlflow.traceTag.{name}"] = value
    return attributes


def _call_attributes(call: StoredCall, run: StoredRun) -> dict[str, Any]:
    stage = call["stage"]
    attributes = {
        "mlflow.spanType": "CHAT_MODEL",
        "mlflow.message.format": "openai",
        "mlflow.spanInputs": {"messages": call["messages"]},
        "mlflow.spanOutputs": {"choices": [_openai_choice(call)]},
        "model": run.params.get(f"stages.{stage}", run.params["model"]),
        "cached": call["cached"],
    }
    if token_usage := _token_usage(call):
        attributes["mlflow.chat.tokenUsage"] = token_usage
    if costs := _costs(call, run):
        attributes["mlflow.llm.cost"] = costs
    return attributes


def _openai_choice(call: StoredCall) -> dict[str, Any]:
    """Returns the reply as a choice of OpenAI's chat format, which MLflow draws as a conversation."""
    message: dict[str, Any] = {"role": "assistant", "content": call["reply"]}
    if call["thinking"]:
        message["reasoning"] = call["thinking"]
    if call.get("tool_calls"):
        message["tool_calls"] = call["tool_calls"]

    if call["truncated"]:
        finish_reason = "length"
    elif "tool_calls" in message:
        finish_reason = "tool_calls"
    else:
        finish_reason = "stop"
    return {"index": 0, "message": message, "finish_reason": finish_reason}


def _token_usage(call: StoredCall) -> dict[str, int] | None:
    """Returns the call's token counts under MLflow's names, or None if the provider gave none."""
    input_tokens = call["input_tokens"]
    output_tokens = call["output_tokens"]
    if input_tokens is None or output_tokens is None:
        return None
    usage = {"input_tokens": input_tokens, "output_tokens": output_tokens, "total_tokens": input_tokens + output_tokens}
    if cached_tokens := call.get("cached_tokens"):
        usage["cache_read_input_tokens"] = cached_tokens
    if cache_write_tokens := call.get("cache_write_tokens"):
        usage["cache_creation_input_tokens"] = cache_write_tokens
    return usage


def _costs(call: StoredCall, run: StoredRun) -> dict[str, float] | None:
    """Returns the call's cost in dollars under MLflow's names, or None if it is unknown."""
    usage = Usage.model_validate(call)
    price = run.state.prices.of(call["stage"])
    total = usage.dollars(price)
    if total is None:
        return None
    charge = usage.charged or Charge()
    if charge.dollars:
        # An amount that was given in dollars cannot be split into input and output.
        return {"total_cost": total}
    output_cost = Charge(output=charge.output).at(price) or 0.0
    return {"input_cost": total - output_cost, "output_cost": output_cost, "total_cost": total}


def _program_attributes(step: StoredProgram) -> dict[str, Any]:
    return {
        "mlflow.spanType": "TOOL",
        "mlflow.spanInputs": {"code": _verbatim(step["code"], "python")},
        "mlflow.spanOutputs": {name: _verbatim(step[name]) for name in ("value", "output", "error") if step[name]},
    }


def _verbatim(value: Any, language: str = "text") -> Any:
    """Puts a string in a code fence if Markdown could change it, and returns any other value as it is.

    MLflow shows a string as Markdown, in which 2*n*n reads 2nn.
    """
    if not (isinstance(value, str) and _MARKDOWN_SYNTAX.search(value)):
        return value
    most_backticks = max((len(backticks) for backticks in re.findall("`+", value)), default=0)
    fence = "`" * max(_SHORTEST_FENCE, most_backticks + 1)
    return f"{fence}{language}\n{value}\n{fence}"


def _span(
    trace: str,
    number: int,
    name: str,
    started: float,
    seconds: float,
    attributes: dict[str, Any],
    failure: str | None = None,
) -> Span:
    """Returns the span that has this number in the trace. Every span but the root is a child of the root."""
    attributes = {"mlflow.traceRequestId": trace, **attributes}
    return Span.from_dict(
        {
            "trace_id": trace,
            "span_id": _span_id(trace, number),
            "parent_span_id": None if number == _ROOT else _span_id(trace, _ROOT),
            "name": name,
            "start_time_unix_nano": int(started * 1e9),
            "end_time_unix_nano": int((started + seconds) * 1e9),
            "status": {"code": "STATUS_CODE_ERROR" if failure else "STATUS_CODE_OK", "message": failure or ""},
            "attributes": {key: json.dumps(value, ensure_ascii=False) for key, value in attributes.items()},
        }
    )


def _span_id(trace: str, number: int) -> str:
    return digest([trace, number])[:16]
