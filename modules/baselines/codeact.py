"""CodeAct: every action is Python, in an interpreter that keeps its state."""

from ..sandbox import Sandbox
from ..steering.interpreter import CodeInterpreter
from ..steering.signatures import Bare


class Act(Bare):
    r"""Solve the problem in steps. In each reply, think briefly and then act by ending with one ```python block; the
    next message gives what it printed. Variables persist between steps. You have the standard library, numpy, scipy
    and sympy, and no network. Once the output has shown you the answer, reply with no code and put it in \boxed{}."""


class ActWithTool(Bare):
    r"""Solve the problem in steps. In each, think briefly and then act by calling the python tool. It has the standard
    library, numpy, scipy and sympy, and no network. Once its output has shown you the answer, put that in \boxed{}."""


class CodeAct(CodeInterpreter):
    """CodeAct (arXiv 2402.01030) takes every action in Python. The arguments are those of `CodeInterpreter`."""

    prompt = Act
    asks_for_code = True
    reminder = "Act with one ```python block, or give the final answer in \\boxed{}."
    with_tool = (ActWithTool, "", "Call the python tool, or give the final answer in \\boxed{}.")

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 20, native: bool = False) -> None:
        super().__init__(sandbox, turns, native)
