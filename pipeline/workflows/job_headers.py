"""Getting headers to a launcher's jobs. A launcher writes each job to a file, so they go by the environment."""

import os
from collections.abc import Callable
from dataclasses import replace

from omegaconf import DictConfig

from ..config.build import with_settings
from ..config.compose import CellConfig
from ..errors import InputError
from ..models.settings import ModelSettings
from ..storage import digest


def with_headers_hidden(config: CellConfig) -> CellConfig:
    """Returns a copy in which each header holds the name of a variable, which is set in this process."""

    def hide(value: str) -> str:
        name = f"THINKRUN_HEADER_{digest([os.getpid(), value])[:12].upper()}"
        os.environ[name] = value
        return name

    swept = {key: value for key, value in config.swept.items() if "headers" not in key + value}
    overrides = [override for override in config.overrides if "headers" not in override]
    return replace(_with_each_header(config, hide), swept=swept, overrides=overrides, point={})


def with_headers_restored(config: CellConfig) -> CellConfig:
    """Undoes `with_headers_hidden`, in a job."""
    try:
        return _with_each_header(config, os.environ.__getitem__)
    except KeyError as error:
        raise InputError("Headers reach a job through the environment. Have the launcher pass that on.") from error


def remove_headers(hydras_config: DictConfig) -> None:
    """A launcher writes Hydra's own configuration too, with any headers that a file has put there."""
    stage_models = [model for _, model in hydras_config.stages.items_ex(resolve=False)]
    for model in (hydras_config.get("model"), *stage_models):
        if isinstance(model, DictConfig) and "headers" in model:
            model.headers = None


def _with_each_header(config: CellConfig, change: Callable[[str], str]) -> CellConfig:
    def changed(model: ModelSettings) -> ModelSettings:
        return model.model_copy(update={"headers": {name: change(value) for name, value in model.headers.items()}})

    stages = {stage: changed(model) for stage, model in config.settings.stages.items()}
    return with_settings(config, model=changed(config.settings.model), stages=stages)
