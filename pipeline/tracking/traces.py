"""Turns a result into an MLflow trace: a root span, and one span for each call and each program."""

import json
from dataclasses import dataclass
from typing import Any

from mlflow.entities import Span

from ..records import Result, StoredCall, StoredProgram, steps_to_show
from ..records.usage import Charge, Usage, nearest_stage
from ..storage import digest
from ..store.stored import StoredRun
from .markdown import as_message, verbatim
from .views import NAME_SEPARATOR

_ROOT = 0  # the number of the root span; the steps follow from 1
_MAX_ID_CHARACTERS = 200  # in a name


@dataclass(frozen=True)
class Source:
    """The run that some traces are of.

    Attributes:
        name: The name of its MLflow run.
        namespace: What the ids of its traces are made from, with those of the instances.
        repeat: Which of its repeats it is, from 0.
    """

    run: StoredRun
    name: str
    namespace: str
    repeat: int


def trace_id(namespace: str, result: Result) -> str:
    """Returns the id of a result's trace.

    It is the same on every attempt, so that sending a trace twice stores it once. A provisional result has its own.
    """
    identity: list[object] = [namespace, result.id]
    if result.provisional:
        identity.append(result.started)
    return f"tr-{digest(identity)[:32]}"


def spans_of(result: Result, source: Source) -> list[Span]:
    """Returns the spans of a result's trace, the root first."""
    trace = trace_id(source.namespace, result)
    name = result.id[:_MAX_ID_CHARACTERS] + NAME_SEPARATOR + source.name
    attributes = _root_attributes(result, source) | {"mlflow.traceTag.mlflow.traceName": name}
    spans = [_span(trace, _ROOT, name, result.started, result.seconds, attributes, result.failure)]
    for number, step in enumerate(steps_to_show(result.steps), start=_ROOT + 1):
        branch = {"branch": " / ".join(step["branch"])} if step.get("branch") else {}
        if step["kind"] == "call":
            seconds = 0 if step["cached"] else step["seconds"]
            attributes = _call_attributes(step, source.run) | branch
            span = _span(trace, number, step["stage"], step["started"], seconds, attributes)
        else:
            attributes = _program_attributes(step) | branch
            span = _span(trace, number, "run program", step["started"], step["seconds"], attributes, step["failure"])
        spans.append(span)
    return spans


def _root_attributes(result: Result, source: Source) -> dict[str, Any]:
    attributes = {
        "mlflow.spanType": "CHAIN",
        "mlflow.spanInputs": _root_inputs(result, source.repeat),
        "mlflow.spanOutputs": _root_outputs(result),
    }
    tags = {
        "id": result.id,
        "run": source.run.folder.name,
        **{name: source.run.params[name] for name in ("strategy", "model", "seed")},
        "score": None if result.score is None else json.dumps(result.score),  # as the outputs show it
        "failure": result.failure,
    }
    for name, value in tags.items():
        if value:
            attributes[f"mlflow.traceTag.{name}"] = value
    return attributes


def _root_inputs(result: Result, repeat: int) -> dict[str, Any]:
    # MLflow pairs the traces of two runs by the first 1,000 characters of these, so the id comes first.
    inputs: dict[str, Any] = {"id": verbatim(result.id)}
    if repeat:
        inputs["repeat"] = repeat
    inputs["question"] = verbatim(result.question)
    if result.files:
        inputs["files"] = verbatim(", ".join(dict.fromkeys(file.name for file in result.files)))
    return inputs


def _root_outputs(result: Result) -> dict[str, Any]:
    outputs = {name: getattr(result, name) for name in ("answer", "gold", "score", "failure")}
    outputs |= {name: getattr(result, name) for name in ("unsure", "judgement", "saw_part") if getattr(result, name)}
    return {name: verbatim(value) if isinstance(value, str) else value for name, value in outputs.items()}


def _call_attributes(call: StoredCall, run: StoredRun) -> dict[str, Any]:
    attributes = {
        "mlflow.spanType": "CHAT_MODEL",
        "mlflow.message.format": "openai",
        "mlflow.spanInputs": {"messages": [_shown_message(message) for message in call["messages"]]},
        "mlflow.spanOutputs": {"choices": [_openai_choice(call)]},
        "model": _model_of(call["stage"], run),
        "cached": call["cached"],
    }
    if token_usage := _token_usage(call):
        attributes["mlflow.chat.tokenUsage"] = token_usage
    if costs := _costs(call, run):
        attributes["mlflow.llm.cost"] = costs
    return attributes


def _shown_message(message: dict[str, Any]) -> dict[str, Any]:
    # With its call's id, a tool's result is Markdown in one view and plain text in another, and no form suits both.
    shown = {key: value for key, value in message.items() if key != "tool_call_id"}
    return shown | {"content": as_message(message["content"] or "")}


def _model_of(stage: str, run: StoredRun) -> str:
    """Returns the model of a stage, or of the step of a cascade that it is in."""
    own_models = {key.removeprefix("stages."): value for key, value in run.params.items() if key.startswith("stages.")}
    # The label of a cascade's model names those of all its steps.
    usual = run.params["model.name" if run.spec.is_fitted_cascade else "model"]
    return own_models.get(nearest_stage(stage, own_models), usual)


def _openai_choice(call: StoredCall) -> dict[str, Any]:
    """Returns the reply as a choice of OpenAI's chat format, which MLflow draws as a conversation."""
    message: dict[str, Any] = {"role": "assistant", "content": as_message(call["reply"])}
    if call["thinking"]:
        message["reasoning"] = verbatim(call["thinking"])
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
    outputs = {"value": step["value"], "output": step["output"], "error": step["error"]}
    return {
        "mlflow.spanType": "TOOL",
        "mlflow.spanInputs": {"code": verbatim(step["code"], "python")},
        "mlflow.spanOutputs": {name: verbatim(text) for name, text in outputs.items() if text},
    }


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
