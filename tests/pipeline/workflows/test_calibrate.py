import csv
import json
import random
import shutil

import pytest

from tests.support.project import DATA, PRICED, needs_data, read_jsonl
from tests.support.recorded_verdicts import paired_verdicts
from tests.support.routes import planned_dataset, play_routes
from tests.support.skills import number_of, skilled


def cases(count, seed=0, signal=True):
    """Code wins when the third score is high. The last, which the zero-shot rule reads, is noise."""
    draw, made = random.Random(seed), []
    for _ in range(count):
        scores = [round(draw.random(), 2) for _ in range(10)]
        code = (scores[2] if signal else draw.random()) > 0.5
        made.append((scores, not code, code))
    return made


def calibrated(project, *overrides, status=0):
    result = project.run(*overrides, command="calibrate", status=status)
    folder = max(project.folder.glob("outputs/switches/*"), key=lambda path: path.stat().st_mtime_ns)
    return result, folder, json.loads((folder / "figures.json").read_text())


@pytest.mark.slow
@pytest.mark.tracked
def test_calibrate_then_run_with_the_switch(project):
    planned = cases(120)
    dataset = [*planned_dataset(project, planned), "model.id=one"]
    project.run(*dataset, "strategy=cot")
    shutil.rmtree(project.folder / "outputs/cache")
    result, folder, found = calibrated(project, *dataset)
    # Text was reused from the finished run; only the zero-shot run's own text route is asked again.
    assert project.endpoint.reply.counts["reason"] == 120 + sum(scores[-1] <= 0.5 for scores, *_ in planned)
    assert found["oracle/score"] == 1 > found["fitted/score"] > found["zero_shot/score"]
    assert all(word in result.out for word in ("always_text", "brier", "calibration", "exhaustive", "Use the switch"))
    assert (found["helps"], max(range(1, 11), key=lambda n: found[f"weight/{n:02}"])) == (True, 3)
    assert all(found[f"against/{rival}/p"] < 0.01 for rival in ("always_text", "always_code", "zero_shot", "question"))
    [logged] = [run for run in project.tracked() if run.info.run_name.startswith("calibrate")]
    assert logged.data.metrics["fitted/score_low"] == found["fitted/score_low"]
    artifacts = {artifact.path for artifact in project.mlflow().list_artifacts(logged.info.run_id)}
    assert {"reliability.png", "weights.png", "cost.png", "switch.json"} <= artifacts

    path, asked = folder / "switch.json", len(project.endpoint.requests)
    saved, earlier = json.loads(path.read_text()), set(project.runs())
    project.run(*dataset, "strategy=pips", f"switch.path={path}", "split=all")
    [run] = set(project.runs()) - earlier
    scored = {row["id"]: row["score"] for row in read_jsonl(run / "results.jsonl")}
    assert sorted([*scored, *saved["learned_from"]["mine"]]) == sorted(map(str, range(1, 121)))
    assert sum(scored.values()) / len(scored) == pytest.approx(found["fitted/score"])
    assert len(project.endpoint.requests) - asked <= sum(scores[-1] > 0.5 for scores, *_ in planned)

    use = [*dataset, "strategy=pips", f"switch.path={path}", "limit=1"]
    assert "other criteria" in project.run(*use, "switch.criteria=twenty", status=2).err
    assert "fitted on mock, not other" in project.run(*use, "model.name=other").err

    flipped = [(s, c, t) if str(n + 1) in scored else (s, t, c) for n, (s, t, c) in enumerate(planned)]
    _, again, changed = calibrated(project, *planned_dataset(project, flipped), "model.id=two")
    assert json.loads((again / "switch.json").read_text())["weights"] == saved["weights"]
    assert changed["fitted/score"] == pytest.approx(1 - found["fitted/score"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planned", "reason"),
    [
        (cases(20), "A fit needs 10"),
        ([([0.9] * 10, False, True)] * 80, "only one class"),
    ],
)
def test_no_fit_is_pretended(project, planned, reason):
    result, folder, found = calibrated(project, *planned_dataset(project, planned), "limit=5", status=1)
    assert reason in result.err
    assert not (folder / "switch.json").exists()
    assert ("zero_shot/score" in found, "fitted/score" in found, found["helps"]) == (True, False, False)
    assert "Use always_" in result.out


@pytest.mark.slow
def test_noise_is_not_recommended_and_the_remedy_is_named(project):
    result, folder, found = calibrated(project, *planned_dataset(project, cases(70, signal=False)))
    best = max(("always_text", "always_code"), key=lambda rule: found[f"{rule}/score"])
    assert (found["helps"], "Use the switch" in result.out, f"Use {best}, which" in result.out) == (False, False, True)
    assert all(
        text in result.out for text in (f"Fitted on {found['fit/n']} decisive", "more test instances", "fit.folds")
    )
    assert all(found[f"weight/{n:02}_low"] < 0 < found[f"weight/{n:02}_high"] for n in range(1, 11))
    assert json.loads((folder / "switch.json").read_text())["threshold"] == 0.5


@pytest.mark.slow
def test_folds_score_every_instance_by_a_switch_that_never_saw_it_and_a_threshold_is_saved(project):
    planned = cases(50)
    keys = [*planned_dataset(project, planned), *PRICED, "model.id=one"]
    _, folder, found = calibrated(project, *keys, "fit.folds=3")
    assert (found["n"], found["fit/n"], found["helps"]) == (50, 50, True)
    # A call costs $0.20. Text takes one, code two, and the rating one more.
    assert [found[f"{rule}/dollars"] for rule in ("always_text", "always_code")] == pytest.approx([0.2, 0.4])
    with (folder / "thresholds.csv").open() as file:
        curve = {float(line.pop("threshold")): {k: float(v) for k, v in line.items()} for line in csv.DictReader(file)}
    assert [curve[at]["dollars"] for at in curve] == pytest.approx([0.4 + 0.2 * curve[at]["code"] for at in curve])
    assert (curve[1]["score"], curve[0.5]["score"]) == (found["always_text/score"], found["fitted/score"])
    assert curve[0.95]["code"] < curve[0.5]["code"]

    asked, earlier = len(project.endpoint.requests), set(project.runs())
    _, folder, _ = calibrated(project, *keys, "fit.folds=3", "switch.threshold=0.95")
    project.run(*keys, "strategy=pips", f"switch.path={folder / 'switch.json'}")
    [run] = set(project.runs()) - earlier
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["n"], len(project.endpoint.requests)) == (50, asked)
    assert [summary["score"], summary["cost"] / 50] == pytest.approx([curve[0.95]["score"], curve[0.95]["dollars"]])


