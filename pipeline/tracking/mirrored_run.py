"""One run in MLflow: its traces as they come, and its figures at the end."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput

from ..grouping import batched
from ..records import Result, Summary
from ..records.usage import PricedUsage
from ..storage import RecordReader
from ..store.layout import CONFIG_FILE, POLICY_FILE, RESULTS_FILE, SUMMARY_FILE, VERSIONS_FOLDER, read_fit
from ..store.stored import StoredRun
from .store import Store
from .traces import spans_of, trace_id
from .views import Repeats, RunView

SAMPLES_TAG = "thinkrun.samples"
_TRACES_A_BATCH = 50
_TABLE_COLUMNS = "id status score answer gold failure unsure calls input_tokens output_tokens seconds error".split()


class _Followed:
    """A journal, as far as it has been read. The ids of its traces are made from `owner`."""

    def __init__(self, folder: Path, owner: str) -> None:
        self.owner, self._reader = owner, RecordReader(folder / RESULTS_FILE)
        self.provisional: dict[str, Result] = {}
        self.replaced: set[str] = set()

    def final_results(self) -> Iterator[Result]:
        """Provisional ones are held back until the run ends, since a later one may take their place."""
        for result in map(Result.model_validate, self._reader):
            if replaced := self.provisional.pop(result.id, None):
                self.replaced.add(trace_id(self.owner, replaced))
            if result.status == "ok" and result.calls:
                if result.provisional:
                    self.provisional[result.id] = result
                else:
                    yield result


class MirroredRun:
    def __init__(self, store: Store, view: RunView, parent: str | None) -> None:
        run, is_new = store.open_run(view)
        self._store, self.id, self._info = store, run.info.run_id, run.info
        self._journals: dict[Path, _Followed] = {}
        self._traced = set() if is_new or view.repeats else set(store.trace_ids(run))
        self._earlier_metrics, self._was_beaten = list(run.data.metrics), "race" in run.data.tags
        # A run has one parent, so it stays under the first sweep that used it.
        joins = {"mlflow.parentRunId": parent} if parent and "mlflow.parentRunId" not in run.data.tags else {}
        params = {} if run.data.params else view.params
        store.log(self.id, params=params, tags={**view.tags, "folder": str(view.folder), **joins})
        if not is_new:
            store.client.update_run(self.id, "RUNNING")
        source = json.dumps({"uri": view.tags.get("dataset.path")})
        dataset = Dataset(view.summary.params["dataset"], view.summary.digests["data"], "local", source)
        store.client.log_inputs(self.id, [DatasetInput(dataset)])

    def send_traces(self, view: RunView) -> None:
        """An instance that had an error gets its trace once it is scored. One that made no call gets none."""
        owner = self.id + view.summary.fingerprint * view.is_sample
        journal = self._journals.setdefault(view.folder, _Followed(view.folder, owner))
        self._send(journal.final_results(), owner, view.summary)
        if view.has_ended:
            self._send([*journal.provisional.values(), *_learning(view.folder)], owner, view.summary)
            if stale := sorted(journal.replaced & self._traced):
                self._store.client.delete_traces(self._info.experiment_id, trace_ids=stale)

    def finish(self, view: RunView) -> None:
        """The figures go first, so that a store which refuses traces still has the score."""
        store, summary, repeats = self._store, view.summary, view.repeats
        runs = list(map(StoredRun.read, repeats.folders)) if repeats else [StoredRun(view.folder, summary, True)]
        # A metric cannot be removed, so the count of a failure that is gone is set back.
        cleared = {name: 0.0 for name in self._earlier_metrics if name.startswith("failures/")}
        tags = view.tags | {"complete": str(summary.complete).lower()}
        tags |= {"race": str(summary.beaten)} if summary.beaten else {}
        tags |= {SAMPLES_TAG: " ".join(run.about.fingerprint for run in runs)} if repeats else {}
        store.log(self.id, metrics=cleared | _metrics(summary, repeats), tags=tags)
        if self._was_beaten and not summary.beaten:
            store.client.delete_tag(self.id, "race")
        for step, version in enumerate(summary.versions):
            scores = {"version/train_score": version.train_score, "version/test_score": version.test_score}
            store.log(self.id, metrics=scores, step=step)
        try:
            tables = {"results.json": [row for run in runs for row in _table(run, with_seed=bool(repeats))]}
            store.log_tables(self.id, tables | ({"curves.json": repeats.curve} if repeats else {}))
            store.client.log_text(self.id, json.dumps(summary.model_dump(), indent=2), SUMMARY_FILE)
            for path in filter(Path.exists, map(view.folder.joinpath, (CONFIG_FILE, POLICY_FILE, VERSIONS_FOLDER))):
                store.client.log_artifact(self.id, str(path))
            if not repeats:
                self.send_traces(view)
        finally:
            # MLflow shows the time between the two ends, and neither logging nor a pause before a rerun belongs in it.
            end = self._info.start_time + round(1000 * _busy_seconds(runs))
            store.client.set_terminated(self.id, "FINISHED" if summary.complete or summary.beaten else "FAILED", end)

    def _send(self, results: Iterable[Result], owner: str, about: Summary) -> None:
        for batch in batched((one for one in results if trace_id(owner, one) not in self._traced), _TRACES_A_BATCH):
            spans = [span for one in batch for span in spans_of(one, owner, about)]
            self._store.tracing.log_spans(self._info.experiment_id, spans)
            self._store.client.link_traces_to_run([trace_id(owner, one) for one in batch], self.id)


def _learning(folder: Path) -> Iterator[Result]:
    if fit := read_fit(folder):
        question = f"{len(fit.instances)} calibration instances"
        shown = {"id": "(learning)", "question": question, "answer": fit.learned, "gold": None}
        yield Result.model_construct(**dict(fit) | shown)


def _busy_seconds(runs: Sequence[StoredRun]) -> float:
    """The time during which some instance was being worked on, or something learned."""
    spells = [one for run in runs for one in (*run.attempts, read_fit(run.folder)) if one]
    busy = reached = 0.0
    for start, end in sorted((one.started, one.started + one.seconds) for one in spells):
        busy, reached = busy + max(0.0, end - max(start, reached)), max(reached, end)
    return busy


def _table(run: StoredRun, *, with_seed: bool) -> list[dict[str, Any]]:
    rows = {
        result.position: {
            **({"seed": int(run.params["seed"])} if with_seed else {}),
            **{name: getattr(result, name) for name in _TABLE_COLUMNS},
            "cost": run.about.prices.cost(result.stages),
            "question": result.question[:500],
            **{f"tag.{name}": value[:200] for name, value in result.tags.items()},
        }
        for result in run.whole(errors=True)
    }
    return [rows[position] for position in sorted(rows)]


def _metrics(summary: Summary, repeats: Repeats | None) -> dict[str, float | None]:
    figures, (low, high) = summary.model_dump(), summary.interval or (None, None)
    parts = {name: figures[name] or {} for name in ("programs", "routes", "gains", "fit", "failures", "unsure")}
    parts |= {"mean": summary.metrics} | {f"stage/{stage}": usage for stage, usage in figures["by_stage"].items()}
    for tag, values in summary.by_tag.items():
        parts[f"score_by/{tag}"] = {value: scored.score for value, scored in values.items()}
    if repeats:
        parts |= {f"{name}_at": {line["k"]: line[name] for line in repeats.curve} for name in ("pass", "maj")}
    named = {
        "score": summary.score,
        "score_low": low,
        "score_high": high,
        **summary.ends,
        "cost": summary.cost,
        "cost_per_instance": summary.cost / summary.n if summary.cost is not None and summary.n else None,
        "n": repeats.n if repeats else summary.n,
        **{name: figures[name] for name in ("errors", "paid", "harmonic_mean", *PricedUsage.model_fields)},
        **{f"{part}/{name}": value for part, own in parts.items() for name, value in own.items()},
    }
    return {name: value for name, value in named.items() if not isinstance(value, dict)}
