"""Outputs of real models, as their publishers recorded and judged them."""

import json

import pytest

from tests.support.project import DATA, needs_data, python, read_jsonl
from tests.support.replay import replay

pytestmark = needs_data
RECORDED = DATA / "recorded"


def test_codex_programs_give_the_publishers_values(project):
    records = [r for path in sorted(RECORDED.glob("pot/gsm8K*")) for r in read_jsonl(path) if "generated" in r]
    programs = [r["generated"] if isinstance(r["generated"], str) else r["generated"][0] for r in records]
    items = [
        (r["question"], str(r["executed"]), python(f"{code}\nanswer = ans"))
        for r, code in zip(records, programs, strict=True)
    ]
    rows = replay(project, items, "strategy=pot", "sandbox.timeout=4")
    with_value = [row for row in rows if row["gold"] != "None"]
    differing = [(row["gold"], row["answer"], row["failure"]) for row in with_value if not row["score"]]
    print(len(differing), "of", len(with_value), "differ:", differing)
    assert len(differing) <= 0.01 * len(with_value)
    # The publisher recorded a result of zero as no result.
    assert {row["answer"] for row in rows if row["gold"] == "None"} <= {None, "0", "0.0"}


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


def test_bbh_accuracies_match(project):
    paths = sorted(RECORDED.glob("bbh_codex_cot/*.json"))
    records = [(path.stem, record) for path in paths for record in json.loads(path.read_text())["outputs"]]
    rows = replay(project, [(r["input"].rpartition("\nQ: ")[2], r["target"], r["prediction"]) for _, r in records])
    for task in (path.stem for path in paths):
        pairs = [(row, record) for row, (name, record) in zip(rows, records, strict=True) if name == task]
        theirs = sum(r["prediction"].rpartition("the answer is")[2].strip(" .\n") == r["target"] for _, r in pairs)
        print(task, sum(row["score"] for row, _ in pairs), "and", theirs, "of", len(pairs))
        assert sum(row["score"] for row, _ in pairs) == pytest.approx(theirs, abs=0.01 * len(pairs))


def test_three_strategies_complete_on_math500(project):
    project.endpoint.reply = python("answer = 2") + "\nVerdict: accept\n\\boxed{2}"
    project.run("-m", "strategy=cot,pot,iipc", "dataset=math500", f"dataset.path={DATA}/benchmarks/math500", "limit=70")
    summaries = [project.summary(strategy) for strategy in ("cot", "pot", "iipc")]
    assert [(summary["n"], summary["calls"]) for summary in summaries] == [(70, 70), (70, 70), (70, 350)]
    assert summaries[0]["score"] == summaries[1]["score"] == summaries[2]["score"] > 0
    assert (len(summaries[0]["by_tag"]["subject"]), len(summaries[0]["by_tag"]["level"])) == (7, 5)
