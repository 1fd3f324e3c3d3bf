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
from .voting import group_equal_answers, plurality, sample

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
        temperature: The temperature of the voters. None is the model's own.
    """

    version = 2
    main_settings = ("temperature",)

    def __init__(
        self, sandbox: Sandbox | None = None, refinements: int = 5, samples: int = 1, temperature: float | None = 0.7
    ) -> None:
        super().__init__()
        check_budgets(refinements=refinements, samples=samples)
        self.sandbox = sandbox or Sandbox()
        self.rounds = refinements
        self.voters = max(1, samples)
        self.temperature = temperature
        self.list_conditions = Stage("conditions", ListConditions)
        self.derive = Stage("derive", Derive)
        self.judge_condition = Stage("judge", JudgeCondition)
        self.judge_enough = Stage("enough", JudgeEnough)
        self.plan = Stage("plan", Plan)
        self.execute = Stage("execute", Execute)

    def most_rounds(self) -> int:
        of_one_voter = 3 + 3 * self.rounds
        if self.voters == 1:
            return of_one_voter
        return (1 + _EXTRA_VOTERS_ON_A_TIE) * of_one_voter

    def forward(self, problem: Problem) -> Solution:
        solve = partial(self._solve_once, problem)
        solutions = sample(solve, range(self.voters), self.temperature)
        for extra_voter in range(self.voters, self.voters + _EXTRA_VOTERS_ON_A_TIE):
            if _is_tied(problem, solutions):
                solutions += sample(solve, [extra_voter], self.temperature)
        return plurality(problem, solutions)

    def wording(self) -> tuple[object, ...]:
        """Returns the functions whose texts can reach a prompt, for the fingerprint."""
        return (MACM._mine_conditions,)

    def _solve_once(self, problem: Problem) -> Solution:
        """Returns one voter's solution. After the first call, the conditions stand in for the problem."""
        listing = self.list_conditions.ask(problem)
        if not listing.text:
            return Solution(None, listing.why_no("answer"))
        known = self._mine_conditions(replace(problem, text=listing.text))
        steps = self.plan.ask(known).text
        return self.execute.ask(known, steps=steps).by_code_or_text(self.sandbox, printed=True)

    def _mine_conditions(self, known: Problem) -> Problem:
        """Adds derived conditions to the known ones, until they suffice, the rounds run out or a prompt is too long.

        Asking a judge again for its decision costs a round.
        """
        rounds_left = self.rounds
        with suppress(ContextWindowExceededError):
            while rounds_left:
                rounds_left -= 1
                condition = self._with_output(self.derive.ask(known))

                validity = self.judge_condition.ask_for_verdict(known, min(1, rounds_left), new_condition=condition)
                rounds_left -= validity.reminders
                if validity.verdict:
                    known = replace(known, text=f"{known.text}\n\nDerived condition: {condition}")

                sufficiency = self.judge_enough.ask_for_verdict(known, min(1, rounds_left))
                rounds_left -= sufficiency.reminders
                if sufficiency.verdict:
                    break
        return known

    def _with_output(self, reply: Reply) -> str:
        """Returns the reply's text, followed by the outcome of its program if it has one."""
        if not reply.code(bare=False):
            return reply.text
        return f"{reply.text}\n{reply.run(self.sandbox).execution.report()}"


def _is_tied(problem: Problem, solutions: list[Solution]) -> bool:
    """Returns whether the two leading answers have as many votes as each other."""
    groups = group_equal_answers(problem, solutions)
    return len(groups) > 1 and len(groups[0]) == len(groups[1])
