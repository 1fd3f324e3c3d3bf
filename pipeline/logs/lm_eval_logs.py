"""Makes a `Log` of one task's samples from lm-evaluation-harness. Its scorers are each metric under each filter."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..models.settings import label_of
from ..storage import digest
from ..tasks.tables.rows import as_text
from ..text import natural
from .json_logs import damage_explained
from .lm_eval_format import Results, Row, Task, results_beside, rows_under
from .lm_eval_questions import golds_of, likeliest_choice, possible_right_choices, prompt_of, question_of
from .log import STAGE, UNKNOWN_USAGE, Answer, Log, NoAnswers, Scoring, call_step, chosen_scorer

_NOTHING_EXTRACTED = "[invalid]"
_SAMPLING = {"temperature": "temperature", "top_p": "top_p", "max_gen_toks": "max_tokens"}  # and our names for them


class _Scorer(NamedTuple):
    metric: str
    filter: str

    @property
    def name(self) -> str:
        return self.metric if self.filter == "none" else f"{self.metric}/{self.filter}"


def lm_eval_log(path: Path, task_name: str, time: str, wanted_scorer: str | None) -> Log:
    results = results_beside(path, time)
    if task_name not in results.configs or task_name not in results.results:
        raise InputError(f"{path} is of the task {task_name}, which its results file lacks. Restore the files' names.")
    task = results.configs[task_name]
    figures = results.results[task_name]
    scorers = _scorers(figures, task)
    if not scorers:
        raise NoAnswers(f"{path} has no metric that is a mean of scores for which higher is better, such as acc.")
    scorer = scorers[chosen_scorer(path, list(scorers), wanted_scorer)]
    filters = list(dict.fromkeys(key.partition(",")[2] for key in figures if "," in key))
    answers = _answers(path, rows_under(path, scorer.filter, filters), task, scorer.metric)
    if not answers:
        raise NoAnswers(f"{path} has no rows for {scorer.name}. It is cut short, or needs another scorer=NAME.")
    if all(answer.score is None for answer in answers):
        raise NoAnswers(f"{path} has no number for {scorer.name} in any row. Choose another with scorer=NAME.")

    options = [metric.model_extra for metric in task.metric_list or [] if metric.metric == scorer.metric]
    stated_score = figures[f"{scorer.metric},{scorer.filter}"]
    return Log(
        path=path,
        labels={"model": label_of(results.model_name or ""), "dataset": task_name, "strategy": "lm-eval"},
        answers=sorted(answers, key=lambda answer: natural(answer.id)),
        params=_params(results, task_name),
        scoring=Scoring.by("lm-eval", scorer.name, options, list(scorers)),
        source_id=time,
        stated_count=results.counts.get(task_name, {}).get("effective"),
        stated_score=stated_score if isinstance(stated_score, int | float) else None,
        # With repeats, the filter has chosen among several replies.
        extracts_answers=task.output_type == "generate_until" and task.repeats == 1,
    )


def _scorers(figures: dict[str, object], task: Task) -> dict[str, _Scorer]:
    """Returns the task's scorers by their names, without those that are no mean of scores, such as perplexity."""
    unusable = {
        metric.metric
        for metric in task.metric_list or []
        if metric.aggregation not in (None, "mean", "nanmean") or metric.higher_is_better is False
    }
    scorers = [_Scorer(*key.split(",", maxsplit=1)) for key in figures if "," in key]
    return {
        scorer.name: scorer
        for scorer in scorers
        if scorer.metric not in unusable and not scorer.metric.endswith("_stderr")
    }


def _answers(path: Path, rows: Iterable[Row], task: Task, metric: str) -> list[Answer]:
    answers = []
    right_choices = []
    for row in rows:
        with damage_explained(f"Question {row.doc_id} of {path}"):
            answer = _scored(row, task, metric)
            if task.output_type == "generate_until":
                answer = _with_replies(answer, row)
            elif task.output_type == "multiple_choice":
                answer = replace(answer, answer=likeliest_choice(row, metric))
                right_choices.append(possible_right_choices(row))
        answers.append(answer)
    return _with_right_choices(answers, right_choices) if right_choices else answers


def _scored(row: Row, task: Task, metric: str) -> Answer:
    """Returns the row's question and score. The files count no tokens."""
    problem = question_of(row, task)
    score = (row.model_extra or {}).get(metric)
    calls = sum(map(len, row.resps))
    return Answer(
        id=row.doc_id,
        question=problem.text,
        question_key=problem.key,
        score=float(score) if isinstance(score, int | float) and math.isfinite(score) else None,
        stages={STAGE: UNKNOWN_USAGE.model_copy(update={"calls": calls})},
    )


def _with_replies(answer: Answer, row: Row) -> Answer:
    gold, *alternatives = golds_of(row)
    extracted = as_text(row.filtered_resps[0])
    replies = [str(reply) for replies in row.resps for reply in replies]
    prompt = prompt_of(row)
    return replace(
        answer,
        gold=gold,
        alternatives=tuple(alternatives),
        answer=None if extracted in ("", _NOTHING_EXTRACTED) else extracted,
        steps=[call_step(prompt, reply, UNKNOWN_USAGE) for reply in replies],
    )


def _with_right_choices(answers: list[Answer], possible: list[tuple[str, str]]) -> list[Answer]:
    """Gives the answers their golds. A target such as "2" may be an index or a text, and the scores tell which.

    If neither reading accounts for every score, the choices are not known, and the answers are left without.
    """
    for golds in zip(*possible, strict=True):
        with_golds = [replace(answer, gold=gold) for answer, gold in zip(answers, golds, strict=True)]
        if all(answer.gold and answer.score == float(answer.answer == answer.gold) for answer in with_golds):
            return with_golds
    return [replace(answer, answer=None) for answer in answers]


def _params(results: Results, task_name: str) -> dict[str, str]:
    """The model's arguments may hold a key, and are left out."""
    task = results.configs[task_name]
    sampling = task.generation_kwargs or {}
    wording = [task.doc_to_text, task.description, results.system_instruction, results.chat_template]
    params = {
        "model.name": results.model_name,
        **{f"model.{ours}": sampling.get(theirs) for theirs, ours in _SAMPLING.items()},
        "log.task": task_name,
        "log.num_fewshot": task.num_fewshot,
        "log.prompt": digest(wording)[:6],
        "log.model_sha": results.model_sha,
    }
    return {key: str(value) for key, value in params.items() if value not in (None, "")}
