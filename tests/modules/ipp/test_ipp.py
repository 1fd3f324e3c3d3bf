import json

import pytest

from tests.support.cells import cell
from tests.support.project import PRICED, python
from tests.support.stages import Script
from thinkrun.modules import IPP, TwoStepCoT

GRASP = ["dataset=grasp_generated", "dataset.grids=20"]
MINIGRID = ["dataset=minigrid_unlock", "dataset.size=60", "dataset.training=20"]
FAULTY = "def policy(grid, *rest):\n    return grid[99]"
NEIGHBOUR = """
def policy(grid, start, *rest):
    row, column = start
    return ["UP", "TAKE", "DOWN", "DROP"] if row and grid[row - 1][column] == "E" else []
"""
FLAILING = """
import random
def policy(grid, facing):
    return random.choices(["LEFT", "RIGHT", "MOVE", "MOVE", "PICKUP", "UNLOCK"], k=288)
"""
IDLE = "def policy(*state):\n    return ['LEFT']"


def instances(*overrides):
    return cell("strategy=direct", *overrides).instances


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "better"),
    [(GRASP, NEIGHBOUR), (MINIGRID, FLAILING)],
    ids=["grasp", "minigrid"],
)
@pytest.mark.tracked
def test_faulty_then_better_then_worse(project, dataset, better):
    script = Script(IPP(), policy=python(FAULTY), refine=[python(better), python(IDLE), python(better)])
    project.endpoint.reply = script
    project.run(*dataset, "strategy=ipp", *PRICED)
    folder, summary = project.only_run(), project.summary()
    assert script.counts == {"policy": 1, "refine": 2}
    assert "line 2, in policy\n    return grid[99]\nIndexError" in script.prompts("refine")[0]
    assert script.prompts("refine")[1].count("### Score") == 3
    assert (folder / "policy.py").read_text().strip() == better.strip()
    assert [version["kept"] for version in summary["versions"]] == [False, True, False]
    assert summary["versions"][0]["test_score"] == 0 < summary["versions"][1]["test_score"] == summary["score"]
    assert summary["fit"].items() >= {"calls": 3, "cost": pytest.approx(0.6), "amortised_over": summary["n"]}.items()

    test, prompts = instances(*dataset, "split=test"), "".join(request.text for request in project.endpoint.requests)
    assert set(project.rows()) == {instance.id for instance in test}
    for split, shown in (("test", False), ("calibration", True)):
        problems = [instance.problem for instance in instances(*dataset, f"split={split}")]
        assert any(repr(p.state["grid"]) in prompts for p in problems) == shown
        assert any(p.world.describe(p.state).partition("\n")[2] in prompts for p in problems) == shown

    [run] = project.tracked()
    curve = project.mlflow().get_metric_history(run.info.run_id, "version/train_score")
    assert [point.value for point in curve] == [version["train_score"] for version in summary["versions"]]
    artifacts = {artifact.path for artifact in project.mlflow().list_artifacts(run.info.run_id, "versions")}
    assert {f"versions/{name}" for name in ("v0.py", "v2.diff", "v1_worst.png", "learning_curve.png")} <= artifacts
    assert [trace.info.tags["id"] for trace in project.traces(run)] == ["(learning)"]

    saved = project.command(
        "run", "model=gpt-4o-mini", *dataset, "strategy=policy", f"strategy.path={folder}/policy.py", "split=test"
    )
    assert (saved.status, project.summary("no-model")["score"]) == (0, summary["score"])


def test_a_crash_a_hang_or_a_bad_plan_costs_that_instance_only(project):
    (project.folder / "moody.py").write_text(
        "import os\nseen = []\n"
        "def policy(grid, start, limit, cost, diagonals, steps):\n"
        "    seen.append(1)\n    assert len(seen) == 1\n"
        "    if diagonals and limit == 2:\n        return os._exit(0) if cost else 10 ** 10 ** 10\n"
        "    if diagonals:\n        return 'UP' if cost else 1 / 0\n"
        "    return ['jump']\n"
    )
    command = ["dataset=grasp_generated", "dataset.grids=2", "strategy=policy", "strategy.path=moody.py"]
    project.run(*command, "strategy.timeout=0.5")
    assert project.summary()["failures"] == {"crash": 4, "timeout": 2, "bad_plan": 2}
    assert project.summary()["score"] == pytest.approx(4 * -0.3 / 16)


@pytest.mark.slow
def test_total_timeout_stops_a_run_and_changes_no_score(project):
    (project.folder / "slow.py").write_text("import time\ndef policy(*_):\n    return time.sleep(0.05) or ['LEFT']")
    command = ["dataset=grasp_generated", "dataset.grids=2", "strategy=policy", "strategy.path=slow.py"]
    assert "total_timeout" in project.run(*command, "strategy.total_timeout=0.01", status=1).err
    assert (0 < project.summary()["n"] < 16, project.summary()["failures"]) == (True, {})
    project.run(*command)
    assert (project.summary()["n"], project.summary()["score"]) == (16, pytest.approx(-0.15))
    assert (IPP().total_timeout, IPP().sandbox.timeout) == (None, 2)


