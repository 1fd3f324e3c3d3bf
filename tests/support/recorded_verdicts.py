"""Whether one model was right by text and by program, as the publisher of each recording judges it."""

import csv
import json
import re

from tests.support.project import DATA, RECORDED, read_jsonl
from thinkrun.modules import Problem
from thinkrun.pipeline.analysis.switch_fit import Observation

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
PAIRS = [
    *(("theoremqa", model) for model in ("GPT4", "ChatGPT")),
    *((source, model) for source in ("GSM8K", "date", "AQUA") for model in ("code002", "gpt-3.5-turbo", "gpt4")),
    ("xot", "gpt-3.5-turbo"),
]


def finance_verdicts():
    """By model and route, then by question: the publisher's verdict and the tokens."""
    cells = {}
    with (RECORDED / "finance_reasoning/verdicts.csv").open() as file:
        for row in csv.DictReader(file):
            outcome = int(row["acc"]), int(row["completion_tokens"])
            cells.setdefault((row["model"], row["route"]), {})[row["question_id"]] = outcome
    return cells


def paired_observations(source, model):
    """`code_failed` is None where the recording does not say."""
    (by_text, by_code), questions, failed = (
        paired_verdicts(source, model),
        _questions(source, model),
        _failed(source, model),
    )
    return [
        Observation(
            source,
            str(name),
            Problem(questions[name]).key,
            None,
            by_text[name],
            by_code[name],
            None,
            questions[name],
            failed.get(name),
        )
        for name in by_text
    ]


def _theoremqa(model, kind):
    return json.loads(next(RECORDED.glob(f"theoremqa/{model}_{kind}*")).read_text())


def _questions(source, model):
    if source == "finance":
        rows = json.loads((DATA / "benchmarks/finance_reasoning/hard.json").read_text())
        return {row["question_id"]: f"{row['context']}\n{row['question']}" for row in rows}
    if source == "xot":
        return {row["id"]: row["inst/question"] for row in read_jsonl(RECORDED / "xot/demo_cot_0_end.jsonl")}
    rows = (
        _theoremqa(model, "s0") if source == "theoremqa" else read_jsonl(RECORDED / f"faithful_cot/{source}/gold.jsonl")
    )
    return {row["id"]: row["question"] for row in rows}


def _failed(source, model):
    if source == "finance":
        path = RECORDED / f"finance_reasoning/{model}_pot.jsonl"
        return (
            {row["question_id"]: not row["result"]["execution_rate"] for row in read_jsonl(path)}
            if path.exists()
            else {}
        )
    if source == "theoremqa":
        # Its publisher records a failed run as 0, so a true result of 0 counts as one too.
        return {row["id"]: repr(row["prediction"]) == "0" for row in _theoremqa(model, "PoT")}
    if source == "xot":
        return {row["id"]: row["reason/pot/ans"] is None for row in read_jsonl(RECORDED / "xot/demo_pot_0_end.jsonl")}
    return {
        row["id"]: row["answer"] == "[invalid]"
        for row in read_jsonl(RECORDED / f"faithful_cot/{source}/{model}_noNL.jsonl")
    }


def paired_verdicts(source, model):
    """Two dicts from id to verdict: the text route's and the program's."""
    if source == "theoremqa":
        return [{row["id"]: row["correct"] for row in _theoremqa(model, kind)} for kind in ("s0", "PoT")]
    if source == "finance":
        cells = finance_verdicts()
        return [{name: right for name, (right, _) in cells[model, route].items()} for route in ("cot", "pot")]
    if source == "xot":
        files = {kind: read_jsonl(RECORDED / f"xot/demo_{kind}_0_end.jsonl") for kind in ("cot", "pot")}
        return [{row["id"]: row[f"reason/{kind}/score"] == 1 for row in rows} for kind, rows in files.items()]
    folder = RECORDED / "faithful_cot" / source
    gold = {row["id"]: row["answer"].rpartition("#### ")[2] for row in read_jsonl(folder / "gold.jsonl")}
    text, code = (read_jsonl(folder / f"{model}_{kind}.jsonl") for kind in ("COT", "noNL"))
    if source != "GSM8K":
        return [{row["id"]: row["answer"] == gold[row["id"]] for row in rows} for rows in (text, code)]
    # For programs, the publisher truncates the first number and drops its sign.
    return [
        {row["id"]: _numbers(row["completion"])[-1:] == _numbers(gold[row["id"]]) for row in text},
        {row["id"]: _first_magnitude(row["answer"]) == _first_magnitude(gold[row["id"]]) for row in code},
    ]


def _first_magnitude(text):
    return [abs(int(number)) for number in _numbers(text)[:1]]


def _numbers(text):
    return [float(number.replace(",", "")) for number in _NUMBER.findall(text)]
