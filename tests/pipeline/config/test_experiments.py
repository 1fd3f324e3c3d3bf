"""Each paper's experiments: every cell against the paper's grid, and then a run of a few instances to its table."""

import itertools
import json
import statistics
import zlib

import pandas
import pytest

from tests.support.cells import configs
from tests.support.project import DATA, PRICED, needs_data, python
from thinkrun.pipeline import load
from thinkrun.pipeline.config.build import Builder

pytestmark = [needs_data, pytest.mark.slow]

PROMPTED = ["only_question", "all_text", "all_code", "all_code_cot", "autogen_concat", "autogen_system"]
METHODS = [*PROMPTED, "code_interpreter", "code_interpreter_plus", "code_text_sum", "self_estimate"]
TASKS = [
    *("multiply", "game24", "path_plan", "letters", "boxlift", "boxnet", "blocksworld", "gsm_hard"),
    *(f"bbh_{name}" for name in ("date_understanding", "web_of_lies", "logical_deduction", "navigate")),
    *("math_geometry", "math_counting"),
]
MINIGRID = ["minigrid_unlock", "minigrid_doorkey", "minigrid_unlock_pickup"]
SEEDS, BOTH = ["0", "1", "2"], ["true", "false"]
POLICY = "def policy(grid, *rest):\n    return ['LEFT', 'TAKE', 'RIGHT', 'DROP']"


def built(project, experiment, grid, *keys):
    """Its cells, which must be those of the grid."""
    keys = [*project.endpoint.overrides, f"experiment={experiment}", f"data_dir={DATA}/benchmarks", *keys]
    cells = Builder().cells(configs(*keys))
    found = sorted(tuple(cell.swept[key].lower() for key in grid) for cell in cells)
    assert found == sorted(itertools.product(*grid.values()))
    return cells


def all_have(cells, **params):
    """Of those that have such a setting at all, which some must."""
    return all({cell.spec.params.get(key) for cell in cells} - {None} == {value} for key, value in params.items())


def run(project, experiment, cells, *keys, limit=1):
    """Against a model that is right, in every form that a stage might want, in two requests out of three."""
    golds = {one.problem.text: one.gold for cell in cells for one in cell.instances[:limit]}

    def reply(request):
        asked = next((text for text in golds if text in request.text), "")
        if not golds.get(asked):
            return f"{python(POLICY)}\n[LEFT, TAKE, RIGHT, DROP]"
        answer = golds[asked] if zlib.crc32(request.text.encode()) % 3 else "none"
        code = python(f"answer = {answer!r}\nprint(answer)\ndef solve(*symbols):\n    return answer")
        return f"{[0.9] * 10}\nVerdict: pass\n```json\n{{}}\n```\n{code}\n\\boxed{{{answer}}}"

    project.endpoint.reply = reply
    project.run(
        f"experiment={experiment}", f"data_dir={DATA}/benchmarks", f"limit={limit}", "fit.limit=2", *PRICED, *keys
    )
    results = load(project.folder / "outputs")
    assert list(results.runs.n) == [limit] * len({cell.folder for cell in cells})
    return results.instances


def reported(project, *names):
    assert project.command("report").status == 0
    [folder] = project.folder.glob("outputs/reports/*")
    return [pandas.read_csv(folder / f"{name}.csv") for name in names]


def means(frame, *columns):
    return frame.groupby(list(columns), dropna=False).score.mean().to_dict()


def test_iipc_gives_accuracy_by_dataset_and_method(project):
    grid = {"dataset": ["math", "aime"], "strategy": ["cot", "pot", "cumulative_reasoning", "macm", "iipc"]}
    cells = built(project, "iipc_main", grid)
    assert {len(cell.instances) for cell in cells} == {1483, 933}
    assert all_have(cells, **{"budget.validations": "2", "budget.corrections": "2", "model.temperature": "0.0"})
    instances = run(project, "iipc_main", cells, limit=2)
    [scores] = reported(project, "scores")
    assert means(scores, "column", "row") == pytest.approx(means(instances, "dataset", "strategy"))
    assert 0 < instances.score.mean() < 1


def test_pips_gives_the_adjusted_harmonic_mean_with_omni_math_by_difficulty(project):
    methods = ["cot", "pot", "pot_retries", "code_interpreter", "codeact", "buffer_of_thoughts", "pips"]
    cells = built(project, "pips_main", {"dataset": ["bbeh", "clutrr", "omni_math"], "strategy": methods})
    papers = {"budget.k": "30", "strategy.fallback": "false", "sandbox.timeout": "10", "model.max_tokens": "4096"}
    assert all_have(cells, **papers, split="test")
    instances = run(project, "pips_main", cells, limit=6)
    instances["unit"] = instances.dataset + instances["tag.task"].fillna("")
    instances.loc[instances.dataset == "omni_math", "unit"] += instances["tag.level"]
    [table] = reported(project, "aggregates")
    for method, figures in table.set_index("strategy").iterrows():
        by_task = means(instances[instances.strategy == method], "unit")
        assert figures.tasks == len(by_task)
        assert sum(task.startswith("omni_math") for task in by_task) > 1
        assert figures.harmonic_mean == pytest.approx(statistics.harmonic_mean([a + 0.01 for a in by_task.values()]))
    assert (sorted(table.strategy), table.harmonic_mean.nunique() > 1) == (sorted(methods), True)


