"""Inspect scoring served strategies, in its own environment: URL QUESTIONS RESULTS STRATEGY..."""

import json
import os
import re
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import Score, accuracy, scorer

url, questions, results, *strategies = sys.argv[1:]
os.environ.update(THINKRUN_BASE_URL=url, THINKRUN_API_KEY="none")


def number(text):
    found = re.search(r"-?\d*\.?\d+", re.sub(r"[,$\\{}]", "", text))
    return float(found[0]) if found else {"true": 1, "false": 0}.get(text.strip().lower())


@scorer(metrics=[accuracy()])
def within_margin():
    """FinanceReasoning's rule, on the last line of the reply."""

    async def score(state, target):
        _, has_answer, answer = state.output.completion.rpartition("Answer: ")
        given, gold = number(answer) if has_answer else None, number(target.text)
        is_right = given is not None and abs(given - gold) <= 0.002 * abs(gold)
        return Score(value=int(is_right), answer=answer if has_answer else None)

    return score


def outcome(sample):
    [score] = sample.scores.values()
    return {"score": score.value, "answer": score.answer, "tokens": sample.output.usage.total_tokens}


task = Task(json_dataset(str(Path(questions).absolute())), scorer=within_margin())
logs = eval(task, [f"openai-api/thinkrun/{name}" for name in strategies], display="none", max_connections=16)
scored = {log.eval.model.rpartition("/")[2]: {one.id: outcome(one) for one in log.samples} for log in logs}
Path(results).write_text(json.dumps(scored))
