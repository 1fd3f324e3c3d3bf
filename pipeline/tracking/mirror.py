"""The helper process that copies runs into MLflow: one update a line in, null or an error out.

Every update can be applied again, so a run that is killed at any point ends as one MLflow run with each trace once.
"""

import itertools
import json
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput

from ..models.settings import Price
from ..storage import RecordReader, locked
from ..store.layout import CONFIG_FILE, FIT_FILE, POLICY_FILE, RESULTS_FILE, SUMMARY_FILE, VERSIONS_FOLDER
from .store import Store
from .traces import spans_of, trace_id
from .views import Figures, RunView, SweepView, Update

_TRACES_A_BATCH = 50
_TABLE_COLUMNS = (
    "id",
    "status",
    "score",
    "answer",
    "gold",
    "failure",
    "calls",
    "input_tokens",
    "output_tokens",
    "seconds",
)
_TOTALS = ("calls", "input_tokens", "output_tokens", "reasoning_tokens", "truncated", "seconds", "cost")


class MirroredRun:
    def __init__(self, store: Store, view: RunView) -> None:
        self._store, self._view = store, view
        self._price = Price(input=view.price[0], output=view.price[1])
        self._experiment_id, self._run_id = store.open_run(view)
        self._journal = RecordReader(view.folder / RESULTS_FILE)
        self._traced = set(self._stored_traces())
        self._provisional: dict[str, dict[str, Any]] = {}
        self._replaced: set[str] = set()
        tags = {**view.tags, "folder": str(view.folder)}
        logged = store.client.get_run(self._run_id).data
        # A run has one parent, so it stays under the first sweep that used it, with the name that it has there.
        joins_sweep = view.sweep and "mlflow.parentRunId" not in logged.tags
        if view.sweep and joins_sweep:
            parent = view.sweep.model_copy(update={"experiment": view.experiment})
            _, tags["mlflow.parentRunId"] = store.open_run(parent)
        store.log(self._run_id, params={} if logged.params else view.params, tags=tags)
        store.client.update_run(self._run_id, "RUNNING", view.name if joins_sweep else None)
        source = json.dumps({"uri": view.tags.get("dataset.path")})
        store.client.log_inputs(
            self._run_id, [DatasetInput(Dataset(view.params["dataset"], view.data_digest, "local", source))]
        )

    def send_traces(self) -> None:
        """An instance that had an error gets its trace once it is scored. One that made no call gets none."""
        self._send(self._final_rows())

    def _final_rows(self) -> Iterator[dict[str, Any]]:
        """Provisional rows are held back until the run ends, since a later row may take their place."""
        for row in self._journal:
            if replaced := self._provisional.pop(row["id"], None):
                self._replaced.add(trace_id(self._run_id, replaced))
            if row["status"] == "ok" and row["calls"]:
                if row.get("provisional"):
                    self._provisional[row["id"]] = row
                else:
                    yield row

    def _send(self, rows: Iterable[dict[str, Any]]) -> None:
        new = (row for row in rows if trace_id(self._run_id, row) not in self._traced)
        while batch := list(itertools.islice(new, _TRACES_A_BATCH)):
            spans = [
                span for row in batch for span in spans_of(row, self._run_id, self._view.params["model"], self._price)
            ]
            self._store.tracing.log_spans(self._experiment_id, spans)
            self._store.client.link_traces_to_run([trace_id(self._run_id, row) for row in batch], self._run_id)

    def finish(self, summary: dict[str, Any]) -> None:
        client, metrics = self._store.client, _metrics(summary)
        self._send(self._provisional.values())
        if stale := sorted(self._replaced & self._traced):
            client.delete_traces(self._experiment_id, trace_ids=stale)
        earlier = client.get_run(self._run_id).data.metrics
        # A metric cannot be removed, so the count of a failure that is gone is set back.
        cleared = {name: 0.0 for name in earlier if name.startswith("failures/")}
        self._store.log(self._run_id, metrics=cleared | metrics, tags={"complete": str(summary["complete"]).lower()})
        self._store.log_tables(self._run_id, {"results.json": self._table(summary["expected"])})
        client.log_text(self._run_id, json.dumps(summary, indent=2), SUMMARY_FILE)
        client.log_artifact(self._run_id, str(self._view.folder / CONFIG_FILE))
        self._log_what_was_learned(summary)
        client.set_terminated(self._run_id, "FINISHED" if summary["complete"] else "FAILED")

    def _log_what_was_learned(self, summary: dict[str, Any]) -> None:
        client, folder = self._store.client, self._view.folder
        if (path := folder / FIT_FILE).exists():
            fit = json.loads(path.read_bytes())
            learned = {"answer": fit["learned"], "gold": None, "score": None, "failure": None}
            self._send(
                [{**fit, **learned, "id": "(learning)", "question": f"{len(fit['instances'])} calibration instances"}]
            )
        for step, version in enumerate(summary["versions"]):
            self._store.log(
                self._run_id,
                metrics={f"version/{name}": version[name] for name in ("train_score", "test_score")},
                step=step,
            )
        for path in (folder / POLICY_FILE, folder / VERSIONS_FOLDER):
            if path.exists():
                client.log_artifact(self._run_id, str(path))

    def _table(self, expected: int) -> list[dict[str, Any]]:
        rows = {}
        for row in RecordReader(self._view.folder / RESULTS_FILE):
            if row["position"] < expected:
                rows[row["position"]] = {
                    **{name: row[name] for name in _TABLE_COLUMNS},
                    "cost": self._price.of(row["input_tokens"], row["output_tokens"]),
                    "error": row.get("error"),
                    "question": row["question"][:500],
                    **{f"tag.{name}": value[:200] for name, value in row["tags"].items()},
                }
        return [rows[position] for position in sorted(rows)]

    def _stored_traces(self) -> Iterator[str]:
        token = None
        while True:
            page = self._store.client.search_traces(
                locations=[self._experiment_id],
                run_id=self._run_id,
                include_spans=False,
                max_results=500,
                page_token=token,
            )
            yield from (trace.info.trace_id for trace in page)
            if not (token := page.token):
                return


