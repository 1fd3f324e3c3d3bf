"""Makes a `Log` of an Inspect log: its samples become answers, and its epochs repeats."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..models.settings import label_of
from ..storage import digest
from ..text import natural, one_line
from .inspect_calls import calls_of, resolved
from .inspect_format import Header, Message, Sample, Score
from .json_logs import damage_explained
from .log import Answer, Log, NoAnswers, Scoring, chosen_scorer
from .questions import answer_in, problem_of

_POINTS_OF_A_LETTER = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_POINTS_OF_A_WORD = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
# The settings of a call that are stored. Others, such as headers, may hold a secret.
_SAMPLING = ("temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens")


@dataclass(frozen=True)
class _ReadSample:
    """A sample as an answer that has no score yet, with the scores of all its scorers."""

    answer: Answer
    scores: dict[str, Score]


def inspect_log(path: Path, header: Header, samples: Iterable[Sample], wanted_scorer: str | None) -> Log:
    read = []
    for sample in samples:
        with damage_explained(f"Sample {sample.id} of {path}"):
            read.append(_ReadSample(_answer(sample, header.eval.model), dict(_named_scores(sample))))
    if not read:
        raise NoAnswers(f"{path} has no samples. Its run failed at the start, or had log_samples=False.")
    read.sort(key=lambda sample: natural(sample.answer.id))

    scorers = _scorer_names(header, read)
    scorer = chosen_scorer(path, scorers, wanted_scorer) if scorers or wanted_scorer else None
    solvers = [label_of(step.solver) for step in header.plan.steps]
    return Log(
        path=path,
        labels={
            "model": label_of(header.eval.model),
            "dataset": label_of(header.eval.task),
            "strategy": "+".join(solvers) or "inspect",
        },
        answers=[_with_score(sample, scorer, path) for sample in read],
        params=_params(header),
        scoring=Scoring.by("Inspect", scorer, _scorer_options(header, scorer), scorers) if scorer else None,
        source_id=f"{header.eval.run_id} {header.eval.task_id}",
        stated_count=_stated_count(header),
        stated_score=_stated_score(header, scorer),
        extracts_answers=True,
    )


def _answer(sample: Sample, model: str) -> Answer:
    messages = [Message(role="user", content=sample.input)] if isinstance(sample.input, str) else sample.input
    parts = [part for message in messages if message.role != "system" for part in message.parts]
    texts = [resolved(part.text, sample) for part in parts if part.type == "text"]
    images = [resolved(part.image, sample) for part in parts if part.type == "image"]
    problem = problem_of(texts, sample.choices or [], images)
    gold, *alternatives = _golds(sample)
    stages, steps = calls_of(sample, model)
    return Answer(
        id=sample.id,
        sample=str(sample.epoch),
        question=problem.text,
        question_key=problem.key,
        gold=gold,
        alternatives=tuple(alternatives),
        error=_error_of(sample),
        stages=stages,
        steps=steps,
        seconds=sample.total_time or 0,
    )


def _golds(sample: Sample) -> list[str]:
    """Returns the gold and its alternatives. Of a question with choices, a list names all the right ones."""
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    golds = [target.strip() for target in targets] or [""]
    return [", ".join(sorted(golds))] if sample.choices else golds


def _error_of(sample: Sample) -> str | None:
    if sample.error is not None:
        return sample.error or "The sample failed."
    return "The sample was invalidated." if sample.invalidation else None


def _named_scores(sample: Sample) -> Iterator[tuple[str, Score]]:
    """Yields each score under its scorer's name. A scorer that gives a mapping has one for each key, as `name/key`."""
    for name, score in (sample.scores or {}).items():
        if isinstance(score.value, dict):
            for key, value in score.value.items():
                yield f"{name}/{key}", Score(value=value, answer=score.answer)
        else:
            yield name, score


def _scorer_names(header: Header, samples: list[_ReadSample]) -> list[str]:
    """Returns the scorers that have scored some sample, in the order of the log's results."""
    names = dict.fromkeys(name for sample in samples for name in sample.scores)
    in_results = [_name_of_total(total.scorer, total.name) for total in header.totals]
    return [name for name in dict.fromkeys([*in_results, *names]) if name in names]


def _name_of_total(scorer: str, name: str) -> str:
    return scorer if name == scorer else f"{scorer}/{name}"


def _with_score(sample: _ReadSample, scorer: str | None, path: Path) -> Answer:
    """Returns the answer with the scorer's score, and with the answer that the scorer found, if it says."""
    answer = sample.answer
    score = sample.scores.get(scorer or "", Score())
    found = answer_in(answer.steps, answer.question) if score.answer is None else score.answer.strip()
    try:
        points = _points(score.value)
    except ValueError:
        raise InputError(
            f"{path}: {scorer} gave sample {answer.id} the score {one_line(score.value, 40)}, which is no number "
            "and none of C, P, I and N. Choose another with scorer=NAME, or export the scores as a table."
        ) from None
    return replace(answer, answer=found or None, score=points)


def _points(value: Any) -> float | None:
    """Returns a score as Inspect's own metrics count it, or None for an unscored sample. Raises ValueError."""
    if value is None:
        return None
    text = str(value)
    if text in _POINTS_OF_A_LETTER:
        return _POINTS_OF_A_LETTER[text]
    if text.lower() in _POINTS_OF_A_WORD:
        return _POINTS_OF_A_WORD[text.lower()]
    number = float(text)
    return number if math.isfinite(number) else None


def _scorer_options(header: Header, scorer: str) -> dict[str, Any]:
    """Returns the scorer's arguments, and the model that grades if the log names one."""
    name = scorer.partition("/")[0]
    candidates = [total.params for total in header.totals if total.scorer == name]
    candidates += [spec.options or {} for spec in header.eval.scorers or [] if label_of(spec.name) == name]
    options = dict(candidates[0]) if candidates else {}
    with suppress(LookupError, TypeError):
        options["grading model"] = (header.eval.model_roles or {})["grader"]["model"]
    return options


def _params(header: Header) -> dict[str, str]:
    """The arguments of the task and its solvers may hold anything, so only their digests are kept."""
    config = header.eval.model_generate_config | header.plan.config
    params = {"model.name": header.eval.model, "log.task": header.eval.task}
    params |= {f"model.{key}": str(config[key]) for key in _SAMPLING if config.get(key) is not None}
    params["log.solvers"] = digest([[step.model_dump() for step in header.plan.steps], config.get("system_message")])[
        :6
    ]
    if header.eval.task_args:
        params["log.task_args"] = digest(header.eval.task_args)[:6]
    return params


def _stated_count(header: Header) -> int | None:
    """Returns how many samples the run was to have, over all its epochs."""
    run = header.eval
    epochs = run.epochs or 1
    if run.sample_ids:
        return len(run.sample_ids) * epochs
    if header.total_samples or run.dataset_size is None or isinstance(run.limit, list):
        return header.total_samples
    questions = min(run.dataset_size, run.limit or run.dataset_size)
    return questions * epochs


def _stated_score(header: Header, scorer: str | None) -> float | None:
    """Returns the first figure that the log gives for the scorer, which is the one that Inspect shows."""
    for total in header.totals:
        if _name_of_total(total.scorer, total.name) == scorer:
            values = (metric.value for metric in total.metrics.values())
            return next((float(value) for value in values if isinstance(value, int | float)), None)
    return None
