"""Reasoning strategies as DSPy modules. The names listed here are the public interface.

Call a strategy with a question or a `Problem`, and it returns a `Solution`. Counts of calls are for one problem.
Wherever they occur, `sandbox` limits the programs, and is `Sandbox()` by default; `examples` shows each stage short
worked examples; and `first_block` runs a reply's first program, and not the one that it ends on.
"""

from .agreement import agree
from .baselines.buffer import BufferOfThoughts
from .baselines.codeact import CodeAct
from .baselines.cot import CoT
from .baselines.cumulative import CumulativeClaims, CumulativeReasoning
from .baselines.direct import Direct
from .baselines.macm import MACM
from .baselines.pot import PoT
from .baselines.retries import PoTRetries
from .baselines.voting import SelfConsistency
from .cascade import Cascade
from .iipc.iipc import IIPC
from .ipp.ipp import IPP
from .ipp.planners import GreedyPlanner, OptimalPlanner, RandomPlanner
from .ipp.policy import Policy
from .ipp.two_step import TwoStepCoT
from .pips.pips import PIPS
from .pips.switch import Switch
from .problem import Problem, Program, Solution
from .sandbox import Execution, Sandbox, SandboxError
from .stage import Reply, Stage
from .steering.combined import CodeTextSum, SelfEstimate
from .steering.interpreter import CodeInterpreter, CodeInterpreterPlus, PythonTool
from .steering.prompted import AllCode, AllCodeCoT, AllText, AutoGenConcat, AutoGenSystem, OnlyQuestion
from .strategy import Learner, Strategy

__all__ = [
    "IIPC",
    "IPP",
    "MACM",
    "PIPS",
    "AllCode",
    "AllCodeCoT",
    "AllText",
    "AutoGenConcat",
    "AutoGenSystem",
    "BufferOfThoughts",
    "Cascade",
    "CoT",
    "CodeAct",
    "CodeInterpreter",
    "CodeInterpreterPlus",
    "CodeTextSum",
    "CumulativeClaims",
    "CumulativeReasoning",
    "Direct",
    "Execution",
    "GreedyPlanner",
    "Learner",
    "OnlyQuestion",
    "OptimalPlanner",
    "PoT",
    "PoTRetries",
    "Policy",
    "Problem",
    "Program",
    "PythonTool",
    "RandomPlanner",
    "Reply",
    "Sandbox",
    "SandboxError",
    "SelfConsistency",
    "SelfEstimate",
    "Solution",
    "Stage",
    "Strategy",
    "Switch",
    "TwoStepCoT",
    "agree",
]
