"""Checking, before any call, that each model can be reached, and that its preset is not out of date."""

import datetime
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from ..models.settings import ModelSettings, StageModels
from ..notices import note, warn
from ..records.run import as_file_name
from ..store.stored import all_runs

_NEAR = datetime.timedelta(days=45)
_STALE = datetime.timedelta(days=180)


def check_models(called: Iterable[StageModels], output_dir: Path, *, offline: bool, may_be_cached: bool = True) -> None:
    """Refuses a model that lacks its key or its extra, and passes on any notice about it.

    A model that has been run here before may have all its replies in the cache. With `may_be_cached`, it is refused
    only later, when a reply is lacking.
    """
    distinct = {}
    for stage_models in called:
        for model in stage_models.by_key.values():
            distinct[model.name, *model.variables()] = model
    for model in distinct.values():
        model.check_key_name()
        for warning in _warnings_of_dates(model):
            warn(warning)
        if model.extra_body.get("service_tier") == "ultrafast":
            warn(f"This service_tier costs more than usual. Make sure that the price of {model.label} is that tier's.")
        try:
            model.check_ready()
        except InputError:
            may_need_no_call = offline or (may_be_cached and _has_been_run(model, output_dir))
            if not may_need_no_call:
                raise
        if model.notice:
            note(model.notice)


def _has_been_run(model: ModelSettings, output_dir: Path) -> bool:
    """Tells whether any stored run has this model: as its own, as a stage's, or as its judge."""
    if any(output_dir.glob(f"runs/{as_file_name(model.label)}-*")):
        return True
    return any(
        key.startswith(("stages.", "dataset.judge")) and value == model.label
        for run in all_runs(output_dir)
        for key, value in run.params.items()
    )


def _warnings_of_dates(model: ModelSettings) -> Iterator[str]:
    today = datetime.date.today()
    dates = model.dates
    successor = f" Its successor is model={model.successor}." if model.successor else ""
    if dates.retires and dates.retires <= today:
        yield f"{model.label} was shut down on {dates.retires}, so only cached replies are left.{successor}"
        return
    if dates.retires and dates.retires <= today + _NEAR:
        yield f"{model.label} will be shut down on {dates.retires}.{successor}"
    if dates.price_changes and abs(dates.price_changes - today) <= _NEAR:
        tense = "changes" if today < dates.price_changes else "changed"
        yield f"The price of {model.label} {tense} on {dates.price_changes}. A run's cost is at the price of the day."
    if dates.priced and dates.priced < today - _STALE:
        yield f"The price of {model.label} is that of {dates.priced}. Check it, and correct it with model.price."