@pytest.mark.slow
def test_a_model_that_writes_no_program_scores_nothing_by_code_and_a_stray_rating_is_named(project):
    keys = project.questions([(f"Case {n}", "1") for n in range(20)])
    play_routes(project.endpoint, lambda request: ([1.7] * 10, "1", "1"), synthesize="I would rather not.")
    result, _, found = calibrated(project, *keys, "budget.k=0", "fit.share=0.5", status=1)
    assert [found[f"{name}/score"] for name in ("always_text", "always_code", "code_then_text")] == [1, 0, 1]
    assert (found["decisive_share"], 6 < found["n"] < 14) == (1, True)
    assert ("was rated 1.7, outside 0 to 1" in result.err, "Use always_text" in result.out) == (True, True)


@pytest.mark.slow
def test_a_switch_between_two_strategies_reads_the_question_and_makes_no_rating_call(project):
    project.endpoint.reply = skilled(lambda model, route, number: (route == "pot") == number % 2)
    rows = [(f"Number {n}? {('Recall it.', 'Work it out.')[n % 2]}", n) for n in range(40)]
    keys = [*project.questions(rows[:20], "a.jsonl"), *project.questions(rows[20:], "b.jsonl"), "strategy=direct,pot"]
    result, folder, found = calibrated(project, *keys, "dataset.path=a.jsonl,b.jsonl", "fit.folds=2", "--leave-one-out")
    scores = [found[f"{rule}/score"] for rule in ("always_direct", "always_pot", "question", "leave_one_out")]
    assert (scores, found["helps"], "The switch helps" in result.out) == ([0.5, 0.5, 1, 1], True, True)
    assert sorted(map(number_of, project.endpoint.requests)) == sorted([*range(40)] * 2)
    assert ((folder / "cost.png").exists(), (folder / "switch.json").exists()) == (True, False)


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ("fit.share=20", "fit.share: Input should be less than 1"),
        ("fit.folds=1", "fit.folds"),
        ("fit.penalty=0", "fit.penalty"),
        ("fit.folds=5 fit.limit=9", "Use limit"),
        ("switch.threshold=70", "from 0 to 1"),
        ("switch.threshold=70 strategy=cot,pot", "from 0 to 1"),
        ("strategy=cot", "strategy=cot,pot"),
        ("strategy=cot,pot,iipc", "strategy=cot,pot"),
        ("strategy=cot,buffer_of_thoughts", "learns from the calibration split too"),
    ],
)
@pytest.mark.slow
def test_a_bad_key_is_refused_before_any_call(project, keys, remedy):
    assert remedy in project.run(*keys.split(), command="calibrate", status=2).err
    assert project.endpoint.requests == []


