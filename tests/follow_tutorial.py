"""The tutorial, with the `thinkrun` beside this interpreter and a model on loopback. Run it from an empty folder."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from support.endpoint import Endpoint, completion

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.md"


def reply(request):
    """The cheap model miscounts in text for some boxes, and by code for others. The dear one is always right."""
    if pens := re.search(r"holds (\d+) pens. How many pens are in (\d+)", request.text):
        is_by_code = "Python program" in request.text
        errs = request["model"] == "gpt-6-luna" and int(pens[1]) % 5 == (3 if is_by_code else 4)
        answer = int(pens[1]) * int(pens[2]) + errs
    else:
        answer = sum(map(int, str(int(re.search(r"digits of (\d+)", request.text)[1]) ** 20)))
    return completion(f"```python\nanswer = {answer}\n```\n\\boxed{{{answer}}}")


def steps():
    """After the install, which the caller has done."""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", TUTORIAL.read_text().partition("\n## 2.")[2]):
        if language == "python":
            yield f"python - <<'END'\n{block}END"
        else:
            yield from block.replace("\\\n", "").splitlines()


os.environ.update(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}", OPENAI_API_KEY="fake", no_proxy="*")
said, address = {}, None
with Endpoint(reply) as endpoint, ExitStack() as servers:
    for step in steps():
        command = re.sub(r" model=\S+", rf"\g<0> model.base_url={endpoint.url}", step)
        if "/KEY/" in step:
            command = re.sub(r"cascade\.path=\S+", re.search(r"cascade\.path=\S+", said["cascade"])[0], command)
        if step.startswith("thinkrun serve"):
            server = subprocess.Popen(f"exec {command} --port 0", shell=True, stderr=subprocess.PIPE, text=True)
            servers.enter_context(server)
            servers.callback(server.terminate)
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+/v1", line)))
        else:
            command = command.replace("http://127.0.0.1:8800/v1", str(address))
            done = subprocess.run(command, shell=True, capture_output=True, text=True)
            assert done.returncode == 0, f"{step}\n{done.stderr}"
            said[step.split()[step.startswith("thinkrun")]] = done.stdout + done.stderr * (step[:4] != "curl")

assert re.search("the best is gpt-6.1-terra .ot: 100.0%", said["run"]), said["run"]
assert "A cascade (ask gpt-6-luna" in said["run"], said["run"]
assert "still open" in " ".join(said["cascade"].split()), said["cascade"]
assert "report.html" in said["report"], said["report"]
assert json.loads(said["curl"])["choices"][0]["message"].items() >= {"answer": "70", "step": 3}.items(), said["curl"]
assert server.returncode == 0
print("The tutorial works.")
