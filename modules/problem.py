"""What a strategy is given, and what it gives back."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .answers.closing import without_label
from .answers.extraction import find_answer, read_printed
from .answers.marks import last_enclosed, marked_in_line
from .answers.named_values import find_named_values
from .files.data_file import DataFile, read_files
from .files.showing import Route, files_text
from .sandbox import Execution
from .steps import Step
from .world import World


@dataclass(frozen=True)
class Problem:
    """A question. It never holds the gold answer.

    Attributes:
        text: The question as the model should see it.
        answer_format: The form that the answer should take, such as "an integer from 0 to 999".
        images: Pictures that go with the text, as data URIs.
        state: The same problem as JSON data, for tasks that have such a form.
        find_plan: For an answer that can run over many lines: finds it in any text, and writes it in one set form.
        world: The rules and simulator, if the answer is a list of actions in a world.
        files: Data files, which a program finds in its working folder under their base names. Give them as paths. Each
            is then read, and has a `name` and a `path`. One that cannot be used raises ValueError.
    """

    text: str
    answer_format: str = ""
    images: tuple[str, ...] = ()
    state: Mapping[str, Any] | None = None
    find_plan: Callable[[str], str | None] | None = field(default=None, compare=False, repr=False)
    world: World | None = field(default=None, compare=False, repr=False)
    files: tuple[DataFile, ...] = ()

    def __post_init__(self) -> None:
        if self.files:
            object.__setattr__(self, "files", read_files(self.files))

    @property
    def question(self) -> str:
        """The text, with the answer format if there is one."""
        return f"{self.text}\n\nAnswer format: {self.answer_format}" if self.answer_format else self.text

    @property
    def prompt(self) -> str:
        """The question as it is sent, below the content of any files."""
        return self.prompt_for("both")

    def prompt_for(self, route: Route) -> str:
        """Returns the prompt for a stage that reasons in `text`, writes `code`, or may do `both`."""
        if not self.files:
            return self.question
        return f"{files_text(self.files, route)}\n\n{self.question}"

    @property
    def identity(self) -> str:
        """What tells it from other questions: its words, its images and the contents of its files."""
        digests = [file.digest for file in sorted(self.files, key=lambda file: file.name)]
        return " ".join([*self.text.split(), *self.images, *digests])

    @property
    def key(self) -> str:
        """A hash that identifies the question in any dataset, so that those learned from can be left out."""
        return hashlib.sha256(self.identity.encode()).hexdigest()[:16]

    def answer_in(self, reply: str, *, truncated: bool = False) -> str | None:
        """Returns the final answer that a reply states, or None. In a `truncated` one it must be marked."""
        if self.find_plan:
            enclosed = last_enclosed(reply)[0]
            plan = self.find_plan(enclosed) if enclosed else None
            if not plan and not truncated:
                plan = self.find_plan(reply)
            if plan:
                return plan
        named_values = find_named_values(reply, self.answer_format)
        if named_values and not truncated:
            return named_values
        return find_answer(reply, question=self.text, answer_format=self.answer_format, truncated=truncated)

    def result_of(self, execution: Execution) -> Execution:
        """Returns the execution with a plan found in its result, or with the answer found in what it printed."""
        if execution.value is None:
            return execution
        is_printed = execution.value_type is None
        if self.find_plan:
            plan = self.find_plan(execution.whole_output if is_printed else execution.value)
            return replace(execution, value=plan or execution.value)
        # Of two values with one name the last counts, so the result comes after what was printed.
        if named_values := find_named_values(f"{execution.whole_output}\n{execution.value}", self.answer_format):
            return replace(execution, value=named_values)
        if not is_printed:
            return execution
        # Later prompts quote the value, so it loses only its label.
        value = marked_in_line(execution.value) or without_label(execution.value) or execution.value
        stated = read_printed(execution.whole_output or execution.value, question=self.text)
        return replace(execution, value=value, stated=stated.answer)


@dataclass(frozen=True)
class Program:
    """A program and what came of running it. `function` is the one that was asked for, if any."""

    code: str
    execution: Execution
    function: str | None = None

    @property
    def answer(self) -> str | None:
        """Its result as an answer. Printed words are read as a reply is."""
        return self.execution.stated or self.execution.value

    @property
    def failure(self) -> str | None:
        """Why it gave no result, if it gave none."""
        if self.execution.failure:
            return self.execution.failure
        return "no_result" if self.execution.value is None else None


@dataclass
class Solution:
    """A strategy's one answer.

    Attributes:
        answer: The final answer as text; None if the method produced none.
        failure: Why there is no answer, such as `truncated` or `timeout`.
        program: The final program, if the method wrote one.
        metrics: Figures about this attempt. A run reports the mean of each.
        drafts: The answers on the way, each with the kind of repair that led to it.
        steps: Every model call and program. Calling a `Strategy` fills this in.
    """

    answer: str | None
    failure: str | None = None
    program: Program | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    drafts: list[tuple[str, str | None]] = field(default_factory=list, repr=False)
    steps: list[Step] = field(default_factory=list, repr=False)

    @classmethod
    def from_program(cls, program: Program) -> "Solution":
        """Makes the solution whose answer is the program's result."""
        return cls(program.answer, program.failure, program)

    def after(self, drafts: list[tuple[str, str | None]], kind: str) -> "Solution":
        """Returns a copy whose `drafts` are these and then its own answer, as a repair of this `kind`."""
        return replace(self, drafts=[*drafts, (kind, self.answer)])

    def with_metrics(self, metrics: Mapping[str, float]) -> "Solution":
        """Returns a copy with these figures added."""
        return replace(self, metrics={**self.metrics, **metrics})


def as_solution(result: Any) -> Solution:
    """Returns a strategy's result as a `Solution`, whose answer is stripped text or None.

    A user's module may return a `dspy.Prediction` with an `answer`.
    """
    if not hasattr(result, "answer"):
        raise TypeError(f"The strategy returned a {type(result).__name__}; return a Solution.")
    solution = result if isinstance(result, Solution) else Solution(result.answer)
    if solution.answer is not None:
        solution.answer = str(solution.answer).strip() or None
    return solution


def world_and_state(problem: Problem) -> tuple[World, Mapping[str, Any]]:
    """Returns the world that a problem is set in, and its state. Raises ValueError for a plain question."""
    if problem.world is None or problem.state is None:
        raise ValueError("This strategy plans in a world, such as dataset=grasp, and cannot answer a question.")
    return problem.world, problem.state
