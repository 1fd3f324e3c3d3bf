"""The record of how an answer came about: every model call and every program."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict

import dspy
from dspy.lm15 import Request, Response
from dspy.utils.callback import BaseCallback

from .messages import chat_calls, chat_messages, reply_and_thinking
from .tokens import Tokens

if TYPE_CHECKING:
    from .sandbox import Execution


def _current_branch() -> list[str]:
    return list(dspy.settings.get("branch", []))


@contextmanager
def in_branch(name: str) -> Iterator[None]:
    """Marks the steps in the block as one of several branches that run at the same time. Branches may nest."""
    with dspy.context(branch=[*_current_branch(), name]):
        yield


@dataclass(frozen=True, kw_only=True)
class Call(Tokens):
    """One model call. For a cached reply, the tokens and seconds are those of the original call.

    Attributes:
        cached: Whether the reply came from thinkrun's cache. `cached_tokens` is about the provider's.
        batched: Whether the reply was fetched in a batch. Its `seconds` are then 0, since no provider tells them.
        charge: What was billed, if the token counts do not tell.
        refusal_category: The policy under which the provider refused, if it names one.
        cache_key: The key of the reply in thinkrun's cache. None if the call went through another LM.
        branch: The names of the parallel branches that it is in, the outermost first.
    """

    kind: Literal["call"] = "call"
    stage: str
    started: float
    seconds: float
    messages: list[dict[str, Any]]
    reply: str
    thinking: str
    truncated: bool
    cached: bool
    batched: bool = False
    model: str | None = None
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    charge: dict[str, float] | None = None
    refusal_category: str | None = None
    cache_key: str | None = None
    branch: list[str] = field(default_factory=_current_branch)


@dataclass(frozen=True, kw_only=True)
class ProgramRun:
    """One program in the sandbox. Its `branch` is like that of a `Call`."""

    kind: Literal["program"] = "program"
    started: float
    seconds: float
    code: str
    output: str
    value: str | None
    failure: str | None
    error: str | None
    branch: list[str] = field(default_factory=_current_branch)

    @classmethod
    def of(cls, code: str, execution: "Execution", started: float) -> Self:
        """Returns the step for a program that has just ended."""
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


class CallDetails(TypedDict, total=False):
    """The fields of a `Call` that only thinkrun's own LM knows. It adds them to a response's `provider_data`."""

    cached: bool
    batched: bool
    seconds: float
    charge: dict[str, float] | None
    refusal_category: str | None
    cache_key: str


@dataclass(eq=False)
class _Recorder(BaseCallback):
    """Hands each model call to a listener. As a DSPy callback, it sees calls from any module, adapter and LM.

    Attributes:
        pending: The stage, request and start time of each call in flight, by DSPy's id for the call.
    """

    listener: Callable[[Step], None]
    pending: dict[str, tuple[str, Any, float]] = field(default_factory=dict)

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self.pending[call_id] = (current_stage(), inputs["prompt"], time.time())

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        stage, request, started = self.pending.pop(call_id)
        if isinstance(request, Request) and isinstance(outputs, Response):
            self.listener(_call_step(stage, request, outputs, started))


@contextmanager
def recording(listener: Callable[[Step], None]) -> Iterator[None]:
    """Hands each step inside this block to `listener` as it ends. Blocks may nest."""
    with dspy.context(callbacks=[*dspy.settings.callbacks, _Recorder(listener)]):
        yield


def record(step: Step) -> None:
    """Hands a step to the listener of every enclosing `recording` block."""
    for callback in dspy.settings.callbacks:
        if isinstance(callback, _Recorder):
            callback.listener(step)


def current_predictor() -> dspy.Predict | None:
    """Returns the innermost DSPy module that is running, if it is a predictor."""
    callers = dspy.settings.caller_modules
    if callers and isinstance(callers[-1], dspy.Predict):
        return callers[-1]
    return None


def current_stage() -> str:
    """Returns the name of the stage that is running, or "model" for a call that no predictor makes."""
    predictor = current_predictor()
    name = "model" if predictor is None else stage_name(predictor)
    return f"{dspy.settings.get('stage_prefix', '')}{name}"


@contextmanager
def stages_prefixed(prefix: str) -> Iterator[None]:
    """Puts a prefix before the name of each stage that runs in the block, so that equal names can be told apart."""
    with dspy.context(stage_prefix=prefix):
        yield


def stage_name(predictor: dspy.Predict) -> str:
    """Returns a stage's name. A plain DSPy predictor has none, and is named for its output fields."""
    return str(getattr(predictor, "name", None) or "_".join(predictor.signature.output_fields))


def _call_step(stage: str, request: Request, response: Response, started: float) -> Call:
    reply, thinking = reply_and_thinking(response)
    details: CallDetails = (response.provider_data or {}).get("thinkrun", {})
    return Call(
        stage=stage,
        started=started,
        seconds=details.get("seconds", time.time() - started),
        messages=chat_messages(request, for_storage=True),
        reply=reply,
        thinking=thinking,
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        reasoning_tokens=response.usage.reasoning_tokens,
        cached_tokens=response.usage.cache_read_tokens or 0,
        cache_write_tokens=response.usage.cache_write_tokens or 0,
        truncated=response.finish_reason == "length",
        cached=details.get("cached", False),
        batched=details.get("batched", False),
        model=response.model,
        tool_calls=chat_calls(response.message),
        charge=details.get("charge"),
        refusal_category=details.get("refusal_category"),
        cache_key=details.get("cache_key"),
    )
