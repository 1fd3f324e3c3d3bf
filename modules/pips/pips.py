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

    def forward(self, problem: Problem) -> Solution:
        use_code, figures = self.switch(problem=problem)
        solution: Solution = self._by_code(problem) if use_code else self.in_text(problem)
        return solution.with_metrics({**figures, "used_code": use_code and not solution.metrics["fell_back_to_text"]})

    def _by_code(self, problem: Problem) -> Solution:
        solution: Solution = self.synthesis(problem=problem)
        if falls_back := self.fallback and solution.answer is None:
            written = self.in_text(problem)
            solution = replace(solution, answer=written.answer, failure=None if written.answer else solution.failure)
            solution = solution.after(solution.drafts, "text_fallback")
        return solution.with_metrics({"fell_back_to_text": falls_back})
