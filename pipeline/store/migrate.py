"""Reading format 1, which releases 0.1 and 0.2 wrote. No other code knows it.

Everything is converted in memory, so an old folder stays as it was. Format 1 has no run.json: a run's spec and state
are among the keys of its summary.json.
"""

import re
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, cast

import yaml

from ..records import Result, RunSpec, RunState, StoredCall, calls_among
from ..storage import digest
from ..text import flatten
from .layout import CONFIG_FILE, SUMMARY_FILE

Json = dict[str, Any]

# In release 0.1 each of these had a loader of its own. The keys in its file under conf/dataset have replaced that.
_RETIRED_LOADERS = {
    "thinkrun.pipeline.tasks.benchmarks.math500": "math500",
    "thinkrun.pipeline.tasks.benchmarks.gsm8k": "gsm8k",
    "thinkrun.pipeline.tasks.benchmarks.gsm_hard": "gsm_hard",
    "thinkrun.pipeline.tasks.benchmarks.clutrr": "clutrr",
}
_PARAM_OF_SOME_RELEASES = re.compile(r"\.(?:helpers|total_timeout|allow_unconfined)$")
_PARAM_FOR_READING_DATA = re.compile(r"dataset\.(?!grader|tolerance|margin|judge|tag_algorithmic)")


def spec(summary: Json) -> RunSpec:
    """Returns the spec of the run that has this summary."""
    params = summary["params"]
    benchmark = summary["choices"].get("dataset")
    if benchmark in _RETIRED_LOADERS.values() and "dataset.source" not in params:
        params = params | {key: value for key, value in _reading_params(benchmark).items() if key not in params}
    return RunSpec(
        fingerprint=summary["fingerprint"],
        labels={key: params[key] for key in ("model", "dataset", "strategy")},
        params=params,
        digests=summary["digests"],
        choices=summary["choices"],
        scoring_version=summary.get("edition", 1),
        # A summary does not say which run was regraded.
        derived_from="unknown" if "regraded" in params else None,
    )


def state(summary: Json, folder: Path) -> RunState:
    """Returns the state of the run that has this summary. Release 0.1 wrote only some of the keys."""
    experiments = summary.get("experiments")
    tracking_tags = summary.get("marks")
    return RunState(
        expected=summary["expected"],
        ids=summary.get("ids"),
        price=summary["price"],
        stage_prices=summary.get("stage_prices", {}),
        containment=summary.get("containment"),
        experiment=summary["experiment"],
        experiments=[summary["experiment"]] if experiments is None else experiments,
        tracking_tags=_latest_tracking_tags(folder) if tracking_tags is None else tracking_tags,
        stopped=summary.get("stopped"),
        eliminated=summary.get("beaten"),
        thinkrun_version=summary.get("thinkrun_version", "0.1.0"),
        updated=summary.get("updated") or _time_of_summary(folder),
    )


def latest_sweep_entry(entry: Json, folder: Path) -> Json:
    """Returns a run's entry of latest_sweep.json in today's form. It used to be a part of a summary."""
    if "spec" in entry:
        return entry
    return {"spec": spec(entry), "state": state(entry, folder), "swept": entry.get("swept", {})}


def config(stored: Json) -> Json:
    """Returns a run's config.yaml, with today's keys in place of a loader that no longer exists."""
    benchmark = _RETIRED_LOADERS.get(stored["dataset"].get("_target_"))
    if benchmark is None:
        return stored
    return stored | {"dataset": stored["dataset"] | _reading_keys(benchmark)}


def question_key(result: Result) -> str:
    """Returns the result's `question_key`, or the best that can stand for it in a line of release 0.1.

    That release kept no image, and kept a world's text only if a model saw it. Such a line goes by its id.
    """
    if result.question_key:
        return result.question_key
    messages = [message for call in calls_among(result.steps) for message in call["messages"]]
    has_image = any("[image]" in message["content"] for message in messages)
    if result.question and not has_image:
        return digest(result.question)[:16]
    return key_by_id(result.id)


def key_by_id(instance_id: str) -> str:
    """Returns the `question_key` of a question whose text is unknown."""
    return f"id {instance_id}"


def is_known_only_by_id(result: Result) -> bool:
    """Whether `question_key` found nothing but the id to tell this question from others."""
    return result.question_key == key_by_id(result.id)


def reply_mark(call: StoredCall) -> tuple[float | None, int | None, int | None]:
    """Returns what tells the cached reply of a call that has no `cache_key`.

    A call repeats its reply's duration, to the nanosecond, and its counts of tokens.
    """
    return call.get("seconds"), call.get("input_tokens"), call.get("output_tokens")


def key_across_versions(run: RunSpec) -> str:
    """Returns a key that is the same for the runs that one command makes in every release.

    It leaves out the params that one release has and another lacks, and those that the data's digest covers.
    """
    chosen = {}
    for key, value in run.params.items():
        if value == "null" or _PARAM_OF_SOME_RELEASES.search(key) or _PARAM_FOR_READING_DATA.match(key):
            continue
        # For a model that takes no temperature, only some releases have that of the strategy.
        if key.endswith(".temperature") and "model.temperature" not in run.params:
            continue
        chosen[key] = value
    return digest([chosen, run.digests.data, run.digests.weights])


def _latest_tracking_tags(folder: Path) -> dict[str, list[str]]:
    """Release 0.1 kept only the tags of the latest command, in config.yaml."""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        tags = yaml.safe_load((folder / CONFIG_FILE).read_bytes())["tracking"]["tags"]
        return {key: [value] for key, value in flatten(tags, "tracking.tags.").items()}
    return {}


def _time_of_summary(folder: Path) -> float:
    path = folder / SUMMARY_FILE
    return path.stat().st_mtime if path.exists() else 0.0


@cache
def _reading_keys(benchmark: str) -> Json:
    """Returns the keys that say where a benchmark is published, and how its file is read."""
    from omegaconf import OmegaConf

    keys = yaml.safe_load((resources.files("thinkrun.conf") / "dataset" / f"{benchmark}.yaml").read_bytes())
    for other in ("defaults", "path", "grader", "tolerance"):
        keys.pop(other, None)
    return cast(Json, OmegaConf.to_container(OmegaConf.create(keys), resolve=True))


def _reading_params(benchmark: str) -> dict[str, str]:
    """Format 1 left these out of the params, even after the loader had gone."""
    params = flatten(_reading_keys(benchmark), "dataset.")
    del params["dataset._target_"]
    return params
