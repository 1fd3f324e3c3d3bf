import ast
import json
import random
import re
from functools import cache

import pytest

from tests.support import cells
from tests.support.project import DATA, needs_data, python
from thinkrun.modules import AllCode, CoT

PLANS = ["game24", "letters", "path_plan", "boxlift", "boxnet", "blocksworld"]


@cache
def cell(name, *overrides):
    size = [] if name == "game24" else ["dataset.size=60"]
    return cells.cell(f"dataset={name}", *size, *overrides)


def by_id(name, identifier):
    return next(instance for instance in cell(name).instances if instance.id == identifier)


def spoiled(name, gold, draw):
    if name in ("boxlift", "boxnet", "blocksworld"):
        lines = gold.split("\n")
        # Boxes of one colour can stand in for each other, so only some moves are sure to be missed.
        needed = [n for n, line in enumerate(lines) if "Step" in line or "target" in line] or [-1]
        del lines[draw.choice(needed)]
        return "\n".join(lines)
    if name == "path_plan":
        points = ast.literal_eval(gold)
        return str(draw.choice([points[:-1], points[1:], [points[0], (1.4, 0), *points]]))
    number = draw.choice(list(re.finditer(r"\d+", gold)))
    return f"{gold[: number.start()]}{int(number[0]) + 30}{gold[number.end() :]}"


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", ["multiply", *PLANS])
def test_the_reference_answer_passes_and_a_spoiled_one_fails(name, seed):
    built, draw = cell(name, f"data_seed={seed}"), random.Random(seed)
    for instance in built.instances:
        assert built.grader.grade(instance.gold, instance).score == 1, instance
        assert built.grader.grade(spoiled(name, instance.gold, draw), instance).score < 1, instance


@pytest.mark.parametrize("name", PLANS)
@pytest.mark.slow
def test_a_plan_is_read_alike_from_prose_from_output_and_from_a_value(lm, name):
    for instance in cell(name).instances[:4]:
        grader, gold, other = cell(name).grader, instance.gold, cell(name).instances[-1].gold
        replies = [
            (CoT(), f"A first try:\n{other}\n\nThat does not work, so here is another.\n\n{gold}\n\nThis solves it."),
            (CoT(), f"Let me think about {other}\nSo: \\boxed{{{gold}}}"),
            (AllCode(), python(f"print('Searching ' * 900)\nprint({gold!r})\nprint('Done')")),
            (AllCode(), python(f"answer = {grader.read(gold)!r}".replace("Fraction", "(lambda a, b: a / b)"))),
        ]
        for strategy, lm.reply in replies:
            assert strategy(instance.problem).answer == grader.find_plan(gold), lm.reply


@pytest.mark.parametrize(
    ("name", "text", "plan"),
    [
        ("game24", r"So \(\frac{6}{1 - \frac{3}{4}} = 24\). \boxed{24}", "6 / (1 - 3 / 4)"),
        ("game24", "**(10 − 4) × (5 − 1) = 24**, since 6 * 4 = 24.", "(10 - 4) * (5 - 1)"),
        ("letters", "It appears 3 times, at positions 3, 8, and 9.", (3, [3, 8, 9])),
        ("letters", "{'count': 2, 'positions': [7, 3]}", (2, [3, 7])),
        ("letters", "Count: 1\nPositions (1-based): [4]", (1, [4])),
        (
            "blocksworld",
            "1. Move **block B** from Stack 1 to Stack 3.\n   - Stack 1: A\n2. A: 1 -> 2",
            [("B", 1, 3), ("A", 1, 2)],
        ),
        ("blocksworld", "[{'block': 'A', 'from': 'stack1', 'to': 'stack2'}]", [("A", 1, 2)]),
        ("blocksworld", "1. A 1 2\n2. B 1 2\n\n1. A 1 3\n2. B 1 2", [("A", 1, 3), ("B", 1, 2)]),
        (
            "boxnet",
            "- Move the red box from A1 to A2\n- Move red box in A2 onto the red target",
            [("red", "A1", "A2"), ("red", "A2", "target")],
        ),
        (
            "boxlift",
            "Step 1:\n- Box 3 (weight 90): lifters 1 and 2\n- Box 1: lifter 3\nStep 2:\n- Box 2 by lifter 1",
            [[(3, [1, 2]), (1, [3])], [(2, [1])]],
        ),
        ("boxlift", "[[[3, [1, 2]], [1, [3]]], [[2, [1]]]]", [[(3, [1, 2]), (1, [3])], [(2, [1])]]),
        ("boxlift", "[{3: [1, 2], 1: [3]}, {2: [1]}]", [[(3, [1, 2]), (1, [3])], [(2, [1])]]),
        ("boxlift", "[(3, [1, 2]), (1, [3])]\n[(2, [1])]", [[(3, [1, 2]), (1, [3])], [(2, [1])]]),
        ("path_plan", "From (0, 0) I go: [(np.float64(0.5), np.float64(-1.0)), [1, 1]]", [(0.5, -1), (1, 1)]),
        ("path_plan", "[(0.5, -1), # not (9, 9)\n (1, 1) # the end]", [(0.5, -1), (1, 1)]),
        pytest.param("path_plan", "[" + "(0.5, -1),\n " * 60, [(0.5, -1)] * 60, id="a long path that is cut short"),
        ("path_plan", "1. Start at (0.5, -1)\n2. End at (1, 1)", [(0.5, -1), (1, 1)]),
    ],
)
@pytest.mark.slow
def test_other_ways_to_write_a_plan(name, text, plan):
    assert cell(name).grader.read(text) == plan


