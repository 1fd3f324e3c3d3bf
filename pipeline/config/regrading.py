"""Building the cell that scores a stored run's answers again, as a run of its own. The original is only read."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from thinkrun.modules import Problem

from ..engine.cell import Cell
from ..engine.scorer import Scorer
from ..engine.settings import Settings
from ..engine.sources import NoStrategy, StoredAnswers
from ..errors import InputError
from ..grading import Grader
from ..grading.answers import PLAN_OBJECTION, with_date_order
from ..grading.judge import Judge
from ..logs.questions import answer_in
from ..models.settings import StageModels
from ..notices import note, warn
from ..records import Instance, Result, RunSpec, calls_among
from ..records.usage import Price
from ..storage import digest
from ..store.migrate import is_known_only_by_id
from ..store.stored import StoredRun
from .build import with_settings
from .components import build_grader
from .compose import CellConfig
from .datasets import NOT_FOR_LOADERS, Datasets
from .identity import define, fingerprint_of

JUDGE_STAGE = "judge"
_GRADING_KEYS = ("grader", "tolerance", "margin")


def regrading_cell(run: StoredRun, config: CellConfig, given: Collection[str], datasets: Datasets) -> Cell:
    """Returns a cell whose answers are the run's. Its `cost` stays the strategy's, and its `paid` is the judge's.

    Args:
        config: Has the run's model, and the settings of the new grader or the judge.
        given: The keys that the user gave. For the other keys of the dataset, the run's own stand.
    """
    settings = config.settings
    has_judge = JUDGE_STAGE in settings.stages
    judges_all = has_judge and "only" not in given
    changed = {key: settings.dataset[key] for key in (*_GRADING_KEYS, "path") if f"dataset.{key}" in given}
    dataset = run.config["dataset"] | changed
    grading = {key: (settings.dataset if judges_all else dataset).get(key) for key in _GRADING_KEYS}
    grader = _grader(run, config, grading, is_new="grader" in changed)

    originals = {result.id: _read_anew(run, result, judges_all) for result in run.with_texts(errors=True)}
    current, data_digest = _current_data(run, with_settings(config, dataset=dataset), datasets, "path" in changed)
    instances = _instances(run, originals, current)
    grader = with_date_order(grader, (current or instances).values())
    _check_gradable(run, instances, originals, grader)
    if not has_judge:
        is_same_grading = not changed.keys() & _GRADING_KEYS
        _remark_on_rules_alone(run, is_unchanged=is_same_grading and data_digest == run.spec.digests.data)

    scorer = _scorer(grader, has_judge=has_judge, judges_all=judges_all)
    of_the_original = {"strategy": run.config["strategy"], "limit": run.config.get("limit"), "ids": run.state.ids}
    return Cell(
        spec=_spec(run, settings, scorer, grading, data_digest),
        settings=settings.model_copy(update=of_the_original | {"dataset": dataset | grading}),
        source=StoredAnswers(originals),
        scorer=scorer,
        by_position=instances,
        stage_models=_stage_models(settings),
        prices=run.state.prices,
        containment=run.state.containment,
        command=config.command,
        lost={result.id: result.error for result in run.all_results if result.error},
    )


def _read_anew(run: StoredRun, result: Result, judges_all: bool) -> Result:
    """How another tool found the answer in a reply is a part of its grading, so that is done again too."""
    calls = calls_among(result.steps)
    if not (run.spec.origin and run.spec.origin.extracts_answers and calls and result.status == "ok"):
        return result
    answer = calls[-1]["reply"].strip() if judges_all else answer_in(calls, result.question)
    failure = "truncated" if calls[-1]["truncated"] and not answer else None
    return result.model_copy(update={"answer": answer or None, "failure": failure})


def _grader(run: StoredRun, config: CellConfig, grading: dict[str, Any], *, is_new: bool) -> Grader:
    was_an_object = isinstance(grading["grader"], dict) and "_target_" not in grading["grader"]
    if was_an_object and not is_new:
        raise InputError(f"{run.folder.name} was graded by an object. Give it again, as dataset.grader.")
    return config.objects.get("dataset.grader") or build_grader(grading)


def _scorer(grader: Grader, *, has_judge: bool, judges_all: bool) -> Scorer:
    if judges_all:
        return Scorer(grader, Judge(JUDGE_STAGE), judges_all=True)
    return Scorer(grader, Judge.for_unsure_grades(JUDGE_STAGE) if has_judge else None)


def _stage_models(settings: Settings) -> StageModels:
    """Only a judge is called. Without one, the run's model stands there, and needs no price."""
    if judge := settings.stages.get(JUDGE_STAGE):
        return StageModels(judge, {JUDGE_STAGE: judge})
    return StageModels(settings.model.model_copy(update={"price": Price(input=0, output=0)}))


