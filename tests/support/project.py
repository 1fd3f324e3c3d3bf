"""A user's working folder, and the command run in it."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from thinkrun.pipeline.cli.main import main

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
RECORDED = DATA / "recorded"
COMMAND = [sys.executable, "-m", "thinkrun.pipeline.cli.main"]
PRICED = ["model.price.input=1000", "model.price.output=10000"]  # $0.20 for a call of 100 and 10 tokens
# Such a call costs $1. Its worst case is $2, since input is free and the limit is twice the tokens used.
DOLLAR = ["model.price.input=0", "model.price.output=100000", "model.max_tokens=20"]

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the benchmarks and recorded outputs are not in ../shared/data"
)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]


def python(code):
    return f"```python\n{code}\n```"


@dataclass
class Result:
    status: int
    out: str
    err: str


@dataclass
class Project:
    folder: Path
    endpoint: object
    capture: object

    def command(self, *arguments):
        self.capture.readouterr()
        status = main([str(argument) for argument in arguments])
        return Result(status, *self.capture.readouterr())

    def run(self, *overrides, status=0, command="run"):
        """Against the loopback endpoint."""
        result = self.command(command, *self._keys(overrides))
        assert result.status == status, result.err
        return result

    def start(self, *overrides, **options):
        """The same, as a process of its own."""
        command = [*COMMAND, "run", *self._keys(overrides)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def _keys(self, overrides):
        """At the made-up prices above, a few calls would reach the default cap."""
        is_dear = PRICED[-1] in overrides or DOLLAR[1] in overrides
        return [*self.endpoint.overrides, *(["max_cost=null"] if is_dear else []), *overrides]

    def questions(self, rows, name="mine.jsonl"):
        """Write a dataset, and return the overrides that choose it."""
        rows = [row if isinstance(row, dict) else {"question": row[0], "answer": row[1]} for row in rows]
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return ["dataset=file", f"dataset.path={name}"]

    def runs(self, pattern=""):
        return sorted(path for path in self.folder.glob("outputs/runs/*") if pattern in path.name)

    def only_run(self, pattern=""):
        [folder] = self.runs(pattern)
        return folder

    def summary(self, pattern=""):
        return json.loads((self.only_run(pattern) / "summary.json").read_text())

    def rows(self, pattern=""):
        return {row["id"]: row for row in read_jsonl(self.only_run(pattern) / "results.jsonl")}

    def mlflow(self, uri=None):
        from mlflow import MlflowClient

        return MlflowClient(uri or f"sqlite:///{self.folder}/outputs/mlflow.db")

    def tracked(self, experiment="thinkrun", uri=None):
        client = self.mlflow(uri)
        return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])

    def traces(self, run, uri=None, **options):
        locations = [run.info.experiment_id]
        return self.mlflow(uri).search_traces(locations=locations, run_id=run.info.run_id, max_results=500, **options)
