"""Buffer of Thoughts: solve from a stored template of how similar problems were solved."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..problem import Problem, Solution
from ..programs.extraction import fenced
from ..sandbox import Sandbox
from ..stage import Stage
from ..strategy import Learner, Score
from .retries import Retries

_MIN_SIMILARITY = 0.15


class Distil(dspy.Signature):
    """Distil this problem, without solving it: its key values, its constraints, what is asked, and the general kind of
    problem of which it is one case."""

    problem: str = dspy.InputField()
    distilled: str = dspy.OutputField()


class Instantiate(dspy.Signature):
    r"""Solve the problem, following the thought template if one is given and it fits. Either work in text and end with
    the final answer in \boxed{}, or give one ```python block that ends by printing the final answer."""

    problem: str = dspy.InputField()
    distilled_problem: str = dspy.InputField()
    thought_template: str = dspy.InputField()
    solution: str = dspy.OutputField()


class Abstract(dspy.Signature):
    """Write a short thought template for problems of this kind: the kind in one sentence, then the general steps of the
    solution. Leave out this problem's own values and its answer."""

    problem: str = dspy.InputField()
    solution: str = dspy.InputField()
    template: str = dspy.OutputField()


class JudgeNovelty(dspy.Signature):
    """Does the new template solve a different kind of problem from the stored one, or solve it in a different way?"""

    problem: str = dspy.InputField()
    stored_template: str = dspy.InputField()
    new_template: str = dspy.InputField()
    review: str = dspy.OutputField(desc="a sentence or two")
    verdict: str = dspy.OutputField(desc="the single word yes or no")


Buffer = list[dict[str, str]]  # each with the distilled `problem` that it came from, and its `template`


class BufferOfThoughts(Learner):
    """Buffer of Thoughts (arXiv 2406.04271) solves from a stored template of how similar problems were solved.

    A failing program is repaired up to `corrections` times, so it makes at most `2 + corrections` calls. It first fills
    its buffer from the calibration split, with two more calls for each instance.
    """

    version = 2
    fit_limit = 50

    def __init__(self, sandbox: Sandbox | None = None, corrections: int = 4) -> None:
        super().__init__()
        self.sandbox = sandbox or Sandbox()
        self.distil, self.instantiate = Stage("distil", Distil), Stage("instantiate", Instantiate)
        self.retries = Retries(self.sandbox, corrections)
        self.abstract, self.judge_novelty = Stage("abstract", Abstract), Stage("novelty", JudgeNovelty)
        self.buffer: Buffer = []

    def forward(self, problem: Problem) -> Solution:
        distilled = self.distil.ask(problem).text
        template = _nearest(self.buffer, distilled)
        return self._solve(problem, distilled, template)[0].with_metrics({"used_template": bool(template)})

    def fit(self, problems: Sequence[Problem], score: Score) -> dict[str, Any]:
        """As in the paper, the buffer is filled without knowing which solutions were right."""
        buffer: Buffer = []
        for problem in problems:
            with suppress(ContextWindowExceededError):
                buffer += self._new_entries(problem, buffer)
        return {"buffer": buffer}

    def restore(self, learned: dict[str, Any]) -> None:
        self.buffer = learned["buffer"]

    def _solve(self, problem: Problem, distilled: str, template: str) -> tuple[Solution, str]:
        """The solution, and its working."""
        reply = self.instantiate.ask(problem, distilled_problem=distilled, thought_template=template)
        if not reply.code(bare=False):
            return reply.solution(), reply.text
        solution = self.retries(problem=problem, program=reply.run(self.sandbox, printed=True))
        return solution, fenced(solution.program.code)

    def _new_entries(self, problem: Problem, buffer: Buffer) -> Buffer:
        distilled = self.distil.ask(problem).text
        stored = _nearest(buffer, distilled)
        solution, working = self._solve(problem, distilled, stored)
        if not (template := solution.answer and self.abstract.ask(problem, solution=working).text):
            return []
        entries = [{"problem": distilled, "template": template}]
        if not stored:
            return entries
        review = self.judge_novelty.ask_for_verdict(problem, 1, stored_template=stored, new_template=template)
        return entries if review.verdict else []


def _nearest(buffer: Buffer, distilled: str) -> str:
    """By shared words, where the paper uses an embedding service. Empty if none is close."""
    wanted = _words(distilled)

    def similarity(entry: dict[str, str]) -> float:
        words = _words(entry["problem"])
        return len(words & wanted) / max(1, len(words | wanted))

    best = max(buffer, key=similarity, default=None)
    return best["template"] if best and similarity(best) >= _MIN_SIMILARITY else ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]{4,}", text.lower()))
