"""The recorded programs that the audit is measured on, each under a key that names its file and row."""

import json

from tests.support.project import DATA, read_jsonl
from thinkrun.modules.programs.extraction import fenced_blocks

RECORDED = DATA / "recorded"


def recorded_programs():
    """key -> (question, code, the function or variable that holds the result)"""
    programs = {}
    for path in sorted(RECORDED.glob("theoremqa/*PoT*")):
        for row, record in enumerate(json.loads(path.read_text())):
            programs[f"theoremqa/{path.name.split('_')[0]}:{row}"] = (record["question"], record["rationale"], "solve")
    for row, record in enumerate(read_jsonl(RECORDED / "cumulative_reasoning/math500_pal_gpt-4-1106.jsonl")):
        for block in fenced_blocks(record["code"][0])[:1]:
            programs[f"math500_pal:{row}"] = (record["question"], block.text, "solution")
    for name in ("gsm8K_zs", "svamp_zs"):
        records = [r for r in read_jsonl(next(RECORDED.glob(f"pot/{name}*"))) if "generated" in r]
        for row, record in enumerate(records):
            code = record["generated"] if isinstance(record["generated"], str) else record["generated"][0]
            programs[f"pot/{name}:{row}"] = (f"{record.get('passage', '')} {record['question']}".strip(), code, "ans")
    for task in ("AQUA", "GSM8K"):
        questions = {r["id"]: r["question"] for r in read_jsonl(RECORDED / f"faithful_cot/{task}/gold.jsonl")}
        for record in read_jsonl(RECORDED / f"faithful_cot/{task}/gpt4_noNL.jsonl"):
            programs[f"faithful_cot/{task}:{record['id']}"] = (questions[record["id"]], record["completion"], "answer")
    return programs
