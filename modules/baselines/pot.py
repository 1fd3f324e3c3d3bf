"""Program of thoughts: write one program, whose result is the answer. One call."""

import re

import dspy

from ..problem import Problem, Program, Solution
from ..sandbox import Sandbox
from ..stage import Reply, Stage
from ..strategy import Strategy
from .examples import IN_CODE

_DEFINES_SOLUTION = re.compile(r"^def solution\(\)", re.MULTILINE)


class WriteProgram(dspy.Signature):
    """Solve the problem by writing one Python program, in a single ```python block.
    It must compute the final answer and store it, and nothing else, in a variable named `answer`.
    Prefer exact values (integers, fractions, sympy expressions) unless the problem asks for a decimal.
    An option, words or a list in a set form go in as a string, written as the problem asks.
    It may import the standard library, numpy, scipy and sympy. It has no input, files or network."""

    problem: str = dspy.InputField()
    program: str = dspy.OutputField()


class PoT(Strategy):
    """Program of thoughts (arXiv 2211.12588) writes one program, in one call. Its result is the answer."""

    version = 2

    def __init__(self, sandbox: Sandbox | None = None, examples: bool = False) -> None:
        super().__init__()
        self.sandbox = sandbox or Sandbox()
        self.write = Stage("program", WriteProgram, IN_CODE if examples else (), route="code")

    def most_rounds(self) -> int:
        return 1

    def forward(self, problem: Problem) -> Solution:
        reply = self.write.ask(problem)
        return Solution.from_program(self.run(reply))

    def run(self, reply: Reply) -> Program:
        """Runs the program in a reply of the `write` stage."""
        program = reply.run(self.sandbox)
        # Models that were trained on PAL's prompts define this function, and leave the call to the harness.
        if program.failure == "no_result" and _DEFINES_SOLUTION.search(program.code):
            execution = reply.problem.result_of(self.sandbox.run(program.code, "solution"))
            return Program(program.code, execution, "solution")
        return program
