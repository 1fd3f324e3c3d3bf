"""The six methods that differ only in their prompt, and in which message carries it."""

import re
from dataclasses import replace
from typing import ClassVar

import dspy

from ..adapter import Placement, Turn
from ..problem import Problem, Solution
from ..sandbox import Sandbox
from ..stage import Reply, Stage
from ..strategy import Strategy, check_budgets, check_flags
from . import signatures

_TERMINATION = re.compile(r"(?:\A\W*TERMINATE\b|\bTERMINATE\W*\Z)")
_CORRECTION = re.compile(
    r"(?<!\bno )(?<!\bany )(?<!\bnot )(?<!\bnothing )\b(?:actually|mistake|error|wrong|incorrect|correction|corrected"
    r"|instead|should (?:be|have)|mis(?:calculat|count|read)\w*|forgot|missed|overlooked|correct \w+ is)\b",
    re.IGNORECASE,
)
_APPROVAL = re.compile(
    r"\b(?:correct|right|fine|good|holds?|stands?|checked|checks out|verified|confirm\w*|confident"
    r"|no (?:\w+ )?(?:change|mistake|error|improvement)s?|nothing)\b",
    re.IGNORECASE,
)


def code_use(solution: Solution, replies: list[Reply]) -> Solution:
    """Add whether the answer came with a program, and the share of replies that hold one."""
    with_code = sum(reply.code(bare=False) is not None for reply in replies)
    return solution.with_metrics(
        {"used_code": solution.program is not None, "replies_with_code": with_code / len(replies)}
    )


class Steered(Strategy):
    """With `first_block`, a reply's first program is run, as in the paper's code, and not the one that it ends on."""

    version = 2

    def __init__(self, sandbox: Sandbox | None = None, first_block: bool = False) -> None:
        super().__init__()
        check_flags(first_block=first_block)
        self.sandbox, self.first_block = sandbox or Sandbox(), first_block

    def read(self, reply: Reply) -> Solution:
        return reply.by_code_or_text(self.sandbox, printed=True, first=self.first_block)


class Prompted(Steered):
    """One reply, whose program is run if it has one; then up to `turns` replies that refine it."""

    prompt: ClassVar[type[dspy.Signature]]
    placement: ClassVar[Placement] = "user"

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 0, first_block: bool = False) -> None:
        super().__init__(sandbox, first_block)
        check_budgets(turns=turns)
        self.turns = turns
        self.answer = Stage("answer", self.prompt, placement=self.placement)

    def forward(self, problem: Problem) -> Solution:
        replies = [self.answer.ask(problem)]
        best = latest = self.read(_unsigned(replies[0]))
        history: list[Turn] = []
        first = best.answer
        for _ in range(self.turns):
            # A program's output has not been seen yet, so a signal beside one does not count.
            if _TERMINATION.search(replies[-1].text) and not latest.program:
                break
            outcome = f"Your program was run.\n{latest.program.execution.report()}\n\n" if latest.program else ""
            history.append((replies[-1].text, outcome + signatures.FOLLOW_UP))
            if (reply := self.answer.ask_if_it_fits(problem, history)).overflowed:
                break
            replies.append(reply)
            latest = self._follow_up(reply)
            if latest.answer or (latest.program and not best.answer):
                best = latest
        return code_use(best.after([("first", first)], "later_turns") if history else best, replies)

    def _follow_up(self, signed: Reply) -> Solution:
        """A follow-up is often only a remark, whose last number is no answer."""
        reply = _unsigned(signed)
        if reply.code(bare=False) or (self.placement == "nowhere" and _solves_again(signed.text)):
            return self.read(reply)
        return reply.marked_solution()

    def wording(self) -> tuple[object, ...]:
        return signatures.FOLLOW_UP, Prompted.forward


def _solves_again(text: str) -> bool:
    """For a model that was never asked to mark its answer."""
    return bool(_CORRECTION.search(text) or not (_TERMINATION.search(text) or _APPROVAL.search(text)))


def _unsigned(reply: Reply) -> Reply:
    """Without the signal, which would otherwise be read as the closing sentence."""
    return replace(reply, text=re.sub(r"\s[*`]*TERMINATE\W*\Z", "", f" {reply.text}").strip())


class OnlyQuestion(Prompted):
    """Sends the question alone (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt, placement = signatures.Bare, "nowhere"


class AllText(Prompted):
    """Tells the model to answer in text (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.InText


class AllCode(Prompted):
    """Tells the model to answer by code (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt, asks_for_code = signatures.InCode, True


class AllCodeCoT(Prompted):
    """Tells the model to reason, then write code (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt, asks_for_code = signatures.ReasonThenCode, True


class AutoGenConcat(Prompted):
    """Puts agent instructions before the question (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.Agent


class AutoGenSystem(Prompted):
    """Has agent instructions as the system prompt (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt, placement = signatures.Agent, "system"
