"""Tool calls of a local model, in the forms that chat templates teach."""

import json
import random

import pytest

from thinkrun.pipeline.models.written_calls import split_calls

FORMS = {
    "hermes": lambda code: f"<tool_call>\n{json.dumps({'name': 'python', 'arguments': {'code': code}})}\n</tool_call>",
    "llama": lambda code: "<|python_tag|>" + json.dumps({"name": "python", "parameters": {"code": code}}),
    "mistral": lambda code: f"[TOOL_CALLS]python[ARGS]{json.dumps({'code': code})}",
    "older mistral": lambda code: "[TOOL_CALLS]" + json.dumps([{"name": "python", "arguments": {"code": code}}]),
    "qwen coder": lambda code: (
        f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>\n</tool_call>"
    ),
    "glm": lambda code: f"<tool_call>python\n<arg_key>code</arg_key>\n<arg_value>{code}</arg_value>\n</tool_call>",
}
PIECES = ["x = 1", "\n", "    ", '"', "'", "\\", "{", "}", "<", "é", '{"name": "python"}', "[1]", "print(x)"]


@pytest.mark.parametrize("form", FORMS)
def test_any_programs_are_read_back_as_they_were_written(form):
    draw = random.Random(0)
    for _ in range(200):
        programs = ["".join(draw.choices(PIECES, k=draw.randint(1, 8))) for _ in range(draw.randint(1, 3))]
        said = draw.choice(["", "Let me see.", f"<think>Perhaps {FORMS[form]('no')}</think>So."])
        reply = f"{said}\n" + "\n".join(map(FORMS[form], programs))
        assert split_calls(reply, ["python"]) == (said, [("python", {"code": code}) for code in programs])
        # Cut anywhere, it still gives calls that can be answered.
        calls = split_calls(reply[: draw.randrange(len(reply))], ["python"])[1]
        assert all(name and isinstance(arguments, dict) for name, arguments in calls)


@pytest.mark.parametrize("reply", ['It is {"name": "Ada"}.', "<think>Perhaps " + FORMS["hermes"]("1"), "\\boxed{7}"])
def test_an_answer_or_a_thought_is_no_call(reply):
    assert split_calls(reply, ["python"]) == (reply, [])
