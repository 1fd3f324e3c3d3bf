"""The two methods that weigh code against text."""

import re

from ..problem import Problem, Solution
from ..sandbox import Sandbox
from ..stage import Stage
from ..strategy import Background
from .prompted import Steered, code_use
from .signatures import EstimateThenSolve, InCode, InText, Summarize


class CodeTextSum(Steered):
    """`AllText` and `AllCode` answer independently, and a third call decides (arXiv 2410.03524)."""

    def __init__(self, sandbox: Sandbox | None = None, first_block: bool = False) -> None:
        super().__init__(sandbox, first_block)
        self.in_text = Stage("text", InText, placement="user")
        self.in_code = Stage("code", InCode, placement="user")
        self.summarize = Stage("summarize", Summarize, placement="user")

    def forward(self, problem: Problem) -> Solution:
        with Background(lambda: self.in_text.ask_if_it_fits(problem)) as text_branch:
            coded = self.in_code.ask_if_it_fits(problem)
            program = coded.run(self.sandbox, printed=True, first=self.first_block)
        written = text_branch.result()
        summary = self.summarize.ask_if_it_fits(
            problem, text_reply=written.text, code_reply=coded.text, code_outcome=program.execution.report()
        )
        solution = self.read(summary)
        # With no word from the summariser, the program's result stands, and then the text's.
        if not summary.text and (kept := program.answer or written.solution().answer):
            solution = Solution(kept, program=program if program.answer else None)
        solution = code_use(solution, [written, coded, summary])
        solution.program = solution.program or program
        return solution.after([("first", program.answer)], "summary")


class SelfEstimate(Steered):
    """In one call, the model rates both code and text, and solves by the better (arXiv 2410.03524)."""

    def __init__(self, sandbox: Sandbox | None = None, first_block: bool = False) -> None:
        super().__init__(sandbox, first_block)
        self.answer = Stage("answer", EstimateThenSolve, placement="user")

    def forward(self, problem: Problem) -> Solution:
        reply = self.answer.ask(problem)
        found = {
            route: re.search(rf"(?i){route} score[\s:*=]*(10|\d(?:\.\d+)?)(?!\d)", reply.text)
            for route in ("code", "text")
        }
        scores = {f"confidence_in_{route}": float(score[1]) for route, score in found.items() if score}
        return code_use(self.read(reply), [reply]).with_metrics({**scores, "confidence_unreadable": len(scores) < 2})
