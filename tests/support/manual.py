"""The manual's examples, and a place where they run as written with no network, key or download."""

import json
import re
import shlex
import socket
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from thinkrun.pipeline.config.compose import Composer
from thinkrun.pipeline.models import loading
from thinkrun.pipeline.models.batches.service import BatchService

from .endpoint import calling
from .logs import sample, write_inspect_log
from .project import ROOT, python

LIMIT = 2
# A switch needs ten instances to learn from, which are a fifth of the data or four of five folds.
ROWS, LIMIT_IN_FOLDS = 64, 15

_PROGRAM = """
answer = {odd}
print(answer)
def solve(symbols):
    return symbols["n"] % 2
def policy(*state):
    return ["UP", "TAKE", "DOWN", "DROP", "ADD"]
"""
_FIELDS = {
    "aime/AIME_Dataset_1983_2024.csv": "ID=id,Year=level,Problem Number=id,Question=question,Answer=answer",
    "aime25/test.jsonl": "problem=question,expected_answer=answer",
    "bbeh/bbeh_word_sorting/task.json": "input=question,target=answer",
    "clutrr/test.jsonl": "question=question,answer=worked,k=level",
    "finance_reasoning/hard.json": "question_id=id,question=question,ground_truth=answer",
    "gsm8k/test.jsonl": "question=question,answer=worked",
    "imo_answerbench/answerbench_v2.csv": "Problem ID=id,Problem=question,Short Answer=words,Category=subject",
    "math500/test.jsonl": "unique_id=id,problem=question,answer=answer,subject=subject,level=level",
    "hub.jsonl": "question=question,answer=worked",
    "nli.jsonl": "premise=question,hypothesis=subject,answer=answer",
    "questions.csv": "question=question,answer=answer",
    "train.jsonl": "question=question,answer=worked",
}


@dataclass(frozen=True)
class Example:
    """A `command`, a block of `python`, or a `file` whose block opens with its name in a comment."""

    kind: str
    text: str
    name: str = ""


