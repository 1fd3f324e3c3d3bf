"""Cumulative Reasoning, in its form for MATH and in its general form."""

from contextlib import suppress

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..problem import Problem, Solution
from ..stage import Stage
from ..strategy import Strategy, check_budgets
from .examples import CUMULATIVE

_ENOUGH_CLAIMS = 4


class Hint(dspy.Signature):
    """Give a few hints for this problem: the definitions, theorems and ideas that bear on it. Do not solve it."""

    problem: str = dspy.InputField()
    hints: str = dspy.OutputField()


class AskAndAnswer(dspy.Signature):
    """Pose a few simple questions that lead toward the solution, and answer each, building on the earlier ones."""

    problem: str = dspy.InputField()
    hints: str = dspy.InputField()
    subquestions: str = dspy.OutputField()


class Solve(dspy.Signature):
    """Solve the problem step by step from the hints and the answered questions, without writing code."""

    problem: str = dspy.InputField()
    hints: str = dspy.InputField()
    subquestions: str = dspy.InputField()
    solution: str = dspy.OutputField()


class StateAnswer(dspy.Signature):
    r"""Give only the final answer of this solution, in \boxed{}."""

    problem: str = dspy.InputField()
    solution: str = dspy.InputField()
    answer: str = dspy.OutputField()


class CumulativeReasoning(Strategy):
    """Cumulative Reasoning (arXiv 2308.04371), in its form for MATH.

    Its four calls give hints, sub-questions, a solution and the answer. Each is shown four worked examples.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hint = Stage("hints", Hint, CUMULATIVE, route="text")
        self.ask_and_answer = Stage("subquestions", AskAndAnswer, CUMULATIVE, route="text")
        self.solve = Stage("solve", Solve, CUMULATIVE, route="text")
        self.state_answer = Stage("answer", StateAnswer, CUMULATIVE, route="text")

    def most_rounds(self) -> int:
        return 4

    def forward(self, problem: Problem) -> Solution:
        hints = self.hint.ask(problem).text
        subquestions = self.ask_and_answer.ask(problem, hints=hints).text
        working = self.solve.ask(problem, hints=hints, subquestions=subquestions)
        final_reply = self.state_answer.ask_if_it_fits(problem, solution=working.text)
        if not final_reply.text:
            # With no word from the last stage, an answer in the working stands.
            solution = working.solution()
            if solution.answer:
                return solution
        return final_reply.solution()


class Propose(dspy.Signature):
    """State one new claim that follows from the problem and the accepted claims and brings the answer nearer, with its
    reason. Repeat no accepted or dropped claim."""

    problem: str = dspy.InputField()
    accepted_claims: str = dspy.InputField()
    dropped_claims: str = dspy.InputField()
    claim: str = dspy.OutputField()


class Verify(dspy.Signature):
    """Check whether the new claim really follows from the problem and the accepted claims."""

    problem: str = dspy.InputField()
    accepted_claims: str = dspy.InputField()
    new_claim: str = dspy.InputField()
    review: str = dspy.OutputField(desc="your check")
    verdict: str = dspy.OutputField(desc="the single word accept or reject")


class Report(dspy.Signature):
    r"""Solve the problem from the accepted claims, without writing code. End with the final answer in \boxed{}."""

    problem: str = dspy.InputField()
    accepted_claims: str = dspy.InputField()
    solution: str = dspy.OutputField()


class CumulativeClaims(Strategy):
    """Cumulative Reasoning (arXiv 2308.04371), in its general form. It makes at most `1 + 2 * k` calls.

    A proposer tries up to `k` claims, a verifier admits up to four, and a reporter answers from those.
    """

    def __init__(self, k: int = 8) -> None:
        super().__init__()
        check_budgets(k=k)
        self.k = k
        self.propose = Stage("propose", Propose, route="text")
        self.verify = Stage("verify", Verify, route="text")
        self.report = Stage("report", Report, route="text")

    def most_rounds(self) -> int:
        return 1 + 2 * self.k

    def forward(self, problem: Problem) -> Solution:
        accepted: list[str] = []
        dropped: list[str] = []
        tries_left = self.k
        # Once the claims no longer fit in a prompt, the reporter answers from those that there are.
        with suppress(ContextWindowExceededError):
            while tries_left and len(accepted) < _ENOUGH_CLAIMS:
                tries_left -= 1
                known = _bullets(accepted)
                claim = self.propose.ask(problem, accepted_claims=known, dropped_claims=_bullets(dropped)).text
                if not claim:
                    dropped.append(claim)
                    continue
                # Asking the verifier again for its decision costs a try.
                reminders = min(1, tries_left)
                review = self.verify.ask_for_verdict(problem, reminders, accepted_claims=known, new_claim=claim)
                tries_left -= review.reminders
                if review.verdict:
                    accepted.append(claim)
                else:
                    dropped.append(claim)
        solution = self.report.ask(problem, accepted_claims=_bullets(accepted)).solution()
        return solution.with_metrics({"claims_accepted": len(accepted)})


def _bullets(claims: list[str]) -> str:
    return "\n".join(f"- {claim}" for claim in claims)
