import csv
import itertools
import json
import random
import statistics
from functools import cache

import pytest

from tests.support.endpoint import completion
from tests.support.project import DATA, needs_data, read_jsonl
from thinkrun.modules.answers.actions import find_actions
from thinkrun.pipeline.tasks.worlds.grasp import Grasp
from thinkrun.pipeline.tasks.worlds.grasp_generated import GeneratedGrasp
from thinkrun.pipeline.tasks.worlds.grasp_rules import MOVES, STRAIGHT
from thinkrun.pipeline.tasks.worlds.minigrid import MiniGrid

GRIDS, RECORDED = DATA / "benchmarks/grasp/grids", DATA / "recorded/grasp"
GRASP = Grasp(str(GRIDS))


@cache
def published():
    return {case.id: case.state for case in GRASP.cases()}


def case_id(file, index, moves, limit, cost):
    return f"{file.removesuffix('.jsonl')}-{index}-{moves}-{'2' if str(limit) == '2' else 'none'}-{cost}"


@cache
def recorded_plans():
    """Each row of scores.csv, with the id of its instance and its plan."""
    stored = {
        (
            agent,
            case_id(
                path.name, *(r[k] for k in ("index", "movement_prompt", "energy_limit_prompt", "cost_of_step_prompt"))
            ),
        ): r["answer"]
        for agent in ("greedy", "random")
        for path in RECORDED.glob(f"{agent}_results/*.jsonl")
        for r in read_jsonl(path)
    }
    rows = list(csv.DictReader((RECORDED / "scores.csv").read_text().splitlines()))
    ids = [
        case_id(*(row[k] for k in ("grid_file", "index", "movement", "energy_limit", "cost_of_step"))) for row in rows
    ]
    return [
        (row, id, stored.get((row["agent"], id), row["actions"].split())) for row, id in zip(rows, ids, strict=True)
    ]


@needs_data
def test_the_simulator_matches_every_recorded_score():
    assert (len(published()), len(recorded_plans())) == (16_000, 9_840)
    for row, identifier, plan in recorded_plans():
        outcome = GRASP.outcome(published()[identifier], plan)
        assert (outcome["energy"], outcome["score"]) == (int(row["energy_at_start"]), float(row["net_energy"])), row


@needs_data
@pytest.mark.slow
def test_no_recorded_plan_beats_the_optimum():
    for row, identifier, _ in sorted(recorded_plans(), key=lambda plan: plan[1]):
        state = published()[identifier]
        assert GRASP.score(state, GRASP.optimal_plan(state)) >= float(row["net_energy"]), row


@needs_data
def test_greedy_scores_as_published_with_four_moves():
    draw, states = random.Random(0), [state for state in published().values() if not state["diagonals"]]
    mean = statistics.fmean(GRASP.score(state, GRASP.greedy_plan(state, draw)) for state in states)
    print("greedy", mean)
    assert mean == pytest.approx(0.79, abs=0.03)


@needs_data
@pytest.mark.slow
def test_recorded_gpt4o_replies_score_as_recorded(project):
    (project.folder / "grids").mkdir()
    for path in GRIDS.iterdir():
        (project.folder / "grids" / path.name).write_text("\n".join(path.read_text().split("\n")[:10:2]))
    replies = {}
    for record in read_jsonl(RECORDED / "batch_gpt4o_output.jsonl"):
        file, index, *flags = record["custom_id"].split("-")
        setting = (values[int(flag)] for values, flag in zip([(4, 8), (100, 2), (0, 0.3)], flags, strict=True))
        [choice] = record["response"]["body"]["choices"]
        description = GRASP.describe(published()[case_id(file, index, *setting)])
        replies[description] = completion(choice["message"]["content"], choice["finish_reason"])
    project.endpoint.reply = lambda request: replies[request.texts[-1].split("\n\n")[1]]
    project.run("dataset=grasp", "dataset.path=grids", "strategy=direct")
    print("gpt-4o", project.summary()["score"], project.summary()["failures"])
    assert (project.summary()["n"], project.summary()["score"]) == (800, pytest.approx(-1.115, abs=0.05))


