"""Finds the logs among some files and folders, and hands each to the reader of its format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..notices import warn
from ..text import first_few
from .inspect_format import is_inspect_log, parts_of_archive, parts_of_json
from .inspect_logs import inspect_log
from .json_logs import read_json
from .lm_eval_format import RESULTS_NAME, SAMPLES_NAME, samples_beside
from .lm_eval_logs import lm_eval_log
from .log import Log, NoAnswers, ReadingOptions
from .tables import table_logs

_SUFFIXES_IN_A_FOLDER = (".eval", ".json", ".jsonl", ".csv", ".tsv", ".parquet", ".xlsx", ".gz")
_MOST_NAMED = 5


def read_logs(paths: Sequence[Path], options: ReadingOptions, output_dir: Path) -> list[Log]:
    """Returns the logs in these files, and in these folders at any depth. One error names every file at fault.

    If `output_dir` lies within a folder, it is not searched.
    """
    logs = []
    faults = []
    passed_over = []
    for path, is_named in _files(paths, output_dir).items():
        try:
            logs += _logs_in(path, options)
        except NoAnswers as error:
            if is_named:
                faults.append(str(error))
            else:
                passed_over.append(str(error))
        except InputError as error:
            faults.append(str(error))
    if faults or not logs:
        reasons = list(dict.fromkeys(faults or passed_over))
        nothing_found = f"There is no log or table in {first_few([str(path) for path in paths], _MOST_NAMED)}."
        raise InputError("Nothing was imported. " + "\n".join(reasons or [nothing_found]))
    for reason in passed_over:
        warn(f"Passed over: {reason}")
    return logs


def _files(paths: Sequence[Path], output_dir: Path) -> dict[Path, bool]:
    """Returns each file to read, and whether the user named it, as against a folder that it is in."""
    files: dict[Path, bool] = {}
    for path in paths:
        if path.is_dir():
            files = dict.fromkeys(_with_samples_for_results(_files_in(path, output_dir)), False) | files
        elif path.is_file():
            files |= dict.fromkeys(_with_samples_for_results([path]), True)
        else:
            raise InputError(f"There is no file or folder {path}. A relative path starts at {Path.cwd()}.")
    return dict(sorted(files.items()))


def _files_in(folder: Path, output_dir: Path) -> list[Path]:
    """Returns the files that may be logs, without hidden ones and the lock files of a spreadsheet."""
    files = []
    output_dir = output_dir.resolve()
    holds_outputs = folder.resolve() in output_dir.parents
    for path in folder.rglob("*"):
        if holds_outputs and output_dir in path.resolve().parents:
            continue
        is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if path.suffix.lower() in _SUFFIXES_IN_A_FOLDER and path.is_file() and not is_hidden:
            files.append(path)
    return files


def _with_samples_for_results(files: Sequence[Path]) -> Iterator[Path]:
    """Yields the files, with its files of samples in place of a results file of lm-evaluation-harness."""
    for path in files:
        match = RESULTS_NAME.fullmatch(path.name)
        samples = samples_beside(path, match["time"]) if match else []
        yield from samples or [path]


def _logs_in(path: Path, options: ReadingOptions) -> list[Log]:
    if path.suffix.lower() == ".eval":
        with parts_of_archive(path) as (header, samples):
            return [inspect_log(path, header, samples, options.scorer)]
    if match := SAMPLES_NAME.fullmatch(path.name):
        return [lm_eval_log(path, match["task"], match["time"], options.scorer)]
    if RESULTS_NAME.fullmatch(path.name):
        raise NoAnswers(f"{path} has only totals, with no samples beside it. Run lm-eval with --log_samples.")
    if path.suffix.lower() == ".json" and _opens_like_a_log(path):
        document = read_json(path)
        if is_inspect_log(document):
            return [inspect_log(path, *parts_of_json(path, document), options.scorer)]
    return table_logs(path, options)


def _opens_like_a_log(path: Path) -> bool:
    """Tells an Inspect log from a table without parsing it, since a table may be JSON Lines, and has other limits."""
    with path.open("rb") as file:
        return b'"eval"' in file.read(4096)
