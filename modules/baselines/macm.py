"""MACM: mine conditions from the problem until they suffice, then plan and execute."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..problem import Problem, Solution
from ..sandbox import Sandbox
from ..stage import Reply, Stage
from ..strategy import Strategy, check_budgets
from .voting import camps, plurality, sample

_EXTRA_VOTERS_ON_A_TIE = 2


class ListConditions(dspy.Signature):
    """List every condition that this problem gives, and then state its goal. Do not solve it. Later steps will not see
    the problem, so leave out no number, option or rule."""

    problem: str = dspy.InputField()
    conditions_and_goal: str = dspy.OutputField()


class Derive(dspy.Signature):
    """Derive one new condition that follows from the known ones and brings the goal nearer, and give its reason.
    If it needs calculation, add one ```python block that prints the figure; the output is attached to the condition."""

    problem: str = dspy.InputField()
    condition: str = dspy.OutputField()


class JudgeCondition(dspy.Signature):
    """Check whether the new condition follows from the known ones."""

    problem: str = dspy.InputField()
    new_condition: str = dspy.InputField()
    review: str = dspy.OutputField(desc="your check")
    verdict: str = dspy.OutputField(desc="the single word accept or reject")


class JudgeEnough(dspy.Signature):
    """Can the goal now be reached directly from the known conditions?"""

    problem: str = dspy.InputField()
    review: str = dspy.OutputField(desc="a sentence or two")
    verdict: str = dspy.OutputField(desc="the single word yes or no")


class Plan(dspy.Signature):
    """List the steps that lead from these conditions to the goal. Do not carry them out."""

    problem: str = dspy.InputField()
    steps: str = dspy.OutputField()


class Execute(dspy.Signature):
    r"""Carry out these steps to reach the goal. Either work in text and end with the final answer in \boxed{}, or give
    one ```python block that ends by printing the final answer."""

    problem: str = dspy.InputField()
    steps: str = dspy.InputField()
    solution: str = dspy.OutputField()


class MACM(Strategy):
    """Multi-Agent Condition Mining (arXiv 2404.04735) derives conditions until they suffice, then plans and executes.

    Each voter makes at most `3 + 3 * refinements` calls.

    Args:
        refinements: The most rounds of deriving a condition.
        samples: The number of voters. With several, up to two more break a tie.
        temperature: That of the voters. None is the model's own.
    """

    version = 2

    def __init__(
        self, sandbox: Sandbox | None = None, refinements: int = 5, samples: int = 1, temperature: float | None = 0.7
    ) -> None:
        super().__init__()
        check_budgets(refinements=refinements, samples=samples)
        self.sandbox, self.rounds, self.voters = sandbox or Sandbox(), refinements, max(1, samples)
        self.temperature = temperature
        self.list_conditions, self.derive = Stage("conditions", ListConditions), Stage("derive", Derive)
        self.judge_condition, self.judge_enough = Stage("judge", JudgeCondition), Stage("enough", JudgeEnough)
        self.plan, self.execute = Stage("plan", Plan), Stage("execute", Execute)

    def forward(self, problem: Problem) -> Solution:
        vote = partial(self._vote, problem)
        solutions = sample(vote, range(self.voters), self.temperature)
        for extra in range(self.voters, self.voters + _EXTRA_VOTERS_ON_A_TIE):
            leading = [len(camp) for camp in camps(problem, solutions)[:2]]
            if len(leading) == 2 and leading[0] == leading[1]:
                solutions += sample(vote, [extra], self.temperature)
        return plurality(problem, solutions)

    def wording(self) -> tuple[object, ...]:
        return (MACM._vote,)

    def _vote(self, problem: Problem) -> Solution:
        listed = self.list_conditions.ask(problem)
        if not listed.text:
            return Solution(None, listed.why_no("answer"))
        known = replace(problem, text=listed.text)
        rounds_left = self.rounds
        with suppress(ContextWindowExceededError):
            while rounds_left:
                rounds_left -= 1
                condition = self._with_output(self.derive.ask(known))
                holds = self.judge_condition.ask_for_verdict(known, min(1, rounds_left), new_condition=condition)
                rounds_left -= holds.reminders
                if holds.verdict:
                    known = replace(known, text=f"{known.text}\n\nDerived condition: {condition}")
                is_enough = self.judge_enough.ask_for_verdict(known, min(1, rounds_left))
                rounds_left -= is_enough.reminders
                if is_enough.verdict:
                    break
        return self.execute.ask(known, steps=self.plan.ask(known).text).by_code_or_text(self.sandbox, printed=True)

    def _with_output(self, reply: Reply) -> str:
        return f"{reply.text}\n{reply.run(self.sandbox).execution.report()}" if reply.code(bare=False) else reply.text
