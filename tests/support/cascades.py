"""Cells among which a cascade pays, as a scripted endpoint and as a table, and the files of cascades."""

import json
import re
import time
from pathlib import Path

from tests.support.endpoint import completion
from tests.support.project import python
from tests.support.skills import number_of, route_of

PRICES = {"small": 1, "large": 30}  # dollars for a million tokens. A call has 110


def answer_of(model, route, number):
    """The large model is right but on every 50th. The small one errs on a tenth in text, and on another by code."""
    if number % 50 == 49:
        return -1
    if model == "small" and number % 10 == {"cot": 3, "pot": 7, "direct": 5}[route]:
        return number + 1000
    return number


def reply(request):
    route = route_of(request)
    answer = answer_of(request["model"], route, number_of(request))
    return python(f"answer = {answer}") if route == "pot" else completion(f"\\boxed{{{answer}}}")


def keys_of(model):
    return [f"model.name={model}", f"model.price.input={PRICES[model]}", f"model.price.output={PRICES[model]}"]


def numbers(project, wanted, name="mine.jsonl", *, gold=True):
    rows = [{"id": n, "question": f"Number {n}?"} | ({"answer": n} if gold else {}) for n in wanted]
    return project.questions(rows, name) + ([] if gold else ["dataset.columns.answer=false"])


def sweep_both(project, *keys, cheap="cot,direct", pause=0):
    project.endpoint.reply = lambda request: time.sleep(pause) or reply(request)
    project.run("-m", *keys_of("small"), f"strategy={cheap}", *keys)
    project.run(*keys_of("large"), "strategy=cot", *keys)


def rows_of(count, cells=(("small", "cot"), ("small", "pot"), ("large", "cot"))):
    rows = []
    for model, route in cells:
        for n in range(count):
            answer = answer_of(model, route, n)
            asked = {"model": model, "strategy": route, "id": f"q{n}", "gold": n}
            rows.append(asked | {"answer": answer, "score": int(answer == n), "cost": PRICES[model] / 1000})
    return rows


def fitted(project, *words):
    """Returns what the command printed, on one line; the figures; and the cascade's file."""
    result = project.command("cascade", *words)
    assert result.status == 0, result.err
    path = Path(re.search(r"cascade\.path=(\S+\.json)", result.err)[1])
    said = " ".join((result.out + result.err).split())
    return said, json.loads(path.with_name("figures.json").read_text()), path


def step(endpoint, model, strategy, **keys):
    price = {"input": PRICES[model], "output": PRICES[model]}
    reaching = {"model": "endpoint", "model.name": model, "model.base_url": endpoint.url, "model.price": price}
    return reaching | {"strategy": strategy} | {key.replace("__", "."): value for key, value in keys.items()}


def written(project, *steps, **content):
    """Writes a cascade's file, and returns the keys that choose it."""
    (project.folder / "by_hand.json").write_text(json.dumps({"steps": steps, **content}))
    return ["strategy=cascade", "cascade.path=by_hand.json"]


def usual(project):
    endpoint = project.endpoint
    endpoint.reply = reply
    steps = step(endpoint, "small", "cot"), step(endpoint, "small", "direct"), step(endpoint, "large", "cot")
    return written(project, *steps)
