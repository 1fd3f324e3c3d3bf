"""Lets DSPy modules call the run's model, and no other."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import dspy
from dspy.dsp.utils.settings import main_thread_config
from dspy.utils.callback import BaseCallback

from thinkrun.modules.adapter import PlainAdapter

from ..errors import Halt, SetupError
from ..models.client import ModelClient
from ..models.lm import MeteredLM

# DSPy imports these only when they are first named, which its callbacks do in the first call.
_LAZY_PARTS_OF_DSPY = ("Evaluate", "Tool", "Embedder", "CodeInterpreter", "BootstrapFewShot", "Image")
_loading = threading.Lock()


def own_lm_refusal(lm: dspy.BaseLM) -> str:
    """Returns the message for a user whose code would call a model of its own."""
    return (
        f"Your code has a dspy.LM of its own ({lm.model}), whose calls would be outside the cost and max_cost. "
        "Remove it, so that the run's model answers. For other sampling, use dspy.settings.lm.copy(temperature=...)."
    )


class _UnmeteredCall(BaseException):
    """Stops a call to a model other than the run's.

    It is no Exception, since DSPy logs a callback's Exception and makes the call all the same.
    """


@dataclass(eq=False)
class _ModelGuard(BaseCallback):
    """A DSPy callback that stops any call to a model other than the run's.

    Attributes:
        refusal: The error to report, once it has stopped a call.
    """

    refusal: Halt | None = None

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if not isinstance(instance, MeteredLM):
            self.refusal = SetupError(own_lm_refusal(instance))
            raise _UnmeteredCall


@contextmanager
def _no_other_model() -> Iterator[None]:
    """Stops any call in the block that would bypass the model client, and then raises SetupError at the block's end."""
    guard = _ModelGuard()
    try:
        with dspy.context(callbacks=[guard, *dspy.settings.callbacks]):
            yield
    finally:
        if guard.refusal:
            raise guard.refusal from None


def grading(client: ModelClient) -> AbstractContextManager[None]:
    """Returns the context in which to run a grader, which may call a model of its own.

    That model is no part of the run's cost, so it is refused only under a cap that the user has set.
    """
    if client.cap and not client.cap.is_default:
        return _no_other_model()
    other_callbacks = [callback for callback in dspy.settings.callbacks if not isinstance(callback, _ModelGuard)]
    return dspy.context(callbacks=other_callbacks)  # type: ignore[no-any-return]


def _optimizers_trace() -> list[Any] | None:
    """Returns the trace that a running optimizer has set, or else None, which turns tracing off.

    DSPy's global trace would keep every call of a run in memory.
    """
    trace: list[Any] | None = dspy.settings.trace
    return None if trace is main_thread_config["trace"] else trace


@contextmanager
def metered(client: ModelClient, seed: int, question: str | None = None) -> Iterator[MeteredLM]:
    """Sends every DSPy call in the block through the model client.

    An outage inside the block is raised at its end, even if a module swallowed it.
    """
    # The other threads wait here meanwhile. Among busy threads, the imports would take many times as long.
    with _loading:
        _load_dspy()
    lm = MeteredLM(client, seed, question)
    try:
        # DSPy's context does not reach worker threads, so each enters its own.
        with _no_other_model(), dspy.context(lm=lm, adapter=PlainAdapter(), trace=_optimizers_trace()):
            yield lm
    finally:
        if lm.outages:
            raise lm.outages[0]


@cache
def _load_dspy() -> None:
    for name in _LAZY_PARTS_OF_DSPY:
        getattr(dspy, name)
