"""Checks that a dataset, a strategy, a grader and a model can work together."""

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
from ..engine.settings import JUDGE, Settings
from ..errors import InputError
from ..grading import Grader
from ..grading.answers import AutoGrader, GoldGrader
from ..notices import warn
from ..tasks import Instance, World
from ..tasks.worlds.world import instances_of

_MAX_GOLD_CHARACTERS = 60  # in a message
_MIN_ESSAY_WORDS = 20
# The end of one sentence and the start of the next, as in "is 12. So".
_SENTENCE_BREAK = re.compile(r"[a-z\d$]{2}[.!?]\s+[A-Z]")


def checked_instances(loaded: Any) -> list[Instance]:
    """Returns what a dataset's loader gave as a list of instances, which must be well formed and have unique ids."""
    if isinstance(loaded, World):
        loaded = instances_of(loaded)
    instances = list(loaded) if hasattr(loaded, "__iter__") else [loaded]
    if not all(map(_is_well_formed, instances)):
        raise InputError(
            "A dataset must give Instance objects whose id, gold and tags are text, as in "
            'Instance("q1", Problem("What is 2 + 2?"), "4").'
        )
    id_counts = Counter(instance.id for instance in instances)
    for instance_id, count in id_counts.items():
        if count > 1:
            raise InputError(f'The dataset has the id "{instance_id}" more than once. Ids must be unique.')
    return instances


def _is_well_formed(instance: object) -> bool:
    if not isinstance(instance, Instance) or not isinstance(instance.problem, Problem):
        return False
    return all(isinstance(text, str) for text in (instance.id, instance.gold, *instance.tags.values()))


def warn_of_conflicting_golds(instances: Sequence[Instance]) -> None:
    """Warns if instances that ask the same question have different gold answers."""
    conflicts = _conflicting_pairs(instances)
    if not conflicts:
        return
    first, second = conflicts[0]
    others = f", and {len(conflicts) - 1} more differ likewise" if len(conflicts) > 1 else ""
    warn(
        f"Instances {first.id} and {second.id} have the same question, but the answers {_quoted_gold(first)} and "
        f"{_quoted_gold(second)}{others}. "
        "No reply can be right on both: correct the answer, or add what the question lacks."
    )


def _conflicting_pairs(instances: Sequence[Instance]) -> list[tuple[Instance, Instance]]:
    """Pairs the first instance that asks a question with each later one that has another answer to it."""
    first_by_question: dict[tuple[str, str], Instance] = {}
    conflicts = []
    for instance in instances:
        problem = instance.problem
        if problem.find_plan:
            # A plan is scored by its checker, and its gold is only one of many.
            continue
        first = first_by_question.setdefault((problem.key, problem.answer_format), instance)
        if first.gold != instance.gold and not equivalent(first.gold, instance.gold, problem.text):
            conflicts.append((first, instance))
    return conflicts


def check_strategy_suits_dataset(strategy: dspy.Module, labels: dict[str, str], world: simulation.World | None) -> None:
    """Refuses a strategy that cannot work on the dataset. `world` is the dataset's, or None if it has questions."""
    name = labels["strategy"]
    dataset = labels["dataset"]
    if world and WORLDS not in takes(strategy):
        raise InputError(
            f"{name} answers questions, and {dataset} is a world. Use ipp, direct, cot, two_step_cot or greedy."
        )
    if not world and QUESTIONS not in takes(strategy):
        raise InputError(f"{name} plans in a world, and {dataset} has questions. Use dataset=grasp, or strategy=cot.")
    needed = getattr(strategy, "needs", "")
    if needed and not _defines(world, needed):
        raise InputError(f"{name} needs the world's `{needed}`, which {dataset} does not define. Choose another.")


def _defines(world: simulation.World | None, attribute: str) -> bool:
    """Returns whether the world, or its class, has its own value for an attribute, in place of that of World."""
    return getattr(type(world), attribute) != getattr(World, attribute) or attribute in vars(world)


def check_needs_no_scores(settings: Settings, strategy: str, *, learns: bool) -> None:
    """Refuses what cannot be done for questions that have no gold answers."""
    needing = {"race": settings.race, "judge": JUDGE in settings.stages, f"strategy={strategy}": learns}
    for name, is_given in needing.items():
        if is_given:
            raise InputError(f"{name} needs gold answers. Leave it out, or leave out dataset.columns.answer=false.")


def check_gradable(dataset: str, instances: Sequence[Instance], grader: Grader, reads_images: bool) -> None:
    """Refuses instances that the grader cannot grade, or that have images which the model cannot read."""
    for instance in instances:
        if objection := grader.objection(instance):
            raise InputError(
                f"Cannot grade instance {instance.id} of {dataset}: {objection}. Change it, or dataset.grader."
            )
        if instance.problem.images and not reads_images:
            raise InputError(
                f"{dataset} has images, and a local model reads only text. Serve it, and use model=endpoint."
            )
    # A user's own grader is not tried, since it may cost money, and its gold need not be an answer.
    if isinstance(grader, GoldGrader):
        _check_golds_are_right(dataset, instances, grader)
        _check_golds_are_short(dataset, instances, grader)


def _check_golds_are_right(dataset: str, instances: Sequence[Instance], grader: GoldGrader) -> None:
    """Refuses an instance whose own gold answer would be graded wrong. Each distinct gold is tried once."""
    first_by_gold = {instance.gold: instance for instance in reversed(instances)}
    for instance in first_by_gold.values():
        if not grader.grade(instance.gold, instance).score:
            raise InputError(
                f"Cannot grade instance {instance.id} of {dataset}: its own answer {_quoted_gold(instance)} would be "
                f"marked wrong. Change it or dataset.grader, or skip it with \"dataset.where.id='!{instance.id}'\"."
            )


def _check_golds_are_short(dataset: str, instances: Sequence[Instance], grader: GoldGrader) -> None:
    """Warns of gold answers that are several sentences. If most are, and no grader was chosen, it refuses them."""
    essays = [instance for instance in instances if _is_essay(instance.gold)]
    if not essays:
        return
    message = (
        f"{len(essays)} of the {len(instances)} answers of {dataset} are several sentences, as in instance "
        f"{essays[0].id}, and no reply is likely to match them. Say where the answer is, with dataset.columns.answer "
        "or dataset.extract."
    )
    are_most_essays = len(essays) > len(instances) / 2
    if are_most_essays and isinstance(grader, AutoGrader):
        raise InputError(f"{message} To match them word for word, add dataset.grader=text.")
    warn(message)


def _is_essay(gold: str) -> bool:
    return len(gold.split()) >= _MIN_ESSAY_WORDS and bool(_SENTENCE_BREAK.search(gold))


def _quoted_gold(instance: Instance) -> str:
    return f'"{instance.gold[:_MAX_GOLD_CHARACTERS]}"'
