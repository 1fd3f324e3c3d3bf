"""Names for the model, the dataset and the strategy of each run. Runs share all three only if they differ in seeds."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial

from ..engine.run_id import SEEDS
from ..errors import InputError
from ..grouping import differing, grouped
from ..store.stored import StoredRun
from ..text import one_line

Names = dict[str, str]

DIMENSIONS = ("model", "dataset", "strategy")
_LONGEST = 80  # characters of a value, which may be a whole prompt
_SEEDS = (*SEEDS, "data_seed")
_NOT_SHOWN = {*DIMENSIONS, *_SEEDS, "split", "regraded", "dataset.seeded"}


def name_runs(
    runs: Sequence[StoredRun], axes: Collection[str] = (), display: Mapping[str, str] | None = None
) -> dict[StoredRun, Names]:
    """Each label, with the settings that tell its runs apart. Settings among `axes` are shown there instead."""
    names = {run: {dimension: run.params[dimension] for dimension in DIMENSIONS} for run in runs}
    for dimension in DIMENSIONS:
        for group in grouped(runs, partial(_label, dimension)).values():
            # A strategy's settings may follow from the model, as its worked examples do.
            parts = grouped(group, partial(_label, "model")).values() if dimension == "strategy" else [group]
            varied = {key for part in parts for key in differing([run.params for run in part])}
            keys = sorted(key for key in varied - {*_NOT_SHOWN, *axes} if _dimension(key) == dimension)
            for run in group:
                shown = [key for key in keys if key in run.params and not key.startswith("stages.")]
                shown += [key for key in _stage_keys(run, group) if key not in axes and dimension == "strategy"]
                settings = [
                    f"{key.removeprefix(f'{dimension}.')}={one_line(run.params[key], _LONGEST)}" for key in shown
                ]
                names[run][dimension] = " ".join([names[run][dimension], *settings])
    _tell_apart_what_settings_do_not(names, [axis for axis in axes if axis not in DIMENSIONS])
    return _displayed(names, display) if display else names


def _displayed(names: dict[StoredRun, Names], display: Mapping[str, str]) -> dict[StoredRun, Names]:
    """A user's own name stands for a whole name, or for the label that opens it."""

    def shown(name: str, label: str) -> str:
        return display.get(name) or display.get(label, label) + name.removeprefix(label)

    renamed = {run: {key: shown(name, run.params[key]) for key, name in own.items()} for run, own in names.items()}
    for dimension in DIMENSIONS:
        for name, runs in grouped(names, lambda run: renamed[run][dimension]).items():  # noqa: B023
            if len(old := sorted({names[run][dimension] for run in runs})) > 1:
                raise InputError(
                    f'{old[0]} and {old[1]} would both be "{name}", and be pooled. Give each its own name.'
                )
    return renamed


def check_display(runs: Sequence[StoredRun], display: Mapping[str, str]) -> None:
    known = {name for run, own in name_runs(runs).items() for key in own for name in (run.params[key], own[key])}
    for name, shown in display.items():
        if name not in known:
            raise InputError(f"There is no {name} to give a name to. There are: {'; '.join(sorted(known))}.")
        if not (isinstance(shown, str) and shown.strip()):
            raise InputError(f"The name for {name} must be some text.")


def seeds_of(runs: Sequence[StoredRun], pooled: Sequence[StoredRun]) -> str:
    """What tells these from the other runs that they are pooled with, such as `seed=1,2`."""
    keys = [key for key in ("seed", "data_seed") if len({run.params[key] for run in pooled}) > 1]
    return " ".join(f"{key}={','.join(dict.fromkeys(run.params[key] for run in runs))}" for key in keys)


def _label(dimension: str, run: StoredRun) -> str:
    return run.params[dimension]


def _stage_keys(run: StoredRun, rivals: Sequence[StoredRun]) -> Iterator[str]:
    """A stage's model is always named. Its settings are, where they set it apart from others of that name."""
    for key in sorted(key for key in run.params if key.startswith("stages.")):
        stage = ".".join(key.split(".")[:2])
        namesakes = (rival for rival in rivals if rival.params.get(stage) == run.params.get(stage))
        if key == stage or stage not in run.params or any(one.params.get(key) != run.params[key] for one in namesakes):
            yield key


def _dimension(key: str) -> str:
    return next((dimension for dimension in DIMENSIONS if key.startswith(f"{dimension}.")), "strategy")


def _tell_apart_what_settings_do_not(names: dict[StoredRun, Names], axes: Sequence[str]) -> None:
    def mark(
        dimension: str, trait: str, value: Callable[[StoredRun], str], scope: Callable[[StoredRun], Hashable]
    ) -> None:
        peers = grouped(names, lambda run: (names[run][dimension], scope(run), *map(run.params.get, axes)))
        for group in peers.values():
            if len(set(map(value, group))) > 1:
                for run in group:
                    names[run][dimension] += f" {trait}={value(run)}"

    def short(trait: str) -> Callable[[StoredRun], str]:
        return lambda run: str(run.about.digests.get(trait))[:6]

    mark("model", "weights", short("weights"), lambda run: None)

    def data(run: StoredRun) -> str:
        age = " (latest)" if latest[names_before[run]] == run.about.digests["data"] else " (earlier)"
        return short("data")(run) + age * ("dataset.seeded" not in run.params)

    names_before = {run: names[run]["dataset"] for run in names}
    latest = {names_before[run]: run.about.digests["data"] for run in sorted(names, key=lambda run: run.updated)}
    mark("dataset", "data", data, lambda run: "dataset.seeded" in run.params and run.params["data_seed"])
    mark("dataset", "grader", short("grader"), lambda run: None)
    for run in names:
        names[run]["dataset"] += " (calibration split)" * (run.params["split"] == "calibration" and "split" not in axes)
    mark("strategy", "prompts", short("prompts"), lambda run: names[run]["model"])
    mark("strategy", "split", lambda run: run.params["split"], lambda run: (names[run]["model"], names[run]["dataset"]))
    # Runs that share their seeds are no replicates, even if nothing above shows how they differ.
    for group in grouped(names, lambda run: (*names[run].values(), *map(run.params.get, axes))).values():
        if len({tuple(map(run.params.get, _SEEDS)) for run in group}) < len(group):
            for run in group:
                names[run]["strategy"] += f" run={run.about.fingerprint[:6]}"
