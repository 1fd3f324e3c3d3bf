import threading

import pytest

from tests.support.project import python
from tests.support.stages import Script
from thinkrun.modules import IIPC

GOOD, BROKEN = python("secret_name = 21\nanswer = secret_name * 2"), python("answer = undefined")
DEFAULTS = {
    "propositions": "- a fact",
    "program": GOOD,
    "validate": "Review: sound.\nVerdict: accept",
    "text": "In prose: \\boxed{41}",
    "merge": "\\boxed{43}",
}
ALWAYS_FAILING = {
    "program": BROKEN,
    "repair": [f"Mistake: slip {n}.\nProgram:\n{BROKEN}" for n in range(1, 5)],
    "validate": f"Review: no.\nVerdict: revise\nMistake: logic flaw.\nProgram:\n{BROKEN}",
}


def solve(lm, strategy=None, **replies):
    strategy = strategy or IIPC()
    script = lm.reply = Script(strategy, **DEFAULTS | replies)
    return strategy("What is 6 * 7?"), script


def test_best_case_is_five_calls_and_the_merge_decides(lm):
    solution, script = solve(lm)
    assert (solution.answer, len(lm.requests)) == ("43", 5)
    assert all(part in script.prompts("merge")[0] for part in ("a fact", "secret_name", "Result: 42", "In prose"))


def test_worst_case_is_ten_calls_and_seven_programs(lm):
    solution, script = solve(lm, **ALWAYS_FAILING)
    assert script.counts == {"propositions": 1, "program": 1, "repair": 4, "validate": 2, "text": 1, "merge": 1}
    kinds = [step.kind for step in solution.steps]
    assert (len(lm.requests), kinds.count("call"), kinds.count("program")) == (10, 10, 7)


@pytest.mark.parametrize(("validations", "corrections", "calls"), [(0, 2, 4), (1, 0, 5), (3, 1, 10)])
def test_budgets_bound_the_calls(lm, validations, corrections, calls):
    solve(lm, IIPC(validations=validations, corrections=corrections), **ALWAYS_FAILING)
    assert len(lm.requests) == calls


def test_memory_reaches_later_repairs_but_not_the_next_problem(lm):
    strategy = IIPC()
    for _ in range(2):
        first, second, third, _ = solve(lm, strategy, **ALWAYS_FAILING)[1].prompts("repair")
        assert "slip" not in first
        assert "NameError" in first
        assert "slip 1" in second
        assert all(note in third for note in ("slip 1", "slip 2", "logic flaw"))


def test_the_branches_never_see_each_other(lm):
    _, script = solve(lm, **ALWAYS_FAILING)
    [text] = script.prompts("text")
    assert "a fact" in text
    assert not any(trace in text for trace in ("```", "undefined", "slip", "NameError"))
    assert not any(
        "In prose" in prompt for stage in ("program", "repair", "validate") for prompt in script.prompts(stage)
    )


def test_the_branches_overlap_in_time(lm):
    both_asked = threading.Barrier(2, timeout=20)
    solve(lm, program=lambda _: (both_asked.wait(), GOOD)[1], text=lambda _: (both_asked.wait(), "41")[1])
    assert not both_asked.broken


def test_a_failed_rewrite_falls_back_to_the_last_clean_program(lm):
    solution, script = solve(lm, **ALWAYS_FAILING | {"program": GOOD})
    assert solution.program.execution.value == "42"
    assert "not validated" in script.prompts("merge")[0]


def test_accepting_a_failed_program_does_not_end_the_loop(lm):
    solution, script = solve(lm, program=BROKEN, repair="no idea")
    assert (script.counts["validate"], solution.metrics["accepted"]) == (2, 0)


def test_the_verdict_is_a_field_not_a_word_in_the_review(lm):
    review = f"Review: I cannot accept this.\nVerdict: revise\nProgram:\n{python('answer = 7')}"
    solution, _ = solve(lm, validate=[review, DEFAULTS["validate"]])
    assert solution.program.execution.value == "7"


def test_an_unreadable_merge_leaves_the_programs_result_and_is_counted(lm):
    solution, _ = solve(lm, merge="They do not agree, sadly.")
    assert (solution.answer, solution.metrics["merge_unreadable"]) == ("42", 1)


def test_style_is_counted_but_not_enforced(lm):
    solution, _ = solve(lm, program=python("answer = sum([n for n in range(3)])"))
    assert (solution.metrics["style/list_comprehension"], solution.metrics["style/recursion"]) == (1, 0)
    assert solution.metrics["accepted"] == 1


def test_ablations(lm):
    assert solve(lm, IIPC(refine=False), **ALWAYS_FAILING)[1].counts.keys() == {
        "propositions",
        "program",
        "text",
        "merge",
    }
    assert not any("slip" in prompt for prompt in solve(lm, IIPC(memory=False), **ALWAYS_FAILING)[1].prompts("repair"))
    _, script = solve(lm, IIPC(separate_branches=False))
    assert "text" not in script.counts
    assert "secret_name" in script.prompts("merge")[0]


@pytest.mark.parametrize("verdict", ["The program is correct, accept", "Hm.", "revise"])
@pytest.mark.parametrize("quoted", ["answer = secret_name", "answer = secret_name + 1"])
def test_a_line_quoted_in_a_review_is_no_new_program(lm, verdict, quoted):
    solution, _ = solve(lm, validate=f"Review: It has\n{python(quoted)}\nVerdict: {verdict}", merge="")
    assert (solution.answer, solution.metrics["accepted"]) == ("42", "accept" in verdict)
    assert {step.code for step in solution.steps if step.kind == "program"} == {solution.program.code}
