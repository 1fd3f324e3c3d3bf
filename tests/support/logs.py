"""Small logs in the formats of Inspect and lm-evaluation-harness, and tables of answers.

They are held against real logs in tests/pipeline/logs/test_real_logs.py.
"""

import csv
import json

from backports.zstd import zipfile

TIME = "2026-01-02T03-04-05.678901"


def sample(number, right=True, *, epoch=1, reply=None, usage=None, **changes):
    """One sample of Inspect, which asks for a number's double."""
    answer = str(2 * number + (not right))
    question = {"role": "user", "content": f"What is {number} + {number}?", "source": "input"}
    message = {"role": "assistant", "content": reply or f"The answer is {answer}", "source": "generate"}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110} if usage is None else usage
    output = {"choices": [{"message": message, "stop_reason": "stop"}], "usage": usage or None}
    return {
        "id": number,
        "epoch": epoch,
        "input": question["content"],
        "target": str(2 * number),
        "messages": [question, message],
        "output": output,
        "events": [{"event": "model", "model": "acme/small", "output": output}],
        "scores": {"match": {"value": "C" if right else "I", "answer": answer}, "includes": {"value": "C"}},
    } | changes


def write_inspect_log(path, samples, *, model="acme/small", task="sums", ids=None, **about):
    samples = json.loads(json.dumps(samples).replace("acme/small", model))
    dataset = {"sample_ids": ids or list(dict.fromkeys(one["id"] for one in samples))}
    config = {"epochs": max([1, *(one["epoch"] for one in samples)])}
    run = {"task": task, "model": model, "run_id": "r", "dataset": dataset, "config": config} | about
    header = {"version": 2, "status": "success", "eval": run, "plan": {"steps": [{"solver": "generate"}]}}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps(header | {"samples": samples}))
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        for one in samples:
            archive.writestr(f"samples/{one['id']}_epoch_{one['epoch']}.json", json.dumps(one))
        archive.writestr("header.json", json.dumps(header))
    return path


def lm_eval_row(number, right=True, **changes):
    """One row of lm-evaluation-harness, whose prompt has an example before the question."""
    question = f"What is {number} + {number}?"
    answer = str(2 * number + (not right))
    return {
        "doc_id": number - 1,
        "doc": {"question": question, "answer": f"Add them.\n#### {2 * number}"},
        "target": f"Add them.\n#### {2 * number}",
        "arguments": {"gen_args_0": {"arg_0": f"Q: What is 0 + 0?\nA: 0\n\nQ: {question}\nA:", "arg_1": {}}},
        "resps": [[f"The answer is {answer}"]],
        "filtered_resps": [answer],
        "filter": "none",
        "exact_match": float(right),
    } | changes


def write_lm_eval_log(folder, rows, *, model="acme/small", figures=None, count=None, **task):
    """Returns the file of samples."""
    mean = sum(row.get("exact_match", 0) for row in rows) / len(rows)
    results = {
        "results": {"sums": figures or {"alias": "sums", "exact_match,none": mean, "exact_match_stderr,none": 0.1}},
        "configs": {"sums": {"doc_to_text": "Q: {{question}}\nThe answer is:"} | task},
        "n-samples": {"sums": {"effective": count or len({row["doc_id"] for row in rows})}},
        "config": {"model_args": f"model={model},api_key=sk-canary-0123"},
        "model_name": model,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"results_{TIME}.json").write_text(json.dumps(results))
    path = folder / f"samples_sums_{TIME}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def table_rows(model, scores, **columns):
    """The rows of one cell. A score of None leaves that cell of the table empty."""
    return [
        {"model": model, "strategy": "cot", "id": f"q{n}", "gold": 2 * n, "answer": 2 * n + (not score), "score": score}
        | columns
        for n, score in enumerate(scores)
    ]


def write_table(path, rows, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, dict.fromkeys(key for row in rows for key in row), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def imported(project, *words, status=0):
    result = project.command("import", *words)
    assert result.status == status, result.err
    return result


def summaries(project, pattern=""):
    found = [json.loads((folder / "summary.json").read_text()) for folder in project.runs(pattern)]
    return sorted(found, key=lambda summary: int(summary["params"]["seed"]))
