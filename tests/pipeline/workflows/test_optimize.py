import json
import re

import pytest

from tests.support.project import read_jsonl

ROWS = [(f"Echo {n}", str(n)) for n in range(60)]
DOLLAR = ["model.price.input=0", "model.price.output=100000", "model.max_tokens=10"]


def reply(request):
    """Right on even numbers; and on all, given an example or a better instruction."""
    if "write a new instruction" in request.text:
        return "Repeat the number."
    number = int(re.search(r"Echo (\d+)", request.texts[-1])[1])
    helped = len(request["messages"]) > 2 or "Repeat the number." in request.text
    return f"\\boxed{{{number if helped or number % 2 == 0 else -1}}}"


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", ["bootstrap", "gepa"])
def test_prompts_are_tuned_on_one_split_judged_on_the_other_and_loaded_by_run(project, optimizer):
    project.endpoint.reply = reply
    command = [*project.questions(ROWS), *DOLLAR, "--optimizer", optimizer]
    assert "Reached max_cost" in project.run(*command, "max_cost=3", command="optimize", status=1).err
    assert (len(project.endpoint.requests), list(project.folder.glob("outputs/prompts/*/prompts.json"))) == (3, [])

    result = project.run(*command, "max_cost=500", command="optimize")
    assert "is a real difference" in result.out
    [path] = project.folder.glob("outputs/prompts/*/prompts.json")
    saved, asked, earlier = json.loads(path.read_text()), len(project.endpoint.requests), set(project.runs())
    stage = saved["stages"]["reason"]
    assert (len(stage["examples"]) == 3) if optimizer == "bootstrap" else stage["instructions"] == "Repeat the number."
    assert sum(json.loads((run / "summary.json").read_text())["paid"] for run in earlier) < asked

    project.run(*command[:-2], f"prompts.path={path}", "split=all")
    [run] = set(project.runs()) - earlier
    scores = {row["id"]: row["score"] for row in read_jsonl(run / "results.jsonl")}
    assert (set(scores.values()), len(project.endpoint.requests)) == ({1}, asked)
    assert sorted([*scores, *saved["learned_from"]]) == sorted(str(n + 1) for n in range(60))
    assert "prompts for cot" in project.run("strategy=pot", f"prompts.path={path}", status=2).err
