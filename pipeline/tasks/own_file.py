"""Questions from a table: a user's file or folder, or a benchmark's."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..notices import warn
from ..records import Instance
from .hub import folder_files, hub_files
from .questions.nesting import unnested
from .questions.reader import Question, Reader
from .questions.reading import Reading
from .questions.roles import CONTEXT, LIKELY, Table, named_columns
from .tables import Row, read_rows
from .tables.header import Header
from .tables.rows import MAX_FILE_MB, bare_name, too_large

Files = Callable[[str | None], list[Path]]  # of a split, or of the one that is scored

_ALWAYS_FIRST = 12


def own_file(path: str, where: dict[str, Any] | None = None, **keys: Any) -> list[Instance]:
    """The keys are those of `Reading`."""
    reading = Reading(where=where or {}, **keys)
    return instances_in(str(path), files_at(Path(str(path)).expanduser(), reading), reading)


def hub(
    repo: str, revision: str | None, path: str | None = None, where: dict[str, Any] | None = None, **keys: Any
) -> list[Instance]:
    """A dataset of the Hugging Face Hub at one commit, or the copy of it at `path`."""
    if path is not None:
        return own_file(path, where, is_copy=True, **keys)
    reading = Reading(where=where or {}, **keys)
    return instances_in(
        repo, lambda split: hub_files(str(repo), revision, reading.subset, split or reading.split), reading
    )


def files_at(path: Path, reading: Reading) -> Files:
    def files(split: str | None) -> list[Path]:
        if path.is_dir():
            return folder_files(path, reading.subset, split or reading.split)
        if split:
            # One file has no splits, so this was meant as the name of another.
            raise InputError(f"There is no file {split}. Check dataset.calibration.")
        return [path]

    return files


def read_questions(name: str, files: Files, reading: Reading) -> tuple[Reader, list[Question]]:
    rows, sources = _rows(name, files(None), reading)
    held_out: list[Row] = []
    if second := reading.calibration:
        file = Path(second).expanduser()
        held_out, more = _rows(second, [file] if file.is_file() else files(second), reading)
        if more.keys() & sources.keys():
            raise InputError("dataset.calibration is the very data that is scored. Give it another file or split.")
        sources |= more
    reader = Reader(Table(name, rows), reading, sources, held_out)
    return reader, reader.questions()


def _rows(name: str, files: Sequence[Path], reading: Reading) -> tuple[list[Row], dict[str, Path]]:
    """The rows of all the files, and the file of each by its place."""
    if files[1:] and sum(file.stat().st_size for file in files) > MAX_FILE_MB << 20:
        raise too_large(name, f"{MAX_FILE_MB} MB")
    named = {role: [column.partition(".")[0] for column in own] for role, own in named_columns(reading).items()}
    header = Header(
        likely=frozenset(map(bare_name, [*LIKELY, *itertools.chain(*named.values())])),
        shared=frozenset(map(bare_name, named.get("context", CONTEXT))),
        given=reading.header or (),
    )
    rows = []
    sources = {}
    for file in files:
        read = read_rows(file, header, sheet=reading.sheet, corrections=reading.corrections)
        for row in unnested(read, named.get("question", ())):
            rows.append(row)
            sources[row.place] = file
    return rows, sources


def instances_in(name: str, files: Files, reading: Reading) -> list[Instance]:
    reader, questions = read_questions(name, files, reading)
    if unsent := reader.unsent(questions):
        warn(
            f"The model is not shown {', '.join(map(repr, unsent))} of {name}, which may be part of the question. "
            "If it is, and does not give the answer away, send it with dataset.columns.context, "
            "dataset.columns.options or dataset.template. Else list your tags in dataset.tags. "
            "`thinkrun preview` shows what is sent."
        )
    instances = [question.instance for question in questions]
    if reader.roles.options and len(instances) >= _ALWAYS_FIRST and len({one.gold for one in instances}) == 1:
        warn(f"In {name}, the right option is always {instances[0].gold}. Add dataset.shuffle=true.")
    splits = {one.tags.get("split", "").casefold() for one in instances}
    if splits > {"train", "test"} and not (reader.roles.split or reading.calibration or reading.columns.split is False):
        others = ", ".join(sorted(repr(value[:20]) for value in splits - {"train", "test"})[:5])
        warn(f'The column "split" of {name} also has {others}, so it is only a tag, and does not give the splits.')
    return _without_leaks(instances, is_second_file=bool(reading.calibration))


def _without_leaks(instances: list[Instance], *, is_second_file: bool) -> list[Instance]:
    """A question that is in both splits would be scored after it was learned from."""
    scored = {instance.cluster for instance in instances if instance.split == "test"}
    leaks = {one.id for one in instances if one.split == "calibration" and one.cluster in scored}
    if leaks:
        warn(f"{len(leaks)} calibration questions are in the test split too, so nothing learns from them.")
    moved = (replace(one, split="test") if one.id in leaks else one for one in instances)
    return [one for one in moved if not (is_second_file and one.id in leaks)]