def examples(page):
    for language, block in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```$", page.read_text()):
        if named := re.match(r"# (\S+\.(?:py|yaml))\n", block):
            yield Example("file", block, named[1])
        elif language == "csv":
            yield Example("file", block, "mine.csv")
        elif language == "python":
            yield Example("python", block)
        elif language == "bash":
            for line in block.replace("\\\n", "").splitlines():
                if line.lstrip().startswith("thinkrun "):
                    yield Example("command", shlex.join(shlex.split(line, comments=True)[1:]))
                elif re.search(r"[\s/]thinkrun [a-z]", line.partition("#")[0]):
                    raise ValueError(f"{page.name} has a command that does not begin its line: {line}")


def reply(request):
    """In every form that a stage might want. Programs are right on odd numbers, text on even, and a switch can tell."""
    number = int(["0", *re.findall(r"Number (\d+)", request.text)][-1])
    odd = number % 2
    if "tools" in request and not request.results:
        return calling("print(1)")
    symbols = f"```json\n{json.dumps({'n': number})}\n```"
    return (
        f"{[0.1 + 0.8 * odd] * 10}\n{symbols}\n{python(_PROGRAM.format(odd=odd))}\nVerdict: pass\n\\boxed{{{1 - odd}}}"
    )


def write_stand_ins(folder):
    """Small files in the layouts of those that the manual names. `folder` then serves as `data_dir`."""
    for name, fields in _FIELDS.items():
        columns = dict(field.split("=") for field in fields.split(","))
        rows = [{column: _row(name, n)[role] for column, role in columns.items()} for n in range(ROWS)]
        if name.endswith(".csv"):
            text = "".join(",".join(line) + "\n" for line in [columns, *(row.values() for row in rows)])
        else:
            text = json.dumps(rows) if name.endswith(".json") else "".join(json.dumps(row) + "\n" for row in rows)
        write(folder / name, text)
    grid = "\n".join("|" + "|".join(row) + "|" for row in ["E" * 11] * 5 + ["EEEEEAEEEEE"] + ["E" * 11] * 5)
    about = {"grid": grid, "energy": "random", "obstacle": "free", "start_position": "inner"}
    write(folder / "grasp/inner_random_free.jsonl", "".join(json.dumps(about | {"index": n}) + "\n" for n in range(8)))
    write_inspect_log(folder / "logs/sums.eval", [sample(1), sample(2)])
    write(folder / "tables/sales.csv", "region,units\nNorth,100\nSouth,25\n")
    write(folder / "tables/prices.csv", "region,price\nNorth,10\nSouth,10\n")
    write(folder / "question.txt", "Number 1?")
    Image.new("RGB", (1, 1)).save(folder / "figure.png")


def _row(name, n):
    tags = {"level": str(4 + n // 2 % 2), "subject": ("Algebra", "Geometry")[n // 4 % 2]}
    answers = {"answer": "1", "worked": "It is one. #### 1", "words": "odd n"}
    return {"id": str(n), "question": f"Number {n} of {name.partition('/')[0]}?", **answers, **tags}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def send_models_to(endpoint, monkeypatch):
    """Each model keeps its preset, protocol and path, and only its host changes. Every key is a fake one."""
    real, real_start, host = loading.Endpoint, BatchService.__init__, endpoint.url.removesuffix("/v1")

    def moved(settings):
        return settings.model_copy(update={"base_url": re.sub(r"^\w+://[^/]+", host, settings.base_url)})

    def batches_on_loopback(service, settings):
        real_start(service, moved(settings))

    monkeypatch.setattr(loading, "Endpoint", lambda settings: real(moved(settings)))
    monkeypatch.setattr(BatchService, "__init__", batches_on_loopback)
    texts = [path.read_text() for pattern in ("conf/model/*.yaml", "docs/*.md") for path in ROOT.glob(pattern)]
    for name in set(re.findall(r"\b[A-Z_]+_KEY\b", "".join(texts))):
        monkeypatch.setenv(name, "fake")


def shrink_sweeps(endpoint, monkeypatch, limit=LIMIT):
    """Adds the same keys to commands and to Python calls. The endpoint takes the place of the default model."""
    real = Composer.__init__

    def shrunk(self, keys):
        given = {override.partition("=")[0] for override in keys.overrides}
        default = [] if given & {"model", "experiment"} else endpoint.overrides
        sizes = {"limit": LIMIT_IN_FOLDS if "fit.folds" in given else limit}
        sizes |= {"fit.limit": LIMIT} if not given & {"fit.limit", "fit.folds"} else {}
        sizes |= {"dataset.size": LIMIT} if "dataset.size" in given else {}
        added = ["data_dir=.", *(f"{key}={size}" for key, size in sizes.items())]
        real(self, replace(keys, overrides=[*default, *keys.overrides, *added]))

    monkeypatch.setattr(Composer, "__init__", shrunk)


def leave_plots_blank(monkeypatch):
    """Each plot is still put together. Rendering it is most of a report's time, and has tests of its own."""

    def save(_, target, **__):
        target.write_bytes(b"") if isinstance(target, Path) else target.write("<svg></svg>")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", save)


def allow_only(endpoint, monkeypatch):
    """Refuses every other look-up and connection. Returns those that were tried, since a caller may hide the error."""
    tried, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def check(address):
        if tuple(address[:2]) != endpoint.server_address:
            tried.append(address)
            raise ConnectionRefusedError(f"The manual's examples may not reach {address}.")

    def checked_look_up(host, port, *rest, **options):
        check((host, port))
        return look_up(host, port, *rest, **options)

    def checked_connect(self, address):
        if self.family != socket.AF_UNIX:
            check(address)
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", checked_look_up)
    monkeypatch.setattr(socket.socket, "connect", checked_connect)
    # A proxy would be another host.
    monkeypatch.setenv("no_proxy", "*")
    return tried


def anchors(page):
    """Of its headings, as GitHub makes them."""
    seen = []
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        name = re.sub(r"[^\w -]", "", re.sub(r"\]\([^)]*\)", "", heading).lower()).replace(" ", "-")
        yield f"{name}-{seen.count(name)}" if name in seen else name
        seen.append(name)


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())
