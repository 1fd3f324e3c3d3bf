"""From a strategy's solution to a chat completion."""

import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from thinkrun.modules import Problem, Program
from thinkrun.modules.answers.extraction import marked_answer
from thinkrun.modules.programs.extraction import fenced, fenced_blocks, without_code
from thinkrun.modules.steps import Call

from ..engine.solver import Solved
from ..records.usage import PricedUsage

Json = dict[str, Any]

_ENDINGS = {"truncated": "length", "refused": "content_filter"}


@dataclass(frozen=True)
class Answer:
    message: Json
    finish_reason: str
    usage: Json | None

    @classmethod
    def of(cls, problem: Problem, solved: Solved) -> "Answer":
        answer = solved.solution.answer
        failure = None if answer else solved.solution.failure or "no_answer"
        # Without an answer there is no working either, in which a client's scorer might find one.
        content = "\n\n".join([*_working(problem, solved), f"Answer: {answer}"]) if answer else f"No answer: {failure}"
        message = {"role": "assistant", "content": content, "answer": answer, "failure": failure}
        return cls(message, _ENDINGS.get(failure or "", "stop"), _usage(solved.used))


def _working(problem: Problem, solved: Solved) -> Iterator[str]:
    """The program and the last prose that came to this answer. What was outvoted or mended is left out."""
    answer, program = solved.solution.answer, solved.solution.program
    calls = [step for step in reversed(solved.steps) if isinstance(step, Call)]
    by_program = program is not None and program.execution.value == answer
    if program and by_program:
        yield from _input_of(program, calls)
        yield fenced(program.code)
    for call in calls:
        prose = without_code(call.reply) if by_program else call.reply
        # Beside a program, words that happen to end on its result are no solution.
        if (not by_program or marked_answer(prose)) and problem.answer_in(prose, truncated=call.truncated) == answer:
            yield prose.strip()
            return


def _input_of(program: Program, calls: list[Call]) -> list[str]:
    """The data that was written along with a function, to be passed to it."""
    written = next((call.reply for call in calls if program.function and program.code in call.reply), "")
    return [fenced(block.text, "json") for block in fenced_blocks(written) if block.language == "json"][-1:]


def _usage(used: PricedUsage) -> Json | None:
    if used.tokens is None:
        return None
    return {
        "prompt_tokens": used.input_tokens,
        "completion_tokens": used.output_tokens,
        "total_tokens": used.tokens,
        "prompt_tokens_details": {"cached_tokens": used.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
        "calls": used.calls,
        "cost": used.cost,
    }


@dataclass(frozen=True)
class Envelope:
    """What all the parts of one reply have in common."""

    model: str
    id: str = field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, answer: Answer) -> Json:
        choice = {"index": 0, "message": answer.message, "finish_reason": answer.finish_reason}
        return vars(self) | {"object": "chat.completion", "choices": [choice], "usage": answer.usage}

    def opening(self) -> Json:
        return self._chunk({"role": "assistant", "content": ""})

    def rest(self, answer: Answer, include_usage: bool) -> Iterator[Json]:
        yield self._chunk({key: value for key, value in answer.message.items() if key != "role"})
        yield self._chunk({}, answer.finish_reason)
        if include_usage:
            yield self._chunk({}) | {"choices": [], "usage": answer.usage}

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return vars(self) | {"object": "chat.completion.chunk", "choices": [choice]}
