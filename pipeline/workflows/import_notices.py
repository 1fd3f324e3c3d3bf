"""What the user is told of an import: whose scores the runs have, and what the files lack."""

import statistics
from collections.abc import Collection, Iterator, Sequence

from ..engine.cell import Cell
from ..engine.settings import Settings
from ..grouping import grouped
from ..logs.log import Log
from ..notices import note, warn
from ..records.run import GRADING_KEYS
from ..text import first_few, one_line
from ..tracking.views import MOST_IMPORTED_TRACES

_ROUNDING = 5e-4
_MOST_NAMED = 5


def tell_of_import(logs: Sequence[Log], cells: Sequence[Cell], settings: Settings, given: Collection[str]) -> None:
    """Gives each note and warning once, however many logs it is true of. `given` are the user's keys."""
    is_scored = all(cell.spec.is_scored for cell in cells)
    for remark in dict.fromkeys(remark for log in logs for remark in _notes(log, given, is_scored=is_scored)):
        note(remark)
    for warning in dict.fromkeys([*_warnings(logs, settings), *_errors(cells)]):
        warn(warning)


def _notes(log: Log, given: Collection[str], *, is_scored: bool) -> Iterator[str]:
    """Says whose scores the runs have, and what MLflow will lack."""
    if len({answer.id for answer in log.answers if answer.steps}) > MOST_IMPORTED_TRACES:
        yield f"MLflow gets traces of the first {MOST_IMPORTED_TRACES:,} answers of a run. A report's page has all."
    if not is_scored:
        return
    if not log.scoring:
        yield f"{log.path.name} has answers without scores, so thinkrun grades those against its gold answers."
        return
    kept = f"The scores are {log.scoring.name}, and are kept as they are. `thinkrun regrade` grades the answers anew"
    if grading_keys := [key for key in given if key in GRADING_KEYS]:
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
