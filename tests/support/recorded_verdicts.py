"""Whether one model was right by text and by program, as the publisher of each recording judges it."""

import json
import re

from tests.support.project import RECORDED, read_jsonl

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def paired_verdicts(source, model):
    """Two dicts from id to verdict: the text route's and the program's."""
    if source == "theoremqa":
        paths = (next(RECORDED.glob(f"theoremqa/{model}_{kind}*")) for kind in ("s0", "PoT"))
        return [{row["id"]: row["correct"] for row in json.loads(path.read_text())} for path in paths]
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
