"""Grading one reply as a run does, without a run."""

from types import SimpleNamespace

from thinkrun.modules import Problem
from thinkrun.pipeline.grading.named import grader_named
from thinkrun.pipeline.grading.unsure import uncertainty_of
from thinkrun.pipeline.records import Instance


def grade_reply(question, gold, reply, grader="auto"):
    """Returns whether the reply is right, and why that is unsure, if it is."""
    instance = Instance("1", Problem(question), gold)
    grader = grader_named(grader, None)
    answer = instance.problem.answer_in(reply)
    steps = [{"kind": "call", "reply": reply, "truncated": False}]
    uncertainty = uncertainty_of(SimpleNamespace(answer=answer, failure="no_answer", steps=steps), instance, grader)
    is_right = bool(answer and grader.grade(answer, instance).score)
    return is_right, uncertainty.kind if uncertainty else None
