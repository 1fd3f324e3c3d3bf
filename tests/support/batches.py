"""What the tests of batches share."""

import json
import re

import pytest

from tests.support.endpoint import calling
from tests.support.project import python, read_jsonl

BATCH = "model.batch=true"
NEVER_LIVE = [BATCH, "stragglers=0"]


def on(*apis, quick=()):
    """Runs a test with `endpoint` in each of these protocols. All but the `quick` are slow."""
    cases = [pytest.param(api, marks=[] if api in quick else pytest.mark.slow) for api in apis]
    return pytest.mark.parametrize("endpoint", cases, indirect=True)


on_both = on("chat", "anthropic")


def number_in(request):
    return int(re.findall(r"Number (\d+)", request.text)[0])


def echo(request):
    return f"\\boxed{{{number_in(request)}}}"


def solving(request):
    """Right on even numbers, by a way that takes the larger ones through repairs and more turns of a tool."""
    number = number_in(request)
    answer = number + number % 2
    if "tools" in request:
        turns = len(request.results)
        if turns <= number % 3:
            return calling(f"total = {'total' if turns else answer} * 1\nprint(total, {turns})")
        return f"\\boxed{{{request.results[-1][1].split()[0]}}}" if number % 2 else f"\\boxed{{{answer}}}"
    instructions = request.texts[0]
    if "Write a Python program" in instructions and number % 3 == 2:
        return python("answer = 1 / 0")
    if "Check whether this program" in instructions:
        return "Verdict: accept"
    if "Python program" in instructions or "This program failed" in instructions:
        return python(f"answer = {answer}\nprint(answer)")
    return f"It is\u2028\\boxed{{{answer}}}"


def results_in(output_dir):
    """By run and instance, all of a result that must not depend on how its replies were fetched."""
    results = {}
    for folder in output_dir.glob("runs/*"):
        for row in read_jsonl(folder / "results.jsonl"):
            kept = ("status", "answer", "score", "calls", "cost", "input_tokens", "output_tokens", "program", "metrics")
            of_a_step = ("kind", "stage", "messages", "reply", "code", "output")
            steps = [json.dumps([step.get(name) for name in of_a_step]) for step in row["steps"]]
            results[folder.name, row["id"]] = {name: row[name] for name in kept} | {"steps": sorted(steps)}
    return results


def paid_in(output_dir):
    return sum(json.loads(path.read_text())["paid"] for path in output_dir.glob("runs/*/summary.json"))


def stored_batches(project):
    return sorted(project.folder.glob("outputs/batches/*.json"))
