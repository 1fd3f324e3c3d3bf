"""A judge's or a reviewer's verdict counts only if it is plain. The replies are invented and model-labelled."""

import pytest

from tests.support.project import ROOT, python, read_jsonl
from tests.support.stages import Script
from thinkrun.modules import IIPC, MACM, PIPS, CumulativeClaims
from thinkrun.pipeline.grading.judge import Judge

REPLIES = read_jsonl(ROOT / "tests/fixtures/judge_replies.jsonl")
REMINDER = "Now give only your verdict"


@pytest.mark.parametrize("case", REPLIES, ids=[case["reply"] for case in REPLIES])
def test_a_judge_that_does_not_plainly_approve_is_asked_again(lm, case):
    first = case["reply"] if case.get("bare") else f"Comparison: Read.\nVerdict: {case['reply']}"
    lm.reply = lambda request: "incorrect" if REMINDER in request.text else first
    assert Judge()("How far?", ["8 km"], "5000 m")[0] is case["means"]


def test_a_judge_is_asked_three_times_at_most(lm):
    lm.reply = "Verdict: The correct answer is 8 km."
    assert (Judge()("How far?", ["8 km"], "5000 m")[0], len(lm.requests)) == (None, 3)


@pytest.mark.parametrize(("then", "accepted"), [("accept", 1), ("revise", 0), ("It has its merits.", 0)])
def test_a_reviewer_is_asked_again_and_only_that_can_approve(lm, then, accepted):
    def review(request):
        return then if REMINDER in request.text else "Review: Read.\nVerdict: The correct sum is 8."

    strategy = IIPC(validations=1)
    lm.reply = Script(strategy, validate=review, program=python("answer = 3 + 4"), propositions="", text="", merge="")
    solution = strategy("What is 3 + 4?")
    assert solution.metrics["accepted"] == accepted
    assert sum(REMINDER in request.text for request in lm.requests) == 1


@pytest.mark.parametrize(
    ("strategy", "most_calls"), [(lambda: PIPS(k=3), 9), (lambda: CumulativeClaims(k=3), 7), (lambda: MACM(), 18)]
)
def test_asking_again_stays_within_the_budget(lm, strategy, most_calls):
    lm.reply = lambda request: f"{[1] * 10} {python(f'def solve(symbols): return {len(lm.requests)}')}\n\\boxed{{7}}"
    strategy()("What is 3 + 4?")
    assert any(REMINDER in request.text for request in lm.requests)
    assert len(lm.requests) <= most_calls
