import json
import random

import pytest

from tests.support.endpoint import completion
from tests.support.project import python
from tests.support.stages import Script
from thinkrun.modules import PIPS, Problem, Switch
from thinkrun.modules.pips.ratings import read_probabilities
from thinkrun.modules.pips.symbols import read_symbols


def symbols(**values):
    return f"```json\n{json.dumps(values)}\n```\n"


def solver(body):
    return python(f"def solve(symbols):\n    {body}")


def scores(*values):
    return "\n".join(f"{number}: {value}" for number, value in enumerate(values, start=1))


PRODUCT = solver("return symbols['a'] * symbols['b']")
PASS, REVISE = "Issues: None.\nVerdict: pass", "Issues: b is misread, so it cannot pass.\nVerdict: revise"
DEFAULTS = {
    "switch": scores(*[0.9] * 10),
    "synthesize": symbols(a=6, b=7) + PRODUCT,
    "critique": PASS,
    "revise": "Nothing to change.",
    "reason": "\\boxed{41}",
}


def solve(lm, strategy=None, problem="What is 6 * 7?", **replies):
    strategy = strategy or PIPS()
    script = lm.reply = Script(strategy, **DEFAULTS | replies)
    return strategy(problem), script


def test_a_clean_critique_costs_no_revision(lm):
    solution, script = solve(lm)
    assert (solution.answer, script.counts) == ("42", {"switch": 1, "synthesize": 1, "critique": 1})


def test_a_revision_replaces_only_the_part_it_gives_whatever_it_says_beside_it(lm):
    revisions = ["Finished, no issues left.\n" + symbols(a=6, b=8), solver("return symbols['a'] + symbols['b']")]
    solution, script = solve(lm, critique=[REVISE, REVISE, PASS], revise=revisions)
    assert solution.answer == "14"
    assert all(result in script.prompts("revise")[1] for result in ("Result: 42", "Result: 48", "misread"))
    assert "Result: 42" not in script.prompts("critique")[1]


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        (solver("return 42"), "hard-coded"),
        (solver("return 6 * 7"), "never uses its input"),
        (solver("pass"), "placeholder"),
        (solver("print(symbols['a'] * 7)"), "must return"),
        (solver("return ("), "valid Python"),
        (solver("import cv2; return symbols['a'] * 7"), "no image"),
        (solver("return symbols['c'] * 7"), "line 2, in solve"),
    ],
)
def test_a_check_vetoes_the_critics_pass(lm, program, complaint):
    solution, script = solve(lm, synthesize=symbols(a=6, b=7) + program, revise=PRODUCT)
    assert complaint in script.prompts("revise")[0]
    assert (solution.answer, solution.metrics["vetoes"], solution.metrics["accepted"]) == ("42", 1, 1)


@pytest.mark.parametrize("k", [0, 1, 3])
def test_k_bounds_the_calls(lm, k):
    revisions = [symbols(a=6, b=n) for n in range(9)]
    solve(lm, PIPS(k=k), critique=REVISE, revise=revisions)
    assert len(lm.requests) == 2 + 2 * k


def test_an_attempt_that_repeats_ends_the_loop(lm):
    _, script = solve(lm, critique=REVISE, revise=[symbols(a=1, b=1), symbols(a=6, b=7)])
    assert script.counts["revise"] == 2


def test_the_last_result_stands_and_without_any_the_text_route_answers(lm):
    assert solve(lm, PIPS(k=1), critique=REVISE, revise=solver("return 1 / 0"))[0].answer == "42"
    solution, _ = solve(lm, synthesize="```json\n{oops\n```\n" + PRODUCT)
    assert (solution.answer, solution.metrics["fell_back_to_text"], solution.metrics["used_code"]) == ("41", 1, 0)
    assert solve(lm, PIPS(fallback=False), synthesize=PRODUCT)[0].failure == "bad_symbols"


def test_without_symbols_the_function_has_no_input(lm):
    solution, script = solve(lm, PIPS(symbols=False), synthesize=python("def solve():\n    return 6 * 7"))
    assert (solution.answer, solution.metrics["accepted"]) == ("42", 1)
    assert "json" not in script.prompts("synthesize")[0].lower()


