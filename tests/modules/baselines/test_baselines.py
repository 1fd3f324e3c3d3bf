import pytest

from tests.support.project import python
from tests.support.stages import Script
from thinkrun import modules
from thinkrun.modules import Problem


def play(lm, strategy, problem="What is 6 * 7?", **replies):
    script = lm.reply = Script(strategy, **replies)
    return strategy(problem), script


def test_pot_retries_shows_the_error_and_leaves_a_wrong_result_alone(lm):
    solution, script = play(lm, modules.PoTRetries(), program=python("answer = x"), repair=python("answer = 41"))
    assert (solution.answer, script.counts["repair"]) == ("41", 1)
    assert "NameError" in script.prompts("repair")[0]


def test_cumulative_reasoning_builds_on_each_stage(lm):
    replies = {"hints": "HINT", "subquestions": "SUB", "solve": "WORKING", "answer": "\\boxed{42}"}
    solution, script = play(lm, modules.CumulativeReasoning(), **replies)
    assert (solution.answer, len(script.requests["solve"][0]["messages"])) == ("42", 1 + 2 * 4 + 1)
    assert all(part in script.requests["solve"][0].texts[-1] for part in ("HINT", "SUB"))


def test_only_verified_claims_reach_the_reporter(lm):
    claims, verdicts = [f"claim{n}" for n in range(9)], ["Verdict: reject", "Verdict: accept"]
    _, script = play(lm, modules.CumulativeClaims(), propose=claims, verify=verdicts, report="42")
    assert [claim in script.prompts("report")[0] for claim in claims[:6]] == [False, True, True, True, True, False]


def test_macm_works_from_conditions_and_breaks_a_tie(lm):
    replies = {
        "conditions": "Factors six and seven. Goal: product.",
        "derive": "Their sum is:\n" + python("print(6 + 7)"),
        "judge": "Verdict: accept",
        "enough": "Verdict: yes",
        "plan": "Multiply.",
        "execute": ["\\boxed{41}", python("print(6 * 7)"), "\\boxed{42}"],
    }
    solution, script = play(lm, modules.MACM(samples=2), **replies)
    assert (solution.answer, script.counts["execute"], script.counts["derive"]) == ("42", 3, 3)
    assert "Result: 13" in script.prompts("execute")[0]
    assert not any("6 * 7" in prompt for stage in list(replies)[1:] for prompt in script.prompts(stage))
    assert {request["temperature"] for request in lm.requests} == {0.7}


@pytest.mark.parametrize(
    ("question", "answers", "winners"),
    [
        ("Half?", ["3", "3", "\\frac{1}{2}", "0.5", "1/2"], ["\\frac{1}{2}", "0.5", "1/2"]),
        ("Which?\n(A) cat\n(B) dog", ["dog", "(B)", "B", "(A)", "(A)"], ["dog", "(B)", "B"]),
        ("Any?", ["", "", "", "7", ""], ["7"]),
    ],
)
def test_equivalent_answers_vote_together_and_failures_do_not_vote(lm, question, answers, winners):
    replies = [f"\\boxed{{{answer}}}" if answer else "" for answer in answers]
    solution, _ = play(lm, modules.SelfConsistency(modules.CoT()), question, reason=replies)
    assert solution.answer in winners
    assert len(solution.steps) == 5


def test_the_buffer_keeps_novel_templates_and_is_frozen_afterwards(lm):
    strategy = modules.BufferOfThoughts()
    replies = {
        "distil": lambda request: request.texts[-1],
        "instantiate": "\\boxed{1}",
        "abstract": ["FOR PRODUCTS", "FOR PRODUCTS AGAIN", "FOR LETTERS"],
        "novelty": "Verdict: no",
    }
    lm.reply = Script(strategy, **replies)
    problems = [Problem(text) for text in ("multiply small factors", "multiply large factors", "count letters")]
    strategy.restore(strategy.fit(problems, score=None))
    _, script = play(lm, strategy, "multiply negative factors", **replies)
    assert [entry["template"] for entry in strategy.buffer] == ["FOR PRODUCTS", "FOR LETTERS"]
    assert (script.counts, "FOR PRODUCTS" in script.prompts("instantiate")[0]) == (
        {"distil": 1, "instantiate": 1},
        True,
    )
