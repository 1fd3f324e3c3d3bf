"""Reasoning Gym's generators, as a process: a JSON request in, and a JSON line for each problem out.

Several of them walk through sets, so their problems repeat only in a process with a fixed hash seed.
"""

import base64
import json
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from typing import Any

_NONSENSE = "no such answer"


def _problems(task: str, config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    import reasoning_gym

    if task not in (known := sorted(reasoning_gym.factory.DATASETS.keys() - {"composite"})):
        raise ValueError(f"there is no such task. dataset.tasks takes any of: {', '.join(known)}")
    random.seed(config["seed"])
    dataset = reasoning_gym.create_dataset(task, **config)
    for number, entry in enumerate(dataset):
        if entry["answer"] is not None and _reward(dataset, str(entry["answer"]), entry) < 1:
            raise ValueError(f"its scorer marks its own answer to problem {number} wrong. Leave it out")
        if number == 0 and _reward(dataset, _NONSENSE, entry) >= 1:
            raise ValueError("its scorer gives full marks to nonsense. Leave it out")
        scoring = {"module": type(dataset).__module__, "task": task, "config": config}
        scoring["entry"] = base64.b64encode(pickle.dumps(entry)).decode()
        is_exact = type(dataset).score_answer is reasoning_gym.dataset.ProceduralDataset.score_answer
        yield {"question": entry["question"], "answer": entry["answer"], "scoring": None if is_exact else scoring}


def _reward(dataset: Any, answer: str, entry: Any) -> float:
    with suppress(Exception):
        return float(dataset.score_answer(answer, entry))
    return 0.0


def _serve() -> None:
    for task, config in json.load(sys.stdin).items():
        try:
            with redirect_stdout(sys.stderr):
                problems = list(_problems(task, config))
        except (AssertionError, TypeError, ValueError) as error:
            sys.exit(f"\nReasoning Gym's {task}: {error}.")
        json.dump(problems, sys.stdout, default=str)
        sys.stdout.write("\n")


if __name__ == "__main__":
    _serve()
