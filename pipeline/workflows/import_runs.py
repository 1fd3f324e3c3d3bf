"""Storing the results of other tools as runs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..config.commands import command_of
from ..config.compose import Composer
from ..config.importing import NAMING_KEYS, importing_cells, with_names
from ..config.keys import Keys
from ..engine.cell import Cell
from ..engine.settings import Settings
from ..engine.sweep import Sweep
from ..errors import InputError
from ..logs.files import read_logs
from ..logs.log import ReadingOptions
from ..records import Command
from ..reports.results import Results
from ..text import flatten
from .import_notices import tell_of_import
from .launch import launch, sweep_view
from .load import as_items

# The values of these keys are taken as they are typed. Hydra reads those of the others.
_TEXT_KEYS = (*NAMING_KEYS.values(), "model.revision", "scorer", "dataset.sheet", "dataset.decimal")
_OTHER_KEY = re.compile(
    r"model|model\.price(?:\.\w+)?|dataset\.(?:grader|tolerance|margin|columns\.answer)|tracking\..+|output_dir"
)
# An import calls no model and loads no dataset, but every run's settings have both.
_STAND_INS = ["dataset=file", "dataset.path=null", "max_cost=null", "workers=1"]
_STAND_IN_MODEL = ["model=endpoint", "model.name=imported", "model.base_url=http://imported.invalid"]


def import_runs(*files: str | Path | Iterable[str | Path], **keys: Any) -> Results:
    """Stores the logs of Inspect or lm-evaluation-harness, or a table of answers, as runs. No model is called.

    Args:
        files: Files or folders, and any keys as `KEY=VALUE`.
        keys: `scorer`, `strategy`, `output_dir`, or mappings such as `dataset={"name": "mine"}`.

    Raises:
        InputError: A file is damaged or too large. Nothing is then imported.
    """
    keywords = [f"{key}={value}" for key, value in flatten(keys).items() if value != "null"]
    paths, given = _paths_and_keys([*as_items(files), *keywords])
    texts = {key: _unquoted(value) for key, value in given.items() if key in _TEXT_KEYS}
    overrides = [_override(key, value) for key, value in given.items() if key not in _TEXT_KEYS]
    composer = _composer(overrides, has_preset="model" in given)
    settings = _settings(composer)
    logs = read_logs(paths, _reading_options(texts), settings.output_dir)
    logs = with_names(logs, texts, defaults={"model": settings.model.label} if "model" in given else {})

    typed_keys = command_of([], overrides, composer.files).words + [f"{key}={given[key]}" for key in texts]
    cells = []
    for log in logs:
        command = Command(words=["import", str(log.path), *typed_keys], folder=str(Path.cwd()))
        cells += importing_cells(log, settings, command)
    tell_of_import(logs, cells, settings, given)
    sweep = Sweep.of(_told_apart(cells))
    view = sweep_view(sweep, "import") if len(sweep.repeat_groups) > 1 else None
    return launch(sweep, view=view, as_latest=True)


def read_as_sweep(path: Path, scorer: str | None, output_dir: Path) -> Sweep:
    """Returns the sweep that imports one file as it is, under any names that it lacks."""
    settings = _settings(_composer([_override("output_dir", str(output_dir))], has_preset=False))
    logs = read_logs([path.expanduser()], ReadingOptions(scorer), output_dir)
    logs = with_names(logs, {}, defaults={"model": path.name, "strategy": "imported"})
    return Sweep.of([cell for log in logs for cell in importing_cells(log, settings, command=None)])


def _reading_options(texts: dict[str, str]) -> ReadingOptions:
    decimal = texts.get("dataset.decimal")
    if decimal not in (None, "point", "comma"):
        raise InputError("dataset.decimal takes point or comma.")
    return ReadingOptions(texts.get("scorer"), texts.get("dataset.sheet"), decimal)


def _told_apart(cells: list[Cell]) -> list[Cell]:
    """If several logs have the same labels, the table that ends the command also shows each one's `log`."""
    labels = {tuple(cell.spec.labels.values()) for cell in cells}
    if len(labels) == len({(*cell.spec.labels.values(), cell.spec.params["log"]) for cell in cells}):
        return cells
    return [replace(cell, swept=cell.spec.labels | {"log": cell.spec.params["log"]}) for cell in cells]


def _composer(overrides: Sequence[str], *, has_preset: bool) -> Composer:
    stand_ins = _STAND_INS if has_preset else [*_STAND_INS, *_STAND_IN_MODEL]
    return Composer(Keys([*stand_ins, *overrides], multirun=False))


def _settings(composer: Composer) -> Settings:
    [config] = composer.cells()
    if isinstance(config.settings.dataset["grader"], dict):
        raise InputError("import takes only thinkrun's graders. Import first, and give yours to `thinkrun regrade`.")
    if config.settings.dataset["columns"]["answer"]:
        raise InputError("For import, dataset.columns.answer takes only false. Name the column of gold answers gold.")
    return config.settings


def _paths_and_keys(words: Sequence[str | Path]) -> tuple[list[Path], dict[str, str]]:
    paths = []
    keys = {}
    for word in words:
        key, equals, value = str(word).lstrip("+").partition("=")
        if isinstance(word, Path) or not equals or Path(word).exists():
            paths.append(Path(word).expanduser())
        elif key in _TEXT_KEYS or _OTHER_KEY.fullmatch(key):
            keys[key] = value
        else:
            raise InputError(f"import takes no key {key}. `thinkrun import --help` lists those that it takes.")
    if not paths:
        raise InputError("Name a log, a table or a folder to import, as in `thinkrun import logs/`.")
    return paths, keys


def _unquoted(value: str) -> str:
    """Other commands need quotes around unusual text, so a user may give them here too."""
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value


def _override(key: str, value: str) -> str:
    """A folder's name may have any sign in it."""
    if key == "output_dir":
        return Keys.of([], {key: _unquoted(value)}).overrides[0]
    return f"{key}={value}"
