"""A result as an MLflow trace: a root span, and one span for each call and program."""

import json
import re
from typing import Any

from mlflow.entities import Span

from ..records import Result, Summary
from ..records.usage import Charge, Usage
from ..storage import digest

_MARKDOWN = re.compile(
    r"[*`~]|(?<![^\W_])_|\\\W|<\S|\]\(|&\w+;|.\n.|^\s*(?:[#>|]|(?:[-+]|\d+[.)])\s)|^ {4}", re.MULTILINE
)
_CACHE_COUNTS = {"cache_read_input_tokens": "cached_tokens", "cache_creation_input_tokens": "cache_write_tokens"}


def trace_id(owner: str, row: Result) -> str:
    """The same on every attempt, so that sending a trace twice stores it once. A provisional row has its own."""
    attempt = [row.started] if row.provisional else []
    return f"tr-{digest([owner, row.id, *attempt])[:32]}"


def spans_of(row: Result, owner: str, about: Summary) -> list[Span]:
    trace = trace_id(owner, row)
    tags = {
        "mlflow.traceName": row.id[:200],
        "id": row.id,
        "score": None if row.score is None else json.dumps(row.score),  # as the outputs show it
        "failure": row.failure,
        "seed": about.params["seed"],
    }
    attributes = {
        "mlflow.spanType": "CHAIN",
        # A fence's lines do not wrap, so prose gets one only where its products would be misread.
        "mlflow.spanInputs": {"question": _verbatim(row.question) if row.question.count("*") > 1 else row.question},
        "mlflow.spanOutputs": {name: _verbatim(getattr(row, name)) for name in ("answer", "gold", "score", "failure")},
        **{f"mlflow.traceTag.{name}": value for name, value in tags.items() if value},
    }
    spans = [_span(trace, 0, row.id[:200], row.started, row.seconds, attributes, row.failure)]
    for number, step in enumerate(row.steps, start=1):
        if step["kind"] == "call":
            seconds = 0 if step["cached"] else step["seconds"]
            spans.append(_span(trace, number, step["stage"], step["started"], seconds, _call(step, about)))
        else:
            spans.append(
                _span(trace, number, "run program", step["started"], step["seconds"], _program(step), step["failure"])
            )
    return spans


def _call(step: dict[str, Any], about: Summary) -> dict[str, Any]:
    message = {"role": "assistant", "content": step["reply"]} | (
        {"reasoning": step["thinking"]} if step["thinking"] else {}
    )
    message |= {"tool_calls": step["tool_calls"]} if step.get("tool_calls") else {}
    ending = "length" if step["truncated"] else "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "message": message, "finish_reason": ending}
    attributes = {
        "mlflow.spanType": "CHAT_MODEL",
        "mlflow.message.format": "openai",
        "mlflow.spanInputs": {"messages": step["messages"]},
        "mlflow.spanOutputs": {"choices": [choice]},
        "model": about.params.get(f"stages.{step['stage']}", about.params["model"]),
        "cached": step["cached"],
    }
    read, written = step["input_tokens"], step["output_tokens"]
    if read is not None and written is not None:
        attributes["mlflow.chat.tokenUsage"] = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
            **{name: step[own] for name, own in _CACHE_COUNTS.items() if step.get(own)},
        }
    used, price = Usage.model_validate(step), about.prices.of(step["stage"])
    if (cost := used.dollars(price)) is not None:
        charge = used.charged or Charge()
        output = Charge(output=charge.output).at(price) or 0.0
        parts = {} if charge.dollars else {"input_cost": cost - output, "output_cost": output}
        attributes["mlflow.llm.cost"] = parts | {"total_cost": cost}
    return attributes


def _program(step: dict[str, Any]) -> dict[str, Any]:
    return {
        "mlflow.spanType": "TOOL",
        "mlflow.spanInputs": {"code": _verbatim(step["code"], "python")},
        "mlflow.spanOutputs": {name: _verbatim(step[name]) for name in ("value", "output", "error") if step[name]},
    }


def _verbatim(value: Any, language: str = "text") -> Any:
    """MLflow shows a string as Markdown, in which 2*n*n reads 2nn. So any that this could change goes in a fence."""
    if not (isinstance(value, str) and _MARKDOWN.search(value)):
        return value
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", value))])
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
    return Span.from_dict(
        {
            "trace_id": trace,
            "span_id": digest([trace, number])[:16],
            "parent_span_id": digest([trace, 0])[:16] if number else None,
            "name": name,
            "start_time_unix_nano": int(started * 1e9),
            "end_time_unix_nano": int((started + seconds) * 1e9),
            "status": {"code": "STATUS_CODE_ERROR" if failure else "STATUS_CODE_OK", "message": failure or ""},
            "attributes": {
                key: json.dumps(value, ensure_ascii=False)
                for key, value in {"mlflow.traceRequestId": trace, **attributes}.items()
            },
        }
    )
