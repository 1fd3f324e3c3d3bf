"""The record of how an answer came about: every model call and every program."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

import dspy
from dspy.lm15 import Request, Response
from dspy.utils.callback import BaseCallback

from .messages import chat_calls, chat_messages, reply_and_thinking

if TYPE_CHECKING:
    from .sandbox import Execution


@dataclass(frozen=True, kw_only=True)
class Call:
    """One model call. For a cached reply, tokens and seconds are those of the original call; None is unknown.

    `cached` is of our cache, and `cached_tokens` of the provider's. `charge` is set if the tokens do not tell the bill.
    """

    kind: Literal["call"] = "call"
    stage: str
    started: float
    seconds: float
    messages: list[dict[str, Any]]
    reply: str
    thinking: str
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    truncated: bool
    cached: bool
    model: str | None = None
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    charge: dict[str, float] | None = None
    refusal_category: str | None = None


@dataclass(frozen=True, kw_only=True)
class ProgramRun:
    """One program in the sandbox."""

    kind: Literal["program"] = "program"
    started: float
    seconds: float
    code: str
    output: str
    value: str | None
    failure: str | None
    error: str | None

    @classmethod
    def of(cls, code: str, execution: "Execution", started: float) -> Self:
        return cls(
            started=started,
            seconds=time.time() - started,
            code=code,
            output=execution.output,
            value=execution.value,
            failure=execution.failure,
            error=execution.error,
        )


Step = Call | ProgramRun


@dataclass(eq=False)
class _Recorder(BaseCallback):
    """A DSPy callback, so that it sees calls from any module, adapter and LM."""

    listener: Callable[[Step], None]
    pending: dict[str, tuple[str, Any, float]] = field(default_factory=dict)

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self.pending[call_id] = (current_stage(), inputs["prompt"], time.time())

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        stage, request, started = self.pending.pop(call_id)
        if isinstance(request, Request) and isinstance(outputs, Response):
            self.listener(_call(stage, request, outputs, started))


@contextmanager
def recording(listener: Callable[[Step], None]) -> Iterator[None]:
    """Hand each step inside this block to `listener` as it ends. Blocks may nest."""
    with dspy.context(callbacks=[*dspy.settings.callbacks, _Recorder(listener)]):
        yield


def record(step: Step) -> None:
    for callback in dspy.settings.callbacks:
        if isinstance(callback, _Recorder):
            callback.listener(step)


def current_predictor() -> dspy.Predict | None:
    caller = (dspy.settings.caller_modules or [None])[-1]
    return caller if isinstance(caller, dspy.Predict) else None


def current_stage() -> str:
    return "model" if (predictor := current_predictor()) is None else stage_name(predictor)


def stage_name(predictor: dspy.Predict) -> str:
    return str(getattr(predictor, "name", None) or "_".join(predictor.signature.output_fields))


def _call(stage: str, request: Request, response: Response, started: float) -> Call:
    reply, thinking = reply_and_thinking(response)
    meter = (response.provider_data or {}).get("thinkrun", {})
    return Call(
        stage=stage,
        started=started,
        seconds=meter.get("seconds", time.time() - started),
        messages=chat_messages(request, whole=False),
        reply=reply,
        thinking=thinking,
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        reasoning_tokens=response.usage.reasoning_tokens,
        truncated=response.finish_reason == "length",
        cached=meter.get("cached", False),
        model=response.model,
        tool_calls=chat_calls(response.message),
        cached_tokens=response.usage.cache_read_tokens or 0,
        cache_write_tokens=response.usage.cache_write_tokens or 0,
        charge=meter.get("charge"),
        refusal_category=meter.get("refusal_category"),
    )
