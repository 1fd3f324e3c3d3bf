"""Marking a verdict that the rules are unsure of, and letting a model settle it."""

from dspy.utils.exceptions import ContextWindowExceededError

from ..grading import Grader
from ..grading.doubts import doubt_about
from ..grading.judge import Judge
from ..models.client import ModelClient
from ..records import Instance, Result
from .metering import metered


def second_look(result: Result, instance: Instance, grader: Grader, judge: Judge | None, client: ModelClient) -> Result:
    """A judge's calls are paid for under the cap, but are no part of what the strategy costs."""
    if (doubt := doubt_about(result, instance, grader)) is None:
        return result
    result = result.model_copy(update={"unsure": doubt.kind})
    if judge is None:
        return result
    try:
        with metered(client, 0):
            verdict, judgement = judge(question=result.question, golds=list(instance.golds), answer=doubt.given)
    except ContextWindowExceededError as overflow:
        verdict, judgement = None, str(overflow)
    if verdict is None:
        return result.model_copy(update={"judgement": judgement})
    settled = {"score": float(verdict), "failure": None if verdict else result.failure}
    return result.model_copy(update=settled | {"judgement": judgement, "overruled": verdict != bool(result.score)})
