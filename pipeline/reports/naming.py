"""Names the model, the dataset and the strategy of each run. Runs share all three only if they differ in seeds.

A name starts with a label, such as `pot_retries`, and goes on with whatever tells its runs from others of that label,
such as `budget.k=1`. Runs with the same names are pooled, so a missing distinction would mix their scores.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial

from ..errors import InputError
from ..grouping import differing, grouped
from ..records.run import SEEDS
from ..store.stored import StoredRun
from ..text import one_line

Names = dict[str, str]  # a run's name in each dimension

DIMENSIONS = ("model", "dataset", "strategy")
_LONGEST_VALUE = 80  # characters; a value may be a whole prompt
_DIGEST_LENGTH = 6
_SEEDS = (*SEEDS, "data_seed")
_NOT_SHOWN = {*DIMENSIONS, *_SEEDS, "split", "regraded", "imported", "dataset.seeded"}


def name_runs(
    runs: Sequence[StoredRun], axes: Collection[str] = (), display: Mapping[str, str] | None = None
) -> dict[StoredRun, Names]:
    """Returns the names of each run.

    Args:
        axes: Keys that a table shows as its rows or columns, and that the names therefore leave out.
        display: The user's own names, by the name or label that each replaces.
    """
    names = {run: {dimension: run.params[dimension] for dimension in DIMENSIONS} for run in runs}
    for dimension in DIMENSIONS:
        for same_label in grouped(runs, partial(_label, dimension)).values():
            varied_keys = _varied_keys(same_label, dimension, axes)
            for run in same_label:
                keys = [key for key in varied_keys if key in run.params and not key.startswith("stages.")]
                if dimension == "strategy" and run.spec.is_fitted_cascade:
                    # The file stands for all the settings of its steps.
                    keys = [key for key in keys if key == "strategy.file"]
                elif dimension == "strategy":
                    keys += [key for key in _stage_keys(run, same_label) if key not in axes]
                for key in keys:
                    value = one_line(run.params[key], _LONGEST_VALUE)
                    names[run][dimension] += f" {key.removeprefix(f'{dimension}.')}={value}"
    _add_other_differences(names, [axis for axis in axes if axis not in DIMENSIONS])
    return _with_display_names(names, display) if display else names


def check_display(runs: Sequence[StoredRun], display: Mapping[str, str]) -> None:
    """Raises InputError unless each of the user's names is some text, for a name or label that these runs have."""
    known: set[str] = set()
    for run, names in name_runs(runs).items():
        known.update(names.values())
        known.update(run.params[dimension] for dimension in DIMENSIONS)
    for name, shown in display.items():
        if name not in known:
            raise InputError(f"There is no {name} to give a name to. There are: {'; '.join(sorted(known))}.")
        if not (isinstance(shown, str) and shown.strip()):
            raise InputError(f"The name for {name} must be some text.")


def seeds_of(runs: Sequence[StoredRun], pooled: Sequence[StoredRun]) -> str:
    """Returns what tells `runs` from the other runs that they are pooled with, such as `seed=1,2`."""
    parts = []
    for key in ("seed", "data_seed"):
        if len({run.params[key] for run in pooled}) > 1:
            values = dict.fromkeys(run.params[key] for run in runs)
            parts.append(f"{key}={','.join(values)}")
    return " ".join(parts)


def _label(dimension: str, run: StoredRun) -> str:
    return run.params[dimension]


def _varied_keys(same_label: list[StoredRun], dimension: str, axes: Collection[str]) -> list[str]:
    """Returns the keys of one dimension in which these runs differ."""
    groups = [same_label]
    if dimension == "strategy":
        # A strategy's settings may follow from the model, as its worked examples do.
        groups = list(grouped(same_label, partial(_label, "model")).values())
    varied = {key for group in groups for key in differing_settings(group)}
    # The settings of a log differ from dataset to dataset, so its name has them only where it must.
    shown = (key for key in varied - {*_NOT_SHOWN, *axes} if key.partition(".")[0] != "log")
    return sorted(key for key in shown if _dimension_of(key) == dimension)


def differing_settings(runs: Sequence[StoredRun]) -> set[str]:
    """Returns the params in which the runs differ. One that an import lacks beside a run of ours is just unknown."""
    all_params = [run.params for run in runs]
    by_kind = grouped(runs, lambda run: run.spec.origin is None)
    keys = {key for same_kind in by_kind.values() for key in differing([run.params for run in same_kind])}
    if len(by_kind) > 1:
        keys.update(
            key for key in differing(all_params) if len({params.get(key) for params in all_params} - {None}) > 1
        )
    return keys


def _dimension_of(key: str) -> str:
    """Returns the dimension in whose name a key is shown. Keys such as `budget.k` go with the strategy."""
    return next((dimension for dimension in DIMENSIONS if key.startswith(f"{dimension}.")), "strategy")


