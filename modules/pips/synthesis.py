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
    symbols: str
    program: Program

    def __str__(self) -> str:
        shown = [fenced(self.symbols, "json")] if self.symbols else []
        return "\n".join([*shown, fenced(self.program.code), self.program.execution.report()])


class Synthesis(dspy.Module):
    """At most `1 + 2 * k` calls. The answer is that of the last attempt that gave one, approved or not."""

    def __init__(self, sandbox: Sandbox, k: int, symbols: bool, examples: bool) -> None:
        super().__init__()
        check_budgets(k=k)
        self.sandbox, self.k, self.uses_symbols = sandbox, k, symbols
        shown = SYNTHESIZED if examples and symbols else ()
        self.generate = Stage("synthesize", Synthesize if symbols else SynthesizeWithoutSymbols, shown)
        self.critique = Stage("critique", Critique, shown)
        self.revise = Stage("revise", Revise)

    def forward(self, problem: Problem) -> Solution:
        first = self.generate.ask(problem)
        attempts = [self._run(first, *self._parts(first))]
        metrics = dict.fromkeys(("accepted", "vetoes", "unreadable_verdicts"), 0.0)
        with suppress(ContextWindowExceededError):
            self._improve(problem, attempts, metrics)
        final = next((attempt for attempt in reversed(attempts) if not attempt.program.failure), attempts[-1])
        metrics |= {
            "revisions": len(attempts) - 1,
            "revised_symbols": attempts[0].symbols != final.symbols,
            "revised_program": attempts[0].program.code != final.program.code,
        }
        drafts = _drafts(attempts[: attempts.index(final) + 1])
        return Solution(final.program.answer, final.program.failure, final.program, metrics, drafts)

    def wording(self) -> tuple[object, ...]:
        return Synthesis._improve, Synthesis._evaluate, Synthesis._run, audit, result_fault

    def _improve(self, problem: Problem, attempts: list[Attempt], metrics: dict[str, float]) -> None:
        """Add revisions to `attempts`, until one passes or repeats."""
        history: list[str] = []
        rounds_left = self.k
        while rounds_left:
            rounds_left -= 1
            last = attempts[-1]
            review = self.critique.ask_for_verdict(problem, min(1, rounds_left), attempt=str(last))
            rounds_left -= review.reminders
            if not (issues := self._evaluate(problem, last, review, metrics)):
                metrics["accepted"] = 1
                return
            history.append(f"### Attempt {len(attempts)}\n{last}\nIssues:\n{issues}")
            reply = self.revise.ask(problem, attempts="\n\n".join(history))
            symbols, code = self._parts(reply)
            revised = symbols or last.symbols, code or last.program.code
            if any(revised == (attempt.symbols, attempt.program.code) for attempt in attempts):
                return
            attempts.append(self._run(reply, *revised))

    def _evaluate(self, problem: Problem, attempt: Attempt, review: Reply, metrics: dict[str, float]) -> str:
        """The issues; empty if the critic passes the attempt and no check vetoes that."""
        vetoes = [f"- {finding.advice}" for finding in audit(attempt.program, problem)]
        verdict = review.verdict
        metrics["unreadable_verdicts"] += verdict is None
        metrics["vetoes"] += bool(verdict and vetoes)
        return "\n".join(vetoes if verdict else [*vetoes, review["issues"] or "The review was not conclusive."])

    def _parts(self, reply: Reply) -> tuple[str, str]:
        blocks = [block for block in fenced_blocks(reply.text) if block.closed and self.uses_symbols]
        symbols = [b.text for b in blocks if b.language == "json" or (not b.language and b.text.startswith("{"))]
        return symbols[-1] if symbols else "", reply.code("solve") or ""

    def _run(self, reply: Reply, symbols: str, code: str) -> Attempt:
        if not code:
            return Attempt(symbols, reply.missing_program())
        try:
            arguments = [read_symbols(symbols)] if self.uses_symbols else []
        except (ValueError, RecursionError) as error:
            execution = Execution(failure="bad_symbols", error=f"There is no valid JSON block of symbols: {error}")
        else:
            execution = reply.problem.result_of(self.sandbox.run(code, "solve", arguments))
        return Attempt(symbols, Program(code, execution, "solve"))


def _drafts(attempts: list[Attempt]) -> list[tuple[str, str | None]]:
    drafts = [("first", attempts[0].program.answer)]
    for old, new in itertools.pairwise(attempts):
        changed = ["symbols"] * (old.symbols != new.symbols) + ["program"] * (old.program.code != new.program.code)
        drafts.append(("new_" + "_and_".join(changed), new.program.answer))
    return drafts
