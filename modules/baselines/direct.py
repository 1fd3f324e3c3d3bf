"""The answer alone, with no reasoning. One call."""

import dspy

from ..problem import Problem, Solution
from ..stage import Stage
from ..strategy import QUESTIONS, WORLDS, Strategy


class Answer(dspy.Signature):
    r"""Reply with only the final answer, in \boxed{}. Give no reasoning and no code."""

    problem: str = dspy.InputField()
    answer: str = dspy.OutputField()


class Direct(Strategy):
    """Asks for the answer alone, with no reasoning, in one call. It also plans in worlds."""

    takes = (QUESTIONS, WORLDS)

    def __init__(self) -> None:
        super().__init__()
        self.answer = Stage("answer", Answer, route="text")

    def most_rounds(self) -> int:
        return 1

    def forward(self, problem: Problem) -> Solution:
        return self.answer.ask(problem).solution()
