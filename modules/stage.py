"""One prompt of a strategy, and its reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import dspy
from dspy.lm15 import Message
from dspy.utils.exceptions import ContextWindowExceededError

from .adapter import Placement, PlainAdapter, Turn
from .answers.extraction import marked_answer
from .decisions import read_decision
from .files.showing import Route
from .messages import reply_and_thinking
from .problem import Problem, Program, Solution
from .programs.extraction import find_code, without_code
from .sandbox import Execution, Sandbox
from .sandbox.given_files import giving

TOO_LONG = "prompt_too_long"  # both a finish reason and a failure
_FAILURE_BY_FINISH_REASON = {"length": "truncated", "content_filter": "refused", TOO_LONG: TOO_LONG}

Options = Mapping[str, Any] | None  # DSPy's options for one call


@dataclass(frozen=True)
class Reply:
    """What a `Stage` got back. `reply["name"]` is one output of its signature.

    Attributes:
        problem: What was asked.
        text: The whole reply, less any thinking.
        fields: Each output of the signature, by its name.
        finish_reason: Why the model stopped, such as `stop` or `length`.
        message: The reply as DSPy holds it, with any tool calls.
        reminders: How many further calls asked for its decision.
    """

    problem: Problem
    text: str
    fields: Mapping[str, Any]
    finish_reason: str
    message: Message | None = field(default=None, repr=False)
    reminders: int = 0

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    @property
    def truncated(self) -> bool:
        """Whether it was cut off at the token limit."""
        return self.finish_reason == "length"

    @property
    def overflowed(self) -> bool:
        """Whether it stands for a call that could not be made, because the prompt did not fit."""
        return self.finish_reason == TOO_LONG

    @property
    def verdict(self) -> bool | None:
        """Whether its `verdict` field approves; None unless that is plain. A one-word reply needs no heading."""
        decision = self.fields["verdict"]
        if not decision and len(self.text.split()) == 1:
            decision = self.text
        return read_decision(decision or "")

    def why_no(self, wanted: str) -> str:
        """Returns the failure to record when this reply lacks what was `wanted`: `answer` or `code`."""
        if self.finish_reason in _FAILURE_BY_FINISH_REASON:
            return _FAILURE_BY_FINISH_REASON[self.finish_reason]
        return f"no_{wanted}" if self.text else "empty_reply"

    def solution(self) -> Solution:
        """Returns the final answer that the reply states in words, or why there is none."""
        answer = self.problem.answer_in(self.text, truncated=self.truncated)
        return Solution(answer, None if answer else self.why_no("answer"))

    def marked_solution(self) -> Solution:
        """Works as `solution`, but the answer counts only if it is marked as such, and outside any program."""
        prose = replace(self, text=without_code(self.text))
        if marked_answer(prose.text, truncated=self.truncated):
            return prose.solution()
        return Solution(None, self.why_no("answer"))

    def code(self, defining: str = "answer", *, bare: bool = True) -> str | None:
        """Returns its program; of several, the last that defines the name `defining`. Unless `bare`, it is fenced."""
        return find_code(self.text, defining, truncated=self.truncated, bare=bare)

    def by_code_or_text(self, sandbox: Sandbox, *, printed: bool = False, first: bool = False) -> Solution:
        """Returns its program's result if it wrote one, else its stated answer, and never the better of the two."""
        if not self.code(bare=False):
            return self.solution()
        program = self.run(sandbox, printed=printed, first=first)
        if program.answer is None and program.failure != "timeout":
            stated_answer = self.marked_solution().answer
            if stated_answer:
                return Solution(stated_answer, program=program)
        return Solution.from_program(program)

    def run(self, sandbox: Sandbox, *, printed: bool = False, first: bool = False) -> Program:
        """Runs the reply's program, or its `first`. A reply without one gives a failed program.

        Where the stage asked for the result to be `printed`, that comes before the variable `answer`.
        """
        code = find_code(self.text, truncated=self.truncated, first=first)
        if not code:
            return self.missing_program()
        with giving(self.problem.files):
            execution = sandbox.run(code)
        if printed:
            execution = execution.as_printed()
        return Program(code, self.problem.result_of(execution))

    def missing_program(self) -> Program:
        """Returns the failed program that stands for a reply without one."""
        return Program("", Execution(failure=self.why_no("code"), error="The reply held no complete Python program."))


class Stage(dspy.Predict):
    """One prompt of a strategy: a `dspy.Predict` with a name.

    Args:
        name: What its calls are metered under, and what `stages.NAME` gives a model to.
        signature: A DSPy signature, whose docstring is the instructions and whose first input is `problem`.
        examples: Worked examples, each a mapping of the signature's fields.
        placement: Which message carries the instructions: `system`, `user` or `nowhere`.
        route: What it is shown of a problem's files: for `text` their content, for `code` their first rows and where
            a program finds them, or `both`.
    """

    def __init__(
        self,
        name: str,
        signature: type[dspy.Signature] | str,
        examples: Sequence[Mapping[str, str]] = (),
        placement: Placement = "system",
        route: Route = "both",
    ) -> None:
        super().__init__(signature)
        self.name = name
        self.placement = placement
        self.route = route
        self.demos = [dspy.Example(**example) for example in examples]

    def ask(self, problem: Problem, turns: Sequence[Turn] = (), options: Options = None, /, **inputs: str) -> Reply:
        """Makes one call with the problem, its images and files, and the signature's other `inputs`.

        An empty input is left out of the prompt. `turns` continue the conversation, as pairs of an earlier reply and
        what was said back. `options` are DSPy's for the call, such as `tools`. A prompt that does not fit raises DSPy's
        ContextWindowExceededError.
        """
        adapter = PlainAdapter(self.placement, problem.images, turns, bool(problem.files))
        config = {"config": options} if options else {}
        with dspy.context(adapter=adapter):
            prediction = self(problem=problem.prompt_for(self.route), **inputs, **config)
        response = adapter.response
        assert response is not None
        text, _ = reply_and_thinking(response)
        return Reply(problem, text, dict(prediction), response.finish_reason, response.message)

    def ask_for_verdict(self, problem: Problem, reminders: int, /, **inputs: str) -> Reply:
        """Works as `ask`, for a signature with a `verdict` field, and asks again if the decision in it is not plain.

        That takes at most `reminders` further calls. The decision that they give is put into the first reply.
        """
        review = self.ask(problem, **inputs)
        expected_form = self.signature.output_fields["verdict"].json_schema_extra["desc"]
        turns: list[Turn] = []
        latest = review
        while latest.verdict is None and len(turns) < reminders and not latest.overflowed:
            turns.append((latest.text, f"Now give only your verdict: {expected_form}."))
            latest = self.ask_if_it_fits(problem, turns, **inputs)
        review = replace(review, reminders=len(turns))
        if not turns or latest.verdict is None:
            return review
        decision = latest["verdict"] or latest.text
        return replace(review, text=f"{review.text}\n\n{latest.text}", fields={**review.fields, "verdict": decision})

    def ask_if_it_fits(
        self, problem: Problem, turns: Sequence[Turn] = (), options: Options = None, /, **inputs: str
    ) -> Reply:
        """Works as `ask`, but a prompt that does not fit gives an empty reply, whose `overflowed` is true."""
        try:
            return self.ask(problem, turns, options, **inputs)
        except ContextWindowExceededError:
            return Reply(problem, "", dict.fromkeys(self.signature.output_fields, ""), TOO_LONG)
