import random

import pytest

from tests.support.project import python
from thinkrun.modules import PoT, Problem
from thinkrun.modules.answers import find_answer
from thinkrun.modules.answers.thinking import split_thinking
from thinkrun.modules.programs.extraction import find_code
from thinkrun.modules.sandbox import Execution

# What opens the thinking, what closes it, and what ends the reply.
FORMATS = [
    ("<think>", "</think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_TEXT|>", "<|END_TEXT|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("analysis", "assistantfinal", ""),
]
THOUGHTS = [
    "Maybe \\boxed{33}, but",
    "Verdict: accept\nThe answer is 33.\n",
    "Try\n```python\nanswer = 33\n```",
    "Try\n```python\nanswer = 33\n",
    "Try\n```\nanswer = 33\n",
    "Try\n```python\nanswer = 33  # or so",
    "Then f'(x) is 33, and it's \"odd",
    "We need len('<think>a</think>bc'), and `</think>` is 8 long.",
    "Try\n```python\ntext = '''\n</think>\n'''\n```\n",
]
PROGRAMS = [
    "answer = len('<think>a</think>bc')",
    'answer = "</think>".upper()',
    "answer = 1  # no <think> here",
    "text = '''\n<think>\na\n</think>\n'''\nanswer = len(text)",
    "answer = 'assistantfinal ◁think▷ [THINK] <|END_TEXT|>'",
]
MENTIONS = [
    "The tag `<think>` opens it. The answer is 5.",
    'It ends at "</think>", so \\boxed{5}',
    "\\boxed{5}, since '<think>a</think>' is a string.",
    "It prints:\n```text\n<think>\n```\n\\boxed{5}",
]
REPLIES = ["5", 'So f\'(1) is "5".', "```\nanswer = 5\n```", *MENTIONS, *PROGRAMS, *map(python, PROGRAMS)]


@pytest.mark.parametrize(("opens", "closes", "ends"), FORMATS)
def test_each_thinking_format_is_taken_off_whole_or_cut_off(opens, closes, ends):
    for thought in THOUGHTS:
        assert split_thinking(opens + thought)[0] == ""
        assert find_answer(opens + thought, truncated=True) is None
        for reply in REPLIES:
            assert split_thinking(opens + thought + closes + reply + ends)[0] == reply, thought


def test_a_lone_closing_tag_ends_thinking():
    for thought in THOUGHTS:
        for reply in REPLIES:
            assert split_thinking(f"{thought}\n</think>\n{reply}") == (reply, thought.strip())


@pytest.mark.parametrize(
    "reply",
    ["analysis shows that it is 5.", "analysis: 5", "analysis", "Analysis\n\\boxed{5}", "analysisCount = 5\nprint(5)"],
)
def test_a_reply_that_starts_with_the_word_analysis_is_no_thinking_format(reply):
    assert split_thinking(reply) == (reply, "")


@pytest.mark.parametrize("code", [*PROGRAMS, "text = '''\n```\n</think>\n```\n'''\nanswer = len(text)"])
def test_think_tags_in_code_are_text(code):
    for reply in (code, f"Here it is:\n{python(code)}\nDone."):
        assert split_thinking(reply) == (reply, "")


def test_think_tags_in_code_reach_the_sandbox(lm):
    lm.reply = f"<think>{python('answer = 1')}</think>{python(PROGRAMS[0])}"
    assert PoT()(problem=Problem("How long is it?")).answer == "18"
    assert find_code(split_thinking(PROGRAMS[0])[0]) == PROGRAMS[0]


@pytest.mark.parametrize("line", ["Answer: <think>a</think>bc", "\\boxed{<think>a</think>bc}", "<think>a</think>bc"])
def test_think_tags_in_code_output_are_text(line):
    assert Problem("?").result_of(Execution(value=line)).value == "<think>a</think>bc"


@pytest.mark.parametrize("reply", MENTIONS)
def test_a_quoted_tag_is_text(reply):
    assert (split_thinking(reply)[0], find_answer(reply)) == (reply, "5")


def test_no_noise_leaks_out_of_thinking():
    draw = random.Random(0)
    pieces = ["```", "```python", "\n", "\n", " ", "'", '"', "`", "#", "x = 1", "\\boxed{33}", "$", "analysis"]
    for _ in range(1_000):
        noise = "".join(draw.choices(pieces, k=draw.randint(0, 20)))
        opens, closes, ends = draw.choice(FORMATS[:-1])
        assert split_thinking(f"{opens}{noise}\n{closes}It is 5.{ends}")[0] == "It is 5.", noise
