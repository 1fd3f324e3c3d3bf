"""Reasoning strategies as DSPy modules. The names listed here are the public interface."""

from .baselines.cot import CoT
from .baselines.pot import PoT
from .iipc.iipc import IIPC
from .pips.pips import PIPS
from .pips.switch import Switch
from .problem import Problem, Program, Solution
from .sandbox import Execution, Sandbox, SandboxError
from .stage import Reply, Stage
from .strategy import Learner, Strategy

__all__ = [
    "IIPC",
    "PIPS",
    "CoT",
    "Execution",
    "Learner",
    "PoT",
    "Problem",
    "Program",
    "Reply",
    "Sandbox",
    "SandboxError",
    "Solution",
    "Stage",
    "Strategy",
    "Switch",
]
