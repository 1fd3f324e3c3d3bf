"""The switch: one call rates the problem, and a rule turns the ratings into a route."""

import statistics
from collections.abc import Sequence

import dspy

from ..problem import Problem
from ..stage import Stage
from ..user_files import read_saved
from .criteria import CRITERIA
from .examples import rating_examples
from .fitted import EVEN, FittedSwitch
from .ratings import read_probabilities

RULES = ("last", "mean", "fitted", "always_code", "always_text")

# The names of two metrics.
UNREADABLE = "switch/unreadable"
OUT_OF_RANGE = "switch/rating_out_of_range"


class Rate(dspy.Signature):
    """You will later answer this problem, either by reasoning in prose or by copying its data into JSON and writing a
    Python function over that data. Do not start to solve it now. Judge only which route suits it.

    Give the probability, from 0 to 1, that each statement below is true of this problem. A high figure always
    favours a program. Programs go wrong more often than it seems beforehand, so lean low, and give a low figure to a
    statement that does not apply. Think in a few sentences at most, then end with one line for each statement,
    holding only its number and its probability, like `1: 0.35`."""

    problem: str = dspy.InputField()
    scores: str = dspy.OutputField()


class Switch(dspy.Module):
    """The part of `PIPS` that rates a problem in one call, and chooses between code and text.

    It chooses code when the rule's probability is above the threshold, and text if the ratings cannot be read.

    Args:
        rule: `last` takes the overall rating, as the paper's zero-shot rule does, and `mean` the mean of all. `fitted`
            is the default if there is a `path`, and else `last` is. `always_code` and `always_text` make no call.
        path: A file from `thinkrun calibrate`.
        criteria: `ten`, `twenty`, or statements of your own, with the overall one last.
        examples: Show the model two worked ratings.
        threshold: By default that of the fitted switch, else one half.
    """

    main_settings = ("criteria", "examples")

    def __init__(
        self,
        rule: str | None = None,
        path: str | None = None,
        criteria: str | Sequence[str] = "ten",
        examples: bool = False,
        threshold: float | None = None,
    ) -> None:
        super().__init__()
        self.rule = rule or ("fitted" if path else "last")
        self.criteria = _statements(criteria)
        self.fitted = read_saved(FittedSwitch, path, "calibrate") if path else None
        self.learned_from = self.fitted.seen() if self.fitted else frozenset()
        if threshold is not None:
            self.threshold = checked_threshold(threshold)
        elif self.fitted and self.rule == "fitted":
            self.threshold = self.fitted.threshold
        else:
            self.threshold = EVEN

        if self.rule not in RULES:
            raise ValueError(f"switch.rule takes {', '.join(RULES)}")
        if self.rule == "fitted" and not self.fitted:
            raise ValueError("switch.rule=fitted needs switch.path=FILE, which `thinkrun calibrate` makes")
        if self.fitted and self.fitted.criteria != self.criteria:
            raise ValueError(f"{path} was fitted on other criteria; set switch.criteria to those, or calibrate again")

        numbered_criteria = "\n".join(f"{number}. {text}" for number, text in enumerate(self.criteria, start=1))
        signature = Rate.with_instructions(f"{Rate.instructions}\n\n{numbered_criteria}")
        self.rate = Stage("switch", signature, rating_examples(len(self.criteria)) if examples else (), route="code")

    def forward(self, problem: Problem) -> tuple[bool, dict[str, float]]:
        """Returns whether to write a program, and the ratings behind that as metrics."""
        if self.rule.startswith("always"):
            return self.rule == "always_code", {}
        reply = self.rate.ask(problem)
        scores = None if reply.truncated else read_probabilities(reply.text, len(self.criteria))
        if scores is None:
            return False, {UNREADABLE: 1}
        out_of_range = [score for score in scores if not 0 <= score <= 1]
        if out_of_range:
            return False, {UNREADABLE: 1, OUT_OF_RANGE: out_of_range[0]}
        use_code = self._probability(problem, scores) > self.threshold
        ratings = {f"switch/score_{number:02}": score for number, score in enumerate(scores, start=1)}
        return use_code, {UNREADABLE: 0, **ratings}

    def _probability(self, problem: Problem, scores: Sequence[float]) -> float:
        """Returns the rule's probability that code is the better route."""
        if self.fitted and self.rule == "fitted":
            return self.fitted.for_question(problem.key).probability(scores)
        if self.rule == "mean":
            # Rounded, so that floating-point error cannot lift a mean over a threshold that it equals.
            return round(statistics.fmean(scores), 9)
        return scores[-1]


def checked_threshold(threshold: object) -> float:
    """Returns the threshold if it is a probability, and else raises ValueError."""
    if isinstance(threshold, bool) or not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise ValueError(f"switch.threshold takes a probability from 0 to 1, not {threshold!r}")
    return threshold


def _statements(criteria: str | Sequence[str]) -> list[str]:
    """Returns the statements to rate, given the name of one of our lists or a list of the user's own."""
    if isinstance(criteria, str) and criteria in CRITERIA:
        return list(CRITERIA[criteria])
    is_list_of_texts = isinstance(criteria, list | tuple) and all(isinstance(text, str) for text in criteria)
    if not is_list_of_texts or not criteria:
        raise ValueError("switch.criteria takes ten, twenty, or a list of statements")
    return list(criteria)
