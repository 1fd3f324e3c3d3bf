"""IIPC's two loops: repair a program that fails, and validate one that runs."""

from contextlib import suppress
from dataclasses import dataclass, field

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..problem import Problem, Program
from ..programs.extraction import fenced, find_code
from ..programs.syntax import is_whole
from ..sandbox import Sandbox
from ..stage import Reply, Stage
from ..strategy import check_budgets
from .examples import REPAIRED, VALIDATED
from .signatures import RepairProgram, ValidateProgram

_MAX_NOTE_CHARACTERS = 600


@dataclass
class Draft:
    """One problem's program as it is improved, with the reflection memory.

    Attributes:
        program: The current version.
        last_working: The latest earlier version that gave a result.
        mistakes: The reflection memory, which is a short note on each fault found so far.
        accepted: Whether a review accepted the current version.
        repairs: How many repairs were asked for.
        validations: How many reviews were made.
        unreadable_decisions: How many reviews gave no plain decision.
        answers: The answer of each version, with the kind of repair that led to it.
    """

    program: Program
    last_working: Program | None = None
    mistakes: list[str] = field(default_factory=list)
    accepted: bool = False
    repairs: int = 0
    validations: int = 0
    unreadable_decisions: int = 0

    def __post_init__(self) -> None:
        self.answers = [("first", self.program.answer)]

    def replace(self, program: Program, kind: str) -> None:
        """Makes `program` the current version, as a repair of this `kind`."""
        self.answers.append((kind, program.answer))
        if not self.program.failure:
            self.last_working = self.program
        self.program = program

    def remember(self, mistake: str) -> None:
        """Adds a mistake to the memory as one short line, without any code that follows it."""
        prose = mistake.partition("```")[0]
        note = " ".join(prose.split())[:_MAX_NOTE_CHARACTERS]
        if note:
            self.mistakes.append(note)

    def final(self) -> tuple[Program, str]:
        """Returns the program to answer from, and its outcome in words."""
        if self.program.failure and self.last_working:
            caveat = "This version was not validated: a review found fault with it, and the rewrite failed to run."
            return self.last_working, f"{self.last_working.execution.report()}\n{caveat}"
        return self.program, self.program.execution.report()

    def metrics(self) -> dict[str, float]:
        return {
            "accepted": float(self.accepted),
            "repairs": self.repairs,
            "validations": self.validations,
            "unreadable_verdicts": self.unreadable_decisions,
        }


class Refinement(dspy.Module):
    """Repairs and reviews a program until a review accepts it, in at most `validations * (corrections + 1)` calls."""

    def __init__(self, sandbox: Sandbox, validations: int, corrections: int, memory: bool, examples: bool) -> None:
        super().__init__()
        check_budgets(validations=validations, corrections=corrections)
        self.sandbox = sandbox
        self.validations = validations
        self.corrections = corrections
        self.memory = memory
        self.repair = Stage("repair", RepairProgram, REPAIRED if examples else (), route="code")
        self.validate = Stage("validate", ValidateProgram, VALIDATED if examples else (), route="code")

    def most_rounds(self) -> int:
        return self.validations * (self.corrections + 1)

    def forward(self, problem: Problem, propositions: str, program: Program) -> Draft:
        draft = Draft(program)
        # Once a prompt no longer fits, the draft stands as it is.
        with suppress(ContextWindowExceededError):
            for _ in range(self.validations):
                corrections_left = self.corrections
                while corrections_left and draft.program.failure:
                    self._repair(problem, propositions, draft)
                    corrections_left -= 1
                # An unused correction pays for asking the reviewer again for its decision.
                self._validate(problem, propositions, draft, reminders=min(1, corrections_left))
                if draft.accepted:
                    break
        return draft

    def wording(self) -> tuple[object, ...]:
        """Returns the functions whose texts can reach a prompt, for the fingerprint."""
        return (Draft.final,)

    def _repair(self, problem: Problem, propositions: str, draft: Draft) -> None:
        """Asks for a failing program to be mended, and runs the new version if the reply has one."""
        reply = self.repair.ask(problem, propositions=propositions, **self._draft_inputs(draft))
        draft.repairs += 1
        draft.remember(reply["mistake"])
        if reply.code():
            draft.replace(reply.run(self.sandbox), "crash_repair")

    def _validate(self, problem: Problem, propositions: str, draft: Draft, reminders: int) -> None:
        """Asks for a review. Unless that accepts a working program, it notes the mistake and runs any revision."""
        reply = self.validate.ask_for_verdict(
            problem, reminders, propositions=propositions, **self._draft_inputs(draft)
        )
        decision = reply.verdict
        draft.validations += 1
        if decision is None:
            draft.unreadable_decisions += 1
        draft.accepted = bool(decision) and not draft.program.failure
        if draft.accepted:
            return

        if reply["mistake"]:
            draft.remember(reply["mistake"])
        elif decision is False:
            draft.remember(reply["review"])
        if code := _revised_code(reply, draft.program):
            execution = problem.result_of(self.sandbox.run(code))
            draft.replace(Program(code, execution), "validation")

    def _draft_inputs(self, draft: Draft) -> dict[str, str]:
        """Returns what both stages are shown of the draft."""
        mistakes = draft.mistakes if self.memory else []
        return {
            "current_program": fenced(draft.program.code),
            "outcome": draft.program.execution.report(),
            "earlier_mistakes": "\n".join(f"- {mistake}" for mistake in mistakes),
        }


def _revised_code(review: Reply, old: Program) -> str | None:
    """Returns the new program in a review, if it has one.

    A review may quote the old program, so code outside its `program` section must be new, and whole.
    """
    if code := find_code(review["program"], truncated=review.truncated):
        return code
    code = review.code() or ""
    new_lines = _stripped_lines(code) - _stripped_lines(old.code) - {"", "..."}
    return code if new_lines and is_whole(code) else None


def _stripped_lines(code: str) -> set[str]:
    return {line.strip() for line in code.split("\n")}
