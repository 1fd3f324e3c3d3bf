"""The same two jobs for Inspect, which runs this file in an environment of its own, with a task added for each cell."""

import re
import sys

from inspect_ai import Task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.util import sandbox

_FIELDS = FieldSpec(input="question", target="answer")


@solver
def run_program() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        code = re.findall(r"```python\n(.*)```", state.output.completion, re.DOTALL)[0]
        try:
            result = await sandbox().exec(
                [sys.executable, "-c", f"{code}\nprint(answer)"], timeout=10, timeout_retry=False
            )
            state.output.completion = result.stdout
        except TimeoutError:
            state.output.completion = ""
        return state

    return solve


def cot(path: str) -> Task:
    return Task(json_dataset(path, _FIELDS), solver=generate(), scorer=match(numeric=True))


def pot(path: str) -> Task:
    return Task(json_dataset(path, _FIELDS), solver=[generate(), run_program()], scorer=match(), sandbox="local")
