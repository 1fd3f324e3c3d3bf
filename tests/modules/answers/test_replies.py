import random

import pytest

from tests.support.endpoint import completion
from tests.support.project import python
from thinkrun.modules import AllCode, CodeInterpreter, CoT, PoT
from thinkrun.modules.adapter import read_sections
from thinkrun.modules.decisions import read_decision
from thinkrun.modules.programs.extraction import find_code


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("Here:\n```python\nanswer = 1\n```\n```output\n1\n```", "answer = 1"),
        ("```\nanswer = 1\n```", "answer = 1"),
        ("```Python\r\nanswer = 1```", "answer = 1"),
        ("1. Code:\n   ```py\n   if x:\n       answer = 1\n   ```", "if x:\n    answer = 1"),
        ("```python\nanswer = 1\n```\nNo, better:\n```python\nanswer = 2\n```", "answer = 2"),
        ("```python\nanswer = 1\n```\nShow it with\n```python\nprint(answer)\n```", "answer = 1"),
        ("```python\nimport math\n```\nThen\n```python\nanswer = math.pi\n```", "import math\n\nanswer = math.pi"),
        ("```python\nanswer = (\n```", "answer = ("),
        ("```python\nanswer = 1", "answer = 1"),
        ("x = 2\nanswer = x", "x = 2\nanswer = x"),
        ("Answer: 42", None),
        ("```bash\npip install x\n```", None),
        ("I cannot do that.", None),
    ],
)
def test_find_code(reply, code):
    assert find_code(reply) == code


def test_sections_are_read_in_any_markup_but_never_inside_code():
    draw = random.Random(0)
    forms = ["{}: {}", "**{}:** {}", "**{}**: {}", "## {}\n{}", "- {}:\n{}", "1. **{}**: {}"]
    content = {"review": "The verdict depends on x.", "verdict": "revise", "program": python("verdict: int = 1")}
    for _ in range(200):
        names = draw.sample(list(content), 3)
        parts = [
            draw.choice(forms).format(draw.choice([name, name.title(), name.upper()]), content[name]) for name in names
        ]
        assert read_sections("\n\n".join(parts), list(content)) == content


@pytest.mark.parametrize(
    ("strategy", "reply", "answer", "failure"),
    [
        (CoT, "[[ ## solution ## ]]\n\\boxed{4}\n[[ ## completed ## ]]", "4", None),
        (CoT, "", None, "empty_reply"),
        (CoT, "I would rather not say anything.", None, "no_answer"),
        (CoT, completion("so far 2 + 2", "length"), None, "truncated"),
        (CoT, completion("", "length", reasoning_content="\\boxed{4}"), None, "truncated"),
        (PoT, python("answer = 2 + 2"), "4", None),
        (PoT, python("print(3)\n1 / 0"), None, "crash"),
        (PoT, python("x = 4"), None, "no_result"),
        (PoT, "It is 4.", None, "no_code"),
        (PoT, f"<think>{python('answer = 4')}</think>It is 4.", None, "no_code"),
        (PoT, completion("```python\nprint(3)\nx = 1", "length"), None, "truncated"),
    ],
)
def test_every_reply_is_an_outcome_of_one_call(lm, strategy, reply, answer, failure):
    lm.reply = reply
    solution = strategy()("What is 2 + 2?")
    assert (solution.answer, solution.failure, len(lm.requests)) == (answer, failure, 1)


def test_worked_examples_are_chat_turns_and_off_by_default(lm):
    CoT()("Q"), CoT(examples=True)("Q")
    plain, shown = ([message["role"] for message in request["messages"]] for request in lm.requests)
    assert (plain, shown) == (["system", "user"], ["system", *["user", "assistant"] * 3, "user"])


@pytest.mark.parametrize("strategy", [PoT, AllCode, CodeInterpreter])
def test_fences_and_blank_lines_inside_a_string_are_part_of_the_program(lm, strategy):
    text = "Use:\n```python\nx = 1\n```\n    \nand so on"
    program = python(f'text = """{text}"""  # it\'s """quoted\nprint(len(text))')
    lm.reply = lambda request: "" if len(request["messages"]) > 2 else f"{program}\nThen:\n```\noutput\n```"
    assert strategy()("How long is it?").answer == str(len(text))


def test_any_text_in_a_string_comes_through_its_fence():
    draw = random.Random(0)
    for _ in range(300):
        quote = draw.choice(['"""', "'''"])
        text = "".join(draw.choices(["```", "```python", "\n", "\n", " ", "#", "a", "~~~", "\\\\"], k=8))
        code = f"answer = {quote}{text}.{quote}"
        assert find_code(f"Here:\n{python(code)}\nDone.") == code
    assert find_code(python('answer = """open') + "\nand\n" + python("answer = 2")) == "answer = 2"


@pytest.mark.parametrize(
    ("field", "verdict"),
    [
        *((text, True) for text in ("accept", "**Pass**", "Yes.", "No issues, pass", "The program is correct, accept")),
        *((text, True) for text in ("I accept", "Accept. Nothing is wrong.", "Correct. Both are the same.")),
        *((text, False) for text in ("revise", "No", "Not correct", "Revise to get the correct sum")),
        *((text, None) for text in ("No errors found", "It is not wrong", "It doesn't pass", "Correct, but revise")),
        *((text, None) for text in ("Correct: 8 km", "Pass?", "Accept, if the sum is mended", "Not incorrect")),
        *((text, None) for text in ("It is 5 km, not 8 km (correct).", "Correct, they are apart", "Yes, they differ")),
        *((text, None) for text in ("", "Hm.", "accept or revise", "pass/revise", "It is correct but has a bug")),
        ("It would pass if the loop were mended", None),
    ],
)
def test_a_verdict_is_read_as_a_whole(field, verdict):
    assert read_decision(field) is verdict
