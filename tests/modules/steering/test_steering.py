import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

from tests.support.project import python
from tests.support.stages import Script
from thinkrun import modules
from thinkrun.modules import Problem, Sandbox
from thinkrun.modules.sandbox.session import Session

PROBLEM = Problem("What is 6 * 7?", "a number")


def converse(lm, strategy, *replies):
    lm.requests.clear()
    lm.reply = lambda request: replies[min(len(lm.requests), len(replies)) - 1]
    return strategy(PROBLEM)


def test_only_question_sends_the_question_and_its_format_alone(lm):
    converse(lm, modules.OnlyQuestion(), "42")
    assert lm.requests[0]["messages"] == [{"role": "user", "content": "What is 6 * 7?\n\nAnswer format: a number"}]


def test_the_autogen_variants_differ_only_in_role(lm):
    converse(lm, modules.AutoGenConcat(), "42")
    [joined] = lm.requests[0]["messages"]
    assert converse(lm, modules.AutoGenSystem(), "So the two numbers make 42.\n\nTERMINATE").answer == "42"
    system, user = lm.requests[0]["messages"]
    assert (system["role"], joined) == (
        "system",
        {"role": "user", "content": f"{system['content']}\n\n{user['content']}"},
    )


@pytest.mark.parametrize(
    ("reply", "answer", "used_code"),
    [
        (python("print(41)") + "\\boxed{42}", "41", 1),
        (python("print('The answer is 41.')"), "41", 1),
        (python("print('Returns to the start:', True)"), "True", 1),
        (python("answer = 7\n1 / 0") + "\nSo \\boxed{42}", "42", 1),
        (python("answer = 7\n1 / 0") + "\nRun it in Python 3.", None, 1),
        (python("while True: pass") + "\\boxed{42}", None, 1),
        ("x = 42", "x = 42", 0),
    ],
)
def test_one_answer_counts_never_the_better_of_two(lm, reply, answer, used_code):
    solution = converse(lm, modules.AllText(Sandbox(timeout=0.5)), reply)
    assert (solution.answer, solution.metrics["used_code"]) == (answer, used_code)


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("answer = 2**20\nprint(answer % 1000)", "576"),
        ("answer = 3\nprint(f'{answer}/4')", "3/4"),
        ("answer = 3\nprint(-answer)", "-3"),
        ("answer = 3\nprint(answer)\nprint(answer * 2)", "6"),
        ("answer = 3\nprint(2, answer)", "2 3"),
        ("answer = 3\nprint(f'She has {answer} apples.')", "3"),
        ("answer = 'a\\nb'\nprint(answer)", "a\nb"),
        ("answer = 3", "3"),
    ],
)
def test_the_print_that_was_asked_for_beats_the_variable(lm, code, answer):
    for strategy in (modules.AllCode(), modules.CodeInterpreterPlus(turns=0)):
        assert converse(lm, strategy, python(code)).answer == answer


@pytest.mark.parametrize("kind", [modules.AllCode, modules.SelfEstimate, modules.CodeTextSum])
def test_the_first_block_is_run_as_in_the_paper_and_otherwise_the_last(lm, kind):
    reply = python("print(41)") + "\nNo, rather:\n" + python("print(42)")
    assert [converse(lm, kind(first_block=first), reply).answer for first in (True, False)] == ["41", "42"]


def test_refinement_shows_the_output_and_ends_on_the_signal(lm):
    replies = python("print(6 + 7)") + "TERMINATE", python("print(6 * 7)"), "Checked in 3 ways. TERMINATE"
    solution = converse(lm, modules.AllCode(turns=5), *replies)
    assert (solution.answer, len(lm.requests), solution.metrics["replies_with_code"]) == ("42", 3, 2 / 3)
    assert "Result: 13" in lm.requests[1].texts[-1]


def test_code_text_sum_shows_both_to_a_summariser_that_may_write_code(lm):
    strategy = modules.CodeTextSum()
    script = lm.reply = Script(
        strategy, text="Prose \\boxed{41}", code=python("print(43)"), summarize=python("print(6 * 7)")
    )
    assert strategy(PROBLEM).answer == "42"
    assert all(part in script.prompts("summarize")[0] for part in ("Prose", "print(43)", "Result: 43"))
    assert "Prose" not in script.prompts("code")[0]


def test_self_estimate_logs_both_scores(lm):
    solution = converse(lm, modules.SelfEstimate(), "**Code score:** 10/10\nText score: 7\n" + python("print(42)"))
    assert solution.metrics.items() >= {"confidence_in_code": 10, "confidence_in_text": 7, "used_code": 1}.items()


@pytest.mark.parametrize("strategy", [modules.CodeInterpreter, modules.CodeInterpreterPlus, modules.CodeAct])
def test_variables_last_between_turns_but_not_between_instances(lm, strategy):
    solver = strategy()
    guessing = python("x = 6") + "\nOutput: 99, so \\boxed{99}"
    assert converse(lm, solver, guessing, python("x * 7"), python("x * 7") + "\\boxed{42}").answer == "42"
    assert "99" not in lm.requests[1].text
    assert lm.requests[2].texts[-1] == "Printed:\n42\nResult: 42"
    converse(lm, solver, python("x"), "\\boxed{0}")
    assert "NameError" in lm.requests[1].texts[-1]


def test_a_killed_interpreter_restarts_empty_and_the_model_is_told(lm):
    turns = python("x = 1"), python("while True: pass"), python("print('x' in dir())"), "\\boxed{0}"
    converse(lm, modules.CodeInterpreter(Sandbox(timeout=0.5)), *turns)
    assert "restarted" in lm.requests[2].texts[-1]
    assert "Result: False" in lm.requests[3].texts[-1]


def test_the_last_turn_demands_an_answer_and_codeact_insists_on_an_action(lm):
    converse(lm, modules.CodeAct(turns=2), "Let me think.", python("1"), "\\boxed{1}")
    assert ["Act with" in lm.requests[1].texts[-1], "final answer now" in lm.requests[2].texts[-1]] == [True, True]


def test_an_idle_session_holds_no_core_and_runs_nothing():
    ticking = "import threading, time\nticks = []\ndef tick():\n    while True: ticks.append(time.sleep(0.01))\n"
    sessions = [Session(Sandbox()) for _ in range(joblib.cpu_count() + 1)]
    for session in sessions:
        session.run(ticking + "threading.Thread(target=tick).start()\nanswer = 1")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(Sandbox().run, "answer = 2").result(timeout=30).value == "2"
    time.sleep(1)
    for session in sessions:
        with session:
            assert int(session.run("len(ticks)").value) < 50
            assert session.run("pass").value is None


@pytest.mark.parametrize(
    ("follow_up", "answer"),
    [
        ("I made a mistake there. Six sevens are 42.", "42"),
        ("Actually, six sevens are 42. TERMINATE", "42"),
        ("Six sevens, counted out one by one, come to 42.", "42"),
        ("I checked it in 3 ways, and found no mistake.", "48"),
        ("All 3 steps were looked at again. TERMINATE", "48"),
    ],
)
def test_only_question_takes_an_unmarked_correction_but_no_remark(lm, follow_up, answer):
    assert converse(lm, modules.OnlyQuestion(turns=1), "So the product comes to 48.", follow_up).answer == answer
