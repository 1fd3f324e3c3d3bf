"""Our own strategy: text and a program check each other, and IIPC's loops run only when they disagree."""

from dataclasses import replace

from .agreement import agree
from .baselines.cot import CoT
from .baselines.pot import PoT
from .iipc.examples import SOLVED
from .iipc.iipc import conclude
from .iipc.refinement import Refinement
from .iipc.signatures import Merge
from .problem import Problem, Solution
from .programs.audit import audit
from .sandbox import Sandbox
from .stage import Stage
from .steps import in_branch
from .strategy import Background, Strategy


class Cascade(Strategy):
    """Runs `CoT` and `PoT`, and goes on with the loops and the merge of `IIPC` only if they disagree.

    It makes two calls if they agree and the program passes the audit, and otherwise at most
    `3 + validations * (corrections + 1)`. The arguments are those of `IIPC`.
    """

    version = 2

    def __init__(
        self, sandbox: Sandbox | None = None, validations: int = 2, corrections: int = 2, examples: bool = False
    ) -> None:
        super().__init__()
        self.in_text = CoT(examples)
        self.by_code = PoT(sandbox, examples)
        self.refinement = Refinement(self.by_code.sandbox, validations, corrections, memory=True, examples=examples)
        self.merge = Stage("merge", Merge, SOLVED if examples else ())

    def most_rounds(self) -> int:
        return 2 + self.refinement.most_rounds()

    def forward(self, problem: Problem) -> Solution:
        text_branch = Background(lambda: self.in_text.reason.ask_if_it_fits(problem), "text")
        with text_branch, in_branch("code"):
            code_reply = self.by_code.write.ask_if_it_fits(problem)
            program = self.by_code.run(code_reply)
        text_reply = text_branch.result()
        text_solution = text_reply.solution()

        agreed = agree(problem, text_solution.answer, program.answer)
        if agreed and not audit(program, problem):
            return replace(text_solution, program=program).with_metrics({"agreed": True, "escalated": False})

        propositions = ""  # IIPC's stage that lists them is skipped
        draft = self.refinement(problem=problem, propositions=propositions, program=program)
        merged = conclude(self.merge, self.by_code.sandbox, problem, propositions, draft, text_reply)
        return merged.with_metrics({"agreed": agreed, "escalated": True})
