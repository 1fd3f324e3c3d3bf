"""Reasoning strategies as DSPy modules. The names listed here are the public interface."""

from .baselines.cot import CoT
from .baselines.pot import PoT
from .iipc.iipc import IIPC
from .problem import Problem, Program, Solution
from .sandbox import Execution, Sandbox, SandboxError
from .stage import Reply, Stage
from .strategy import Strategy

__all__ = [
    "IIPC",
    "CoT",
    "Execution",
    "PoT",
    "Problem",
    "Program",
    "Reply",
    "Sandbox",
    "SandboxError",
    "Solution",
    "Stage",
    "Strategy",
]
