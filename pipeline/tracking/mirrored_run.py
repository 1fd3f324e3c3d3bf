"""Keeps one MLflow run in step with a run's folder: its traces as they come, and its figures at the end."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput

from ..grouping import batched
from ..records import Result
from ..storage import RecordReader, digest
from ..store.layout import CONFIG_FILE, POLICY_FILE, RESULTS_FILE, SUMMARY_FILE, VERSIONS_FOLDER, read_fit
from ..store.run_files import summary_of
from ..store.stored import StoredRun
from .description import describe, why_incomplete
from .metrics import busy_seconds, metrics_of, results_table
from .store import Store
from .traces import Source, spans_of, trace_id
from .views import MOST_IMPORTED_TRACES, Description, RunView

PARENT_TAG = "mlflow.parentRunId"
SAMPLES_TAG = "thinkrun.samples"
_RACE_TAG = "race"
_TRACE_PRICES_TAG = "thinkrun.trace_prices"  # a hash of the prices that all its traces have
_TRACES_PER_BATCH = 50


class _JournalFollower:
    """Reads a journal as it grows, and picks the results that get a trace.

    Attributes:
        namespace: What the ids of its traces are made from, with those of the instances.
        provisional: The provisional results that nothing has replaced so far, by instance id.
        replaced_trace_ids: The trace ids of the provisional results that a later one has replaced.
    """

    def __init__(self, folder: Path, namespace: str) -> None:
        self.namespace = namespace
        self.provisional: dict[str, Result] = {}
        self.replaced_trace_ids: set[str] = set()
        self._reader = RecordReader(folder / RESULTS_FILE)

    def new_final_results(self) -> Iterator[Result]:
        """Yields the results, new since the last call, that have a score and the steps of a call.

        Provisional ones are held back until the run ends, since a later one may take their place.
        """
        for result in map(Result.model_validate, self._reader):
            if replaced := self.provisional.pop(result.id, None):
                self.replaced_trace_ids.add(trace_id(self.namespace, replaced))
            if result.status != "ok" or not (result.calls and result.steps):
                continue
            if result.provisional:
                self.provisional[result.id] = result
            else:
                yield result


class MirroredRun:
    """The MLflow run of one run, or of all its repeats. Making one finds or creates that run, and marks it running."""

    def __init__(self, store: Store, view: RunView, parent_id: str | None) -> None:
        run, is_new = store.open_run(view)
        self.id = run.info.run_id
        self._store = store
        self._info = run.info
        self._journals: dict[Path, _JournalFollower] = {}
        self._earlier_trace_ids = set() if is_new or view.repeats else set(store.trace_ids(run))
        self._earlier_metrics = list(run.data.metrics)
        self._was_eliminated = _RACE_TAG in run.data.tags
        self._prices = digest(view.run.state.model_dump(include={"price", "stage_prices"}))[:12]
        self._is_repriced = not is_new and run.data.tags.get(_TRACE_PRICES_TAG) != self._prices

        tags = {**view.tags, "folder": str(view.run.folder)}
        # Until every trace has been sent again, they are at no one price.
        tags[_TRACE_PRICES_TAG] = "mixed" if self._is_repriced else self._prices
        # A run has one parent, so it stays under the first sweep that used it.
        if parent_id and PARENT_TAG not in run.data.tags:
            tags[PARENT_TAG] = parent_id
        # MLflow refuses to change a param.
        params = {} if run.data.params else view.params
        store.log(self.id, params=params, tags=tags)
        if not is_new:
            store.client.update_run(self.id, "RUNNING")
        describe(store.client, self.id, Description(view.run.state.command_text))
        self._log_dataset(view)

    def send_traces(self, view: RunView) -> None:
        """Sends a trace for each result that MLflow does not have yet.

        An instance that had an error gets its trace once it is scored. One that made no call gets none.
        """
        namespace = self.id
        if view.is_sample:
            # Repeats share one MLflow run, and have the same instance ids.
            namespace += view.run.spec.fingerprint
        journal = self._journals.setdefault(view.run.folder, _JournalFollower(view.run.folder, namespace))
        repeat = int(view.run.params["seed"]) - int(view.params["seed"])
        source = Source(view.run, self._info.run_name, namespace, repeat)
        self._send(journal.new_final_results(), source)
        if view.has_ended:
            self._send([*journal.provisional.values(), *_fit_as_result(view.run.folder)], source)
            if stale_ids := sorted(journal.replaced_trace_ids & self._earlier_trace_ids):
                self._store.client.delete_traces(self._info.experiment_id, trace_ids=stale_ids)

    def finish(self, view: RunView) -> None:
        """Logs the figures, the files and the remaining traces, and ends the MLflow run.

        The figures go first, so that a store which refuses traces still has the score.
        """
        runs = [view.run]
        if view.repeats:
            runs = [StoredRun.read(folder) for folder in view.repeats.folders]
        self._log_figures(view, runs)
        reason = "" if view.figures.complete or view.run.state.eliminated else why_incomplete(runs)
        describe(self._store.client, self.id, Description(view.run.state.command_text, reason))
        try:
            self._log_artifacts(view, runs)
            if not view.repeats:
                self.send_traces(view)
            if self._is_repriced:
                self._store.client.set_tag(self.id, _TRACE_PRICES_TAG, self._prices)
        finally:
            # MLflow shows the time between the two ends, and neither logging nor a pause before a rerun belongs in it.
            end_time = self._info.start_time + round(1000 * busy_seconds(runs))
            self._store.client.set_terminated(self.id, "FAILED" if reason else "FINISHED", end_time)

    def _log_dataset(self, view: RunView) -> None:
        source = json.dumps({"uri": view.tags.get("dataset.path")})
        dataset = Dataset(view.run.params["dataset"], view.run.spec.digests.data, "local", source)
        self._store.client.log_inputs(self.id, [DatasetInput(dataset)])

    def _log_figures(self, view: RunView, runs: Sequence[StoredRun]) -> None:
        """Logs the metrics, and the tags that say how the run ended."""
        figures = view.figures
        eliminated = view.run.state.eliminated
        # A metric cannot be removed, so the count of a failure that is gone is set back.
        cleared = {name: 0.0 for name in self._earlier_metrics if name.startswith("failures/")}
        tags = view.tags | {"complete": str(figures.complete).lower()}
        if eliminated:
            tags[_RACE_TAG] = str(eliminated)
        if view.repeats:
            tags[SAMPLES_TAG] = " ".join(run.spec.fingerprint for run in runs)
        self._store.log(self.id, metrics=cleared | metrics_of(figures, view.repeats), tags=tags)
        if self._was_eliminated and not eliminated:
            self._store.client.delete_tag(self.id, _RACE_TAG)
        for step, version in enumerate(figures.versions):
            scores = {"version/train_score": version.train_score, "version/test_score": version.test_score}
            self._store.log(self.id, metrics=scores, step=step)

    def _log_artifacts(self, view: RunView, runs: Sequence[StoredRun]) -> None:
        """Logs the table of results, the summary, and the small files of the run's folder."""
        rows = []
        for run in runs:
            rows += results_table(run, with_seed=view.repeats is not None)
        tables = {"results.json": rows}
        if view.repeats:
            tables["curves.json"] = view.repeats.curve
        self._store.log_tables(self.id, tables)
        summary = summary_of(view.run.spec, view.run.state, view.figures)
        self._store.client.log_text(self.id, json.dumps(summary, indent=2), SUMMARY_FILE)
        for name in (CONFIG_FILE, POLICY_FILE, VERSIONS_FOLDER):
            path = view.run.folder / name
            if path.exists():
                self._store.client.log_artifact(self.id, str(path))

    def _send(self, results: Iterable[Result], source: Source) -> None:
        """Sends the traces of the results, except those that an earlier command sent at the same prices."""
        namespace = source.namespace
        if source.run.spec.origin:
            results = (result for result in results if result.position < MOST_IMPORTED_TRACES)
        if not self._is_repriced:
            results = (result for result in results if trace_id(namespace, result) not in self._earlier_trace_ids)
        for batch in batched(results, _TRACES_PER_BATCH):
            spans = [span for result in batch for span in spans_of(result, source)]
            self._store.tracing.log_spans(self._info.experiment_id, spans)
            self._store.client.link_traces_to_run([trace_id(namespace, result) for result in batch], self.id)


def _fit_as_result(folder: Path) -> Iterator[Result]:
    """Yields the strategy's learning, if there was any, in the form of a result, so that it gets a trace too."""
    if fit := read_fit(folder):
        question = f"{len(fit.instances)} calibration instances"
        fields = dict(fit)
        fields.update(id="(learning)", question=question, answer=fit.learned, gold=None)
        yield Result.model_construct(**fields)