def _spec(run: StoredRun, settings: Settings, scorer: Scorer, grading: dict[str, Any], data_digest: str) -> RunSpec:
    """Returns the original's spec, with the new grading and the new data in place of its own."""
    judge = settings.stages.get(JUDGE_STAGE)
    shown = grading | {"grader": type(scorer.grader).__name__.removesuffix("Grader").lower(), "judge": None}
    if judge and scorer.judges_all:
        shown["grader"] = f"judge:{judge.label}"
    elif judge:
        shown["judge"] = judge.label
    replaced = tuple(f"dataset.{key}" for key in shown)
    params = {key: value for key, value in run.params.items() if not key.startswith(replaced)}
    params |= {f"dataset.{key}": str(value) for key, value in shown.items() if value}
    params["regraded"] = "true"

    # The grading is defined as a run is, with the judge for its strategy.
    as_a_run = {"model": judge or settings.model, "stages": {}, "strategy": {}, "dataset": grading}
    definition = define(settings.model_copy(update=as_a_run), scorer.judge or NoStrategy(), scorer.grader, "", None)
    # Under one of our graders alone, it can be compared with a run that had that grader from the start.
    is_plain = isinstance(grading["grader"], str) and not judge
    grader_digest = definition["digests"]["grader"] if is_plain else digest(definition)[:16]
    digests = run.spec.digests.model_copy(update={"data": data_digest, "grader": grader_digest})
    labels = run.spec.labels | {"grader": params["dataset.grader"]}
    deciding = {"regraded": run.spec.fingerprint, "grading": definition, "digests": digests.as_dict()}
    origin = run.spec.origin
    return RunSpec(
        fingerprint=fingerprint_of(labels, deciding),
        labels=labels,
        params=params,
        digests=digests,
        choices=run.spec.choices,
        scoring_version=run.spec.scoring_version,
        derived_from=run.spec.fingerprint,
        origin=origin.model_copy(update={"scorer": None}) if origin else None,
    )


def _current_data(
    run: StoredRun, config: CellConfig, datasets: Datasets, must_load: bool
) -> tuple[dict[str, Instance], str]:
    """Returns the run's dataset as it is today, by id, and the new run's digest of data.

    If the dataset cannot be read, there are no instances, and the digest is the original's.
    """
    stored_digest = run.spec.digests.data
    is_given = bool(config.objects["dataset"])
    has_loader = must_load if run.spec.origin else bool(config.settings.dataset.keys() - {*NOT_FOR_LOADERS})
    if not (is_given or has_loader):
        return {}, stored_digest
    try:
        instances, todays_digest = datasets.all_instances(config)
    except InputError as error:
        if must_load or is_given:
            raise
        warn(f"{run.folder.name} keeps its stored gold answers, since its dataset cannot be read now. {error}")
        return {}, stored_digest
    by_id = {instance.id: instance for instance in instances}
    if todays_digest == stored_digest:
        return by_id, stored_digest
    return by_id, digest([stored_digest, todays_digest])[:16]


def _instances(run: StoredRun, originals: Mapping[str, Result], current: Mapping[str, Instance]) -> dict[int, Instance]:
    """Returns the run's instances by their positions, with today's gold wherever the question is still the same."""
    instances = {}
    corrected = 0
    unmatched = 0
    by_question = {instance.problem.key: instance for instance in current.values()}
    for row in run.all_results:
        old = originals[row.id]
        stored = Instance(old.id, Problem(old.question), old.gold, old.tags, tuple(old.alternatives), old.group)
        new = current.get(old.id)
        if run.spec.origin and not is_known_only_by_id(row):
            # A log has ids of its own.
            is_same = new is not None and new.problem.key == row.question_key
            new = new if is_same else by_question.get(row.question_key)
        elif new and not _is_same_question(old, new.problem):
            new = None
        if new:
            corrected += new.golds != stored.golds
            new = replace(new, id=old.id, problem=stored.problem, alternatives=tuple(new.alternatives))
            instances[old.position] = new
        else:
            unmatched += 1
            instances[old.position] = stored
    if corrected:
        note(f"{run.folder.name}: {corrected} of its gold answers have been corrected.")
    if current and unmatched:
        warn(f"{run.folder.name}: {unmatched} questions have changed or gone, and keep their stored gold answers.")
    return instances


def _is_same_question(old: Result, problem: Problem) -> bool:
    has_same_files = {file.sha256 for file in old.files} == {file.digest for file in problem.files}
    return has_same_files and old.question in ("", problem.question)


def _check_gradable(
    run: StoredRun, instances: Mapping[int, Instance], originals: Mapping[str, Result], grader: Grader
) -> None:
    for instance in instances.values():
        if instance.id not in run.rows:
            continue
        if run.spec.origin and not instance.gold:
            raise InputError(
                f"{run.folder.name} has no gold answer for instance {instance.id}. Choose only the others, as in "
                "dataset=NAME,NAME; or give a file of its questions and answers as dataset.path."
            )
        objection = PLAN_OBJECTION if originals[instance.id].is_plan else grader.objection(instance)
        if objection:
            raise InputError(
                f"Cannot regrade instance {instance.id} of {run.folder.name}: {objection}. Leave that run out."
            )


def _remark_on_rules_alone(run: StoredRun, *, is_unchanged: bool) -> None:
    if "dataset.judge" in run.params:
        warn(f"{run.folder.name} had a judge, and is now scored by the rules alone. Add judge=MODEL only=unsure.")
    elif is_unchanged and not run.spec.origin:
        note(f"No gold answer of {run.folder.name} has changed. For another grader, add dataset.grader or judge.")
