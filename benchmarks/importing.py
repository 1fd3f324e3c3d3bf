"""Importing and comparing 10,000 rows and 100,000, as whole commands with MLflow on.

Half of the rows are a baseline's and half a candidate's. The table has questions and no replies. The logs have a reply
for each row, and MLflow is sent traces of the first 1,000 of each.
"""

import csv
import json
import random
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .harnesses import Measured, measure

_THINKRUN = Path(sys.executable).with_name("thinkrun")
_SIZES = (10_000, 100_000)
_MODELS = ("before", "after")
_TIME = "2026-01-01T00-00-00.0"

Rows = list[dict[str, Any]]


def _rows(model: str, count: int) -> Rows:
    draw = random.Random(model)
    rows = []
    for n in range(count):
        score = int(draw.random() < 0.8)
        question = {"id": n, "question": f"What is {n} + {n}?", "gold": str(2 * n)}
        rows.append({"model": model, "strategy": "cot", **question, "answer": str(2 * n + 1 - score), "score": score})
    return rows


def _reply(row: dict[str, Any]) -> str:
    return "Adding a number to itself doubles it. " * 10 + f"The answer is {row['answer']}"


def _as_table(folder: Path, rows: Rows) -> None:
    with (folder / "sums.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def _as_inspect_log(folder: Path, rows: Rows) -> None:
    with zipfile.ZipFile(folder / "sums.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps({"version": 2, "eval": {"task": "sums", "model": rows[0]["model"]}}))
        for row in rows:
            message = {"role": "assistant", "content": _reply(row), "source": "generate"}
            output = {"choices": [{"message": message}], "usage": {"input_tokens": 20, "output_tokens": 90}}
            sample = {"id": row["id"], "input": row["question"], "target": row["gold"], "output": output}
            sample["messages"] = [{"role": "user", "content": row["question"]}, message]
            sample["events"] = [{"event": "model", "model": row["model"], "output": output}]
            sample["scores"] = {"match": {"value": row["score"], "answer": row["answer"]}}
            archive.writestr(f"samples/{row['id']}_epoch_1.json", json.dumps(sample))


def _as_lm_eval_log(folder: Path, rows: Rows) -> None:
    figures = {"exact_match,none": sum(row["score"] for row in rows) / len(rows)}
    results = {"results": {"sums": figures}, "configs": {"sums": {"doc_to_text": "question"}}}
    (folder / f"results_{_TIME}.json").write_text(json.dumps(results | {"model_name": rows[0]["model"]}))
    with (folder / f"samples_sums_{_TIME}.jsonl").open("w") as file:
        for row in rows:
            asked = {"doc_id": row["id"], "doc": row, "target": row["gold"], "arguments": [[row["question"], {}]]}
            answered = {"resps": [[_reply(row)]], "filtered_resps": [row["answer"]], "exact_match": row["score"]}
            file.write(json.dumps(asked | answered) + "\n")


def _measured(write: Callable[[Path, Rows], None], count: int) -> dict[str, Measured]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for model in _MODELS:
            (folder / model).mkdir()
            write(folder / model, _rows(model, count // len(_MODELS)))
        comparing = [_THINKRUN, "compare", *(f"model={model}" for model in _MODELS), "--max-loss", 0.1]
        return {"import": measure([_THINKRUN, "import", *_MODELS], folder), "compare": measure(comparing, folder)}


def importing() -> Iterator[str]:
    for kind, write in {"a table": _as_table, "Inspect": _as_inspect_log, "lm-eval": _as_lm_eval_log}.items():
        small, large = (_measured(write, count) for count in _SIZES)
        for command, first in small.items():
            second = large[command]
            yield (
                f"{command}, {kind}, {_SIZES[1]:,} rows against {_SIZES[0]:,}: {second.seconds:.1f} s against "
                f"{first.seconds:.1f} s, {second.seconds / first.seconds:.1f} times; {second.megabytes:.0f} MB against "
                f"{first.megabytes:.0f} MB, {second.megabytes / first.megabytes:.1f} times"
            )
