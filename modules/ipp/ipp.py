"""IPP: the model writes one policy for a whole task, and refines it on the instances where it does worst."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from ..problem import Problem, Solution, world_and_state
from ..programs.extraction import fenced
from ..sandbox import Sandbox
from ..stage import Stage
from ..steps import ProgramRun
from ..strategy import Learner, Score, check_budgets, check_flags
from ..world import visible
from .dialogue import Dialogue
from .policy import FUNCTION, PolicyRunner
from .signatures import ExtendPolicy, RefinePolicy, WritePolicy

_STARTS = ("direct", "pseudocode", "curriculum")


@dataclass(frozen=True)
class Trial:
    """A policy on one training problem, which `index` names by its place."""

    index: int
    score: float
    plan: str | None
    error: str | None


@dataclass(frozen=True)
class Version:
    code: str
    train_score: float
    failures: int
    worst: list[Trial]


class IPP(PolicyRunner, Learner):
    """Iterative Programmatic Planning (arXiv 2505.10749) writes one policy for a whole world, and refines it.

    It learns from the calibration split in at most `1 + refinements` calls, and one more for each further step of a
    curriculum. After that it makes no call.

    Args:
        start: How the first program is written: `direct`, `pseudocode` or `curriculum`.
        refinements: The most rounds. The first that does no better on the training problems is the last.
        worst: How many of the lowest-scoring instances each round is shown.
        timeout: Seconds for one problem, within the sandbox's own limit.
        total_timeout: Seconds of running, after which a pass leaves the other problems untried. None is no limit.
        two_turns: Get the first program as the paper does, which takes one call more. Else each call stands alone.
        show_plans: Show each round the plans, scores and errors, which the paper does not.
    """

    uses_model: ClassVar[bool] = True
    dialogue: Dialogue | None = None
    show_plans = True

    def __init__(
        self,
        sandbox: Sandbox | None = None,
        start: str = "direct",
        refinements: int = 5,
        worst: int = 3,
        timeout: float = 2,
        total_timeout: float | None = None,
        two_turns: bool = False,
        show_plans: bool = True,
    ) -> None:
        super().__init__(sandbox, timeout, total_timeout)
        check_budgets(refinements=refinements, worst=worst)
        check_flags(two_turns=two_turns, show_plans=show_plans)
        if start not in _STARTS:
            raise ValueError(f"start takes {', '.join(_STARTS)}")
        self.start, self.refinements, self.worst = start, refinements, worst
        self.needs = "" if start == "direct" else start
        # An object's attributes are its fingerprint, which the defaults must leave as it is.
        if not show_plans:
            self.show_plans = False
        if two_turns:
            self.dialogue = Dialogue(start, self.sandbox.timeout)
        else:
            self.write, self.extend = Stage("policy", WritePolicy), Stage("curriculum", ExtendPolicy)
        self.refine = Stage("refine", RefinePolicy)

    def fit(self, problems: Sequence[Problem], score: Score) -> dict[str, Any]:
        dialogue, sample = self.dialogue, problems[0]
        code, task = (
            (dialogue(sample), dialogue.task(sample)) if dialogue else (self._first_program(sample), _task(sample))
        )
        best_trials = self._try(code, problems, score)
        versions, best = [self._version(code, best_trials)], 0
        for _ in range(self.refinements):
            results = (_results if self.show_plans else _instances)(versions[best], problems)
            reply = self.refine.ask_if_it_fits(task, current_program=fenced(versions[best].code), results=results)
            if reply.overflowed:
                break
            code = reply.code(FUNCTION) or ""
            trials = self._try(code, problems, score)
            versions.append(self._version(code, trials))
            if not (code and _is_better(trials, best_trials)):
                break
            best, best_trials = len(versions) - 1, trials
        return {"best": best, "versions": [asdict(version) for version in versions]}

    def restore(self, learned: dict[str, Any]) -> None:
        self.code = learned["versions"][learned["best"]]["code"]

    def _first_program(self, sample: Problem) -> str:
        world = world_and_state(sample)[0]
        if self.start != "curriculum":
            pseudocode = world.pseudocode if self.start == "pseudocode" else ""
            return self.write.ask(_task(sample), pseudocode=pseudocode).code(FUNCTION) or ""
        code = self.write.ask(_task(sample, world.curriculum[0]), pseudocode="").code(FUNCTION) or ""
        for known, rule in enumerate(world.curriculum[1:], start=1):
            task = _task(sample, "\n".join(world.curriculum[:known]))
            code = self.extend.ask_if_it_fits(task, new_rule=rule, current_program=fenced(code)).code(FUNCTION) or code
        return code

    def wording(self) -> tuple[object, ...]:
        return _task, _results

    def _try(self, code: str, problems: Sequence[Problem], score: Score) -> list[Trial]:
        return [
            Trial(index, score(problem, solution.answer), solution.answer, _error(solution))
            for index, (problem, solution) in enumerate(zip(problems, self.run_on_all(code, problems), strict=True))
        ]

    def _version(self, code: str, trials: list[Trial]) -> Version:
        failed = [trial for trial in trials if trial.error]
        worst = sorted(trials, key=lambda trial: trial.score)[: self.worst]
        # Where scores can be negative, a crash is not among the lowest, yet it must be seen.
        if worst and failed and not any(trial.error for trial in worst):
            worst[-1] = failed[0]
        return Version(code, statistics.fmean(trial.score for trial in trials), len(failed), worst)


def _is_better(new: list[Trial], old: list[Trial]) -> bool:
    """Where scores can be negative, a crash at 0 would beat a plan. So here it counts as the lowest score seen."""
    lowest = min(trial.score for trial in (*new, *old))

    def merit(trials: list[Trial]) -> tuple[float, int]:
        mean = statistics.fmean(lowest if trial.error else trial.score for trial in trials)
        return mean, sum(not trial.error for trial in trials)

    return merit(new) > merit(old)


def _error(solution: Solution) -> str | None:
    return next((step.error for step in solution.steps if isinstance(step, ProgramRun)), None)


def _task(sample: Problem, rules: str = "") -> Problem:
    world, state = world_and_state(sample)
    arguments = visible(state)
    example = "\n".join(f"{name} = {value!r}" for name, value in json.loads(json.dumps(arguments)).items())
    # The list of actions would give away rules that a curriculum has yet to bring in.
    rules = rules or f"{world.rules}\nThe actions are: {', '.join(world.actions)}."
    interface = f"The function is `{FUNCTION}({', '.join(arguments)})`.\n{world.arguments}".strip()
    return Problem(f"{rules}\n\n{interface}\n\nThe arguments for one instance:\n{example}")


def _instances(version: Version, problems: Sequence[Problem]) -> str:
    cases = (world_and_state(problems[trial.index]) for trial in version.worst)
    return "\n\n".join(world.describe(state) for world, state in cases)


def _results(version: Version, problems: Sequence[Problem]) -> str:
    parts = [f"Mean score {version.train_score:.3f} on {len(problems)} instances, of which {version.failures} failed."]
    for trial in version.worst:
        world, state = world_and_state(problems[trial.index])
        outcome = f"It failed:\n{trial.error}" if trial.error else f"Plan: {trial.plan}"
        parts.append(f"### Score {trial.score:g}\n{world.describe(state)}\n{outcome}")
    return "\n\n".join(parts)
