"""Building the cells that store a log's answers as runs: one for each repeat. No model is called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..engine.cell import Cell
from ..engine.scorer import Scorer
from ..engine.settings import Settings
from ..engine.sources import ImportedAnswers
from ..errors import InputError
from ..grading import Grader
from ..grading.answers import with_date_order
from ..grading.grade import NoGrader
from ..grading.named import GRADERS
from ..grouping import grouped
from ..logs.log import STAGE, Answer, Log
from ..logs.samples import Samples, content_digest, data_digest, samples_of
from ..models.settings import StageModels
from ..records import Command, Digests, Instance, Origin, RunSpec
from ..records.run import GRADING_KEYS, SEEDS
from ..records.usage import Price, Prices
from .checks import check_gradable
from .components import build_grader
from .datasets import dataset_named_after
from .identity import fingerprint_of, grader_digest

# The key that gives each label.
NAMING_KEYS = {"model": "model.name", "dataset": "dataset.name", "strategy": "strategy"}
_NO_GOLD_KEY = "dataset.columns.answer"


@dataclass(frozen=True)
class _Grading:
    """What scores a log's answers, and how that shows in the spec of its runs."""

    scorer: Scorer
    digest: str
    params: dict[str, str]


_NO_GRADING = _Grading(Scorer(NoGrader()), grader_digest(NoGrader(), None), {_NO_GOLD_KEY: "false"})


def with_names(logs: Sequence[Log], given: Mapping[str, str], defaults: Mapping[str, str]) -> list[Log]:
    """Returns the logs with all three labels.

    Args:
        given: The user's keys. A name among them replaces the one that a file has.
        defaults: The labels of a file that has none. Its dataset is named after the file.
    """
    named = []
    for path, of_one_file in grouped(logs, lambda log: log.path).items():
        chosen = {label: given[key] for label, key in NAMING_KEYS.items() if key in given}
        for label in chosen:
            if len({log.labels[label] for log in of_one_file}) > 1:
                raise InputError(f"{path} has several values of {label}. Leave out {NAMING_KEYS[label]}.")
        fallbacks = {"dataset": dataset_named_after(path), **defaults}
        params = {key: given[key] for key in ("model.name", "model.revision") if key in given}
        for log in of_one_file:
            labels = {label: name or fallbacks.get(label, "") for label, name in log.labels.items()} | chosen
            for label, name in labels.items():
                if not name:
                    raise InputError(f"{path} does not name its {label}. Add {NAMING_KEYS[label]}=NAME.")
            named.append(replace(log, labels=labels, params=log.params | params))
    return named


def importing_cells(log: Log, settings: Settings, command: Command | None) -> list[Cell]:
    """Returns a cell for each repeat in the log. The same answers always give the same runs, whatever their file."""
    has_gold = settings.has_gold and not _is_of_runs_without_gold(log)
    if not has_gold:
        answers = [replace(answer, gold="", alternatives=(), score=None) for answer in log.answers]
        log = replace(log, answers=answers, scoring=None)
    log_id = content_digest(log)
    cells = []
    for data_seed, of_the_seed in grouped(log.answers, lambda answer: answer.data_seed).items():
        samples = samples_of(log, of_the_seed)
        instances = [answer.instance for answer in samples[0].values()]
        grading = _grading(log, settings, samples, instances) if has_gold else _NO_GRADING
        digests = Digests(data=data_digest(samples), grader=grading.digest, prompts=log.prompts)
        by_position = dict(enumerate(instances))
        for seed, answers_by_id in enumerate(samples):
            seeds = {"seed": seed, "data_seed": data_seed}
            prices = _prices(answers_by_id, settings.model.price)
            cell = Cell(
                spec=_spec(log, {**grading.params, **seeds, "log": log_id}, digests, is_scored=has_gold),
                settings=_settings(log, settings).model_copy(update={**seeds, "repeats": len(samples)}),
                source=ImportedAnswers(answers_by_id, prices),
                scorer=grading.scorer,
                by_position=by_position,
                stage_models=StageModels(settings.model),
                prices=prices,
                containment=None,
                command=command,
                lost={answer.id: answer.error for answer in answers_by_id.values() if answer.error},
                sample=seed,
            )
            cells.append(cell)
    return cells


