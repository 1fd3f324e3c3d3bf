"""Running a sweep."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..config.build import Builder
from ..config.compose import Composer
from ..config.keys import Config, Keys
from ..engine.sweep import Sweep
from ..reports.results import Results
from .jobs import runner_for
from .launch import launch


def sweep(config: Config = (), /, *, config_dir: str | Path | None = None, **keys: Any) -> Results:
    """Runs every combination of the keys, as `thinkrun run -m` does. The same call resumes, and pays for nothing twice.

    If `max_cost` is reached or some instances have errors, it warns and returns what there is.

    Args:
        config: Overrides as on the command line; or a mapping, in which a list is an axis and a tuple is one value.
        config_dir: A folder of your own choices and code.
        keys: More of the mapping. In both, `strategy` may be a `dspy.Module` and `dataset` a list of `Instance`, or
            several of either in a list or under names in a dict.

    Raises:
        InputError: The keys, the data or an API key are wrong.
        Halt: A run cannot go on, as with no credit or a dead server.
    """
    return run_sweep(Keys.of(config, keys, config_dir))


def run_sweep(keys: Keys, on_results: Callable[[Results], None] | None = None) -> Results:
    """Runs the sweep. `on_results` is given the results as soon as they are known, before MLflow has them."""
    composer = Composer(keys)
    configs = composer.repeated_cells()
    planned = Sweep.of(Builder().cells(configs))
    return launch(planned, runner_for(composer, configs, planned), as_latest=True, on_results=on_results)
