"""The OmegaConf resolvers that our config files use, as in `${budget:samples,5}`.

OmegaConf hands the whole configuration to a resolver that has a parameter named `_root_`.
"""

import datetime
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

# While a configuration is resolved, this key lists the keys that the command sets, with spaces between them.
GIVEN_KEYS = "_given_"


def register_resolvers() -> None:
    OmegaConf.register_new_resolver("budget", _budget, replace=True)
    OmegaConf.register_new_resolver("unless_model_temperature", _unless_model_temperature, replace=True)
    OmegaConf.register_new_resolver("until", _until, replace=True)
    OmegaConf.register_new_resolver("in_data_dir", _in_data_dir, replace=True)


def _budget(name: str, default: int, *, _root_: DictConfig) -> Any:
    """Returns `budget.NAME`, or the strategy's own default if that is null."""
    budget = _root_.budget[name]
    return default if budget is None else budget


def _unless_model_temperature(default: float, *, _root_: DictConfig) -> float | None:
    """Returns the strategy's own temperature, or None if the model has been given one.

    A strategy that samples has a temperature of its own only because the model's default is 0.
    """
    is_set_by_command = "model.temperature" in _root_[GIVEN_KEYS].split()
    if is_set_by_command or _root_.model.temperature != 0:
        return None
    return default


def _until(date: str, before: Any, after: Any) -> Any:
    """Returns `before` until the date, such as that of a change in price, and `after` from that day on."""
    return before if datetime.date.today() < datetime.date.fromisoformat(date) else after


def _in_data_dir(name: str, *, _root_: DictConfig) -> str | None:
    """Returns the folder of the user's copy of a benchmark, or None if `data_dir` has none."""
    if _root_.data_dir is None:
        return None
    data_dir = Path(str(_root_.data_dir)).expanduser()
    if not data_dir.is_dir():
        raise ValueError(f"data_dir={data_dir} is not a folder. It should hold folders such as math500.")
    folder = data_dir / name
    return str(folder) if folder.is_dir() else None
