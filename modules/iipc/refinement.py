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

_NOTE_CHARACTERS = 600


@dataclass
class Draft:
    """One problem's program as it is improved, with the reflection memory."""

    program: Program
    last_clean: Program | None = None
    mistakes: list[str] = field(default_factory=list)
    accepted: bool = False
    repairs: int = 0
    validations: int = 0
    unreadable_verdicts: int = 0

    def __post_init__(self) -> None:
        self.results = [("first", self.program.answer)]

    def replace(self, program: Program, kind: str) -> None:
        self.results.append((kind, program.answer))
        if not self.program.failure:
            self.last_clean = self.program
        self.program = program

    def remember(self, mistake: str) -> None:
        if note := " ".join(mistake.partition("```")[0].split())[:_NOTE_CHARACTERS]:
            self.mistakes.append(note)

    def final(self) -> tuple[Program, str]:
        """The program to answer from, and its outcome in words."""
        if self.program.failure and self.last_clean:
            caveat = "This version was not validated: a review found fault with it, and the rewrite failed to run."
            return self.last_clean, f"{self.last_clean.execution.report()}\n{caveat}"
        return self.program, self.program.execution.report()

    def metrics(self) -> dict[str, float]:
        return {
            "accepted": float(self.accepted),
            "repairs": self.repairs,
            "validations": self.validations,
            "unreadable_verdicts": self.unreadable_verdicts,
        }


class Refinement(dspy.Module):
    """At most `validations * (corrections + 1)` calls."""

    def __init__(self, sandbox: Sandbox, validations: int, corrections: int, memory: bool, examples: bool) -> None:
        super().__init__()
        check_budgets(validations=validations, corrections=corrections)
        self.sandbox, self.validations, self.corrections, self.memory = sandbox, validations, corrections, memory
        self.repair = Stage("repair", RepairProgram, REPAIRED if examples else ())
        self.validate = Stage("validate", ValidateProgram, VALIDATED if examples else ())

    def forward(self, problem: Problem, propositions: str, program: Program) -> Draft:
        draft = Draft(program)
        with suppress(ContextWindowExceededError):
            for _ in range(self.validations):
                calls_left = self.corrections
                while calls_left and draft.program.failure:
                    self._repair(problem, propositions, draft)
                    calls_left -= 1
                self._validate(problem, propositions, draft, reminders=min(1, calls_left))
                if draft.accepted:
                    break
        return draft

    def wording(self) -> tuple[object, ...]:
        return (Draft.final,)

    def _repair(self, problem: Problem, propositions: str, draft: Draft) -> None:
        reply = self.repair.ask(problem, propositions=propositions, **self._state(draft))
        draft.repairs += 1
        draft.remember(reply["mistake"])
        if reply.code():
            draft.replace(reply.run(self.sandbox), "crash_repair")

    def _validate(self, problem: Problem, propositions: str, draft: Draft, reminders: int) -> None:
        reply = self.validate.ask_for_verdict(problem, reminders, propositions=propositions, **self._state(draft))
        verdict = reply.verdict
        draft.validations += 1
        draft.unreadable_verdicts += verdict is None
        draft.accepted = bool(verdict) and not draft.program.failure
        if draft.accepted:
            return
        draft.remember(reply["mistake"] or (reply["review"] if verdict is False else ""))
        if code := _revision(reply, draft.program):
            draft.replace(Program(code, problem.result_of(self.sandbox.run(code))), "validation")

    def _state(self, draft: Draft) -> dict[str, str]:
        return {
            "current_program": fenced(draft.program.code),
            "outcome": draft.program.execution.report(),
            "earlier_mistakes": "\n".join(f"- {mistake}" for mistake in draft.mistakes) if self.memory else "",
        }


def _revision(reply: Reply, old: Program) -> str | None:
    """A review may quote the old program, so code outside the reply's own section must be new, and whole."""
    if code := find_code(reply["program"], truncated=reply.truncated):
        return code
    code = reply.code() or ""
    is_new = set(map(str.strip, code.split("\n"))) - {"", "...", *map(str.strip, old.code.split("\n"))}
    return code if is_new and is_whole(code) else None
