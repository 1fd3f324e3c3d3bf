"""Self-consistency: sample a strategy several times, and let equivalent answers vote together."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..answers import equivalent
from ..problem import Problem, Solution, as_solution
from ..stage import TOO_LONG
from ..strategy import Background, Strategy, check_budgets

Camps = dict[str, list[Solution]]  # by the answer that opened each


def sample(solve: Callable[[], Solution], numbers: Iterable[int], temperature: float | None) -> list[Solution]:
    """One solution for each number, made at the same time. The number keeps their cached replies apart."""

    def draw(number: int) -> Solution:
        outer = dspy.settings.lm.kwargs.get("rollout_id")
        rollout = number if outer is None else f"{outer}.{number}"
        sampling = {} if temperature is None else {"temperature": temperature}
        try:
            with dspy.context(lm=dspy.settings.lm.copy(rollout_id=rollout, **sampling)):
                return solve()
        except ContextWindowExceededError:
            return Solution(None, TOO_LONG)

    with ExitStack() as running:
        draws = [running.enter_context(Background(partial(draw, number))) for number in numbers]
    return [drawn.result() for drawn in draws]


def camps(problem: Problem, solutions: Iterable[Solution]) -> list[list[Solution]]:
    """Solutions grouped by answer, the largest group first. Of equal groups, the one that answered first leads."""
    return sorted(_joined({}, problem, solutions).values(), key=len, reverse=True)


def _joined(groups: Camps, problem: Problem, solutions: Iterable[Solution]) -> Camps:
    """Each solution joins the first group that it agrees with, or opens one."""
    for solution in solutions:
        if answer := solution.answer:
            leader = (
                answer if answer in groups else next((one for one in groups if agree(problem, one, answer)), answer)
            )
            groups.setdefault(leader, []).append(solution)
    return groups


def agree(problem: Problem, first: str | None, second: str | None) -> bool:
    if not first or not second:
        return False
    # Plans are written in one set form, so there is nothing to interpret.
    if first == second or problem.find_plan:
        return first == second
    # Each is tried as the reference, since "(B)" recognises an option's text but the text does not recognise "(B)".
    return equivalent(first, second, problem.text) or equivalent(second, first, problem.text)


def plurality(problem: Problem, solutions: list[Solution]) -> Solution:
    return _elected(_joined({}, problem, solutions), solutions)


def _elected(groups: Camps, solutions: list[Solution]) -> Solution:
    winners = max(groups.values(), key=len, default=[])
    return replace((winners or solutions)[0], steps=[]).with_metrics({"vote_share": len(winners) / len(solutions)})


def chance_to_lead(leader: int, runner_up: int) -> float:
    """P(Beta(leader + 1, runner_up + 1) > 1/2), which is the tail of a binomial."""
    tosses = leader + runner_up + 1
    return sum(math.comb(tosses, heads) for heads in range(leader + 1)) / (1 << tosses)


class SelfConsistency(Strategy):
    """Self-consistency (arXiv 2203.11171) samples a strategy several times, and lets equivalent answers vote together.

    Args:
        voter: The strategy to sample.
        samples: The most samples. 0 means no vote, and so one sample.
        temperature: That of the samples. None is the model's own.
        confidence: Stop once the leading answer is this likely to stay ahead (arXiv 2305.11860).
    """

    confidence: float | None = None

    def __init__(
        self, voter: Strategy, samples: int = 5, temperature: float | None = 0.7, confidence: float | None = None
    ) -> None:
        super().__init__()
        check_budgets(samples=samples)
        if confidence is not None and not (isinstance(confidence, float) and 0.5 < confidence < 1):
            raise ValueError(f"confidence must be between 0.5 and 1, such as 0.95, not {confidence!r}")
        if temperature is not None and (not isinstance(temperature, int | float) or temperature <= 0):
            raise ValueError("temperature must be above 0, or every sample would be the same")
        if hasattr(voter, "solve_all"):
            raise ValueError(
                "this voter makes no call for an instance, so its samples would not differ; choose another"
            )
        self.voter, self.samples, self.temperature = voter, max(1, samples), temperature
        self.takes = getattr(voter, "takes", self.takes)
        # An object's attributes are its fingerprint, which must stay as it was for a plain vote.
        if confidence is not None:
            self.confidence = confidence

    def forward(self, problem: Problem) -> Solution:
        solutions, groups = list[Solution](), Camps()
        while more := self._still_needed(len(solutions), groups):
            numbers = range(len(solutions), len(solutions) + more)
            solutions += sample(lambda: as_solution(self.voter(problem=problem)), numbers, self.temperature)
            _joined(groups, problem, solutions[-more:])
        elected = _elected(groups, solutions).with_metrics({"samples": len(solutions)} if self.confidence else {})
        first = solutions[0]
        return elected.after(first.drafts or [("first", first.answer)], "vote") if solutions[1:] else elected

    def _still_needed(self, drawn: int, groups: Camps) -> int:
        """The fewest samples that could settle the vote. Drawn together, they cost no more than one by one."""
        left, (leader, runner_up, *_) = self.samples - drawn, [*sorted(map(len, groups.values()), reverse=True), 0, 0]
        if not self.confidence:
            return left
        return next((n for n in range(left) if chance_to_lead(leader + n, runner_up) >= self.confidence), left)
