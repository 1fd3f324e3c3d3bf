"""Copying runs into MLflow, in the helper process.

Every update can be applied again, so a run that is killed at any point ends as one MLflow run with each trace once.
"""

import itertools
import json
import shutil
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, Run

from ..errors import InputError
from ..records import PricedUsage, Result, Summary
from ..storage import RecordReader, locked
from ..store.layout import CONFIG_FILE, POLICY_FILE, RESULTS_FILE, SUMMARY_FILE, VERSIONS_FOLDER, read_fit
from ..store.stored import StoredRun
from ..text import one_line
from .store import Store
from .traces import spans_of, trace_id
from .views import Figures, RunView, View

_TRACES_A_BATCH = 50
_TABLE_COLUMNS = "id status score answer gold failure unsure calls input_tokens output_tokens seconds error".split()

_running: dict[str, Store] = {}
_applying = threading.Lock()


class MirroredRun:
    def __init__(self, store: Store, view: RunView, parent: str | None) -> None:
        run, is_new = store.open_run(view)
        self._store, self._view = store, view
        self._experiment_id, self._run_id = run.info.experiment_id, run.info.run_id
        self._journal = RecordReader(view.folder / RESULTS_FILE)
        self._traced = set() if is_new else set(_stored_traces(store, run))
        self._earlier_metrics = list(run.data.metrics)
        self._provisional: dict[str, Result] = {}
        self._replaced: set[str] = set()
        # A run has one parent, so it stays under the first sweep that used it, with the name that it has there.
        joins = {"mlflow.parentRunId": parent} if parent and "mlflow.parentRunId" not in run.data.tags else {}
        params = {} if run.data.params else view.summary.params
        store.log(self._run_id, params=params, tags={**view.tags, "folder": str(view.folder), **joins})
        _running[self._run_id] = store
        if not is_new:
            store.client.update_run(self._run_id, "RUNNING", view.name if joins else None)
        source = json.dumps({"uri": view.tags.get("dataset.path")})
        dataset = Dataset(view.summary.params["dataset"], view.summary.digests["data"], "local", source)
        store.client.log_inputs(self._run_id, [DatasetInput(dataset)])

    def send_traces(self) -> None:
        """An instance that had an error gets its trace once it is scored. One that made no call gets none."""
        self._send(self._final_results())

    def finish(self, view: RunView) -> None:
        """The figures go first, so that a store which refuses traces still has the score."""
        client, summary = self._store.client, view.summary
        # A metric cannot be removed, so the count of a failure that is gone is set back.
        cleared = {name: 0.0 for name in self._earlier_metrics if name.startswith("failures/")}
        tags = view.tags | {"complete": str(summary.complete).lower()}
        self._store.log(self._run_id, metrics=cleared | _metrics(summary), tags=tags)
        for step, version in enumerate(summary.versions):
            scores = {"version/train_score": version.train_score, "version/test_score": version.test_score}
            self._store.log(self._run_id, metrics=scores, step=step)
        try:
            self._store.log_tables(self._run_id, {"results.json": _table(view)})
            client.log_text(self._run_id, json.dumps(summary.model_dump(), indent=2), SUMMARY_FILE)
            for path in filter(Path.exists, map(view.folder.joinpath, (CONFIG_FILE, POLICY_FILE, VERSIONS_FOLDER))):
                client.log_artifact(self._run_id, str(path))
            self.send_traces()
            self._send([*self._provisional.values(), *_learning(view.folder)])
            if stale := sorted(self._replaced & self._traced):
                client.delete_traces(self._experiment_id, trace_ids=stale)
        finally:
            client.set_terminated(self._run_id, "FINISHED" if summary.complete else "FAILED")
            _running.pop(self._run_id, None)

    def _final_results(self) -> Iterator[Result]:
        """Provisional ones are held back until the run ends, since a later one may take their place."""
        for result in map(Result.model_validate, self._journal):
            if replaced := self._provisional.pop(result.id, None):
                self._replaced.add(trace_id(self._run_id, replaced))
            if result.status == "ok" and result.calls:
                if result.provisional:
                    self._provisional[result.id] = result
                else:
                    yield result

    def _send(self, results: Iterable[Result]) -> None:
        new, about = (one for one in results if trace_id(self._run_id, one) not in self._traced), self._view.summary
        while batch := list(itertools.islice(new, _TRACES_A_BATCH)):
            spans = [span for one in batch for span in spans_of(one, self._run_id, about)]
            self._store.tracing.log_spans(self._experiment_id, spans)
            self._store.client.link_traces_to_run([trace_id(self._run_id, one) for one in batch], self._run_id)


def _learning(folder: Path) -> Iterator[Result]:
    if fit := read_fit(folder):
        question = f"{len(fit.instances)} calibration instances"
        shown = {"id": "(learning)", "question": question, "answer": fit.learned, "gold": None}
        yield Result.model_construct(**dict(fit) | shown)


