import cProfile
import json
from collections import Counter

import pytest

from tests.support.project import ROOT, needs_data
from tests.support.recorded_programs import recorded_programs
from thinkrun.modules import Problem, Program, Sandbox
from thinkrun.modules.programs.audit import quality
from thinkrun.modules.programs.derivation import is_constant
from thinkrun.modules.programs.syntax import parse

QUESTION = Problem("Ana buys five pens at $3 and pays with $1,020. What is her change?", "a number")


def judged(code, problem=QUESTION, function=None, arguments=(), timeout=25):
    return quality(Program(code, Sandbox(timeout).run(code, function, arguments), function), problem)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("answer = 1020 - 5 * 3", "well_formed"),
        ("cost = 15\nanswer = 1020 - cost", "well_formed"),
        ("answer = 0\nfor _ in range(5):\n    answer += 3", "well_formed"),
        ("if 5 * 3 > 10:\n    answer = 1\nelse:\n    answer = 0", "well_formed"),
        ("print(sum([3] * 5))", "well_formed"),
        ("answer = 1020 / (2.5 + 0.5)", "well_formed"),
        ("answer = int('1111101101', 2)", "well_formed"),
        ("try:\n    1020 / 5\n    answer = 1\nexcept ZeroDivisionError:\n    answer = 0", "well_formed"),
        ("found = []\nfound.append(1005)\nanswer = found[0]", "trivial"),
        ("# 1020 - 15 = 1005\nanswer = 1005", "trivial"),
        ("unused = 5 * 3\nresult = 1005\nanswer = int(result)", "trivial"),
        ("from fractions import Fraction\nanswer = Fraction(7, 8)", "trivial"),
        ("def main():\n    return 1005\nif __name__ == '__main__':\n    print(f'It is {main()}')", "trivial"),
        ("# Your code here\nanswer = 0", "placeholder"),
        ("def f():\n    pass\nanswer = f()", "placeholder"),
        ("answer = [n * 3 for n in range(5)]", "wrong_type"),
        ("change = 1020 - 15", "wrong_type"),
        ("answer = (5 * 3", "broken"),
        ("answer = 5 * price", "broken"),
        ("import PIL\nanswer = 5 * 3", "broken"),
    ],
)
def test_quality(code, expected):
    assert judged(code) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return symbols['pens'] * 3", "well_formed"),
        ("return symbols['pens']", "trivial"),
        ("return 5 * 3", "trivial"),
        ("print(symbols['pens'] * 3)", "wrong_type"),
    ],
)
def test_a_function_must_compute_from_its_input_and_return(body, expected):
    assert judged(f"def solve(symbols):\n    {body}", function="solve", arguments=[{"pens": 5}]) == expected


def test_a_choice_must_name_an_option():
    problem = Problem("Which is larger?\n(A) 3\n(B) 4")
    assert [judged(f"answer = max(3, {n})", problem) for n in (4, 5)] == ["well_formed", "wrong_type"]


@needs_data
@pytest.mark.parametrize(("part", "precision", "recall"), [("development", 0.95, 0.89), ("held_out", 0.82, 0.78)])
@pytest.mark.slow
def test_trivial_programs_are_found_in_the_recordings(part, precision, recall):
    """The labels are model-labelled, from the question and the code alone."""
    programs, counts = recorded_programs(), Counter()
    for label, keys in json.loads((ROOT / "tests/fixtures/program_labels.json").read_text())[part].items():
        for key in keys.split():
            question, code, result = programs[key]
            function = result if result in ("solve", "solution") else None
            code = code if function or not result else f"{code}\nanswer = {result}"
            # Only a constant program can be found trivial, so the others need not be run.
            found = is_constant(parse(code), function, question)
            counts[label == "trivial", found and judged(code, Problem(question), function, timeout=2) == "trivial"] += 1
    hits, false_alarms, misses = counts[True, True], counts[False, True], counts[True, False]
    print(part, counts.total(), "programs;", hits, "hits,", false_alarms, "false alarms,", misses, "misses")
    assert hits / (hits + false_alarms) >= precision
    assert hits / (hits + misses) >= recall


@pytest.mark.parametrize(
    "program",
    [
        lambda size: (
            "n = 5\nif n < 0:\n    answer = 0\n" + "".join(f"elif n == {i}:\n    answer = {i}\n" for i in range(size))
        ),
        lambda size: "n = 5\nanswer = " + " + ".join(["n"] * (size + 100)),
    ],
    ids=["branches", "terms"],
)
def test_the_audits_work_grows_in_proportion_to_the_program(program):
    def function_calls(size):
        with cProfile.Profile() as profile:
            assert not is_constant(parse(program(size)), None, QUESTION.text)
        return sum(entry.callcount for entry in profile.getstats())

    assert function_calls(30) < 2.5 * function_calls(15)
    assert function_calls(300) < 2.5 * function_calls(150)
    assert judged(program(300)) == "well_formed"