@pytest.mark.parametrize(
    ("rule", "reply", "answer", "unreadable"),
    [
        ("last", scores(*[0.1] * 9, 0.6), "42", 0),
        ("last", scores(*[0.9] * 9, 0.5), "41", 0),
        ("mean", scores(*[0.9] * 9, 0.1), "42", 0),
        ("last", scores(*[0.9] * 9), "41", 1),
        ("last", scores(*[0.9] * 9, 7), "41", 1),
        ("last", completion(scores(*[0.9] * 10), "length"), "41", 1),
        ("always_code", "", "42", None),
        ("always_text", "", "41", None),
    ],
)
def test_rules(lm, rule, reply, answer, unreadable):
    solution, script = solve(lm, PIPS(switch=Switch(rule)), switch=reply)
    assert (solution.answer, solution.metrics.get("switch/unreadable")) == (answer, unreadable)
    assert ("switch" in script.counts) == (unreadable is not None)


@pytest.mark.parametrize(("criteria", "count"), [("twenty", 20), (["It is long.", "Code is safer."], 2)])
def test_other_criteria(lm, criteria, count):
    assert solve(lm, PIPS(switch=Switch(criteria=criteria)), switch=scores(*[0] * (count - 1), 1))[0].answer == "42"


def test_an_image_reaches_the_model_but_not_the_program(lm):
    image = "data:image/png;base64,iVBORw0KGgo="
    program = solver("import os; return repr([symbols, os.listdir('.'), sorted(os.environ.values())])")
    solution, script = solve(lm, problem=Problem("How many?", images=(image,)), synthesize=symbols(n=1) + program)
    assert [script.requests[stage][0].images for stage in ("switch", "synthesize", "critique")] == [[image]] * 3
    assert solution.answer.startswith("[{'n': 1}, [],")
    assert "iVBOR" not in solution.answer


def test_scores_are_read_in_the_forms_that_models_write():
    draw = random.Random(0)
    forms = [
        "{n}: {p}",
        "{n}. {p}",
        "**{n}.** Needs 3 loops: **{p}**",
        "- Criterion {n}: {p} (about 2 in 5)",
        "| {n} | {p} |",
    ]
    for _ in range(200):
        values, form = [draw.randrange(101) / 100 for _ in range(10)], draw.choice(forms)
        written = [draw.choice([str(value), f"{round(value * 100)}%"]) for value in values]
        lines = "\n".join(form.format(n=n, p=p) for n, p in enumerate(written, start=1))
        for reply in (f"1. First thought.\n\n{lines}", f"FINAL: [{', '.join(written)}]"):
            assert read_probabilities(reply, 10) == pytest.approx(values), reply
        assert read_probabilities(lines.rpartition("\n")[0], 10) is None


def test_a_verdict_that_opens_with_no_issues_passes(lm):
    solution, script = solve(lm, critique="Issues: None\nVerdict: No issues, pass")
    assert (solution.metrics["accepted"], "revise" in script.counts) == (1, False)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"\frac{5}{9}", r"\frac{5}{9}"),
        (r"\\frac{5}{9}", r"\frac{5}{9}"),
        (r"2 \times \sqrt{3} \ne \beta \underline{x} \{", r"2 \times \sqrt{3} \ne \beta \underline{x} \{"),
        (r"ab\ne\nnote\ttext \"q\" \u00e9", 'ab\ne\nnote\ttext "q" é'),
    ],
)
def test_latex_in_the_symbols_keeps_its_backslashes(lm, written, meant):
    synthesis = f'```json\n{{"e": "{written}", "known": true}}\n```\n' + solver("return symbols['e']")
    assert solve(lm, PIPS(k=0), synthesize=synthesis)[0].answer == meant


def test_symbols_that_are_escaped_properly_come_through_unchanged():
    draw = random.Random(0)
    pieces = ["\\", "\\frac", "\\times", "\\ne", "\n", "\t", '"', "'", "$", "é", " ", "{", "x", "e"]
    for _ in range(500):
        values = ["".join(draw.choices(pieces, k=6)) for _ in range(2)]
        assert read_symbols(json.dumps(values)) == values