@pytest.mark.parametrize("order", [(FAULTY, IDLE), (IDLE, FAULTY)], ids=["crash first", "crash last"])
def test_a_policy_that_works_beats_one_that_crashes_even_below_zero(lm, order):
    problems = [instance.problem for instance in instances(*GRASP, "limit=16")]

    def score(problem, plan):
        return problem.world.score(problem.state, json.loads(plan)) if plan else 0.0

    lm.reply = Script(IPP(), policy=python(order[0]), refine=python(order[1]))
    learned = IPP(refinements=1).fit(problems, score)
    kept = learned["versions"][learned["best"]]
    assert (kept["code"], kept["train_score"] < 0) == (IDLE, True)


@pytest.mark.slow
def test_the_other_starts(project):
    def reply(request):
        return python(NEIGHBOUR) if "def " in request.text or "function" in request.text else "[UP]"

    project.endpoint.reply = reply
    project.run("-m", *GRASP, "strategy=ipp,direct", "budget.refinements=0", "limit=4", *PRICED)
    assert project.rows("ipp").keys() == project.rows("direct").keys()
    project.endpoint.requests.clear()
    # With one worker, the two cells learn one after the other, so their requests come in a known order.
    starts = ["strategy=ipp", "strategy.start=pseudocode,curriculum", "budget.refinements=0", "workers=1"]
    project.run("-m", *GRASP, *starts, "limit=4")
    pseudocode, *steps = (request.text for request in project.endpoint.requests)
    assert "breadth-first" in pseudocode
    assert [("UPLEFT" in text, "obstacle" in text) for text in steps] == [
        (False, False),
        (True, False),
        *[(True, True)] * 3,
    ]


@pytest.mark.slow
def test_the_papers_curriculum_is_one_conversation_that_adds_each_rule_with_its_argument(project):
    project.endpoint.reply = lambda request: python(NEIGHBOUR) if request.texts[2:] else "Go to the nearest."
    keys = ["protocol=ipp", "strategy=ipp", "strategy.start=curriculum", "strategy.timeout=3", "budget.refinements=1"]
    project.run(*GRASP, *keys, "limit=1", "fit.limit=8")
    *conversation, refinement = project.endpoint.requests
    assert [request.texts for request in conversation] == [conversation[-1].texts[:n] for n in range(2, 13, 2)]
    assert conversation[-1].texts[2] == "Go to the nearest."
    words = ("3 seconds", "taken again", "diagonals", "carry_limit", "step_cost", "obstacle")
    assert [sum(word in request.text for word in words) for request in conversation] == [2, 2, 3, 4, 5, 6]
    assert "policy(grid, start, carry_limit, step_cost, diagonals, max_actions)" in conversation[-1].texts[-1]
    assert (" O " in conversation[0].text, "  A" in conversation[0].text) == (False, True)
    assert [refinement.text.count(part) for part in ("Start: row", "Score", "Plan:", "3 seconds")] == [4, 0, 0, 1]
    assert (project.only_run() / "policy.py").read_text().strip() == NEIGHBOUR.strip()


def test_the_example_of_unlock_pickup_has_a_commented_solution_that_works():
    for instance in instances("dataset=minigrid_unlock_pickup", "dataset.size=10", "dataset.training=1"):
        world, state = instance.problem.world, instance.problem.state
        lines = world.example(state, is_basic=False).splitlines()[-4:]
        assert world.score(state, " ".join(line.split("#")[0] for line in lines).replace(",", "").split()) > 0.8


def test_two_step_shows_the_simulated_state_and_takes_the_whole_plan(lm):
    [instance] = instances(*MINIGRID, "limit=1")
    plan = instance.problem.world.optimal_plan(instance.problem.state)
    to_key = plan[: plan.index("PICKUP") + 1]
    script = lm.reply = Script(TwoStepCoT(), first_part=str(to_key), whole_plan=f"After {to_key}: {plan}")
    assert json.loads(TwoStepCoT()(instance.problem).answer) == plan
    assert "You hold the KEY, and the door is shut" in script.prompts("whole_plan")[0]


@pytest.mark.parametrize(
    ("overrides", "remedy"),
    [
        ([*GRASP, "strategy=iipc"], "is a world. Use ipp"),
        (["strategy=ipp"], "Use dataset=grasp"),
        ([*GRASP, "strategy=ipp", "split=calibration"], "Use split=test"),
        ([*MINIGRID, "strategy=ipp", "strategy.start=curriculum"], "does not define"),
        ([*GRASP, "strategy=policy", "strategy.path=absent.py"], "strategy.path takes"),
        ([*GRASP, "dataset.grader=text"], "only its own checker"),
        (["dataset=grasp", "dataset.path=."], "holds no file"),
    ],
    ids=lambda value: str(value)[-30:],
)
@pytest.mark.slow
def test_a_mismatch_gets_a_remedy(project, overrides, remedy):
    assert remedy in project.run(*overrides, status=2).err
