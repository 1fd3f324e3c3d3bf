"""An endpoint that plays PIPS with planned scores and outcomes."""

import json
import re

from tests.support.project import python
from tests.support.stages import Script
from thinkrun.modules import PIPS

ECHO = python("def solve(symbols):\n    return symbols['answer'].strip()")


def play_routes(endpoint, plan, **replies):
    """`plan` maps a request to the scores, the text route's answer and the code route's."""
    defaults = {
        "switch": lambda request: str(plan(request)[0]),
        "reason": lambda request: f"The answer is: {plan(request)[1]}",
        "synthesize": lambda request: f"```json\n{json.dumps({'answer': plan(request)[2]})}\n```\n{ECHO}",
        "revise": "No change.",
        "critique": "Issues: None\nVerdict: pass",
    }
    endpoint.reply = Script(PIPS(), **defaults | replies)
    return endpoint.reply


def planned_dataset(project, cases, name="mine.jsonl"):
    """Each case is (scores, whether text is right, whether code is right)."""

    def plan(request):
        scores, text, code = cases[int(re.search(r"Case (\d+)", request.text)[1])]
        return scores, str(int(text)), str(int(code))

    play_routes(project.endpoint, plan)
    return project.questions([(f"Case {n} of {name}", "1") for n in range(len(cases))], name)
