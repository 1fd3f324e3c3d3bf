"""The six methods that differ only in their prompt, and in which message carries it."""

import re
from dataclasses import replace
from typing import ClassVar

import dspy

from ..adapter import Placement, Turn
from ..files.showing import Route
from ..problem import Problem, Solution
from ..sandbox import Sandbox
from ..stage import Reply, Stage
from ..strategy import Strategy, check_budgets, check_flags
from . import signatures

# The word TERMINATE at the start or the end of a reply, by which a model says that its answer is final.
_TERMINATION = re.compile(r"(?:\A\W*TERMINATE\b|\bTERMINATE\W*\Z)")
_CLOSING_TERMINATE = re.compile(r"\s[*`]*TERMINATE\W*\Z")
# Words that take back an earlier answer, such as "actually" or "I miscounted", but not "no mistake".
_CORRECTION = re.compile(
    r"(?<!\bno )(?<!\bany )(?<!\bnot )(?<!\bnothing )\b(?:actually|mistake|error|wrong|incorrect|correction|corrected"
    r"|instead|should (?:be|have)|mis(?:calculat|count|read)\w*|forgot|missed|overlooked|correct \w+ is)\b",
    re.IGNORECASE,
)
# Words that stand by an earlier answer, such as "it checks out" or "no further changes".
_APPROVAL = re.compile(
    r"\b(?:correct|right|fine|good|holds?|stands?|checked|checks out|verified|confirm\w*|confident"
    r"|no (?:\w+ )?(?:change|mistake|error|improvement)s?|nothing)\b",
    re.IGNORECASE,
)


def with_code_metrics(solution: Solution, replies: list[Reply]) -> Solution:
    """Adds two metrics: whether the answer came with a program, and the share of replies that hold one."""
    replies_with_code = sum(reply.code(bare=False) is not None for reply in replies)
    return solution.with_metrics(
        {"used_code": solution.program is not None, "replies_with_code": replies_with_code / len(replies)}
    )


class Steered(Strategy):
    """The base of the methods in which a reply may answer by a program or in words.

    With `first_block`, a reply's first program is run, as in the paper's code, and not the one that it ends on.
    """

    version = 2

    def __init__(self, sandbox: Sandbox | None = None, first_block: bool = False) -> None:
        super().__init__()
        check_flags(first_block=first_block)
        self.sandbox = sandbox or Sandbox()
        self.first_block = first_block

    def read(self, reply: Reply) -> Solution:
        """Returns what the reply's program prints if it has one, else the answer that it states."""
        return reply.by_code_or_text(self.sandbox, printed=True, first=self.first_block)


class Prompted(Steered):
    """Asks once and runs the reply's program if it has one, and then asks up to `turns` times for a better answer.

    Subclasses set the `prompt`, its `placement` if that is not the user's message, and the `route` that it asks for.
    """

    prompt: ClassVar[type[dspy.Signature]]
    placement: ClassVar[Placement] = "user"
    route: ClassVar[Route] = "both"

    def __init__(self, sandbox: Sandbox | None = None, turns: int = 0, first_block: bool = False) -> None:
        super().__init__(sandbox, first_block)
        check_budgets(turns=turns)
        self.turns = turns
        self.answer = Stage("answer", self.prompt, placement=self.placement, route=self.route)

    def most_rounds(self) -> int:
        return 1 + self.turns

    def forward(self, problem: Problem) -> Solution:
        reply = self.answer.ask(problem)
        replies = [reply]
        first = self.read(_without_terminate(reply))
        latest = first
        best = first
        history: list[Turn] = []
        for _ in range(self.turns):
            # A program's output has not been seen yet, so TERMINATE beside one does not count.
            if _TERMINATION.search(reply.text) and not latest.program:
                break
            history.append((reply.text, _follow_up_request(latest)))
            reply = self.answer.ask_if_it_fits(problem, history)
            if reply.overflowed:
                break
            replies.append(reply)
            latest = self._read_follow_up(reply)
            if latest.answer or (latest.program and not best.answer):
                best = latest
        if history:
            best = best.after([("first", first.answer)], "later_turns")
        return with_code_metrics(best, replies)

    def _read_follow_up(self, reply: Reply) -> Solution:
        """Reads a later reply. It is often only a remark, whose last number is no answer, so one must be marked."""
        content = _without_terminate(reply)
        was_never_asked_to_mark = self.placement == "nowhere"
        if content.code(bare=False) or (was_never_asked_to_mark and _solves_again(reply.text)):
            return self.read(content)
        return content.marked_solution()

    def wording(self) -> tuple[object, ...]:
        """Returns the texts that can reach a prompt, and the functions that hold some, for the fingerprint."""
        return signatures.FOLLOW_UP, _follow_up_request


def _follow_up_request(latest: Solution) -> str:
    """Returns the message that asks for a better answer, after the outcome of the last program if there was one."""
    if not latest.program:
        return signatures.FOLLOW_UP
    return f"Your program was run.\n{latest.program.execution.report()}\n\n{signatures.FOLLOW_UP}"


def _solves_again(text: str) -> bool:
    """Returns whether a later reply gives a new solution: it corrects the old one, or at least does not stand by it."""
    if _CORRECTION.search(text):
        return True
    return not _TERMINATION.search(text) and not _APPROVAL.search(text)


def _without_terminate(reply: Reply) -> Reply:
    """Returns the reply without a closing TERMINATE, which would otherwise be read as its last sentence."""
    # The added space lets the pattern match a reply that is only that word.
    text = _CLOSING_TERMINATE.sub("", f" {reply.text}")
    return replace(reply, text=text.strip())


class OnlyQuestion(Prompted):
    """Sends the question alone (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.Bare
    placement = "nowhere"


class AllText(Prompted):
    """Tells the model to answer in text (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.InText
    route = "text"


class AllCode(Prompted):
    """Tells the model to answer by code (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.InCode
    route = "code"
    asks_for_code = True


class AllCodeCoT(Prompted):
    """Tells the model to reason, then write code (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.ReasonThenCode
    route = "code"
    asks_for_code = True


class AutoGenConcat(Prompted):
    """Puts agent instructions before the question (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.Agent


class AutoGenSystem(Prompted):
    """Has agent instructions as the system prompt (arXiv 2410.03524). Up to `turns` more calls refine the answer."""

    prompt = signatures.Agent
    placement = "system"
