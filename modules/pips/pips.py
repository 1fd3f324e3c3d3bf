"""PIPS: a switch sends each problem to chain of thought, or to the synthesis of a program over extracted symbols."""

from dataclasses import replace

from ..baselines.cot import CoT
from ..problem import Problem, Solution
from ..sandbox import Sandbox
from ..strategy import Strategy
from .switch import Switch
from .synthesis import Synthesis


class PIPS(Strategy):
    """Per-Instance Program Synthesis (arXiv 2510.22849). It makes at most `3 + 2 * k` calls.

    A switch sends each problem to chain of thought, or to a program over extracted symbols, which is revised under
    critique.

    Args:
        switch: What chooses the route. By default it is the paper's zero-shot rule.
        k: The most revisions of the symbols, the program or both.
        symbols: False is the ablation in which the function has no input.
        fallback: Answer in text when no attempt gave a result.
    """

    version = 2
    main_settings = ("symbols", "fallback")

    def __init__(
        self,
        sandbox: Sandbox | None = None,
        switch: Switch | None = None,
        k: int = 8,
        symbols: bool = True,
        fallback: bool = True,
        examples: bool = False,
    ) -> None:
        super().__init__()
        self.switch = switch or Switch(examples=examples)
        self.synthesis = Synthesis(sandbox or Sandbox(), k, symbols, examples)
        self.in_text = CoT(examples)
        self.fallback = fallback

    def most_rounds(self) -> int:
        if self.switch.rule == "always_text":
            return 1
        rounds = 1 + 2 * self.synthesis.k
        if self.switch.rule != "always_code":
            rounds += 1
        if self.fallback:
            rounds += 1
        return rounds

    def forward(self, problem: Problem) -> Solution:
        use_code, ratings = self.switch(problem=problem)
        if not use_code:
            solution: Solution = self.in_text(problem)
            return solution.with_metrics({**ratings, "used_code": use_code})

        solution = self.synthesis(problem=problem)
        falls_back = self.fallback and solution.answer is None
        if falls_back:
            solution = self._fall_back_to_text(problem, solution)
        return solution.with_metrics({"fell_back_to_text": falls_back, **ratings, "used_code": not falls_back})

    def _fall_back_to_text(self, problem: Problem, failed: Solution) -> Solution:
        """Answers by chain of thought, and keeps the record of the synthesis that `failed`."""
        answer = self.in_text(problem).answer
        solution = replace(failed, answer=answer, failure=None if answer else failed.failure)
        return solution.after(failed.drafts, "text_fallback")