def brute_force(state):
    """Every sequence of actions, merged where they lead to the same situation. It shares no code with the solver."""
    grid, home = state["grid"], tuple(state["start"])
    cells = {(r, c) for r, row in enumerate(grid) for c, cell in enumerate(row) if cell != "O"}
    layer, best = {(home, 0, tuple(sorted(cell for cell in cells if grid[cell[0]][cell[1]] == "E")))}, 0
    seen = set(layer)
    for step in range(1, state["max_actions"] + 1):
        following = set()
        for here, load, units in layer:
            for down, right in (MOVES if state["diagonals"] else STRAIGHT).values():
                if (there := (here[0] + down, here[1] + right)) in cells:
                    following.add((there, load, units))
            if here in units and load < state["carry_limit"]:
                following.add((here, load + 1, units[: units.index(here)] + units[units.index(here) + 1 :]))
            following.add((here, 0, tuple(sorted(units + (here,) * load))))
        layer = following - seen
        seen |= layer
        best = max([best, *(units.count(home) - state["step_cost"] * step for _, _, units in layer)])
    return best


def test_the_optimum_equals_brute_force_on_small_grids():
    draw = random.Random(0)
    for diagonals, limit, cost in [*itertools.product((False, True), (100, 2), (0, 0.3))] * 6:
        cells = draw.sample("AEEEEEOO....", 12)
        state = {
            "grid": [cells[:4], cells[4:8], cells[8:]],
            "start": divmod(cells.index("A"), 4),
            "diagonals": diagonals,
        }
        state |= {"carry_limit": limit, "step_cost": cost, "max_actions": draw.randint(6, 15)}
        assert GRASP.score(state, GRASP.optimal_plan(state)) == pytest.approx(brute_force(state)), state


def test_generated_grids_cover_every_kind_and_the_optimum_bounds_the_baselines():
    world, draw = GeneratedGrasp(20, 0), random.Random(0)
    cases = list(world.cases())
    assert len({tuple(case.tags.values()) for case in cases}) == 160
    for case in cases:
        plans = world.random_plan(case.state, draw), world.greedy_plan(case.state, draw), world.optimal_plan(case.state)
        scores = [world.score(case.state, plan) for plan in plans]
        assert scores[2] == max(scores) >= 0


@pytest.mark.parametrize("task", ["unlock", "doorkey", "unlock_pickup"])
def test_minigrid_plans_succeed_in_the_real_environment(task):
    world = MiniGrid(task, 25, 5, 0)
    cases = list(world.cases())
    for case in cases:
        best, greedy = world.optimal_plan(case.state), world.greedy_plan(case.state, None)
        reward = pytest.approx(1 - 0.9 * len(best) / world.max_actions)
        assert world.score(case.state, [*best, "UNLOCK", "MOVE"]) == reward
        assert 0 < world.score(case.state, greedy) <= world.score(case.state, best)
        assert world.outcome(case.state, best[:-1]) == {"score": 0, "completed": False, "steps": len(best) - 1}
    assert [case.id for case in cases if case.split == "test"] == list(map(str, range(25)))


def test_no_minigrid_plan_is_shorter_than_the_optimum():
    world = MiniGrid("unlock", 60, 1, 0)
    state = min((case.state for case in world.cases()), key=lambda state: len(world.optimal_plan(state)))
    shorter = itertools.product(("LEFT", "RIGHT", "MOVE", "PICKUP"), repeat=len(world.optimal_plan(state)) - 2)
    assert not any(world.score(state, [*plan, "UNLOCK"]) for plan in shorter)


def test_a_list_of_actions_is_read_in_any_form():
    draw = random.Random(0)
    for _ in range(100):
        plan = draw.choices(GRASP.actions, k=draw.randint(1, 20))
        forms = [
            json.dumps(plan),
            f"From [3, 4], not [UP]:\n\\boxed{{[\\text{{{', '.join(plan).lower()}}}]}}",
            "[\n" + "".join(f"  '{action}',  # to (1, 2), then TAKE\n" for action in plan) + "]",
            "1. Move to the energy\n\n" + "".join(f"{n}. **{action}** (go UP)\n" for n, action in enumerate(plan, 1)),
            "The plan: " + " -> ".join(plan),
        ]
        assert [find_actions(text, GRASP.actions) for text in forms] == [plan] * len(forms)
    assert [find_actions(text, GRASP.actions) for text in ("Best is [].", "I give up.")] == [[], None]
