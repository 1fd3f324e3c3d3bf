"""Runs Reasoning Gym's generators as a process: a JSON request in, and a JSON line of problems for each task out.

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
    """Yields a task's problems, each with what its scorer needs. A task whose scorer is unsound is refused."""
    import reasoning_gym

    known_tasks = sorted(reasoning_gym.factory.DATASETS.keys() - {"composite"})
    if task not in known_tasks:
        raise ValueError(f"there is no such task. dataset.tasks takes any of: {', '.join(known_tasks)}")
    random.seed(config["seed"])
    dataset = reasoning_gym.create_dataset(task, **config)
    only_compares_texts = type(dataset).score_answer is reasoning_gym.dataset.ProceduralDataset.score_answer
    for number, entry in enumerate(dataset):
        if entry["answer"] is not None and _reward(dataset, str(entry["answer"]), entry) < 1:
            raise ValueError(f"its scorer marks its own answer to problem {number} wrong. Leave it out")
        if number == 0 and _reward(dataset, _NONSENSE, entry) >= 1:
            raise ValueError("its scorer gives full marks to nonsense. Leave it out")
        scoring = None
        if not only_compares_texts:
            pickled_entry = base64.b64encode(pickle.dumps(entry)).decode()
            scoring = {"module": type(dataset).__module__, "task": task, "config": config, "entry": pickled_entry}
        yield {"question": entry["question"], "answer": entry["answer"], "scoring": scoring}


def _reward(dataset: Any, answer: str, entry: Any) -> float:
    """Returns the scorer's reward for an answer, or 0 if the scorer fails on it."""
    with suppress(Exception):
        return float(dataset.score_answer(answer, entry))
    return 0.0


def _main() -> None:
    for task, config in json.load(sys.stdin).items():
        try:
            with redirect_stdout(sys.stderr):
                problems = list(_problems(task, config))
        except (AssertionError, TypeError, ValueError) as error:
            sys.exit(f"\nReasoning Gym's {task}: {error}.")
        json.dump(problems, sys.stdout, default=str)
        sys.stdout.write("\n")


if __name__ == "__main__":
    _main()