def _metrics(summary: dict[str, Any]) -> dict[str, float | None]:
    low, high = summary["interval"] or (None, None)
    return {
        **{name: summary[name] for name in ("score", "n", "errors", "paid", "harmonic_mean", *_TOTALS)},
        **{
            f"{part}/{name}": value
            for part in ("programs", "routes", "gains", "fit", "break_even")
            for name, value in (summary[part] or {}).items()
        },
        "score_low": low,
        "score_high": high,
        "cost_per_instance": summary["cost"] / summary["n"] if summary["cost"] is not None and summary["n"] else None,
        **{f"failures/{kind}": count for kind, count in summary["failures"].items()},
        **{f"mean/{name}": value for name, value in summary["metrics"].items()},
        **{f"stage/{stage}/{name}": usage[name] for stage, usage in summary["by_stage"].items() for name in _TOTALS},
        **{
            f"score_by/{tag}/{value}": figures["score"]
            for tag, values in summary["by_tag"].items()
            for value, figures in values.items()
        },
    }


def _log_figures(store: Store, view: SweepView, figures: Figures) -> None:
    run_id = store.open_run(view)[1]
    logged = store.client.get_run(run_id).data.params
    store.log(run_id, params={} if logged else figures.params, metrics=figures.metrics, tags=view.tags)
    store.log_tables(run_id, figures.tables)
    for path in figures.files:
        store.client.log_artifact(run_id, str(path))
    store.client.set_terminated(run_id, "FINISHED" if figures.complete else "FAILED")


@lru_cache(maxsize=1)
def _store(uri: str, output_dir: Path) -> Store:
    return Store(uri, output_dir)


def _apply(update: Update, following: dict[str, MirroredRun]) -> None:
    store, view = _store(update.uri, update.output_dir), update.view
    if not isinstance(view, RunView):
        _log_figures(store, view, update.figures or Figures())
        return
    with locked(view.folder / ".tracking"):
        # Taken out first, so that after a failure the next update looks again at what the store holds.
        key = update.uri + view.model_dump_json()
        run = following.pop(key, None) or MirroredRun(store, view)
        run.send_traces()
        if update.summary is None:
            following[key] = run
        else:
            run.finish(update.summary)


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    following: dict[str, MirroredRun] = {}
    for line in sys.stdin:
        try:
            _apply(Update.model_validate_json(line), following)
            error = None
        except Exception as failure:
            # Stores fail in many ways, and none of them may cost the run anything.
            error = " ".join(str(failure).split())[:300] or type(failure).__name__
        print(json.dumps(error), file=replies, flush=True)


if __name__ == "__main__":
    main()
