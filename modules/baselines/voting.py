"""Self-consistency: sample a strategy several times, and let equivalent answers vote together."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..agreement import agree
from ..problem import Problem, Solution, as_solution
from ..stage import TOO_LONG
from ..strategy import Background, Strategy, check_budgets, most_rounds_of

AnswerGroups = dict[str, list[Solution]]  # solutions with equal answers, under the first answer of each group


def sample(solve: Callable[[], Solution], numbers: Iterable[int], temperature: float | None) -> list[Solution]:
    """Calls `solve` once for each number, all at the same time. The number keeps their cached replies apart."""

    def draw(number: int) -> Solution:
        # One vote may be a voter in another.
        outer_id = dspy.settings.lm.kwargs.get("rollout_id")
        rollout_id = number if outer_id is None else f"{outer_id}.{number}"
        sampling = {} if temperature is None else {"temperature": temperature}
        try:
            with dspy.context(lm=dspy.settings.lm.copy(rollout_id=rollout_id, **sampling)):
                return solve()
        except ContextWindowExceededError:
            return Solution(None, TOO_LONG)

    with ExitStack() as running:
        futures = [running.enter_context(Background(partial(draw, number), f"sample {number}")) for number in numbers]
    return [future.result() for future in futures]


def group_equal_answers(problem: Problem, solutions: Iterable[Solution]) -> list[list[Solution]]:
    """Returns the solutions in groups of equal answers, the largest first. Of two as large, the earlier leads."""
    groups: AnswerGroups = {}
    _add_to_groups(groups, problem, solutions)
    return sorted(groups.values(), key=len, reverse=True)


def _add_to_groups(groups: AnswerGroups, problem: Problem, solutions: Iterable[Solution]) -> None:
    """Puts each solution that has an answer into the first group that it agrees with, or into a new one."""
    for solution in solutions:
        if solution.answer:
            key = _group_key(groups, problem, solution.answer)
            groups.setdefault(key, []).append(solution)


def _group_key(groups: AnswerGroups, problem: Problem, answer: str) -> str:
    """Returns the key of the group that an answer belongs in, which for a new group is the answer itself."""
    if answer in groups:
        return answer
    for key in groups:
        if agree(problem, key, answer):
            return key
    return answer


def plurality(problem: Problem, solutions: list[Solution]) -> Solution:
    """Returns the first solution that gives the most common answer, with its share of the vote."""
    groups: AnswerGroups = {}
    _add_to_groups(groups, problem, solutions)
    return _winner(groups, solutions)


def _winner(groups: AnswerGroups, solutions: list[Solution]) -> Solution:
    """Returns the first solution of the largest group, or the first of all if none has an answer."""
    largest = max(groups.values(), key=len, default=[])
    winner = largest[0] if largest else solutions[0]
    return replace(winner, steps=[]).with_metrics({"vote_share": len(largest) / len(solutions)})


def chance_to_lead(leader: int, runner_up: int) -> float:
    """Returns the probability that the answer with `leader` votes is more likely than that with `runner_up`.

    That is P(Beta(leader + 1, runner_up + 1) > 1/2), which is the tail of a binomial.
    """
    tosses = leader + runner_up + 1
    return sum(math.comb(tosses, heads) for heads in range(leader + 1)) / (1 << tosses)


class SelfConsistency(Strategy):
    """Self-consistency (arXiv 2203.11171) samples a strategy several times, and lets equivalent answers vote together.

    Args:
        voter: The strategy to sample.
        samples: The most samples. 0 means no vote, and so one sample.
        temperature: The temperature of the samples. None is the model's own.
        confidence: Stop once the leading answer is this likely to stay ahead (arXiv 2305.11860).
    """

    confidence: float | None = None
    main_settings = ("temperature",)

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
        self.voter = voter
        self.samples = max(1, samples)
        self.temperature = temperature
        self.takes = getattr(voter, "takes", self.takes)
        # An object's attributes are its fingerprint, which must stay as it was for a plain vote.
        if confidence is not None:
            self.confidence = confidence

    def most_rounds(self) -> int | None:
        of_one_sample = most_rounds_of(self.voter)
        if of_one_sample is None:
            return None
        # After the first samples, an unsettled vote draws at least one more each time.
        later_draws = self.samples - self._samples_needed(0, {})
        return (1 + later_draws) * of_one_sample

    def forward(self, problem: Problem) -> Solution:
        solutions: list[Solution] = []
        groups: AnswerGroups = {}
        while batch_size := self._samples_needed(len(solutions), groups):
            numbers = range(len(solutions), len(solutions) + batch_size)
            batch = sample(lambda: as_solution(self.voter(problem=problem)), numbers, self.temperature)
            solutions += batch
            _add_to_groups(groups, problem, batch)

        winner = _winner(groups, solutions)
        if self.confidence:
            winner = winner.with_metrics({"samples": len(solutions)})
        if len(solutions) == 1:
            return winner
        first = solutions[0]
        return winner.after(first.drafts or [("first", first.answer)], "vote")

    def _samples_needed(self, drawn: int, groups: AnswerGroups) -> int:
        """Returns the fewest further samples that could settle the vote.

        Drawn together, they cost no more than one by one.
        """
        samples_left = self.samples - drawn
        if not self.confidence:
            return samples_left
        votes = sorted(map(len, groups.values()), reverse=True)
        leader = votes[0] if votes else 0
        runner_up = votes[1] if len(votes) > 1 else 0
        for further in range(samples_left):
            if chance_to_lead(leader + further, runner_up) >= self.confidence:
                return further
        return samples_left
