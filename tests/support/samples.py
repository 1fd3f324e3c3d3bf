"""Public files, read here without the product's readers: what a model must be shown, and the right answer."""

import ast
import csv
import json
import re

import pyarrow.parquet

from .project import DATA, read_jsonl


def _rows(path):
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    if path.suffix == ".csv":
        with path.open(encoding="utf-8") as file:
            return list(map(_mended, csv.DictReader(file)))
    if path.suffix == ".jsonl":
        return read_jsonl(path)
    document = json.loads(path.read_text())
    return document["examples"] if isinstance(document, dict) else document


def _mended(row):
    """One row of IMO-AnswerBench lacks a quotation mark, and one of AIME has a remark in its answer."""
    if row.get("Problem ID") == "imo-bench-algebra-036":
        row["Problem"], _, row["Short Answer"] = row["Problem"].rstrip('"').rpartition(",")
    return row | {"Answer": row.get("Answer", "").partition(" or ")[0]}


def _boxed(solution):
    start = end = solution.rindex("\\boxed") + len("\\boxed{")
    while solution[start:end].count("{") >= solution[start:end].count("}"):
        end += 1
    return solution[start : end - 1]


def _plain(question, answer):
    return lambda row: ([row[question]], row[answer])


def _hashes(row):
    return [row["question"]], row["answer"].rpartition("#### ")[2]


def _tables(context):
    """FinanceReasoning writes some contexts as a Python list of tables."""
    return ast.literal_eval(context) if context.startswith("[") else [context]


def _solution(row):
    return [row["problem"]], _boxed(row["solution"])


# By the name of a benchmark, or of a file that only `dataset=file` reads.
SAMPLES = {
    "aqua": ("own_files/aqua.jsonl", lambda row: ([row["question"], *row["options"]], row["correct"])),
    "mmlu_stem": ("own_files/mmlu_stem.jsonl", lambda row: ([row["question"], *row["choices"]], "ABCD"[row["answer"]])),
    "minerva_math": ("own_files/minerva_math.jsonl", _solution),
    "skywork": (
        "own_files/aime25.parquet",
        lambda row: ([row["prompt"][0]["content"]], row["reward_model"]["ground_truth"]),
    ),
    "gsm8k_train": ("benchmarks/gsm8k/train.jsonl", _hashes),
    "aime25": ("benchmarks/aime25/test.jsonl", _plain("problem", "expected_answer")),
    "comp_math": ("benchmarks/comp_math/test.jsonl", _plain("problem", "expected_answer")),
    "imo_answerbench": ("benchmarks/imo_answerbench/answerbench_v2.csv", _plain("Problem", "Short Answer")),
    "olympiadbench": ("benchmarks/olympiadbench/test.jsonl", lambda row: ([row["question"]], row["final_answer"][0])),
    "theoremqa": ("benchmarks/theoremqa/theoremqa_test.json", _plain("Question", "Answer")),
    "finance_reasoning": (
        "benchmarks/finance_reasoning/hard.json",
        lambda row: ([row["question"], *_tables(row["context"])], row["ground_truth"]),
    ),
    "gsm8k": ("benchmarks/gsm8k/test.jsonl", _hashes),
    "gsm_hard": ("benchmarks/gsm_hard/gsmhardv2.jsonl", _plain("input", "target")),
    "math500": ("benchmarks/math500/test.jsonl", _plain("problem", "answer")),
    "math": ("benchmarks/math/test.jsonl", _solution),
    "aime": ("benchmarks/aime/AIME_Dataset_1983_2024.csv", _plain("Question", "Answer")),
    "omni_math": ("benchmarks/omni_math/omni_math_rule.jsonl", _plain("problem", "answer")),
    "clutrr": ("benchmarks/clutrr/test.jsonl", _hashes),
    "bbh": ("benchmarks/bbh/date_understanding.json", _plain("input", "target")),
    "bbeh": ("benchmarks/bbeh/mini/data.json", _plain("input", "target")),
}


def _without_dollars(gold):
    return re.sub(r"(?<!\\)\$", "", gold)


class Oracle:
    """A model that knows a question only if it is shown all of it."""

    def __init__(self, name):
        path, read = SAMPLES[name]
        self.path = DATA / path
        known = [([part.strip() for part in parts], str(gold).strip()) for parts, gold in map(read, _rows(self.path))]
        self._known = sorted(known, key=lambda one: -len("".join(one[0])))

    @property
    def questions(self):
        return ["\n\n".join(parts) for parts, _ in self._known]

    def gold(self, request):
        text = request.texts[-1]
        return next((gold for parts, gold in self._known if all(part in text for part in parts)), None)

    def rightly(self, request):
        gold = self.gold(request)
        return f"It follows that the answer is \\boxed{{{_without_dollars(gold)}}}." if gold else "I cannot tell."

    def wrongly(self, request):
        """Near the gold, and of its form."""
        gold = _without_dollars(self.gold(request))
        if letter := re.fullmatch(r"\(?([A-Ra-r])\)?", gold):
            return "\\boxed{B}" if letter[1] in "Aa" else "\\boxed{A}"
        other = re.sub(r"\d+", lambda number: str(2 * int(number[0][:50]) + 1), gold, count=1)
        return f"\\boxed{{{other if other != gold else {'True': 'False', 'False': 'True'}.get(gold, 'walrus')}}}"
