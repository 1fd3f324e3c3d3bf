"""Reasoning Gym, with its real generators and scorers."""

import importlib.util

import pytest

from tests.support import cells
from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.tasks.gym import GymGrader, reasoning_gym

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("reasoning_gym"), reason="needs the extra `gym`"),
]


def test_right_answers_score_and_wrong_ones_get_no_partial_credit(project):
    keys = ["dataset=reasoning_gym", "dataset.size=6", "dataset.tasks=[countdown,gcd,mini_sudoku]"]
    golds = {instance.problem.prompt: instance.gold for instance in cells.cell(*keys).instances}
    for seed, form in enumerate(("\\boxed{{{}}}", "\\boxed{{{} 1}}")):
        project.endpoint.reply = lambda request, form=form: form.format(golds[request.texts[-1]])
        project.run(*keys, f"seed={seed}")
    assert sorted(
        (summary["n"], summary["score"]) for summary in map(project.summary, [r.name for r in project.runs()])
    ) == [
        (18, 0),
        (18, 1),
    ]
    assert project.command("regrade").status == 0


def test_its_scorer_accepts_another_solution_and_runs_confined(tmp_path):
    [countdown, sudoku], grade = reasoning_gym(["countdown", "mini_sudoku"], 1, 0), GymGrader().grade
    rows = [line.split() for line in sudoku.gold.splitlines()]
    matrix = "\\begin{matrix}" + " \\\\ ".join(map(" & ".join, rows)) + "\\end{matrix}"
    assert [grade(answer, sudoku).score for answer in (matrix, str(rows), str(rows[::-1]))] == [1, 1, 0]
    assert grade(f"(({countdown.gold}))".replace("*", " \\times "), countdown).score == 1
    assert grade(f"open({str(tmp_path / 'made')!r}, 'w').write('x')", countdown).score == 0
    assert not (tmp_path / "made").exists()


def test_problems_repeat_under_one_seed_and_differ_under_the_next():
    tasks = ["ransom_note", "list_functions"]
    first, again, other = (reasoning_gym(tasks, 4, seed) for seed in (0, 0, 1))
    assert first == again
    assert not {one.problem for one in first} & {one.problem for one in other}


@pytest.mark.parametrize(
    ("task", "config", "said"),
    [("sudoko", {}, "any of: .*sudoku"), ("gcd", {"most": 1}, "most"), ("game_of_life_halting", {}, "nonsense")],
)
def test_what_cannot_be_generated_or_scored_is_refused(task, config, said):
    with pytest.raises(InputError, match=said):
        reasoning_gym(task, 2, 0, config)
