import random

import pytest

from thinkrun.modules import Problem, agree
from thinkrun.modules.answers.golds import read_gold
from thinkrun.modules.answers.kinds.gold import Rules


@pytest.mark.parametrize(
    ("first", "second", "keys", "expected"),
    [
        ("0.5", "1/2", {}, True),
        ("(B)", "Rome", {}, True),
        ("100", "100.1", {}, False),
        ("100", "100.1", {"margin": 0.002}, True),
        ("100", "101", {"tolerance": 0.02}, False),
        ("1.50", "1.51", {"tolerance": 0.02}, True),
        (None, None, {}, False),
        ("", "", {}, False),
    ],
)
def test_answers_agree_by_their_meaning(first, second, keys, expected):
    problem = Problem("What is it?\n(A) Oslo\n(B) Rome")
    assert agree(problem, first, second, **keys) is agree(problem, second, first, **keys) is expected


def test_the_quick_way_for_plain_numbers_changes_no_outcome():
    draw = random.Random(0)
    questions = [
        "",
        "What is it, in millions?",
        "Which version is it?",
        "Wie viel?",
        "What percent is it, to the nearest?",
    ]
    outcomes = set()
    for _ in range(1500):
        value = draw.choice([1, -1]) * draw.uniform(0, 10) * 10 ** draw.randint(-3, 8)
        other = value * draw.choice([1, 1, 1 + 1e-10, 1 + 2e-6, 1.0002, 1.002, 1.05, -1, 100, 1000, 1e-6])
        first, second = (f"{number:.{draw.choice([0, 1, 3, 3, 6, 14])}f}" for number in (value, other))
        rules = Rules(draw.choice(questions), draw.choice([0, 0, 0.001]), draw.choice([0, 0, 0.002, 0.05]))
        in_full = read_gold(first, rules).compare(second).right or read_gold(second, rules).compare(first).right
        quickly = agree(Problem(rules.question), first, second, margin=rules.margin, tolerance=rules.tolerance)
        assert quickly == in_full, (first, second, rules)
        outcomes.add(quickly)
    assert outcomes == {True, False}
    assert agree(Problem("Wie viel?"), "1234", "1.234")
