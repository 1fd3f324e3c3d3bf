"""Outputs of real models, as their publishers recorded and judged them."""

import json
from collections import Counter

import pytest

from tests.support.project import DATA, RECORDED, needs_data, python, read_jsonl
from tests.support.recorded_sweeps import FINANCE, finance_records, finance_replies
from tests.support.replay import item_number, replay
from tests.support.stages import Script
from thinkrun.modules import Cascade

pytestmark = needs_data


@pytest.mark.slow
def test_codex_programs_give_the_publishers_values(project):
    records = [r for path in sorted(RECORDED.glob("pot/gsm8K*")) for r in read_jsonl(path) if "generated" in r]
    programs = [r["generated"] if isinstance(r["generated"], str) else r["generated"][0] for r in records]
    items = [
        (r["question"], str(r["executed"]), python(f"{code}\nanswer = ans"))
        for r, code in zip(records, programs, strict=True)
    ]
    rows = replay(project, items, "strategy=pot", "sandbox.timeout=10")
    with_value = [row for row in rows if row["gold"] != "None"]
    differing = [(row["gold"], row["answer"], row["failure"]) for row in with_value if not row["score"]]
    print(len(differing), "of", len(with_value), "differ:", differing)
    assert len(differing) <= 0.01 * len(with_value)
    # The only results that we have and the publisher lacks are zeros.
    assert {row["answer"] for row in rows if row["gold"] == "None"} <= {None, "0", "0.0"}


@pytest.mark.slow
def test_the_math_grader_agrees_with_qwens(project):
    records = read_jsonl(RECORDED / "qwen25_math" / "math_cot_100.jsonl")
    items = [(record["question"], record["answer"], reply) for record in records for reply in record["code"]]
    verdicts = [verdict for record in records for verdict in record["score"]]
    rows = replay(project, items, "dataset.grader=math")
    differing = [
        (row["gold"], row["answer"]) for row, verdict in zip(rows, verdicts, strict=True) if row["score"] != verdict
    ]
    print(len(differing), "of", len(rows), "differ:", differing)
    assert len(differing) <= 0.01 * len(rows)


@pytest.mark.slow
def test_bbh_accuracies_match(project):
    paths = sorted(RECORDED.glob("bbh_codex_cot/*.json"))
    records = [(path.stem, record) for path in paths for record in json.loads(path.read_text())["outputs"]]
    rows = replay(project, [(r["input"].rpartition("\nQ: ")[2], r["target"], r["prediction"]) for _, r in records])
    for task in (path.stem for path in paths):
        pairs = [(row, record) for row, (name, record) in zip(rows, records, strict=True) if name == task]
        theirs = sum(r["prediction"].rpartition("the answer is")[2].strip(" .\n") == r["target"] for _, r in pairs)
        print(task, sum(row["score"] for row, _ in pairs), "and", theirs, "of", len(pairs))
        assert sum(row["score"] for row, _ in pairs) == pytest.approx(theirs, abs=0.01 * len(pairs))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "published"),
    [("deepseek-r1", (83.2, 85.3)), ("o3-mini-2025-01-31", (77.3, 84.0)), ("gpt-4o-2024-11-20", (65.6, 83.6))],
)
def test_finance_reasoning_gives_the_published_figures(project, model, published):
    recorded, project.endpoint.reply = finance_records(model), finance_replies()
    project.run("-m", *FINANCE, f"model.name={model}")
    rows = {route: project.rows(f"-{route}-") for route in recorded}
    for (route, records), figure in zip(recorded.items(), published, strict=True):
        differing = [row for name, row in rows[route].items() if row["score"] != records[name]["result"]["acc"]]
        summary = project.summary(f"-{route}-")
        print(model, route, f"{summary['score']:.1%}", summary["unsure"])
        print([(row["id"], row["gold"], row["answer"], row["score"], row.get("unsure")) for row in differing])
        assert (summary["n"], 100 * summary["score"]) == (238, pytest.approx(figure, abs=2))
    ours = Counter((rows["cot"][name]["score"], rows["pot"][name]["score"]) for name in rows["cot"])
    theirs = Counter(tuple(own[name]["result"]["acc"] for own in recorded.values()) for name in rows["cot"])
    print("only text", ours[1, 0], "only code", ours[0, 1], f"oracle {1 - ours[0, 0] / 238:.1%}")
    assert all(abs(ours[outcome] - theirs[outcome]) <= 0.02 * 238 for outcome in theirs)


@pytest.mark.slow
def test_three_strategies_complete_on_math500(project):
    project.endpoint.reply = python("answer = 2") + "\nVerdict: accept\n\\boxed{2}"
    project.run("-m", "strategy=cot,pot,iipc", "dataset=math500", f"dataset.path={DATA}/benchmarks/math500", "limit=70")
    summaries = [project.summary(strategy) for strategy in ("cot", "pot", "iipc")]
    assert [(summary["n"], summary["calls"]) for summary in summaries] == [(70, 70), (70, 70), (70, 350)]
    assert summaries[0]["score"] == summaries[1]["score"] == summaries[2]["score"] > 0
    assert (len(summaries[0]["by_tag"]["subject"]), len(summaries[0]["by_tag"]["level"])) == (7, 5)


def faithful(model):
    folder = RECORDED / "faithful_cot/GSM8K"
    text, code = (
        {r["id"]: r["completion"] for r in read_jsonl(folder / f"{model}_{kind}.jsonl")} for kind in ("COT", "noNL")
    )
    return [
        (r["question"], r["answer"].rpartition("#### ")[2], text[r["id"]], code[r["id"]])
        for r in read_jsonl(folder / "gold.jsonl")
    ]


def theoremqa(model):
    text, code = (
        {r["id"]: r for r in json.loads(next(RECORDED.glob(f"theoremqa/{model}_{kind}*")).read_text())}
        for kind in ("s0", "PoT")
    )
    return [
        (r["question"], str(r["answer"]), r["rationale"], code[key]["rationale"] + "\nanswer = solve()")
        for key, r in text.items()
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pairs", "model"),
    [
        (faithful, "gpt4"),
        (faithful, "gpt-3.5-turbo"),
        (faithful, "code002"),
        (theoremqa, "GPT4"),
        (theoremqa, "ChatGPT"),
    ],
)
def test_an_answer_that_the_cascade_agrees_on_is_more_often_right(project, pairs, model):
    """Nothing was recorded for the escalation, so its stages accept whatever they are shown."""
    items = pairs(model)
    script = Script(
        Cascade(),
        reason=lambda request: items[item_number(request)][2],
        program=lambda request: python(items[item_number(request)][3]),
        repair="",
        validate="Verdict: accept",
        merge="",
    )
    options = [
        "budget.validations=1",
        "budget.corrections=0",
        "sandbox.timeout=1",
        f"dataset.tolerance={0.04 * (pairs is theoremqa)}",
    ]
    rows = replay(project, [item[:3] for item in items], "strategy=cascade", *options, reply=script)
    stopped = [row["score"] for row in rows if not row["metrics"]["escalated"]]
    agreed = sum(row["metrics"]["agreed"] for row in rows)
    print(
        model,
        len(rows),
        "pairs;",
        agreed,
        "agree,",
        len(stopped),
        "stop,",
        sum(stopped),
        "of them right;",
        project.summary()["calls"] / len(rows),
        "calls each",
    )
    assert sum(stopped) / len(stopped) > project.summary()["score"]
