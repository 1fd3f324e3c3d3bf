"""The two methods that weigh code against text."""

import re

from ..problem import Problem, Solution
from ..sandbox import Sandbox
from ..stage import Stage
from ..steps import in_branch
from ..strategy import Background
from .prompted import Steered, with_code_metrics
from .signatures import EstimateThenSolve, InCode, InText, Summarize


class CodeTextSum(Steered):
    """`AllText` and `AllCode` answer independently, and a third call decides (arXiv 2410.03524)."""

    def __init__(self, sandbox: Sandbox | None = None, first_block: bool = False) -> None:
        super().__init__(sandbox, first_block)
        self.in_text = Stage("text", InText, placement="user", route="text")
        self.in_code = Stage("code", InCode, placement="user", route="code")
        self.summarize = Stage("summarize", Summarize, placement="user")

    def most_rounds(self) -> int:
        return 2

    def forward(self, problem: Problem) -> Solution:
        text_branch = Background(lambda: self.in_text.ask_if_it_fits(problem), "text")
        with text_branch, in_branch("code"):
            code_reply = self.in_code.ask_if_it_fits(problem)
            program = code_reply.run(self.sandbox, printed=True, first=self.first_block)
        text_reply = text_branch.result()

        summary = self.summarize.ask_if_it_fits(
            problem, text_reply=text_reply.text, code_reply=code_reply.text, code_outcome=program.execution.report()
        )
        solution = self.read(summary)
        if not summary.text:
            # With no word from the summariser, the program's result stands, and then the text's.
            if program.answer:
                solution = Solution(program.answer, program=program)
            elif text_answer := text_reply.solution().answer:
                solution = Solution(text_answer)

        solution = with_code_metrics(solution, [text_reply, code_reply, summary])
        # Only now, since a program that did not give the answer must not count as code used.
        solution.program = solution.program or program
        return solution.after([("first", program.answer)], "summary")


class SelfEstimate(Steered):
    """In one call, the model rates both code and text, and solves by the better (arXiv 2410.03524)."""

    def __init__(self, sandbox: Sandbox | None = None, first_block: bool = False) -> None:
        super().__init__(sandbox, first_block)
        self.answer = Stage("answer", EstimateThenSolve, placement="user")

    def most_rounds(self) -> int:
        return 1

    def forward(self, problem: Problem) -> Solution:
        reply = self.answer.ask(problem)
        solution = with_code_metrics(self.read(reply), [reply])
        return solution.with_metrics(_confidence_metrics(reply.text))


def _confidence_metrics(reply: str) -> dict[str, float]:
    """Returns the ratings from lines such as `Code score: 7.5`, and whether either is missing."""
    routes = ("code", "text")
    ratings = {}
    for route in routes:
        if match := re.search(rf"(?i){route} score[\s:*=]*(10|\d(?:\.\d+)?)(?!\d)", reply):
            ratings[f"confidence_in_{route}"] = float(match[1])
    return {**ratings, "confidence_unreadable": len(ratings) < len(routes)}
