"""A strategy whose prompt outgrows the model's context keeps the answer that it has."""

import itertools

import pytest

from tests.support.endpoint import Raw
from tests.support.project import python
from tests.support.stages import Script
from thinkrun import modules

TOO_LONG = Raw(400, {"error": {"message": "The input exceeds the context window.", "code": "context_length_exceeded"}})
PROGRAM, TEXT = python("answer = 6 * 7"), "\\boxed{42}"
SYNTHESIS = '```json\n{"a": 6}\n```\n' + python("def solve(symbols):\n    return symbols['a'] * 7")
ALWAYS_CODE = modules.Switch("always_code")
IIPC_STAGES = {"propositions": "-", "program": PROGRAM, "text": TEXT, "validate": "Verdict: accept", "merge": TEXT}
MACM_STAGES = {"conditions": "-", "derive": "-", "judge": TOO_LONG, "plan": "-", "execute": TEXT}

CASES = {
    "pips critique": (modules.PIPS(switch=ALWAYS_CODE), {"synthesize": SYNTHESIS, "critique": TOO_LONG}),
    "pips revise": (
        modules.PIPS(switch=ALWAYS_CODE),
        {"synthesize": SYNTHESIS, "critique": "Verdict: revise", "revise": TOO_LONG},
    ),
    "pips fallback": (
        modules.PIPS(switch=ALWAYS_CODE),
        {"synthesize": "Hm.", "critique": TOO_LONG, "reason": TEXT},
    ),
    **{f"iipc {stage}": (modules.IIPC(), IIPC_STAGES | {stage: TOO_LONG}) for stage in ("text", "validate", "merge")},
    "iipc repair": (modules.IIPC(), IIPC_STAGES | {"program": python("1 / 0"), "repair": TOO_LONG, "merge": TOO_LONG}),
    "cascade": (
        modules.Cascade(),
        {"reason": "\\boxed{1}", "program": PROGRAM, "validate": TOO_LONG, "merge": TOO_LONG},
    ),
    "tool loop": (modules.CodeAct(), {"act": [PROGRAM, python("1 / 0"), TOO_LONG]}),
    "turns": (modules.AllCode(turns=3), {"answer": [PROGRAM, TOO_LONG]}),
    "summary": (modules.CodeTextSum(), {"text": TEXT, "code": python("1 / 0"), "summarize": TOO_LONG}),
    "cumulative": (
        modules.CumulativeReasoning(),
        {"hints": "-", "subquestions": "-", "solve": TEXT, "answer": TOO_LONG},
    ),
    "claims": (modules.CumulativeClaims(), {"propose": "-", "verify": TOO_LONG, "report": TEXT}),
    "macm": (modules.MACM(), MACM_STAGES),
}


@pytest.mark.parametrize("case", CASES)
def test_an_overflow_in_a_late_call_keeps_the_answer(lm, case):
    strategy, replies = CASES[case]
    lm.reply = Script(strategy, **replies)
    assert strategy("What is 6 * 7?").answer == "42"


def test_an_overflow_costs_one_vote(lm):
    replies = itertools.chain([TOO_LONG], itertools.repeat(TEXT))
    lm.reply = lambda request: next(replies)
    solution = modules.SelfConsistency(modules.CoT(), samples=3)("What is 6 * 7?")
    assert (solution.answer, solution.metrics["vote_share"]) == ("42", 2 / 3)
