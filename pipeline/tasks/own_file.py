"""Loads questions from a table: a user's file or folder, or a benchmark's."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..notices import warn
from ..records import Instance
from .hub import folder_files, hub_files
from .questions import usual_names
from .questions.nesting import unnested
from .questions.reader import Question, Reader
from .questions.reading import Reading
from .questions.roles import named_columns
from .questions.table import Table
from .tables import Row, read_rows
from .tables.header import HeaderHints
from .tables.rows import MAX_FILE_MB, MB, bare_name, too_large

# Returns the files of the named split, or for None those of the split that is scored.
FileFinder = Callable[[str | None], list[Path]]

# With this many questions or more, it is no accident if the right option is always the same.
_MIN_QUESTIONS_FOR_BIAS = 12


def own_file(path: str, where: dict[str, Any] | None = None, **keys: Any) -> list[Instance]:
    """Returns the instances of a user's file or folder. The keys are those of `Reading`."""
    reading = Reading(where=where or {}, **keys)
    return _read_instances(str(path), files_at(Path(str(path)).expanduser(), reading), reading)


def hub(
    repo: str, revision: str | None, path: str | None = None, where: dict[str, Any] | None = None, **keys: Any
) -> list[Instance]:
    """Returns the instances of a dataset of the Hugging Face Hub at one commit, or of the copy of it at `path`."""
    if path is not None:
        return own_file(path, where, is_copy=True, **keys)
    reading = Reading(where=where or {}, **keys)

    def find_files(split: str | None) -> list[Path]:
        return hub_files(str(repo), revision, reading.subset, split or reading.split)

    return _read_instances(repo, find_files, reading)


def files_at(path: Path, reading: Reading) -> FileFinder:
    """Returns the finder of the files of a local dataset, which is a folder or one file."""

    def find_files(split: str | None) -> list[Path]:
        if path.is_dir():
            return folder_files(path, reading.subset, split or reading.split)
        if split:
            # One file has no splits, so this was meant as the name of another.
            raise InputError(f"There is no file {split}. Check dataset.calibration.")
        return [path]

    return find_files


def read_questions(name: str, find_files: FileFinder, reading: Reading) -> tuple[Reader, list[Question]]:
    """Returns the reader and its questions, with those of `dataset.calibration` last. `name` is for messages."""
    rows, file_by_place = _read_files(name, find_files(None), reading)
    calibration_rows: list[Row] = []
    if reading.calibration:
        path = Path(reading.calibration).expanduser()
        files = [path] if path.is_file() else find_files(reading.calibration)
        calibration_rows, calibration_file_by_place = _read_files(reading.calibration, files, reading)
        if calibration_file_by_place.keys() & file_by_place.keys():
            raise InputError("dataset.calibration is the very data that is scored. Give it another file or split.")
        file_by_place |= calibration_file_by_place
    reader = Reader(Table(name, rows), reading, file_by_place, calibration_rows)
    return reader, reader.questions()


def _read_files(name: str, files: Sequence[Path], reading: Reading) -> tuple[list[Row], dict[str, Path]]:
    """Returns the rows of all the files, and the file of each row by its place."""
    if len(files) > 1 and sum(file.stat().st_size for file in files) > MAX_FILE_MB * MB:
        raise too_large(name, f"{MAX_FILE_MB} MB")
    named = _top_level_columns(reading)
    likely_names = itertools.chain(usual_names.QUESTION, usual_names.ANSWER, *named.values())
    hints = HeaderHints(
        likely=frozenset(map(bare_name, likely_names)),
        context=frozenset(map(bare_name, named.get("context", usual_names.CONTEXT))),
        given=reading.header or (),
    )
    rows = []
    file_by_place = {}
    for file in files:
        file_rows = read_rows(file, hints, sheet=reading.sheet, corrections=reading.corrections)
        for row in unnested(file_rows, named.get("question", ())):
            rows.append(row)
            file_by_place[row.place] = file
    return rows, file_by_place


def _top_level_columns(reading: Reading) -> dict[str, list[str]]:
    """Returns the columns that the user has named, by role, with `a` in place of `a.b`."""
    return {role: [column.partition(".")[0] for column in columns] for role, columns in named_columns(reading).items()}


def _read_instances(name: str, find_files: FileFinder, reading: Reading) -> list[Instance]:
    """Returns a dataset's instances, and warns of what looks wrong with them."""
    reader, questions = read_questions(name, find_files, reading)
    instances = [question.instance for question in questions]
    if unsent := reader.unsent(questions):
        warn(
            f"The model is not shown {', '.join(map(repr, unsent))} of {name}, which may be part of the question. "
            "If it is, and does not give the answer away, send it with dataset.columns.context, "
            "dataset.columns.options or dataset.template. Else list your tags in dataset.tags. "
            "`thinkrun preview` shows what is sent."
        )
    _warn_of_unsent_files(name, reader)
    if reader.roles.options and reading.has_gold:
        _warn_if_one_option_is_always_right(name, instances)
    splits_are_settled = reader.roles.split or reading.calibration or reading.columns.split is False
    if not splits_are_settled:
        _warn_if_split_is_only_a_tag(name, instances)
    return _without_leaks(instances, has_calibration_file=bool(reading.calibration))


def _warn_of_unsent_files(name: str, reader: Reader) -> None:
    if columns := reader.unsent_files():
        all_columns = ",".join([*reader.roles.files, *columns])
        warn(
            f"The model is not given the files that {', '.join(map(repr, columns))} of {name} names. To give them, add "
            f"'dataset.columns.files=[{all_columns}]'. Else list your tags in dataset.tags."
        )


def _warn_if_one_option_is_always_right(name: str, instances: list[Instance]) -> None:
    golds = {instance.gold for instance in instances}
    if len(instances) >= _MIN_QUESTIONS_FOR_BIAS and len(golds) == 1:
        warn(f"In {name}, the right option is always {instances[0].gold}. Add dataset.shuffle=true.")


def _warn_if_split_is_only_a_tag(name: str, instances: list[Instance]) -> None:
    values = {instance.tags.get("split", "").casefold() for instance in instances}
    if values > {"train", "test"}:
        other_values = sorted(repr(value[:20]) for value in values - {"train", "test"})
        shown = ", ".join(other_values[:5])
        warn(f'The column "split" of {name} also has {shown}, so it is only a tag, and does not give the splits.')


def _without_leaks(instances: list[Instance], *, has_calibration_file: bool) -> list[Instance]:
    """Takes out of calibration each question that is in the test split too.

    It would be scored after it was learned from. One from a calibration file is dropped, and any other moves to test.
    """
    test_clusters = {instance.cluster for instance in instances if instance.split == "test"}
    leaked_ids = {
        instance.id for instance in instances if instance.split == "calibration" and instance.cluster in test_clusters
    }
    if leaked_ids:
        warn(f"{len(leaked_ids)} calibration questions are in the test split too, so nothing learns from them.")
    if has_calibration_file:
        return [instance for instance in instances if instance.id not in leaked_ids]
    return [replace(instance, split="test") if instance.id in leaked_ids else instance for instance in instances]
