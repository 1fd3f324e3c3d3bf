"""The strategy that a cascade's file describes. `analysis/cascade_rules.py` follows the same rule on stored answers."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import dspy

from thinkrun.modules import Problem, Solution, agree
from thinkrun.modules.steps import stages_prefixed
from thinkrun.modules.strategy import Background, most_rounds_of

from ..errors import CapReached, Halt, Interrupted, ProviderError
from ..models.lm import MeteredLM
from ..notices import warn
from ..records.cascade import CascadeFile, step_name
from ..records.usage import STEP_SEPARATOR
from .calling import run_strategy


class FittedCascade(dspy.Module):
    """Asks all its steps but the last at once, and the last only if they do not all give one answer.

    Each step sends just what its cell would in a run of its own, and so finds that run's cached replies. It is no
    `Strategy`, whose constructor would name one step's packages in the prompts of all.

    Attributes:
        strategies: The strategy of each step.
        seeds: The seed of each step, to which that of the run is added.
        learned_from: The keys of the questions that chose it, which are never scored.
    """

    version = 1

    def __init__(self, strategies: Sequence[dspy.Module], seeds: Sequence[int], file: CascadeFile) -> None:
        super().__init__()
        self.strategies = list(strategies)
        self.seeds = list(seeds)
        self.learned_from = frozenset(file.learned_from)
        self._exact = file.exact
        self._allowances = {"margin": file.margin, "tolerance": file.tolerance}
        self._steps_down: set[int] = set()

    def most_rounds(self) -> int | None:
        of_steps = [rounds for rounds in map(most_rounds_of, self.strategies) if rounds is not None]
        if len(of_steps) < len(self.strategies):
            return None
        *early, last = of_steps
        return max(early, default=0) + last

    def forward(self, problem: Problem) -> Solution:
        last = len(self.strategies)
        with ExitStack() as running:
            asks = {step_name(number): partial(self._ask_early, number, problem) for number in range(1, last)}
            futures = [running.enter_context(Background(ask, branch)) for branch, ask in asks.items()]
        solutions = [future.result() for future in futures]
        if solutions and all(self._agree(problem, solutions[0], solution) for solution in solutions):
            return _as_result(solutions, answering=1, escalated=False)

        solutions.append(self._ask(last, problem))
        with_an_answer = [number for number in (last, *range(1, last)) if solutions[number - 1].answer]
        return _as_result(solutions, answering=with_an_answer[0] if with_an_answer else last, escalated=last > 1)

    def _agree(self, problem: Problem, first: Solution, second: Solution) -> bool:
        if self._exact:
            return bool(first.answer) and first.answer == second.answer
        # A journal has the question as it was sent, so that is what the fit went by.
        as_sent = Problem(problem.question, find_plan=problem.find_plan)
        return agree(as_sent, first.answer, second.answer, **self._allowances)

    def _ask(self, number: int, problem: Problem) -> Solution:
        lm: MeteredLM = dspy.settings.lm
        seed = lm.seed + self.seeds[number - 1]
        with stages_prefixed(step_name(number) + STEP_SEPARATOR):
            solution, is_provisional = run_strategy(self.strategies[number - 1], problem, lm.client, seed)
        if is_provisional:
            lm.window_was_full.set()
        return solution

    def _ask_early(self, number: int, problem: Problem) -> Solution:
        """Asks a step that another can stand in for. In a run, an outage is an error even so, or it would be scored."""
        is_served = dspy.settings.lm.client.is_isolated
        try:
            solution = self._ask(number, problem)
        except (Halt, ProviderError) as outage:
            if not is_served or isinstance(outage, CapReached | Interrupted):
                raise
            if number not in self._steps_down:
                self._steps_down.add(number)
                warn(f"Step {number} of the cascade got no reply, so the last step answers, at its price. {outage}")
            return Solution(None, "outage")
        self._steps_down.discard(number)
        return solution


def _as_result(solutions: Sequence[Solution], *, answering: int, escalated: bool) -> Solution:
    """Returns the solution of the step that answers, with the record of which that was."""
    metrics: dict[str, float] = {"step": answering, "escalated": escalated}
    solution = replace(solutions[answering - 1], metrics=metrics, drafts=[], steps=[])
    if not escalated:
        return solution
    return solution.after([("first", solutions[0].answer)], "escalation")
