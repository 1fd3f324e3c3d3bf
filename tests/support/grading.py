"""Grading one reply as a run does, without a run."""

from types import SimpleNamespace

from thinkrun.modules import Problem
from thinkrun.pipeline.grading.doubts import doubt_about
from thinkrun.pipeline.grading.named import grader_named
from thinkrun.pipeline.records import Instance


def verdict(question, gold, reply, grader="auto"):
    """Whether the reply is right, and why that is unsure, if it is."""
    instance = Instance("1", Problem(question), gold)
    grader = grader_named(grader, None)
    answer = instance.problem.answer_in(reply)
    steps = [{"kind": "call", "reply": reply, "truncated": False}]
    doubt = doubt_about(SimpleNamespace(answer=answer, failure="no_answer", steps=steps), instance, grader)
    return bool(answer and grader.grade(answer, instance).score), doubt and doubt.kind
