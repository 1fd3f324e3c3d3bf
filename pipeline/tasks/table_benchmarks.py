"""Loads the benchmarks whose questions each come with a table: WikiTableQuestions and InfiAgent-DABench."""

import csv
import io
from pathlib import Path

from thinkrun.modules import Problem
from thinkrun.modules.answers.named_values import write_named_values
from thinkrun.modules.files.data_file import DataFile

from ..errors import InputError
from ..grading.wtq import canonical_forms, unescaped
from ..records import Instance
from ..storage import digest, write_atomically
from .downloads import Source, download_folder
from .folder import path_within
from .tables import Row, read_rows

WTQ = Source(
    "ppasupat/WikiTableQuestions",
    "7d455a5a707b96341ef72aff9428749d443d8aa9",
    "tagged/data/pristine-unseen-tables.tagged",
    None,
)
_WTQ_COLUMNS = {"id", "utterance", "context", "targetValue", "targetCanon"}
_WTQ_FORMAT = (
    "only the answer, as the table writes it: a bare number, a name, a date, or yes or no. "
    "Separate several items with |"
)
_DABENCH_REPOSITORY = ("InfiAgent/InfiAgent", "d02d18a64da23f9dcc8f5a529f6203e0010c2072")
_DABENCH_FOLDER = "examples/DA-Agent/data"
DABENCH_QUESTIONS = Source(*_DABENCH_REPOSITORY, f"{_DABENCH_FOLDER}/da-dev-questions.jsonl", None)
DABENCH_LABELS = Source(*_DABENCH_REPOSITORY, f"{_DABENCH_FOLDER}/da-dev-labels.jsonl", None)
_DABENCH_TABLES = "da-dev-tables"


def wtq(path: str | None = None) -> list[Instance]:
    """Returns the test questions of WikiTableQuestions. `path` is a copy of its repository."""
    file = WTQ.locate(_as_folder(path))
    rows = _wtq_rows(file)
    names = sorted({row["context"] for row in rows})
    folder = WTQ.download_others(names) if path is None else Path(path).expanduser()
    tables = {name: _as_usual_csv(path_within(folder, name, str(file))) for name in names}
    instances = []
    for row in rows:
        problem = Problem(unescaped(row["utterance"]), _WTQ_FORMAT, files=(tables[row["context"]],))
        gold = row["targetValue"]
        instances.append(Instance(row["id"], problem, gold, alternatives=canonical_forms(gold, row["targetCanon"])))
    return instances


def _wtq_rows(file: Path) -> list[dict[str, str]]:
    """Reads the tagged questions, in which a quotation mark is ordinary text."""
    rows = list(csv.DictReader(io.StringIO(_text_of(file)), delimiter="\t", quoting=csv.QUOTE_NONE))
    if not rows or any(row.get(column) is None for row in rows for column in _WTQ_COLUMNS):
        raise InputError(f"{file} lacks some of {', '.join(sorted(_WTQ_COLUMNS))}. Get it again.")
    return rows


def _as_usual_csv(table: Path) -> DataFile:
    """Returns a copy of a table that doubles its quotation marks. pandas silently misreads the published `\\"`."""
    written = io.StringIO()
    rows = csv.reader(io.StringIO(_text_of(table)), escapechar="\\", doublequote=False)
    csv.writer(written, lineterminator="\n").writerows(rows)
    copy = download_folder() / "wtq-tables" / digest(written.getvalue())[:16] / table.name
    if not copy.is_file():
        write_atomically(copy, written.getvalue())
    return _read_table(copy)


def _text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {file}. dataset.path takes a whole copy of {WTQ.repository}.") from error


def dabench(path: str | None = None) -> list[Instance]:
    """Returns the validation questions of InfiAgent-DABench. `path` is the folder of a copy."""
    file = DABENCH_QUESTIONS.locate(_as_folder(path))
    rows = read_rows(file, ["id", "question", "constraints", "format", "file_name", "level"])
    labels = {row.text("id"): row for row in read_rows(DABENCH_LABELS.locate(path), ["id", "common_answers"])}
    folder = file.parent
    if path is None:
        paths = {f"{_DABENCH_FOLDER}/{_DABENCH_TABLES}/{row.text('file_name')}" for row in rows}
        folder = DABENCH_QUESTIONS.download_others(sorted(paths)) / _DABENCH_FOLDER
    return [_dabench_instance(row, labels, folder / _DABENCH_TABLES) for row in rows]


def _dabench_instance(row: Row, labels: dict[str, Row], tables: Path) -> Instance:
    identifier = row.required_text("id")
    if identifier not in labels:
        raise InputError(f"{row.place} has no label in da-dev-labels.jsonl. Get both files again.")
    gold = write_named_values(dict(labels[identifier].value("common_answers")))
    table = _read_table(path_within(tables, row.text("file_name"), row.place))
    text = f"{row.required_text('question')}\n\n{row.text('constraints')}".strip()
    problem = Problem(text, row.required_text("format"), files=(table,))
    return Instance(identifier, problem, gold, {"level": row.text("level")})


def _read_table(path: Path) -> DataFile:
    """Reads a published table. One that is not UTF-8 is a part of its benchmark, and not the user's to mend."""
    try:
        return DataFile.read(path, errors="replace")
    except ValueError as error:
        raise InputError(str(error)) from error


def _as_folder(path: str | None) -> str | None:
    if path is not None and not Path(str(path)).expanduser().is_dir():
        raise InputError(f"{path} is not a folder. dataset.path takes the folder with the questions and their tables.")
    return path
