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
    """How a policy did on one training problem. `index` is that problem's place among them."""

    index: int
    score: float
    plan: str | None
    error: str | None


@dataclass(frozen=True)
class Version:
    """One policy that the model wrote, as it is saved.

    Attributes:
        code: The program.
        train_score: Its mean score on the training problems.
        failures: On how many of them it failed to give a plan.
        worst: The trials that the next round of refinement is shown.
    """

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
    learns_in_batches = True
    dialogue: Dialogue | None = None
    show_plans = True
    main_settings = ("start", "worst")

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
        self.start = start
        self.refinements = refinements
        self.worst = worst
        self.needs = "" if start == "direct" else start
        # An object's attributes are its fingerprint, which the defaults must leave as it is.
        if not show_plans:
            self.show_plans = False
        if two_turns:
            self.dialogue = Dialogue(start, self.sandbox.timeout)
        else:
            self.write = Stage("policy", WritePolicy)
            self.extend = Stage("curriculum", ExtendPolicy)
        self.refine = Stage("refine", RefinePolicy)

    def fit(self, problems: Sequence[Problem], score: Score) -> dict[str, Any]:
        """Writes a policy, and refines it until a round does no better. Returns every version, and which is best."""
        code, task = self._first_policy(problems[0])
        best_trials = self._evaluate(code, problems, score)
        versions = [self._version(code, best_trials)]
        best_index = 0
        for _ in range(self.refinements):
            best = versions[best_index]
            feedback = _describe_results(best, problems) if self.show_plans else _describe_instances(best, problems)
            reply = self.refine.ask_if_it_fits(task, current_program=fenced(best.code), results=feedback)
            if reply.overflowed:
                break
            code = reply.code(FUNCTION) or ""
            trials = self._evaluate(code, problems, score)
            versions.append(self._version(code, trials))
            if not code or not _is_better(trials, best_trials):
                break
            best_index = len(versions) - 1
            best_trials = trials
        return {"best": best_index, "versions": [asdict(version) for version in versions]}

    def restore(self, learned: dict[str, Any]) -> None:
        self.code = learned["versions"][learned["best"]]["code"]

    def wording(self) -> tuple[object, ...]:
        """Returns the functions whose texts can reach a prompt, for the fingerprint."""
        return _task, _describe_results

    def _first_policy(self, sample: Problem) -> tuple[str, Problem]:
        """Returns the first program, which is empty if the model wrote none, and the task to refine it under."""
        if self.dialogue:
            return self.dialogue(sample), self.dialogue.task(sample)
        if self.start == "curriculum":
            return self._write_rule_by_rule(sample), _task(sample)
        world, _ = world_and_state(sample)
        pseudocode = world.pseudocode if self.start == "pseudocode" else ""
        task = _task(sample)
        return self.write.ask(task, pseudocode=pseudocode).code(FUNCTION) or "", task

    def _write_rule_by_rule(self, sample: Problem) -> str:
        """Writes a policy for the first step of the curriculum, and extends it for each further rule."""
        world, _ = world_and_state(sample)
        reply = self.write.ask(_task(sample, world.curriculum[0]), pseudocode="")
        code = reply.code(FUNCTION) or ""
        for step, rule in enumerate(world.curriculum[1:], start=1):
            task = _task(sample, "\n".join(world.curriculum[:step]))
            reply = self.extend.ask_if_it_fits(task, new_rule=rule, current_program=fenced(code))
            code = reply.code(FUNCTION) or code
        return code

    def _evaluate(self, code: str, problems: Sequence[Problem], score: Score) -> list[Trial]:
        """Runs a policy on every training problem, and scores its plans."""
        solutions = self.run_on_all(code, problems)
        trials = []
        for index, (problem, solution) in enumerate(zip(problems, solutions, strict=True)):
            trials.append(Trial(index, score(problem, solution.answer), solution.answer, _error(solution)))
        return trials

    def _version(self, code: str, trials: list[Trial]) -> Version:
        """Sums up a policy's trials, and picks the worst of them."""
        failed = [trial for trial in trials if trial.error]
        worst = sorted(trials, key=lambda trial: trial.score)[: self.worst]
        # Where scores can be negative, a crash is not among the lowest, yet it must be seen.
        if worst and failed and not any(trial.error for trial in worst):
            worst[-1] = failed[0]
        mean_score = statistics.fmean(trial.score for trial in trials)
        return Version(code, mean_score, len(failed), worst)


def _is_better(new: list[Trial], old: list[Trial]) -> bool:
    """Returns whether the new trials have the higher mean score, or the same with fewer failures.

    Where scores can be negative, a crash at 0 would beat a plan. So here it counts as the lowest score seen.
    """
    lowest = min(trial.score for trial in (*new, *old))

    def merit(trials: list[Trial]) -> tuple[float, int]:
        mean_score = statistics.fmean(lowest if trial.error else trial.score for trial in trials)
        successes = sum(not trial.error for trial in trials)
        return mean_score, successes

    return merit(new) > merit(old)


def _error(solution: Solution) -> str | None:
    """Returns the error of the policy's run. Only a run that failed is among a solution's steps."""
    for step in solution.steps:
        if isinstance(step, ProgramRun):
            return step.error
    return None


def _task(sample: Problem, rules: str = "") -> Problem:
    """Returns the task of writing a policy under these `rules`, which by default are all of the world's."""
    world, state = world_and_state(sample)
    arguments = visible(state)
    # The round trip through JSON shows the arguments as the policy will get them.
    received = json.loads(json.dumps(arguments))
    example = "\n".join(f"{name} = {value!r}" for name, value in received.items())
    if not rules:
        # Only here, since the list of actions would give away rules that a curriculum has yet to bring in.
        rules = f"{world.rules}\nThe actions are: {', '.join(world.actions)}."
    interface = f"The function is `{FUNCTION}({', '.join(arguments)})`.\n{world.arguments}".strip()
    return Problem(f"{rules}\n\n{interface}\n\nThe arguments for one instance:\n{example}")


def _describe_instances(version: Version, problems: Sequence[Problem]) -> str:
    """Returns the feedback that the paper gives: the instances on which a policy did worst, and nothing more."""
    descriptions = []
    for trial in version.worst:
        world, state = world_and_state(problems[trial.index])
        descriptions.append(world.describe(state))
    return "\n\n".join(descriptions)


def _describe_results(version: Version, problems: Sequence[Problem]) -> str:
    """Returns the fuller feedback: the mean score, and each of the worst instances with its plan or error."""
    parts = [f"Mean score {version.train_score:.3f} on {len(problems)} instances, of which {version.failures} failed."]
    for trial in version.worst:
        world, state = world_and_state(problems[trial.index])
        outcome = f"It failed:\n{trial.error}" if trial.error else f"Plan: {trial.plan}"
        parts.append(f"### Score {trial.score:g}\n{world.describe(state)}\n{outcome}")
    return "\n\n".join(parts)
