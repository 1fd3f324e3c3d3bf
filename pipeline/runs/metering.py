"""Letting DSPy modules call the run's model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy
from dspy.dsp.utils.settings import main_thread_config

from thinkrun.modules.adapter import PlainAdapter

from ..models.client import Client
from ..models.lm import MeteredLM


def _optimizers_trace() -> list[Any] | None:
    """DSPy's global trace would keep every call of a run in memory. An optimizer sets one of its own."""
    trace: list[Any] | None = dspy.settings.trace
    return None if trace is main_thread_config["trace"] else trace


@contextmanager
def metered(client: Client, seed: int) -> Iterator[None]:
    """An outage inside the block is raised at its end, even if a module swallowed it."""
    lm = MeteredLM(client, seed)
    try:
        # DSPy's context does not reach worker threads, so each enters its own.
        with dspy.context(lm=lm, adapter=PlainAdapter(), trace=_optimizers_trace()):
            yield
    finally:
        if lm.outages:
            raise lm.outages[0]
