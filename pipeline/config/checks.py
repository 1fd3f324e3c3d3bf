"""Whether a dataset, a strategy, a grader and a model can work together."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import dspy

from thinkrun.modules import Problem
from thinkrun.modules import world as simulation
from thinkrun.modules.answers import equivalent
from thinkrun.modules.strategy import QUESTIONS, WORLDS

from ..engine.parts import takes
from ..errors import InputError
from ..grading import Grader
from ..grading.answers import AutoGrader, GoldGrader
from ..notices import warn
from ..tasks import Instance, World
from ..tasks.worlds.world import instances_of

_ESSAY_WORDS = 20


def checked_instances(loaded: Any) -> list[Instance]:
    loaded = instances_of(loaded) if isinstance(loaded, World) else loaded
    instances = list(loaded) if hasattr(loaded, "__iter__") else [loaded]
    for instance in instances:
        if not (isinstance(instance, Instance) and isinstance(instance.problem, Problem)) or not all(
            isinstance(text, str) for text in (instance.id, instance.gold, *instance.tags.values())
        ):
            raise InputError(
                "A dataset must give Instance objects whose id, gold and tags are text, as in "
                'Instance("q1", Problem("What is 2 + 2?"), "4").'
            )
    if repeated := [name for name, count in Counter(instance.id for instance in instances).items() if count > 1]:
        raise InputError(f'The dataset has the id "{repeated[0]}" more than once. Ids must be unique.')
    return instances


def warn_of_two_golds(instances: Sequence[Instance]) -> None:
    first: dict[tuple[str, str], Instance] = {}
    clashes = []
    for instance in instances:
        problem = instance.problem
        # A plan is scored by its checker, and its gold is only one of many.
        other = instance if problem.find_plan else first.setdefault((problem.key, problem.answer_format), instance)
        if other.gold != instance.gold and not equivalent(other.gold, instance.gold, problem.text):
            clashes.append((other, instance))
    if clashes:
        one, other = clashes[0]
        warn(
            f'Instances {one.id} and {other.id} have the same question, but the answers "{one.gold[:60]}" and '
            f'"{other.gold[:60]}"{f", and {len(clashes) - 1} more differ likewise" * (len(clashes) > 1)}. '
            "No reply can be right on both: correct the answer, or add what the question lacks."
        )


def check_suits(strategy: dspy.Module, labels: dict[str, str], world: simulation.World | None) -> None:
    name, dataset = labels["strategy"], labels["dataset"]
    if world and WORLDS not in takes(strategy):
        raise InputError(
            f"{name} answers questions, and {dataset} is a world. Use ipp, direct, cot, two_step_cot or greedy."
        )
    if not world and QUESTIONS not in takes(strategy):
        raise InputError(f"{name} plans in a world, and {dataset} has questions. Use dataset=grasp, or strategy=cot.")
    if (
        (needs := getattr(strategy, "needs", ""))
        and getattr(type(world), needs) == getattr(World, needs)
        and needs not in vars(world)
    ):
        raise InputError(f"{name} needs the world's `{needs}`, which {dataset} does not define. Choose another.")


def check_gradable(dataset: str, instances: Sequence[Instance], grader: Grader, reads_images: bool) -> None:
    for instance in instances:
        if objection := grader.objection(instance):
            raise InputError(
                f"Cannot grade instance {instance.id} of {dataset}: {objection}. Change it, or dataset.grader."
            )
        if instance.problem.images and not reads_images:
            raise InputError(
                f"{dataset} has images, and a local model reads only text. Serve it, and use model=endpoint."
            )
    if isinstance(grader, GoldGrader):
        _check_golds(dataset, instances, grader)


def _check_golds(dataset: str, instances: Sequence[Instance], grader: GoldGrader) -> None:
    """A user's own grader is not tried, since it may cost money, and its gold need not be an answer."""
    for instance in {instance.gold: instance for instance in reversed(instances)}.values():
        if not grader.grade(instance.gold, instance).score:
            raise InputError(
                f'Cannot grade instance {instance.id} of {dataset}: its own answer "{instance.gold[:60]}" would be '
                f"marked wrong. Change it or dataset.grader, or skip it with \"dataset.where.id='!{instance.id}'\"."
            )
    if not (essays := [instance for instance in instances if _is_essay(instance.gold)]):
        return
    fault = (
        f"{len(essays)} of the {len(instances)} answers of {dataset} are several sentences, as in instance "
        f"{essays[0].id}, and no reply is likely to match them. Say where the answer is, with dataset.columns.answer "
        "or dataset.extract."
    )
    if isinstance(grader, AutoGrader) and 2 * len(essays) > len(instances):
        raise InputError(f"{fault} To match them word for word, add dataset.grader=text.")
    warn(fault)


def _is_essay(gold: str) -> bool:
    return len(gold.split()) >= _ESSAY_WORDS and bool(re.search(r"[a-z\d$]{2}[.!?]\s+[A-Z]", gold))
