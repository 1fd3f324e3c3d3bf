"""Turns a strategy's solution into a chat completion, or into the chunks of a stream."""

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

_FINISH_REASON_BY_FAILURE = {"truncated": "length", "refused": "content_filter"}


@dataclass(frozen=True)
class Answer:
    """The parts of a chat completion that come from a solution. `usage` is None if the tokens are unknown."""

    message: Json
    finish_reason: str
    usage: Json | None

    @classmethod
    def of(cls, problem: Problem, solved: Solved) -> "Answer":
        answer = solved.solution.answer
        if answer:
            failure = None
            content = "\n\n".join([*_working(problem, solved), f"Answer: {answer}"])
            finish_reason = "stop"
        else:
            failure = solved.solution.failure or "no_answer"
            # Without an answer there is no working either, in which a client's scorer might find one.
            content = f"No answer: {failure}"
            finish_reason = _FINISH_REASON_BY_FAILURE.get(failure, "stop")
        message: Json = {"role": "assistant", "content": content, "answer": answer, "failure": failure}
        if "step" in solved.solution.metrics:
            message["step"] = solved.solution.metrics["step"]
        return cls(message, finish_reason, _usage(solved.used))


def _working(problem: Problem, solved: Solved) -> Iterator[str]:
    """Yields the program and the last prose that came to this answer. What was outvoted or mended is left out."""
    answer = solved.solution.answer
    program = solved.solution.program
    calls_latest_first = [step for step in reversed(solved.steps) if isinstance(step, Call)]
    is_by_program = program is not None and program.execution.value == answer
    if program and is_by_program:
        if program_input := _input_of(program, calls_latest_first):
            yield program_input
        yield fenced(program.code)
    for call in calls_latest_first:
        prose = without_code(call.reply) if is_by_program else call.reply
        if is_by_program and not marked_answer(prose):
            # Beside a program, words that happen to end on its result are no solution.
            continue
        if problem.answer_in(prose, truncated=call.truncated) == answer:
            yield prose.strip()
            return


def _input_of(program: Program, calls: list[Call]) -> str | None:
    """Returns, in a fence, the JSON that was written along with a function to be passed to it, if there is any."""
    if not program.function:
        return None
    reply = next((call.reply for call in calls if program.code in call.reply), "")
    json_blocks = [block for block in fenced_blocks(reply) if block.language == "json"]
    return fenced(json_blocks[-1].text, "json") if json_blocks else None


def _usage(used: PricedUsage) -> Json | None:
    """Returns the usage of all the strategy's calls under OpenAI's names, with their number and cost added."""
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
    """The fields that a completion, or every chunk of one stream, carries around the answer."""

    model: str
    id: str = field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = field(default_factory=lambda: int(time.time()))

    def completion(self, answer: Answer) -> Json:
        """Returns the reply to a request that is not streamed."""
        choice = {"index": 0, "message": answer.message, "finish_reason": answer.finish_reason}
        return vars(self) | {"object": "chat.completion", "choices": [choice], "usage": answer.usage}

    def opening_chunk(self) -> Json:
        """Returns the first chunk of a stream, which can be sent before the answer is known."""
        return self._chunk({"role": "assistant", "content": ""})

    def closing_chunks(self, answer: Answer, include_usage: bool) -> Iterator[Json]:
        """Yields the other chunks: the whole message, the finish reason and, on request, the usage."""
        yield self._chunk({key: value for key, value in answer.message.items() if key != "role"})
        yield self._chunk({}, answer.finish_reason)
        if include_usage:
            yield self._chunk({}) | {"choices": [], "usage": answer.usage}

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return vars(self) | {"object": "chat.completion.chunk", "choices": [choice]}