def _is_of_runs_without_gold(log: Log) -> bool:
    """Tells whether the log is a report's file of such runs."""
    return log.params.get(_NO_GOLD_KEY) == "false" and all(answer.score is None for answer in log.answers)


def _grading(log: Log, settings: Settings, samples: Samples, instances: Sequence[Instance]) -> _Grading:
    """A log's own scores are kept. One that has none is graded as a run of thinkrun's own would be."""
    if log.scoring:
        return _Grading(Scorer(Grader(), keeps_scores=True), log.scoring.digest, log.scoring.params)
    answered = [instance for instance in instances if not all(sample[instance.id].error for sample in samples)]
    for instance in answered:
        if not instance.gold:
            raise InputError(
                f"{log.path} has no scores for {log.labels['model']} {log.labels['strategy']}, and no gold answer for "
                f'"{instance.id}" to grade it by. Give it a column named score or gold, or add {_NO_GOLD_KEY}=false.'
            )
    dataset = settings.dataset
    grader = with_date_order(build_grader(dataset), answered)
    check_gradable(str(log.path), answered, grader, reads_images=True)
    params = {f"dataset.{key}": str(dataset[key]) for key in ("grader", "tolerance", "margin") if dataset[key]}
    return _Grading(Scorer(grader), grader_digest(grader, dataset["tolerance"]), params)


def _prices(answers: Mapping[str, Answer], price: Price) -> Prices:
    """The price that the user gives is that of the log's own model. That of any other which it called is unknown."""
    other_models = {stage for answer in answers.values() for stage in answer.stages} - {STAGE}
    return Prices(price, dict.fromkeys(sorted(other_models), Price()))


def _spec(log: Log, own_params: Mapping[str, object], digests: Digests, *, is_scored: bool) -> RunSpec:
    # A report's file has the params of the run that it was written from, and some are not true of the copy.
    replaced = (*GRADING_KEYS, *SEEDS, "regraded")
    params = log.labels | {"split": "all"}
    params |= {
        key: value for key, value in log.params.items() if not key.startswith(replaced) and key not in log.labels
    }
    params |= {key: str(value) for key, value in own_params.items()}
    params["imported"] = "true"
    origin = Origin(
        file=log.path.name,
        scorer=log.scoring.name if log.scoring else None,
        stated_count=log.stated_count,
        count=len(log.answers),
        counts_calls=log.counts_calls,
        extracts_answers=log.extracts_answers,
    )
    return RunSpec(
        fingerprint=fingerprint_of(log.labels, {"params": params, "digests": digests.as_dict()}),
        labels=log.labels,
        params=params,
        digests=digests,
        choices={"model": params.get("model.name")},
        origin=origin,
        is_scored=is_scored,
    )


def _settings(log: Log, settings: Settings) -> Settings:
    """Returns what goes in the run's config.yaml, from which `regrade` takes its grader."""
    changes = {
        "model": settings.model.model_copy(update={"name": log.labels["model"]}),
        "dataset": settings.dataset | _grading_of_the_original(log) | {"name": log.labels["dataset"]},
        "strategy": {},
        "split": "all",
    }
    return settings.model_copy(update=changes)


def _grading_of_the_original(log: Log) -> dict[str, object]:
    """Returns the grader and the allowances that a report's file records, if that grader is one of ours."""
    grader = log.params.get("dataset.grader")
    if grader not in GRADERS:
        return {}
    allowances = {key: log.params.get(f"dataset.{key}") for key in ("tolerance", "margin")}
    return {"grader": grader} | {key: float(text) for key, text in allowances.items() if text}
