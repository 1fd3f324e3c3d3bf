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

_MIN_SIMILARITY = 0.15  # the share of words in common below which a stored template is not used
_NOVELTY_REMINDERS = 1
_LONG_WORD = re.compile(r"[^\W\d]{4,}")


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
        self.distil = Stage("distil", Distil)
        self.instantiate = Stage("instantiate", Instantiate)
        self.retries = Retries(self.sandbox, corrections)
        self.abstract = Stage("abstract", Abstract, route="code")
        self.judge_novelty = Stage("novelty", JudgeNovelty, route="code")
        self.buffer: Buffer = []

    def most_rounds(self) -> int:
        return 2 + self.retries.attempts

    def forward(self, problem: Problem) -> Solution:
        distilled = self.distil.ask(problem).text
        template = _nearest_template(self.buffer, distilled)
        solution, _ = self._solve(problem, distilled, template)
        return solution.with_metrics({"used_template": bool(template)})

    def fit(self, problems: Sequence[Problem], score: Score) -> dict[str, Any]:
        """Fills the buffer. As in the paper, it does so without knowing which solutions were right."""
        buffer: Buffer = []
        for problem in problems:
            with suppress(ContextWindowExceededError):
                self._learn_from(problem, buffer)
        return {"buffer": buffer}

    def restore(self, learned: dict[str, Any]) -> None:
        self.buffer = learned["buffer"]

    def _solve(self, problem: Problem, distilled: str, template: str) -> tuple[Solution, str]:
        """Returns the solution and its working, which is the reply's text or the final program."""
        reply = self.instantiate.ask(problem, distilled_problem=distilled, thought_template=template)
        if not reply.code(bare=False):
            return reply.solution(), reply.text
        solution = self.retries(problem=problem, program=reply.run(self.sandbox, printed=True))
        return solution, fenced(solution.program.code)

    def _learn_from(self, problem: Problem, buffer: Buffer) -> None:
        """Solves a problem, and adds the template of its solution to the buffer if that is new."""
        distilled = self.distil.ask(problem).text
        stored_template = _nearest_template(buffer, distilled)
        solution, working = self._solve(problem, distilled, stored_template)
        if not solution.answer:
            return
        new_template = self.abstract.ask(problem, solution=working).text
        if not new_template:
            return
        if stored_template:
            novelty = self.judge_novelty.ask_for_verdict(
                problem, _NOVELTY_REMINDERS, stored_template=stored_template, new_template=new_template
            )
            if not novelty.verdict:
                return
        buffer.append({"problem": distilled, "template": new_template})


def _nearest_template(buffer: Buffer, distilled: str) -> str:
    """Returns the template of the most similar stored problem, or an empty text if none is close.

    Similarity is by shared words, where the paper uses an embedding service.
    """
    problem_words = _words(distilled)

    def similarity(entry: dict[str, str]) -> float:
        entry_words = _words(entry["problem"])
        return len(entry_words & problem_words) / max(1, len(entry_words | problem_words))

    nearest = max(buffer, key=similarity, default=None)
    if nearest and similarity(nearest) >= _MIN_SIMILARITY:
        return nearest["template"]
    return ""


def _words(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text.lower()))
