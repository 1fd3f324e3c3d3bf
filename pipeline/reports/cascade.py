"""Fits a cascade to the cells on one dataset: chooses the cells and the questions, and names what was found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..analysis.cascade_rules import Answers
from ..analysis.cascade_search import FOLDS, Goal
from ..analysis.cross_fit import CrossFit, cross_fit
from ..analysis.loss import checked_max_loss
from ..errors import InputError
from ..figures.agreement import Sample, allowances_of, samples_of
from ..figures.cascade_answers import answers_of, scored_by_agreement
from ..figures.instance_keys import clusters_of
from ..figures.series import best_unit
from ..store.migrate import is_known_only_by_id
from ..store.stored import StoredRun
from ..text import first_few
from .pairing import has_most_instances
from .panels import Entry

MAX_CELLS = 50  # the rules grow with the cube of this
_SAMPLES_OF_A_CELL = 2
_MAX_DISAGREEMENT = 0.05
_MOST_NAMED = 8
_UNKNOWN_COST = "its cost is unknown"
_LEARNS = "it learns from a dataset first"


@dataclass(frozen=True)
class Request:
    """What the user asked of a cascade. `thinkrun.pipeline.cascade` describes each option."""

    max_loss: float | None = None
    target: float | None = None
    reference: str | None = None
    cost: str | None = None


@dataclass(frozen=True)
class Step:
    """One step of a fitted cascade: a cell by its name, and the run of the sample that it uses."""

    name: str
    run: StoredRun


@dataclass(frozen=True)
class Study:
    """A cascade for one dataset, and what is known of it.

    Attributes:
        cells: The cells that it was chosen among.
        left_out: Why each other cell was not, by its name.
        questions: An attempt at each question that chose it.
        allowances: The `margin` and the `tolerance` within which it took numbers to agree.
        best: The best cell on all those questions, or the reference.
        is_share: Whether the scores can be given as percentages.
    """

    dataset: str
    cells: list[Entry]
    left_out: dict[str, str]
    questions: Sample
    allowances: dict[str, float]
    unit: str
    is_share: bool
    target: float | None
    goal: Goal
    fit: CrossFit
    steps: list[Step]
    best: Entry

    @property
    def has_reference(self) -> bool:
        """Whether its figures are agreement with a cell, and no scores."""
        return self.goal.reference is not None

    @property
    def question_keys(self) -> list[str]:
        """The keys of the questions that chose it, and their groups, which stay the same when options are shuffled."""
        return sorted({key for _, row in self.questions.values() for key in (row.question_key, row.group) if key})


def study_of(dataset: str, entries: Sequence[Entry], request: Request) -> Study:
    """Fits a cascade to these cells, or raises InputError if they are not enough for that."""
    unit = request.cost or best_unit([entry.series for entry in entries])
    left_out = _left_out(entries, unit)
    cells = [entry for entry in entries if entry.name not in left_out]
    cells.sort(key=lambda entry: (entry.series.use(unit), entry.name))
    reference = _named(request.reference, entries, left_out) if request.reference else None
    samples = [samples_of(entry.series, _SAMPLES_OF_A_CELL) for entry in cells]
    _check_cell_count(dataset, samples, left_out)
    if not reference:
        _check_has_scores_and_the_best(dataset, cells, entries, left_out)

    questions = _questions(dataset, cells, samples[cells.index(reference)][0] if reference else {})
    allowances = allowances_of(cells[0].series.runs[0])
    answers = answers_of(samples, questions, unit, allowances)
    reference_rule = answers.singles[cells.index(reference)] if reference else None
    if reference_rule:
        answers = scored_by_agreement(answers, reference_rule.steps[0])
    is_for_a_target = request.target is not None and not reference
    goal = Goal(_max_loss(request, answers), is_for_a_target, reference_rule)
    fit = cross_fit(answers, goal)

    sources = [(entry, sample) for entry, of_cell in zip(cells, samples, strict=True) for sample in of_cell]
    return Study(
        dataset=dataset,
        cells=cells,
        left_out=left_out,
        questions=questions,
        allowances=allowances,
        unit=unit,
        is_share=answers.limits == (0, 1),
        target=request.target,
        goal=goal,
        fit=fit,
        steps=[_step(*sources[source]) for source in fit.choice.rule.steps],
        best=cells[answers.singles.index(fit.choice.best)],
    )


def _step(entry: Entry, sample: Sample) -> Step:
    run, _ = next(iter(sample.values()))
    return Step(entry.name, run)


def _left_out(entries: Sequence[Entry], unit: str) -> dict[str, str]:
    """Returns why each cell that cannot be a step cannot, by its name."""
    reasons = {}
    all_series = [entry.series for entry in entries]
    for entry in entries:
        series = entry.series
        if series.runs[0].spec.is_fitted_cascade:
            reasons[entry.name] = "it is a cascade itself"
        elif not series.results:
            reasons[entry.name] = "it has only errors"
        elif not has_most_instances(series, all_series):
            cause = "a race dropped it after" if series.eliminated else "it has only"
            reasons[entry.name] = f"{cause} {len(series.instances):,} instances"
        elif series.use(unit) is None:
            reasons[entry.name] = _UNKNOWN_COST
        elif series.runs[0].fit:
            reasons[entry.name] = _LEARNS
    return reasons


def left_out_text(left_out: dict[str, str]) -> str:
    """Returns a sentence on the cells that were left out, or an empty text."""
    if not left_out:
        return ""
    return f"Left out: {first_few([f'{name} ({reason})' for name, reason in left_out.items()], _MOST_NAMED)}."


def _check_cell_count(dataset: str, samples: Sequence[Sequence[Sample]], left_out: dict[str, str]) -> None:
    if len(samples) > MAX_CELLS:
        raise InputError(
            f"{dataset} has {len(samples)} cells, and a search takes at most {MAX_CELLS}. Choose some, as in "
            "strategy=cot,pot."
        )
    if len(samples) < 2:
        remedy = "Choose more runs, as in dataset=NAME, or sweep several models or strategies without race"
        message = f"A cascade needs at least two cells on {dataset}. {remedy}. {left_out_text(left_out)}"
        raise InputError(message.strip())


def _check_has_scores_and_the_best(
    dataset: str, cells: Sequence[Entry], entries: Sequence[Entry], left_out: dict[str, str]
) -> None:
    """Refuses to go on without scores, or without the best cell, since a worse one would pass for it."""
    if not cells[0].series.is_scored:
        names = first_few([f'"{entry.name}"' for entry in cells[::-1]], _MOST_NAMED)
        raise InputError(f"{dataset} has no gold answers. Name the cell to agree with, by --reference: {names}.")
    for entry in entries:
        reason = left_out.get(entry.name)
        if reason in (_UNKNOWN_COST, _LEARNS) and entry.series.least > max(cell.series.least for cell in cells):
            remedy = "Give it a model.price, add --cost tokens, or choose" if reason == _UNKNOWN_COST else "Choose"
            raise InputError(f"The best cell, {entry.name}, cannot be a step: {reason}. {remedy} the runs without it.")


def _questions(dataset: str, cells: Sequence[Entry], reference: Sample) -> Sample:
    """Returns the questions that every cell has attempted, in an order that does not depend on the runs'.

    Those to which the reference gave no answer are left out, since nothing could agree with it there.
    """
    shared = set.intersection(*(set(entry.series.instances) for entry in cells))
    shared -= {key for key, (_, row) in reference.items() if not row.answer}
    questions = {}
    for key in sorted(shared, key=lambda key: key[::-1]):
        attempts = (entry.series.instances[key] for entry in cells)
        with_its_text = (attempt for attempt in attempts if not is_known_only_by_id(attempt[1]))
        questions[key] = next(with_its_text, cells[0].series.instances[key])
    count = len(set(clusters_of(questions.values())))
    if count < FOLDS:
        raise InputError(
            f"The cells on {dataset} share {count} independent questions, and a cascade needs at least {FOLDS}. "
            "A few hundred are better, so raise limit."
        )
    return questions


def _max_loss(request: Request, answers: Answers) -> float:
    """Returns the loss that the request allows. A target allows what it leaves below the highest score."""
    lowest, highest = answers.limits
    if request.target is None:
        if request.reference and request.max_loss is None:
            return _MAX_DISAGREEMENT
        return checked_max_loss(request.max_loss, answers.span)
    if request.max_loss is not None:
        raise InputError("Give either a target or max_loss, not both.")
    if not (isinstance(request.target, int | float) and lowest < request.target <= highest):
        raise InputError(f"target takes a figure above {lowest:g} and up to {highest:g}. Write 85% as 0.85.")
    return highest - request.target


def _named(text: str, entries: Sequence[Entry], left_out: dict[str, str]) -> Entry:
    """Returns the one cell that has this name, or else that each word describes."""
    matches = [entry for entry in entries if entry.name == text]
    matches = matches or [entry for entry in entries if all(_describes(word, entry) for word in text.split())]
    matches = matches or [entry for entry in entries if _names_a_run(text, entry)]
    if len(matches) != 1:
        names = first_few([f'"{entry.name}"' for entry in matches or entries], _MOST_NAMED)
        raise InputError(f'The reference must be one cell, and "{text}" matches {len(matches)}. Choose among {names}.')
    [entry] = matches
    if entry.name in left_out:
        raise InputError(f"{entry.name} cannot be the reference: {left_out[entry.name]}.")
    return entry


def _describes(word: str, entry: Entry) -> bool:
    """Tells whether the word is the cell's model, its strategy, or one of its settings as KEY=VALUE."""
    key, equals, value = word.partition("=")
    run = entry.series.runs[0]
    if equals:
        return value in run.values_of(key)
    return word in (*run.values_of("model"), *run.values_of("strategy"))


def _names_a_run(text: str, entry: Entry) -> bool:
    """Tells whether the text is the folder of one of the cell's runs, or a part of its name."""
    part = Path(text).name
    return bool(part) and any(part in run.folder.name for run in entry.series.runs)
