"""Giving an attempt its score: by the grader's rules, and by a judge where those are unsure."""

import itertools
from dataclasses import dataclass

from dspy.utils.exceptions import ContextWindowExceededError

from ..grading import Grader
from ..grading.grade import NoGrader, grade_answer
from ..grading.judge import Judge
from ..grading.unsure import uncertainty_of
from ..models.client import ModelClient
from ..records import Instance, Result
from .metering import grading, metered
from .sources import Attempt


@dataclass(frozen=True)
class Scorer:
    """Scores the attempts of one run. A judge's calls are paid under the cap, but are no part of the run's cost.

    Attributes:
        judge: Reviews the grades that the rules are unsure of.
        judges_all: Whether the judge grades every answer instead, in place of the rules. The answers must be stored
            ones, since each keeps its earlier score if the judge gives no readable decision.
        keeps_scores: Whether nothing is graded, since each attempt has a score from another tool.
    """

    grader: Grader
    judge: Judge | None = None
    judges_all: bool = False
    keeps_scores: bool = False

    def score(self, attempt: Attempt, instance: Instance, client: ModelClient) -> Result:
        if isinstance(self.grader, NoGrader):
            return attempt.result.model_copy(update={"failure": _why_unanswered(attempt.result)})
        if self.keeps_scores:
            return attempt.result
        if self.judges_all:
            result = self._by_the_judge(attempt.result, instance, client)
        else:
            result = self._by_the_rules(attempt, instance, client)
            result = self._reviewed(result, instance, client)
        return _with_change_noted(result, attempt.result.score)

    def _by_the_rules(self, attempt: Attempt, instance: Instance, client: ModelClient) -> Result:
        result = attempt.result
        with grading(client):
            grade = grade_answer(self.grader, result.answer, instance)
            gains = self._gains(attempt, instance)
        failure = grade.failure if result.answer else _why_unanswered(result)
        metrics = result.metrics | {name: float(value) for name, value in grade.metrics.items()}
        scored = {"score": float(grade.score), "failure": failure, "metrics": metrics, "gains": gains}
        return result.model_copy(update=scored)

    def _gains(self, attempt: Attempt, instance: Instance) -> dict[str, float]:
        """Returns the score that each kind of repair added to the answer before it."""
        answers = {answer for _, answer in attempt.drafts}
        scores = {answer: grade_answer(self.grader, answer, instance).score for answer in answers}
        gains: dict[str, float] = {}
        for (_, before), (kind, after) in itertools.pairwise(attempt.drafts):
            gains[kind] = gains.get(kind, 0.0) + scores[after] - scores[before]
        return gains

    def _reviewed(self, result: Result, instance: Instance, client: ModelClient) -> Result:
        """Marks a grade that the rules are unsure of, and lets the judge settle it if there is one."""
        uncertainty = uncertainty_of(result, instance, self.grader)
        if uncertainty is None:
            return result
        result = result.model_copy(update={"unsure": uncertainty.kind})
        if self.judge is None:
            return result
        try:
            is_right, judgement = self._ask_judge(uncertainty.given, result, instance, client)
        except ContextWindowExceededError as overflow:
            return result.model_copy(update={"judgement": str(overflow)})
        if is_right is None:
            return result.model_copy(update={"judgement": judgement})
        settled = {
            "score": float(is_right),
            "failure": None if is_right else result.failure,
            "judgement": judgement,
            "overruled": is_right != bool(result.score),
        }
        return result.model_copy(update=settled)

    def _by_the_judge(self, result: Result, instance: Instance, client: ModelClient) -> Result:
        if result.answer is None:
            return result
        is_right, judgement = self._ask_judge(result.answer, result, instance, client)
        judged = {
            "score": result.score if is_right is None else float(is_right),
            "failure": None,
            "metrics": result.metrics | {"judge_unreadable": float(is_right is None)},
            "judgement": judgement,
        }
        return result.model_copy(update=judged)

    def _ask_judge(
        self, answer: str, result: Result, instance: Instance, client: ModelClient
    ) -> tuple[bool | None, str]:
        """Returns the judge's decision, which is None if it gave no plain one, and its words."""
        assert self.judge is not None
        with metered(client, 0):
            is_right, judgement = self.judge(question=result.question, golds=list(instance.golds), answer=answer)
        return is_right, judgement


def _why_unanswered(result: Result) -> str | None:
    """Returns the failure of a result that has no answer, and None for one that has."""
    if result.answer:
        return None
    return result.failure or "no_answer"


def _with_change_noted(result: Result, earlier_score: float | None) -> Result:
    """Adds the metrics by which a stored answer's new score can be compared with the one that it had."""
    if earlier_score is None:
        return result
    change = {"original_score": earlier_score, "changed": float(result.score != earlier_score)}
    return result.model_copy(update={"metrics": result.metrics | change})
