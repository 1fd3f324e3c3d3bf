"""Letting DSPy modules call the run's model."""

from collections.abc import Iterator
from contextlib import contextmanager

import dspy

from thinkrun.modules.adapter import PlainAdapter

from ..models.client import Client
from ..models.lm import MeteredLM


@contextmanager
def metered(client: Client, seed: int) -> Iterator[None]:
    """An outage inside the block is raised at its end, even if a module swallowed it."""
    lm = MeteredLM(client, seed)
    try:
        # DSPy's context does not reach worker threads, so each enters its own.
        with dspy.context(lm=lm, adapter=PlainAdapter(), trace=None):
            yield
    finally:
        if lm.outages:
            raise lm.outages[0]
