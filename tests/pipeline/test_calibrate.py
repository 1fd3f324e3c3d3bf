import json
import random
import shutil
from dataclasses import replace

import pytest

from tests.support.project import DATA, needs_data, read_jsonl
from tests.support.recorded_verdicts import paired_verdicts
from tests.support.routes import planned_dataset, play_routes
from thinkrun.pipeline.analysis.switch_fit import Observation, fit_switch, rules_for
from thinkrun.pipeline.reports.switch_report import figures

CRITERIA = list("abcdefghij")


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


@pytest.mark.parametrize("signal", [True, False])
def test_a_planted_signal_is_recovered_and_noise_shows_no_gain(signal):
    seen = [Observation("d", str(n), str(n), *case) for n, case in enumerate(cases(2500, signal=signal))]
    switch = fit_switch(seen[:500], CRITERIA, "m")
    fitted = next(figures(rule) for rule in rules_for(seen[500:], switch) if rule.name == "fitted")
    low, high = fitted["score"].interval
    assert (low > 0.93 and max(switch.weights) == switch.weights[2]) if signal else low < 0.5 < high
    assert fitted["brier"].value < 0.1 if signal else fitted["brier"].value > 0.24
    ties = [replace(observation, code=observation.text) for observation in seen[500:]]
    assert fit_switch(seen[:500] + ties, CRITERIA, "m").weights == switch.weights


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
    assert all(word in result.out for word in ("always_text", "brier", "calibration error", "exhaustive search"))
    [logged] = [run for run in project.tracked() if run.info.run_name.startswith("calibrate")]
    assert logged.data.metrics["fitted/score_low"] == found["fitted/score_low"]
    artifacts = {artifact.path for artifact in project.mlflow().list_artifacts(logged.info.run_id)}
    assert {"reliability.png", "weights.png", "switch.json"} <= artifacts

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
    assert ("zero_shot/score" in found, "fitted/score" in found) == (True, False)


@needs_data
@pytest.mark.parametrize(
    ("source", "model", "both", "only_text", "only_code"),
    [
        ("theoremqa", "GPT4", 137, 35, 63),
        ("theoremqa", "ChatGPT", 78, 42, 72),
        ("GSM8K", "code002", 362, 71, 107),
        ("GSM8K", "gpt-3.5-turbo", 453, 96, 46),
        ("GSM8K", "gpt4", 588, 19, 31),
        ("date", "code002", 115, 17, 31),
        ("date", "gpt-3.5-turbo", 107, 18, 28),
        ("date", "gpt4", 162, 2, 11),
        ("AQUA", "code002", 37, 17, 25),
        ("AQUA", "gpt-3.5-turbo", 39, 33, 22),
        ("AQUA", "gpt4", 75, 18, 16),
        ("xot", None, 442, 79, 66),
    ],
)
def test_the_fixed_rules_match_the_recorded_paired_outcomes(source, model, both, only_text, only_code):
    by_text, by_code = paired_verdicts(source, model)
    seen = [Observation(source, key, key, None, by_text[key], by_code[key]) for key in by_text]
    totals = {rule.name: round(figures(rule)["score"].value * len(seen)) for rule in rules_for(seen, None)}
    assert totals["always_text"] == both + only_text
    assert totals["always_code"] == both + only_code
    assert totals["oracle"] == both + only_text + only_code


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
