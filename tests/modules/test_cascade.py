import pytest

from tests.support.project import python
from tests.support.stages import Script
from thinkrun.modules import Cascade

DEFAULTS = {"reason": "In prose: \\boxed{\\frac{6}{7}}", "validate": "Verdict: accept", "merge": "\\boxed{1}"}


@pytest.mark.parametrize(
    ("code", "answer", "calls"),
    [
        ("from fractions import Fraction\nanswer = Fraction(6, 7)", "\\frac{6}{7}", 2),
        ("from fractions import Fraction\ndef solution():\n    return Fraction(6, 7)", "\\frac{6}{7}", 2),
        ("answer = '6/7'", "1", 4),
        ("answer = 6 * 7", "1", 4),
    ],
    ids=["agreed", "agreed by a function", "agreed but hard-coded", "disagreed"],
)
def test_only_an_audited_agreement_stops_early(lm, code, answer, calls):
    script = lm.reply = Script(Cascade(), program=python(code), **DEFAULTS)
    assert (Cascade()("Share 6 cakes among 7 people.").answer, len(lm.requests)) == (answer, calls)
    assert all("In prose" in prompt and code in prompt for prompt in script.prompts("merge"))