@needs_data
@pytest.mark.slow
def test_the_command_matches_the_recorded_paired_outcomes(project):
    by_text, by_code = paired_verdicts("theoremqa", "GPT4")
    planned = [(scores, by_text[key], by_code[key]) for key, (scores, *_) in zip(by_text, cases(400), strict=True)]
    _, folder, found = calibrated(project, *planned_dataset(project, planned))
    learned = json.loads((folder / "switch.json").read_text())["learned_from"]["mine"]
    rest = [planned[int(number) - 1][1:] for number in learned]
    totals = {
        rule: round(found[f"{rule}/score"] * found["n"]) + sum(map(pick, rest))
        for rule, pick in {"always_text": lambda p: p[0], "always_code": lambda p: p[1], "oracle": max}.items()
    }
    assert totals == {"always_text": 137 + 35, "always_code": 137 + 63, "oracle": 137 + 35 + 63}


@needs_data
@pytest.mark.slow
def test_on_bbeh_from_calibration_to_a_sweep_over_k(project):
    folder = DATA / "benchmarks/bbeh/benchmark_tasks"
    examples = [
        example for path in sorted(folder.glob("*/task.json")) for example in json.loads(path.read_text())["examples"]
    ]
    planned = dict(zip((e["input"].strip() for e in examples), zip(examples, cases(1120), strict=True), strict=True))

    def plan(request):
        example, (scores, text, code) = planned[request.texts[-1]]
        return scores, example["target"] if text else "none", example["target"] if code else "none"

    play_routes(project.endpoint, plan)
    bbeh = ["dataset=bbeh", f"dataset.path={folder}"]
    result, saved, found = calibrated(project, *bbeh, "fit.limit=48", "limit=24", "--leave-one-out")
    assert "6 of BBEH's 23 tasks" in result.err
    assert found["leave_one_out/score"] > found["zero_shot/score"]
    use = [*bbeh, "strategy=pips", f"switch.path={saved / 'switch.json'}", "limit=24"]
    assert f"{found['fitted/harmonic_mean']:.3f}" in project.run(*use).out

    def revise(request):
        return f'```json\n{{"answer": "try {request.text.count("### Attempt")}"}}\n```'

    requests = []
    for seed, budgets in ((1, "8"), (2, "0,1,2,4,8")):
        play_routes(project.endpoint, plan, critique="Issues: wrong\nVerdict: revise", revise=revise)
        project.endpoint.requests.clear()
        project.run("-m", *use, "limit=6", f"seed={seed}", f"budget.k={budgets}")
        requests.append(len(project.endpoint.requests))
    assert requests[0] == requests[1] > 6 * 2 + 16
