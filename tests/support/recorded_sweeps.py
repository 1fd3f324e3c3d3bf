"""Sweeps of real benchmarks, answered with the replies that capable models were recorded giving."""

import json

from tests.support.endpoint import completion
from tests.support.project import DATA, RECORDED, read_jsonl
from tests.support.samples import SAMPLES

FINANCE_MODELS = ("deepseek-r1", "o3-mini-2025-01-31", "gpt-4o-2024-11-20")
FINANCE = ["strategy=cot,pot", "dataset=finance_reasoning", f"data_dir={DATA}/benchmarks", "sandbox.timeout=30"]


def finance_records(model):
    return {
        route: {one["question_id"]: one for one in read_jsonl(RECORDED / f"finance_reasoning/{model}_{route}.jsonl")}
        for route in ("cot", "pot")
    }


def finance_replies():
    """For a request to any of the models. The recordings lack input tokens, so four characters count as one."""
    problems = json.loads((DATA / "benchmarks/finance_reasoning/hard.json").read_text())
    parts = {one["question_id"]: SAMPLES["finance_reasoning"][1](one)[0] for one in problems}
    recorded = {model: finance_records(model) for model in FINANCE_MODELS}

    def reply(request):
        text = request.text
        [asked] = (one for one in problems if all(part.strip() in text for part in parts[one["question_id"]]))
        route = "pot" if "Python program" in request.texts[0] else "cot"
        record = recorded[request["model"]][route][asked["question_id"]]
        return completion(record["output"] or "", usage=(len(text) // 4, record["completion_tokens"]))

    return reply


def math_samples():
    """The rows of a dataset, and a reply that deals out each question's eight samples in turn."""
    records = read_jsonl(RECORDED / "qwen25_math/math_cot_100.jsonl")

    def reply(request):
        text = next(one for one in records if one["question"].strip() in request.text)["code"].pop()
        return completion(text, usage=(len(request.text) // 4, len(text) // 4))

    return [
        {"id": one["idx"], **{name: one[name] for name in ("question", "answer", "level")}} for one in records
    ], reply
