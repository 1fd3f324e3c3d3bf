"""Sorts a log's answers into repeats that all have the same questions, and works out the digests of its content."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..grouping import grouped
from ..storage import digest
from ..text import natural
from .log import Answer, Log

Samples = list[dict[str, Answer]]  # for each repeat, its answers by their ids, in one order


def samples_of(log: Log, answers: Sequence[Answer]) -> Samples:
    """Returns the repeats among these answers of a log. One that lacks a question or its score gets an error there."""
    questions = _questions(log, answers)
    by_sample = grouped(answers, lambda answer: answer.sample)
    samples = []
    for name in sorted(by_sample, key=natural):
        by_id = _by_id(log, by_sample[name])
        samples.append({id_: _completed(by_id.get(id_), question, log) for id_, question in questions.items()})
    return samples


def _by_id(log: Log, answers: Sequence[Answer]) -> dict[str, Answer]:
    by_id = {}
    for answer in answers:
        if answer.id in by_id:
            raise InputError(
                f'{log.path} has the id "{answer.id}" twice for {_cell_of(log)}. Remove one, or tell them apart in '
                "a column named sample or dataset."
            )
        by_id[answer.id] = answer
    return by_id


def _questions(log: Log, answers: Sequence[Answer]) -> dict[str, Answer]:
    """Returns, for each id, the answer that says most about its question. Refuses an id that has two questions."""
    questions = {}
    for id_, attempts in grouped(answers, lambda answer: answer.id).items():
        golds = {attempt.gold for attempt in attempts} - {""}
        keys = {attempt.question_key for attempt in attempts} - {""}
        if len(golds) > 1 or len(keys) > 1:
            raise InputError(
                f'{log.path} has different questions or gold answers under the id "{id_}" for {_cell_of(log)}. '
                "Give each question an id of its own."
            )
        questions[id_] = max(attempts, key=lambda attempt: (bool(attempt.gold), bool(attempt.question_key)))
    return questions


def _cell_of(log: Log) -> str:
    return f"{log.labels['model']} {log.labels['strategy']}"


def _completed(answer: Answer | None, question: Answer, log: Log) -> Answer:
    """Returns the answer with all that is known of its question, and with an error if it cannot be counted."""
    if answer is None:
        return replace(question, answer=None, score=None, error="Only other samples have this id.", stages={}, steps=())
    if (answer.gold, answer.question_key) != (question.gold, question.question_key):
        answer = replace(answer, question=question.question, question_key=question.question_key, gold=question.gold)
    if log.scoring and answer.score is None and not answer.error:
        return replace(answer, error="The file has no score for it.")
    return answer


def data_digest(samples: Samples) -> str:
    """Returns a hash of the questions, in whatever order they come."""
    questions = [(answer.id, answer.question_key, answer.gold, answer.alternatives) for answer in samples[0].values()]
    return digest(sorted(questions))[:16]


def content_digest(log: Log) -> str:
    """Returns a short hash of the log's answers, which is the same in any order and in any format of its file."""
    return digest([log.source_id, sorted(map(_answer_digest, log.answers))])[:12]


def _answer_digest(answer: Answer) -> str:
    question = [answer.id, answer.data_seed, answer.question_key, answer.gold, answer.tags, answer.group]
    outcome = [answer.sample, answer.answer, answer.score, answer.error, [step["reply"] for step in answer.steps]]
    used = [
        (usage.calls, usage.input_tokens, usage.output_tokens, usage.charge.dollars if usage.charge else None)
        for usage in answer.stages.values()
    ]
    return digest([question, outcome, used])
