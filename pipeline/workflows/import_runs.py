"""Storing the results of other tools as runs."""

import re
import statistics
from collections.abc import Iterator, Sequence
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
from ..grouping import grouped
from ..logs.files import read_logs
from ..logs.log import Log, ReadingOptions
from ..notices import note, warn
from ..records import Command
from ..reports.results import Results
from ..text import first_few, flatten, one_line
from ..tracking.views import MOST_IMPORTED_TRACES
from .launch import launch, sweep_view

# The values of these keys are taken as they are typed. Hydra reads those of the others.
_TEXT_KEYS = (*NAMING_KEYS.values(), "model.revision", "scorer", "dataset.sheet", "dataset.decimal")
_OTHER_KEY = re.compile(r"model|model\.price(?:\.\w+)?|dataset\.(?:grader|tolerance|margin)|tracking\..+|output_dir")
# An import calls no model and loads no dataset, but every run's settings have both.
_STAND_INS = ["dataset=file", "dataset.path=null", "max_cost=null", "workers=1"]
_STAND_IN_MODEL = ["model=endpoint", "model.name=imported", "model.base_url=http://imported.invalid"]
_ROUNDING = 5e-4
_MOST_NAMED = 5


def import_runs(*files: str | Path, **keys: Any) -> Results:
    """Stores the logs of Inspect or lm-evaluation-harness, or a table of answers, as runs. No model is called.

    Args:
        files: Files or folders, and any keys as `KEY=VALUE`.
        keys: `scorer`, `strategy`, `output_dir`, or mappings such as `dataset={"name": "mine"}`.

    Raises:
        InputError: A file is damaged or too large. Nothing is then imported.
    """
    paths, given = _paths_and_keys([*files, *(f"{key}={value}" for key, value in flatten(keys).items())])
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
    for remark in dict.fromkeys(remark for log in logs for remark in _notes(log, given)):
        note(remark)
    for warning in dict.fromkeys([*_warnings(logs, settings), *_errors(cells)]):
        warn(warning)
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


def _notes(log: Log, given: dict[str, str]) -> Iterator[str]:
    """Says whose scores the runs have, and what MLflow will lack."""
    if len({answer.id for answer in log.answers if answer.steps}) > MOST_IMPORTED_TRACES:
        yield f"MLflow gets traces of the first {MOST_IMPORTED_TRACES:,} answers of a run. A report's page has all."
    if not log.scoring:
        yield f"{log.path.name} has answers without scores, so thinkrun grades those against its gold answers."
        return
    kept = f"The scores are {log.scoring.name}, and are kept as they are. `thinkrun regrade` grades the answers anew"
    if grading_keys := [key for key in given if key in ("dataset.grader", "dataset.tolerance", "dataset.margin")]:
        kept += f", and only then is {' and '.join(grading_keys)} used"
    yield f"{kept}."
    if log.scoring.others:
        choices = first_few([f"scorer={name}" for name in log.scoring.others], _MOST_NAMED)
        yield f"For other scores than {log.scoring.name}, add one of: {choices}"


def _warnings(logs: Sequence[Log], settings: Settings) -> Iterator[str]:
    for log in logs:
        count = len(log.answers)
        if log.stated_count and count < log.stated_count:
            yield (
                f"{log.path} is cut short: it has {count:,} of the {log.stated_count:,} answers that its run was to "
                "have. Only those are imported, and their score may be far from that of all."
            )
        elif log.stated_score is not None and abs(log.stated_score - _mean_over_questions(log)) > _ROUNDING:
            yield (
                f"{log.path} states a score of {log.stated_score:.3f}, which is not the mean of its answers' scores. "
                "thinkrun goes by that mean."
            )
    models = list(dict.fromkeys(log.labels["model"] for log in logs))
    if settings.model.charges and len(models) > 1:
        yield f"One price stands for {first_few(models, _MOST_NAMED)}. If theirs differ, import each with its own."


def _errors(cells: Sequence[Cell]) -> Iterator[str]:
    """Says, for each file, how many of its answers count as errors, and why the first does."""
    for file, of_one_file in grouped(cells, lambda cell: cell.spec.origin and cell.spec.origin.file).items():
        lost = [(instance_id, error) for cell in of_one_file for instance_id, error in cell.lost.items()]
        if lost:
            instance_id, error = lost[0]
            yield f"Answers in {file} that count as errors: {len(lost):,}. Instance {instance_id}: {one_line(error)}"


def _mean_over_questions(log: Log) -> float:
    """Returns the score as other tools give it: without the errors, and with every question counted once."""
    scores = [(answer.id, answer.score) for answer in log.answers if answer.score is not None and not answer.error]
    by_question = grouped(scores, lambda pair: pair[0]).values()
    means = [statistics.fmean(score for _, score in pairs) for pairs in by_question]
    return statistics.fmean(means or [0])