@pytest.mark.parametrize("name", PLANS)
def test_no_text_breaks_a_checker(name):
    draw, built = random.Random(0), cell(name)
    pieces = [
        *"()[]{},.:-+*/ \n0179",
        "**",
        "e9",
        "A",
        "A1",
        "red",
        "target",
        "Step 1",
        "box",
        "lifter",
        "count",
        "positions",
    ]
    texts = ["".join(draw.choices(pieces, k=draw.randrange(80))) for _ in range(500)]
    for text in [*texts, *(piece * 20_000 for piece in pieces), "(1, 1), " * 2_000]:
        assert 0 <= built.grader.grade(text, built.instances[0]).score < 1


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("8 / (3 - 8 / 3)", 1),
        ("8 * 3", 0),
        ("8 * 3 * (8 // 8)", 0),
        ("8 * 3 / (3 - 3)", 0),
        ("8 * 3 * 3 ** 8", 0),
        ("24", 0),
    ],
)
def test_game24_is_exact_and_needs_every_number(answer, score):
    assert cell("game24").grader.grade(answer, by_id("game24", "3 3 8 8")).score == score


def test_the_examples_of_game24_are_right():
    for numbers, expression in re.findall(r"(?m)^([\d ]+): (.*)", by_id("game24", "3 3 8 8").problem.text):
        assert cell("game24").grader.check(expression, {"numbers": list(map(int, numbers.split()))}).score == 1


def test_partial_credit_and_illegal_assignments():
    state = {"weights": [10, 20, 5, 5], "capacities": [10, 10], "budget": 2}
    check = cell("boxlift").grader.check
    assert check([[(2, [1, 1])], [(1, [1]), (3, [1]), (9, [2])], [(4, [1])]], state).score == 0.25
    assert check([[(2, [1, 2])], [(1, [1])]], state).metrics == {"solved": False, "weight_share": 0.75}
    state = {
        "cells": ["A1", "A2", "A3"],
        "boxes": [("red", "A1"), ("blue", "A1")],
        "targets": [("red", "A3"), ("blue", "A1")],
    }
    plan = [("red", "A1", "A3"), ("red", "A3", "target"), ("blue", "A1", "target")]
    assert cell("boxnet").grader.check(plan, state).score == 0.5


def test_a_path_meets_a_rectangle_at_its_edge_and_between_waypoints():
    grader = cell("path_plan").grader
    state = {"boxes": {"red": (0, 3, 0, 3)}, "start": (-5, 3), "end": (9, 3), "visit": ["red"], "avoid": []}
    edge, around = (
        grader.read("[(-0.5, 0.3), (0.9, 0.30000000000000004)]"),
        grader.read("[(-0.5, 0.3), (0, 0.31), (0.9, 0.3)]"),
    )
    assert [grader.check(path, state).score for path in (edge, around)] == [1, 0]
    assert [grader.check(path, state | {"visit": [], "avoid": ["red"]}).score for path in (edge, around)] == [0, 1]


def test_there_are_1362_solvable_puzzles():
    assert len(cell("game24").instances) == 1362


@pytest.mark.slow
@needs_data
def test_game24_matches_the_published_puzzles_and_verdicts():
    published = cell("game24", f"dataset.path={DATA}/benchmarks/game24/24.csv")
    assert {instance.id for instance in published.instances} == {instance.id for instance in cell("game24").instances}
    puzzles = [line.split(",")[1] for line in (DATA / "benchmarks/game24/24.csv").read_text().splitlines()[1:]]
    differing = []
    for record in json.loads((DATA / "recorded/game24_tot/gpt-4_cot_sample_100.json").read_text()):
        instance = by_id("game24", puzzles[record["idx"]])
        for reply, verdict in zip(record["ys"], record["infos"], strict=True):
            if published.grader.grade(instance.problem.answer_in(reply) or "", instance).score != verdict["r"]:
                differing.append((instance.id, verdict["r"], reply))
    assert differing == []


def test_game24_says_how_many_of_a_files_puzzles_it_leaves_out(project):
    (project.folder / "mine.csv").write_text("Puzzles\n1 1 1 1\n3 3 8 8\n8 3 8 3\n")
    assert "Left out 2 of the 3 puzzles" in project.run("dataset=game24", "dataset.path=mine.csv").err
    assert list(project.rows()) == ["3 3 8 8"]
