"""PIPS's loop: write symbols and a program, evaluate them, and revise."""

import itertools
from contextlib import suppress
from dataclasses import dataclass

import dspy
from dspy.utils.exceptions import ContextWindowExceededError

from ..problem import Problem, Program, Solution
from ..programs.audit import audit, result_fault
from ..programs.extraction import fenced, fenced_blocks
from ..sandbox import Execution, Sandbox
from ..stage import Reply, Stage
from ..strategy import check_budgets
from .examples import SYNTHESIZED
from .signatures import Critique, Revise, Synthesize, SynthesizeWithoutSymbols
from .symbols import read_symbols


@dataclass(frozen=True)
class Attempt:
    """The symbols, as the JSON text that the model wrote, and the program that was run on them."""

    symbols: str
    program: Program

    def __str__(self) -> str:
        """Returns the attempt as the critic and the reviser are shown it."""
        parts = []
        if self.symbols:
            parts.append(fenced(self.symbols, "json"))
        parts.append(fenced(self.program.code))
        parts.append(self.program.execution.report())
        return "\n".join(parts)


class Synthesis(dspy.Module):
    """Writes symbols and a program, and revises them under critique, in at most `1 + 2 * k` calls.

    The answer is that of the last attempt that gave one, approved or not.
    """

    def __init__(self, sandbox: Sandbox, k: int, symbols: bool, examples: bool) -> None:
        super().__init__()
        check_budgets(k=k)
        self.sandbox = sandbox
        self.k = k
        self.uses_symbols = symbols
        demos = SYNTHESIZED if examples and symbols else ()
        self.generate = Stage("synthesize", Synthesize if symbols else SynthesizeWithoutSymbols, demos, route="code")
        self.critique = Stage("critique", Critique, demos, route="code")
        self.revise = Stage("revise", Revise, route="code")

    def forward(self, problem: Problem) -> Solution:
        reply = self.generate.ask(problem)
        symbols, code = self._symbols_and_code(reply)
        first = self._run(reply, symbols, code)

        attempts = [first]
        metrics = {"accepted": 0.0, "vetoes": 0.0, "unreadable_verdicts": 0.0}
        # Once the history no longer fits in a prompt, the attempts so far stand.
        with suppress(ContextWindowExceededError):
            self._improve(problem, attempts, metrics)

        final = _last_working(attempts)
        metrics |= {
            "revisions": len(attempts) - 1,
            "revised_symbols": first.symbols != final.symbols,
            "revised_program": first.program.code != final.program.code,
        }
        drafts = _drafts(attempts[: attempts.index(final) + 1])
        return Solution(final.program.answer, final.program.failure, final.program, metrics, drafts)

    def wording(self) -> tuple[object, ...]:
        """Returns the functions whose texts can reach a prompt, for the fingerprint."""
        return Synthesis._improve, Synthesis._issues, Synthesis._run, audit, result_fault

    def _improve(self, problem: Problem, attempts: list[Attempt], metrics: dict[str, float]) -> None:
        """Adds revisions to `attempts`, until one passes, one repeats an earlier one, or the rounds run out."""
        history: list[str] = []
        rounds_left = self.k
        while rounds_left:
            rounds_left -= 1
            last = attempts[-1]
            # Asking the critic again for its decision costs a round.
            review = self.critique.ask_for_verdict(problem, min(1, rounds_left), attempt=str(last))
            rounds_left -= review.reminders
            issues = self._issues(problem, last, review, metrics)
            if not issues:
                metrics["accepted"] = 1
                return

            history.append(f"### Attempt {len(attempts)}\n{last}\nIssues:\n{issues}")
            reply = self.revise.ask(problem, attempts="\n\n".join(history))
            new_symbols, new_code = self._symbols_and_code(reply)
            symbols = new_symbols or last.symbols
            code = new_code or last.program.code
            if any(attempt.symbols == symbols and attempt.program.code == code for attempt in attempts):
                return
            attempts.append(self._run(reply, symbols, code))

    def _issues(self, problem: Problem, attempt: Attempt, review: Reply, metrics: dict[str, float]) -> str:
        """Returns what is wrong with an attempt, which is nothing if the critic passes it and the audit finds no fault.

        It counts in `metrics` each pass that the audit vetoes, and each review without a plain decision.
        """
        issues = [f"- {finding.advice}" for finding in audit(attempt.program, problem)]
        decision = review.verdict
        if decision is None:
            metrics["unreadable_verdicts"] += 1
        if not decision:
            issues.append(review["issues"] or "The review was not conclusive.")
        elif issues:
            metrics["vetoes"] += 1
        return "\n".join(issues)

    def _symbols_and_code(self, reply: Reply) -> tuple[str, str]:
        """Returns the reply's symbols and its program. Either is empty if the reply has none."""
        symbols = _last_json_block(reply.text) if self.uses_symbols else ""
        return symbols, reply.code("solve") or ""

    def _run(self, reply: Reply, symbols: str, code: str) -> Attempt:
        """Calls the program's `solve` on the symbols. A missing program or unreadable symbols fail the attempt."""
        if not code:
            return Attempt(symbols, reply.missing_program())
        try:
            arguments = [read_symbols(symbols)] if self.uses_symbols else []
        except (ValueError, RecursionError) as error:
            execution = Execution(failure="bad_symbols", error=f"There is no valid JSON block of symbols: {error}")
        else:
            execution = reply.problem.result_of(self.sandbox.run(code, "solve", arguments))
        return Attempt(symbols, Program(code, execution, "solve"))


def _last_json_block(reply: str) -> str:
    """Returns the last closed block that is marked as JSON, or is unmarked and opens like an object."""
    for block in reversed(fenced_blocks(reply)):
        is_json = block.language == "json" or (not block.language and block.text.startswith("{"))
        if block.closed and is_json:
            return block.text
    return ""


def _last_working(attempts: list[Attempt]) -> Attempt:
    """Returns the last attempt that gave a result, or the last of all if none did."""
    for attempt in reversed(attempts):
        if not attempt.program.failure:
            return attempt
    return attempts[-1]


def _drafts(attempts: list[Attempt]) -> list[tuple[str, str | None]]:
    """Returns each attempt's answer with what changed to reach it, such as `new_symbols_and_program`."""
    drafts = [("first", attempts[0].program.answer)]
    for old, new in itertools.pairwise(attempts):
        changed = []
        if old.symbols != new.symbols:
            changed.append("symbols")
        if old.program.code != new.program.code:
            changed.append("program")
        drafts.append(("new_" + "_and_".join(changed), new.program.answer))
    return drafts
