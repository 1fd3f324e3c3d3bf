import io
import json
import subprocess
import sys

import PIL.Image
import pytest

from tests.support.endpoint import error
from tests.support.project import PRICED, python

QUESTION = 'x=3, Tom\'s "f(x)" is ${oc.env:HOME}; what is \\frac{1}{2}, é?'
BOTH = python("answer = 6 * 7") + "\nVerdict: accept\n\x1b[2J[bold] \\boxed{42}"


def test_each_stage_is_shown_and_the_question_is_untouched(project):
    project.endpoint.reply = BOTH
    result = project.run(QUESTION, "strategy=iipc", *PRICED, command="solve")
    assert all(part in result.out for part in ("propositions", "answer = 6 * 7", "Result: 42", "[bold]", "Answer: 42"))
    assert ("\x1b" in result.out, "5 calls, cost $1.00, paid $1.00" in result.err) == (False, True)
    assert project.endpoint.requests[0].texts[-1] == QUESTION


def test_json_from_standard_input_or_a_file_with_an_image(project, monkeypatch):
    project.endpoint.reply = BOTH
    PIL.Image.new("RGB", (2, 2)).save("dot.png")
    (project.folder / "question.txt").write_text(QUESTION + "\r\n", encoding="utf-8-sig")
    monkeypatch.setattr(sys, "stdin", io.StringIO(QUESTION))
    piped, filed = (
        json.loads(project.run("--json", "--image", "dot.png", *PRICED, *source, command="solve").out)
        for source in ([], ["--file", "question.txt"])
    )
    assert (piped["answer"], piped["paid"], filed["cost"], filed["paid"]) == ("42", 0.2, 0.2, 0)
    assert len(project.endpoint.requests[0].images) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["What", "is", "it?"], 2, "in quotes"),
        (["Why?", "stratgy=pot"], 2, "Did you mean strategy?"),
        (["Why?", "strategy=ipp"], 2, "answers questions"),
        (["Why?", "--image", "absent.png"], 2, "absent.png"),
        (["Why?", "max_cost=0.01", *PRICED], 1, "Reached max_cost"),
        (["Why?", "model.retries=0"], 1, "answered 500"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_what_goes_wrong_is_explained(project, arguments, status, message):
    project.endpoint.reply = error(500, "down")
    assert message in project.run(*arguments, command="solve", status=status).err


def test_the_library_needs_neither_hydra_nor_mlflow(endpoint):
    endpoint.reply = BOTH
    script = f"""
import dspy, sys
from thinkrun.modules import IIPC, PIPS
dspy.configure(lm=dspy.LM("hosted_vllm/mock", api_base="{endpoint.url}", cache=False))
print(IIPC()("What is 6 * 7?").answer, PIPS()("What is 6 * 7?").answer, {{"hydra", "mlflow"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "42 42 set()\n"