def _table(view: RunView) -> list[dict[str, Any]]:
    rows = {
        result.position: {
            **{name: getattr(result, name) for name in _TABLE_COLUMNS},
            "cost": view.summary.prices.cost(result.stages),
            "question": result.question[:500],
            **{f"tag.{name}": value[:200] for name, value in result.tags.items()},
        }
        for result in StoredRun(view.folder, view.summary, as_asked=True).whole(errors=True)
    }
    return [rows[position] for position in sorted(rows)]


def _stored_traces(store: Store, run: Run) -> Iterator[str]:
    token, where = None, {"locations": [run.info.experiment_id], "run_id": run.info.run_id}
    while True:
        page = store.client.search_traces(**where, include_spans=False, max_results=500, page_token=token)
        yield from (trace.info.trace_id for trace in page)
        if not (token := page.token):
            return


def _metrics(summary: Summary) -> dict[str, float | None]:
    figures, (low, high) = summary.model_dump(), summary.interval or (None, None)
    parts = {name: figures[name] or {} for name in ("programs", "routes", "gains", "fit", "failures", "unsure")}
    parts |= {"mean": summary.metrics} | {f"stage/{stage}": usage for stage, usage in figures["by_stage"].items()}
    for tag, values in summary.by_tag.items():
        parts[f"score_by/{tag}"] = {value: scored.score for value, scored in values.items()}
    named = {
        **{
            name: figures[name] for name in ("score", "n", "errors", "paid", "harmonic_mean", *PricedUsage.model_fields)
        },
        **{f"{part}/{name}": value for part, own in parts.items() for name, value in own.items()},
        "score_low": low,
        "score_high": high,
        "cost_per_instance": summary.cost / summary.n if summary.cost is not None and summary.n else None,
    }
    return {name: value for name, value in named.items() if not isinstance(value, dict)}


class _Mirror:
    """What is kept for the length of one command."""

    def __init__(self, uri: str, output_dir: Path) -> None:
        self._store, self._output_dir = Store(uri, output_dir), output_dir
        self._following: dict[tuple[str, str], MirroredRun] = {}
        self._parents: dict[tuple[str, str], str] = {}

    def show_run(self, view: RunView) -> None:
        with locked(view.folder / ".tracking"):
            # Taken out first, so that after a failure the next update looks again at what the store holds.
            run = self._following.pop(key := (view.experiment, view.key), None)
            run = run or MirroredRun(self._store, view, self._parent(view))
            if view.has_ended:
                run.finish(view)
            else:
                run.send_traces()
                self._following[key] = run

    def show_figures(self, figures: Figures) -> None:
        store, run = self._store, self._store.open_run(figures)[0]
        run_id, params = run.info.run_id, {} if run.data.params else figures.params
        store.log(run_id, params=params, metrics=figures.metrics, tags=figures.tags)
        store.log_tables(run_id, figures.tables)
        for path in figures.files:
            store.client.log_artifact(run_id, str(path))
        store.client.set_terminated(run_id, "FINISHED" if figures.complete else "FAILED")
        _running.pop(run_id, None)

    def forget(self, view: View) -> None:
        if run := self._store.find_run(view):
            traces = _stored_traces(self._store, run)
            for batch in list(iter(lambda: list(itertools.islice(traces, 100)), [])):
                self._store.client.delete_traces(run.info.experiment_id, trace_ids=batch)
            self._store.client.delete_run(run.info.run_id)
            shutil.rmtree(self._output_dir / "artifacts" / run.info.run_id, ignore_errors=True)

    def _parent(self, view: RunView) -> str | None:
        if view.sweep and (key := (view.experiment, view.sweep.key)) not in self._parents:
            self._parents[key] = self._store.open_run(replace(view.sweep, experiment=view.experiment))[0].info.run_id
            _running[self._parents[key]] = self._store
        return self._parents[view.experiment, view.sweep.key] if view.sweep else None


@lru_cache(maxsize=1)
def _mirror(uri: str, output_dir: Path, command: str) -> _Mirror:
    return _Mirror(uri, output_dir)


def apply(uri: str, output_dir: Path, command: str, view: View) -> str | None:
    try:
        with _applying:
            mirror = _mirror(uri, output_dir, command)
            if isinstance(view, RunView):
                mirror.show_run(view)
            elif isinstance(view, Figures):
                mirror.show_figures(view)
            else:
                mirror.forget(view)
    except Exception as failure:
        # Stores fail in many ways, and none of them may cost the run anything.
        return one_line(failure.__cause__ if isinstance(failure, InputError) else failure, 300)
    return None


def mark_killed() -> None:
    """The command died without a word."""
    with _applying:
        for run_id, store in _running.items():
            if store.client.get_run(run_id).info.status == "RUNNING":
                store.client.set_terminated(run_id, "KILLED")
