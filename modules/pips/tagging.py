"""The paper's split of problems into algorithmic and not. It serves analysis only, and steers nothing."""

import re

import dspy

from ..problem import Problem
from ..stage import Stage
from .ratings import numbered_lines

_QUESTION_COUNT = 10
_YESES_NEEDED = 8
_YES_OR_NO = re.compile(r"\b(yes|no)\b")


class AskIfAlgorithmic(dspy.Signature):
    """Do not solve this problem. Answer these questions about it, each on its own line, like `1: yes` or `1: no`.

    1. Is it clear exactly what is given and what is asked?
    2. Is there one right answer, on which all careful solvers would agree?
    3. Could a fixed sequence of steps find the answer?
    4. Can its data be written down in a formal structure with nothing lost?
    5. Can it be solved with no knowledge beyond its text and standard rules?
    6. Can it be solved without judging tone, taste or intent?
    7. Is each step of the solution mechanical, needing no new insight?
    8. Would the same steps solve other problems of its kind?
    9. Could a program check a proposed answer?
    10. Would the steps end in a reasonable time on a computer?"""

    problem: str = dspy.InputField()
    answers: str = dspy.OutputField()


def is_algorithmic(problem: Problem) -> str:
    """Tags a problem in one call. Returns `yes`, `no`, or `unknown` if the reply cannot be read."""
    reply = Stage("tag", AskIfAlgorithmic, route="code").ask(problem)
    lines = numbered_lines(reply.text)
    answers = []
    for number in range(1, _QUESTION_COUNT + 1):
        # A line may repeat the question before it answers.
        after_question = lines.get(number, "").rpartition("?")[2]
        answer = _YES_OR_NO.search(after_question.lower())
        if not answer:
            return "unknown"
        answers.append(answer[1])
    return "yes" if answers.count("yes") >= _YESES_NEEDED else "no"
