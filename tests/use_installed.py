"""What a new user does first, with the `thinkrun` beside this interpreter. Run it from an empty folder."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas
from support.endpoint import Endpoint

from thinkrun.pipeline import sweep

CODE = "```python\ndef solve(symbols):\n    return symbols['n'] % 2\nanswer = 1\n```"


def reply(request):
    """Programs are right on odd numbers and text on even ones, and the switch can tell."""
    odd = int(re.search(r"Number (\d+)", request.text)[1]) % 2
    return f'{[0.1 + 0.8 * odd] * 10}\n```json\n{{"n": {odd}}}\n```\n{CODE}\nVerdict: pass\n\\boxed{{{1 - odd}}}'


def thinkrun(*arguments, status=0):
    done = subprocess.run([Path(sys.executable).with_name("thinkrun"), *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


Path("mine.csv").write_text("Question;Answer\r\n" + "".join(f"Number {n};1\r\n" for n in range(100)), "utf-8-sig")
Path("mine/strategy").mkdir(parents=True)
Path("mine/strategy/own.yaml").write_text("_target_: own.Own")
Path("mine/own.py").write_text("from thinkrun.modules import CoT\nclass Own(CoT): pass")
with Endpoint(reply) as endpoint:
    model, data = endpoint.overrides, ["dataset=file", "dataset.path=mine.csv", "limit=10"]
    assert "own" in thinkrun("run", "-m", "--config-dir", "mine", *model, *data, "strategy=own,pot")
    assert "report.html" in thinkrun("report")
    assert re.search(r"fitted +1.000", thinkrun("calibrate", *model, *data))
    assert json.loads(thinkrun("solve", "Number 3", "--json", *model, "strategy=pips"))["answer"] == "1"
    assert list(sweep([*model, *data], strategy=["cot", "pot"]).runs.n) == [10, 10]
    assert '"thinkrun[local]"' in thinkrun("run", status=2)
    assert '"thinkrun[minigrid]"' in thinkrun("run", *model, "dataset=minigrid_unlock", status=2)
    assert '"thinkrun[dask]"' in thinkrun("run", *model, "runner=dask", "runner.address=tcp://127.0.0.1:1", status=2)
    assert '"thinkrun[launchers]"' in thinkrun("run", "-m", *model, "hydra/launcher=joblib", status=2)
    assert '"thinkrun[gym]"' in thinkrun("run", *model, "dataset=reasoning_gym", status=2)
    assert '"thinkrun[hub]"' in thinkrun("run", *model, "dataset=file", "dataset.path=mine", status=2)
    pandas.read_csv("mine.csv", sep=";").to_excel("mine.xlsx")
    assert "gold: 1" in thinkrun("preview", "dataset=file", "dataset.path=mine.xlsx")
    assert "holds no file" in thinkrun("run", "dataset=grasp", "dataset.path=.", "strategy=greedy", status=2)
print("The installed package works.")
