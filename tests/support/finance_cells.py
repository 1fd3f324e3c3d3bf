"""FinanceReasoning's 26 recorded cells, which are 13 models by text and by code, as a sweep and its replies."""

import json
import re

import numpy as np

from tests.support.endpoint import completion
from tests.support.project import DATA, python
from tests.support.recorded_verdicts import finance_verdicts
from thinkrun.modules import Problem
from thinkrun.pipeline.tasks import Instance


class FinanceCells:
    """A reply is right if the publisher marked the recorded one so, and has as many output tokens.

    The recordings lack input tokens, so four characters of the problem count as one.

    Attributes:
        keys: Those of the sweep, apart from the model's address.
        scores: A row for each cell, and a column for each problem. `output_tokens` has the same shape.
    """

    def __init__(self):
        self._cells = finance_verdicts()
        problems = json.loads((DATA / "benchmarks/finance_reasoning/hard.json").read_text())
        self._input_tokens = {one["question_id"]: len(f"{one['context']}{one['question']}") // 4 for one in problems}
        ids = list(next(iter(self._cells.values())))
        self.keys = {
            "dataset": {"finance_reasoning": [Instance(name, Problem(name), "1") for name in ids]},
            "model.name": list(dict.fromkeys(model for model, _ in self._cells)),
            "strategy": ["cot", "pot"],
        }
        recorded = np.array([[cell[name] for name in ids] for cell in self._cells.values()])
        self.scores = recorded[..., 0]
        self.output_tokens = recorded[..., 1]
        self.input_tokens = np.array([self._input_tokens[name] for name in ids])

    def reply(self, request):
        route = "pot" if "Python program" in request.text else "cot"
        name = re.findall(r"test-\d+", request.text)[-1]
        right, output_tokens = self._cells[request["model"], route][name]
        text = python(f"answer = {right}") if route == "pot" else f"\\boxed{{{right}}}"
        return completion(text, usage=(self._input_tokens[name], output_tokens))
