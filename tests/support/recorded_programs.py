"""The recorded programs that the audit is measured on, each under a key that names its file and row."""

import json

from tests.support.project import RECORDED, read_jsonl
from thinkrun.modules.programs.extraction import fenced_blocks


def recorded_programs():
    """key -> (question, code, the function or variable that holds the result; None if it is printed)"""
    programs = {}
    for path in sorted(RECORDED.glob("theoremqa/*PoT*")):
        for row, record in enumerate(json.loads(path.read_text())):
            programs[f"theoremqa/{path.name.split('_')[0]}:{row}"] = (record["question"], record["rationale"], "solve")
    for name, result in (("math500_pal", "solution"), ("math500_tora", None)):
        for row, record in enumerate(read_jsonl(RECORDED / f"cumulative_reasoning/{name}_gpt-4-1106.jsonl")):
            for block in fenced_blocks(record["code"][0])[:1]:
                programs[f"{name}:{row}"] = (record["question"], block.text, result)
    for name in ("gsm8K_zs", "svamp_zs", "aqua"):
        records = [r for r in read_jsonl(next(RECORDED.glob(f"pot/{name}*"))) if "generated" in r]
        for row, record in enumerate(records):
            code = record["generated"] if isinstance(record["generated"], str) else record["generated"][0]
            programs[f"pot/{name}:{row}"] = (f"{record.get('passage', '')} {record['question']}".strip(), code, "ans")
    for path in sorted(RECORDED.glob("faithful_cot/*/*_noNL.jsonl")):
        questions = {r["id"]: r["question"] for r in read_jsonl(path.with_name("gold.jsonl"))}
        for record in read_jsonl(path):
            key = f"{path.parent.name}/{path.name.split('_')[0]}:{record['id']}"
            programs[key] = (questions[record["id"]], record["completion"], "answer")
    return programs
