"""Chain of thought: reason in prose, and end on a marked answer. One call."""

import dspy

from ..problem import Problem, Solution
from ..stage import Stage
from ..strategy import QUESTIONS, WORLDS, Strategy
from .examples import IN_TEXT


class Reason(dspy.Signature):
    r"""Solve the problem by reasoning step by step, without writing code. End with the final answer in \boxed{}."""

    problem: str = dspy.InputField()
    solution: str = dspy.OutputField()


class CoT(Strategy):
    """Chain of thought (arXiv 2201.11903) reasons in text, in one call. It also plans in worlds."""

    takes = (QUESTIONS, WORLDS)

    def __init__(self, examples: bool = False) -> None:
        super().__init__()
        self.reason = Stage("reason", Reason, IN_TEXT if examples else (), route="text")

    def most_rounds(self) -> int:
        return 1

    def forward(self, problem: Problem) -> Solution:
        return self.reason.ask(problem).solution()