def _stage_keys(run: StoredRun, compared: Sequence[StoredRun]) -> Iterator[str]:
    """Yields the key of each stage's model, and of those settings that tell it from others of that model."""
    for key in sorted(key for key in run.params if key.startswith("stages.")):
        model_key = ".".join(key.split(".")[:2])  # stages.STAGE
        same_model = (other for other in compared if other.params.get(model_key) == run.params.get(model_key))
        if (
            key == model_key
            or model_key not in run.params
            or any(other.params.get(key) != run.params[key] for other in same_model)
        ):
            yield key


def _add_other_differences(names: dict[StoredRun, Names], axes: Sequence[str]) -> None:
    """Extends the names of runs that differ in something other than a setting, such as the content of their data."""

    def tell_apart(
        dimension: str,
        trait: str,
        value_of: Callable[[StoredRun], str],
        within: Callable[[StoredRun], Hashable] = lambda run: None,
    ) -> None:
        """Appends `trait=value` where the value differs among runs that share a name, `within` and the axes."""
        namesakes = grouped(names, lambda run: (names[run][dimension], within(run), *map(run.params.get, axes)))
        for runs in namesakes.values():
            if len(set(map(value_of, runs))) > 1:
                for run in filter(value_of, runs):
                    names[run][dimension] += f" {trait}={value_of(run)}"

    def model_name(run: StoredRun) -> str:
        return names[run]["model"]

    def model_and_dataset_names(run: StoredRun) -> tuple[str, str]:
        return names[run]["model"], names[run]["dataset"]

    tell_apart("model", "weights", partial(_short_digest, "weights"))
    tell_apart("dataset", "data", _data_versions(names).__getitem__, within=_seed_of_generated_data)
    tell_apart("dataset", "grader", partial(_short_digest, "grader"))
    for run in names:
        if run.params["split"] == "calibration" and "split" not in axes:
            names[run]["dataset"] += " (calibration split)"
    tell_apart("strategy", "from", former_dataset, within=model_and_dataset_names)
    tell_apart("strategy", "log", lambda run: run.params.get("log", ""), within=model_and_dataset_names)
    tell_apart("strategy", "regraded", lambda run: run.params.get("regraded", ""), within=model_and_dataset_names)
    tell_apart("strategy", "prompts", partial(_short_digest, "prompts"), within=model_name)
    tell_apart("strategy", "split", lambda run: run.params["split"], within=model_and_dataset_names)
    _add_fingerprints(names, axes)


def former_dataset(run: StoredRun) -> str:
    """Returns an imported run's own name for its dataset, if it is shown under another; or else an empty text."""
    own_name = run.spec.labels["dataset"]
    return "" if own_name == run.params["dataset"] else own_name


def _short_digest(trait: str, run: StoredRun) -> str:
    return str(run.spec.digests.as_dict().get(trait))[:_DIGEST_LENGTH]


def _seed_of_generated_data(run: StoredRun) -> str | None:
    """Returns the `data_seed` if that draws the data, whose digest is then bound to differ between seeds."""
    return run.params["data_seed"] if "dataset.seeded" in run.params else None


def _data_versions(names: Mapping[StoredRun, Names]) -> dict[StoredRun, str]:
    """Returns a name for the version of each run's data, such as `3fa2c1 (latest)`."""
    oldest_first = sorted(names, key=lambda run: run.state.updated)
    latest_digests = {names[run]["dataset"]: run.spec.digests.data for run in oldest_first}
    versions = {}
    for run in names:
        versions[run] = _short_digest("data", run)
        if "dataset.seeded" not in run.params:
            is_latest = run.spec.digests.data == latest_digests[names[run]["dataset"]]
            versions[run] += " (latest)" if is_latest else " (earlier)"
    return versions


def _add_fingerprints(names: dict[StoredRun, Names], axes: Sequence[str]) -> None:
    """Tells apart runs that share their names and their seeds. They are no replicates, however alike they look."""
    for runs in grouped(names, lambda run: (*names[run].values(), *map(run.params.get, axes))).values():
        distinct_seeds = {tuple(map(run.params.get, _SEEDS)) for run in runs}
        if len(distinct_seeds) < len(runs):
            for run in runs:
                names[run]["strategy"] += f" run={run.spec.fingerprint[:_DIGEST_LENGTH]}"


def _with_display_names(names: dict[StoredRun, Names], display: Mapping[str, str]) -> dict[StoredRun, Names]:
    """Puts in the user's own names, and refuses any that would pool different runs."""
    renamed = {}
    for run in names:
        renamed[run] = {
            dimension: _display_name(name, run.params[dimension], display) for dimension, name in names[run].items()
        }
    for dimension in DIMENSIONS:
        new_names = {run: renamed[run][dimension] for run in names}
        for new_name, runs in grouped(names, new_names.__getitem__).items():
            old_names = sorted({names[run][dimension] for run in runs})
            if len(old_names) > 1:
                raise InputError(
                    f'{old_names[0]} and {old_names[1]} would both be "{new_name}", and be pooled. '
                    "Give each its own name."
                )
    return renamed


def _display_name(name: str, label: str, display: Mapping[str, str]) -> str:
    """Returns the user's name for the whole of `name`, or else replaces only the label that opens it."""
    if shown := display.get(name):
        return shown
    return display.get(label, label) + name.removeprefix(label)