def test_steering_gives_normalized_scores_and_ranks(project):
    cells = built(project, "steering", {"dataset": TASKS, "strategy": METHODS})
    assert all_have(cells, **{"model.max_tokens": "2000", "sandbox.timeout": "30", "model.temperature": "0.0"})
    assert all(cell.strategy.first_block for cell in cells if "interpreter" not in cell.swept["strategy"])
    assert {cell.instances[0].problem.answer_format for cell in cells if cell.swept["dataset"] == "gsm_hard"} == {""}
    assert {len(cell.instances) for cell in cells if not cell.swept["dataset"].startswith(("bbh", "math"))} == {300}
    scores = run(project, "steering", cells).pivot(index="strategy", columns="dataset", values="score")
    expected = 100 * (scores / scores.max()).mean(axis=1)
    ranks = reported(project, "ranks")[0].set_index("strategy")
    assert ranks.average_score.to_dict() == pytest.approx(expected.to_dict())
    assert ranks.average_rank.to_dict() == expected.round(9).rank(method="min", ascending=False).to_dict()
    assert expected.nunique() > 1


def test_ipp_gives_energy_for_each_start_beside_the_baselines(project, blank_plots):
    cells = built(project, "ipp_grasp", {"strategy.start": ["direct", "pseudocode", "curriculum"], "data_seed": SEEDS})
    assert all_have(cells, **{"strategy.two_turns": "true", "strategy.worst": "3", "dataset.wording": "ipp"})
    assert {len(cell.instances) + len(cell.fit_instances) for cell in cells} == {16_000}
    run(project, "ipp_grasp", cells)
    calls = {(one["params"]["strategy.start"], one["fit"]["calls"]) for one in summaries(project)}
    # One refinement, which does no better.
    assert calls == {("direct", 3), ("pseudocode", 3), ("curriculum", 7)}
    cells += built(project, "ipp_grasp_baselines", {"strategy": ["random", "greedy", "optimal"], "data_seed": SEEDS})
    run(project, "ipp_grasp_baselines", cells)
    [table] = load(project.folder / "outputs").verdicts.values()
    assert (len(table.ranking), table.best.name) == (6, "optimal")


def summaries(project):
    return [json.loads((folder / "summary.json").read_text()) for folder in project.runs()]


def test_ipp_gives_reward_and_completion_on_minigrid(project, blank_plots):
    grid = {"dataset": MINIGRID, "strategy": ["random", "greedy", "optimal", "ipp"], "data_seed": SEEDS}
    assert {config.settings.dataset["size"] for config in configs("experiment=ipp_minigrid")} == {1000}
    few = ["dataset.size=5", "dataset.training=2"]
    cells = built(project, "ipp_minigrid", grid, *few)
    assert all_have(cells, **{"strategy.two_turns": "true", "strategy.show_plans": "false"})
    run(project, "ipp_minigrid", cells, *few)
    completed = {(one["params"]["strategy"], one["metrics"]["completed"]) for one in summaries(project)}
    assert {pair for pair in completed if pair[0] != "random"} == {("greedy", 1), ("optimal", 1), ("ipp", 0)}


def test_ipp_gives_the_break_even_on_the_instances_that_the_paper_prompted_for(project):
    grid = {"dataset": ["grasp", *MINIGRID], "strategy": ["direct", "cot", "two_step_cot", "ipp", "optimal"]}
    cells = built(project, "ipp_cost", grid | {"data_seed": SEEDS})
    files = itertools.product(("random", "upDown", "leftRight", "cluster", "spiral"), ("block", "free"), range(10))
    grids = {f"inner_{layout}_{obstacles}-{index}-8-2-0.3" for layout, obstacles, index in files}
    for cell in cells:
        assert {one.id for one in cell.instances} == (
            grids if cell.swept["dataset"] == "grasp" else {*map(str, range(100))}
        )
    run(project, "ipp_cost", [cell for cell in cells if cell.settings.data_seed == 0], "data_seed=0")
    [table] = reported(project, "amortised")
    # A policy takes three calls here, and the prompted baselines one or two for each instance.
    assert [list(table[f"break-even against {name}"]) for name in ("cot", "two_step_cot")] == [
        pytest.approx([n] * 4) for n in (3, 1.5)
    ]


@pytest.mark.parametrize(
    ("experiment", "grid"),
    [
        ("iipc_ablation", {f"strategy.{part}": BOTH for part in ("refine", "memory", "separate_branches")}),
        ("iipc_budgets", {"budget.validations": "0123", "budget.corrections": "012"}),
        ("pips_ablation", {"switch.rule": ["null", "always_code"], "budget.k": ["30", "0"], "strategy.symbols": BOTH}),
        ("pips_k", {"budget.k": "01248"}),
        ("steering_turns", {"dataset": TASKS, "strategy": PROMPTED, "budget.turns": "012"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ablation_gives_a_score_for_each_setting(project, experiment, grid):
    cells = built(project, experiment, grid)
    assert not any(getattr(cell.strategy, "fallback", False) for cell in cells)
    instances = run(project, experiment, cells)
    assert len(means(instances, *grid)) == len(cells)
