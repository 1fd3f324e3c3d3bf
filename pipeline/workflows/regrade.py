"""Scoring stored answers again: with corrected gold, another grader, or a model as judge."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..config.build import with_settings
from ..config.commands import command_of
from ..config.compose import Composer
from ..config.datasets import Datasets
from ..config.keys import Keys
from ..config.regrading import JUDGE_STAGE, regrading_cell
from ..engine.sweep import Sweep
from ..errors import InputError
from ..notices import warn
from ..records import Instance
from ..reports.results import Results
from ..store.stored import StoredRun
from .launch import launch, sweep_view
from .load import Choice, as_items, load

# The keys that say how to regrade. Any other key selects runs.
_SETTING = re.compile(
    r"\+*(?:judge|stages\.judge|dataset\.(?:grader|tolerance|margin|path)|only|max_cost|workers|offline|tracking)"
    r"(?:[.=]|$)"
)
_JUDGE_KEY = f"stages.{JUDGE_STAGE}"


def regrade(*selection: Choice, config_dir: str | Path | None = None, **keys: Any) -> Results:
    """Scores the answers of some `Results`, or of the runs that `load` would give, as new runs. No strategy is called.

    Gold answers are read afresh from each run's dataset, or from `dataset.path`, or from a list of `Instance` given as
    `dataset`. The keys `dataset.grader`, `dataset.tolerance`, `dataset.margin` and `judge` change how they are
    compared. With `only="unsure"`, the judge is asked only about the grades that the rules are unsure of.
    """
    for choice in selection:
        if isinstance(choice, Mapping):
            keys |= choice
    corrected = keys.pop("dataset") if _is_data(keys.get("dataset")) else None
    stored, settings = _runs_and_settings(selection, keys, config_dir)
    given = _checked_keys(settings)
    # The dataset here only takes the keys of the grader. Each run's own takes its place.
    overrides = ["dataset=file", "dataset.path=null"]
    overrides += [override for override in settings.overrides if not override.startswith("only=")]
    composer = Composer(replace(settings, overrides=overrides, multirun=False))
    datasets = Datasets()
    cells = []
    for run in _complete_originals(stored):
        [config] = composer.cells(run.config["model"])
        config = with_settings(config, output_dir=stored.output_dir)
        command = None
        if not (corrected or settings.objects):
            words = ["regrade", str(run.folder), f"output_dir={stored.output_dir}"]
            command = command_of(words, settings.overrides, composer.files)
        config = replace(config, command=command, objects=config.objects | {"dataset": corrected})
        cells.append(regrading_cell(run, config, given, datasets))
    sweep = Sweep.of(cells)
    return launch(sweep, view=replace(sweep_view(sweep), name="regrade") if len(cells) > 1 else None)


def _runs_and_settings(
    selection: Sequence[Choice], keys: dict[str, Any], config_dir: str | Path | None
) -> tuple[Results, Keys]:
    """Parts the arguments into those that select runs and those that say how to regrade, and loads the runs."""
    results = [choice for choice in selection if isinstance(choice, Results)]
    items = list(as_items(choice for choice in selection if not isinstance(choice, Mapping | Results)))
    overrides = [item for item in items if "=" in str(item) and _SETTING.match(str(item))]
    selecting = [item for item in items if item not in overrides]
    settings = {_with_judge_as_stage(key): value for key, value in keys.items() if _SETTING.match(key)}
    filters = {key: value for key, value in keys.items() if not _SETTING.match(key)}
    stored = load(*results, *selecting, **filters)
    return stored, Keys.of([_with_judge_as_stage(str(override)) for override in overrides], settings, config_dir)


def _checked_keys(settings: Keys) -> set[str]:
    """Returns the keys that were given, after checking that they go together."""
    values = {}
    for override in settings.overrides:
        key, _, value = override.lstrip("+").partition("=")
        values[key] = value.strip("'")
    has_judge = any(key.startswith(_JUDGE_KEY) for key in values)
    if "only" in values and not (has_judge and values["only"] == "unsure"):
        raise InputError("only takes unsure, together with judge=MODEL.")
    if has_judge and "dataset.grader" in values and "only" not in values:
        raise InputError("Give either dataset.grader=NAME or judge=MODEL, not both; or add only=unsure.")
    return set(values)


def _complete_originals(stored: Results) -> list[StoredRun]:
    runs = []
    for run in stored.stored:
        if run.spec.derived_from:
            continue
        if not run.spec.is_scored:
            raise InputError(
                f"{run.folder.name} has no gold answers. Run its command on a file that has them, and without "
                "dataset.columns.answer=false: the cached replies are used again."
            )
        # An import's errors are final.
        if run.complete or (run.spec.origin and len(run.all_results) == run.expected):
            runs.append(run)
        else:
            warn(f"{run.folder.name} is incomplete, and is left out. Finish it, or run it again with a lower limit.")
    if not runs:
        raise InputError("There is no complete, original run among those chosen, so there is nothing to regrade.")
    return runs


def _is_data(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(item, Instance) for item in value)


def _with_judge_as_stage(key: str) -> str:
    return re.sub(r"^\+*(?:stages\.)?judge", _JUDGE_KEY, key)
