"""Writing a program again after it fails, with the error in view."""

import dspy

from ..problem import Problem, Program, Solution
from ..programs.extraction import fenced
from ..sandbox import Sandbox
from ..stage import Stage
from ..strategy import Strategy, check_budgets
from .pot import PoT, WriteProgram


class WriteAgain(dspy.Signature):
    __doc__ = f"An earlier program for this problem failed, as shown. {WriteProgram.instructions}"

    problem: str = dspy.InputField()
    failed_program: str = dspy.InputField()
    outcome: str = dspy.InputField()
    program: str = dspy.OutputField()


class Retries(dspy.Module):
    """A loop that has a failing program written again, in at most `attempts` calls.

    A program that gives a result is never touched, right or wrong.
    """

    def __init__(self, sandbox: Sandbox, attempts: int) -> None:
        super().__init__()
        check_budgets(retries=attempts)
        self.sandbox = sandbox
        self.attempts = attempts
        self.write_again = Stage("repair", WriteAgain, route="code")

    def forward(self, problem: Problem, program: Program) -> Solution:
        repairs = 0
        while program.failure and repairs < self.attempts:
            reply = self.write_again.ask_if_it_fits(
                problem, failed_program=fenced(program.code), outcome=program.execution.report()
            )
            if reply.overflowed:
                break
            program = reply.run(self.sandbox)
            repairs += 1
        solution = Solution.from_program(program).with_metrics({"repairs": repairs})
        if repairs:
            return solution.after([("first", None)], "crash_repair")
        return solution


class PoTRetries(Strategy):
    """Program of thoughts, in which a program that fails is written again up to `k` times, with its error in view."""

    def __init__(self, sandbox: Sandbox | None = None, k: int = 8, examples: bool = False) -> None:
        super().__init__()
        self.first = PoT(sandbox, examples)
        self.retries = Retries(self.first.sandbox, k)

    def most_rounds(self) -> int:
        return 1 + self.retries.attempts

    def forward(self, problem: Problem) -> Solution:
        first_program = self.first(problem).program
        solution: Solution = self.retries(problem=problem, program=first_program)
        return solution
