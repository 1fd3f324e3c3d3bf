"""What a strategy is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .sandbox import Execution
from .steps import Step


@dataclass(frozen=True)
class Problem:
    """A question. It never holds the gold answer.

    Attributes:
        text: The question as the model should see it.
        answer_format: The form that the answer should take, such as "an integer from 0 to 999".
        images: Pictures that go with the text, as data URIs.
        state: The same problem as JSON data, for tasks that have such a form.
    """

    text: str
    answer_format: str = ""
    images: tuple[str, ...] = ()
    state: Mapping[str, Any] | None = None

    @property
    def prompt(self) -> str:
        return f"{self.text}\n\nAnswer format: {self.answer_format}" if self.answer_format else self.text


@dataclass(frozen=True)
class Program:
    """A program and what came of running it."""

    code: str
    execution: Execution

    @property
    def failure(self) -> str | None:
        """Why it gave no result, if it gave none."""
        return self.execution.failure or ("no_result" if self.execution.value is None else None)


@dataclass
class Solution:
    """A strategy's one answer.

    Attributes:
        answer: The final answer as text; None if the method produced none.
        failure: Why there is no answer, such as `truncated` or `timeout`.
        program: The final program, if the method wrote one.
        metrics: Figures about this attempt. A run reports the mean of each.
        steps: Every model call and program. Calling a `Strategy` fills this in.
    """

    answer: str | None
    failure: str | None = None
    program: Program | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list, repr=False)

    @classmethod
    def from_program(cls, program: Program) -> "Solution":
        return cls(program.execution.value, program.failure, program)
