"""BoxLift: assign lifters to boxes so that all are lifted within a number of steps."""

import random
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, PositiveInt, model_validator, validate_call

from thinkrun.modules import Problem

from ...grading.grade import Grade
from ...records import Instance
from .checker import PartialCreditChecker
from .reading import last_plan

Step = list[tuple[int, list[int]]]  # each box with its lifters, all numbered from 1

# One box with its lifters in words: "Box 4 (90 kg): lifters 1 and 3".
_LIFT_IN_WORDS = (
    r"\bbox\W{0,4}(?P<box>\d{1,4})(?: \([^()]*\))?[^\d\n]{1,30}?"
    r"lifters?\W{0,6}(?P<lifters>\d{1,4}(?:(?:[,+ ]|and|lifter){1,8}\d{1,4})*)"
)
# The same as Python data, after an opening bracket or a comma: (4, [1, 3]) or {'4': [1, 3]}.
_LIFT_AS_DATA = (
    r"(?<=[(\[{,]) ?'?(?P<data_box>\d{1,4})'?\s*[,:]\s*"
    r"[\[({]\s*(?P<data_lifters>\d{1,4}(?:,\s*\d{1,4})*),?\s*[\])}]"
)
_LIFT = re.compile(f"{_LIFT_IN_WORDS}|{_LIFT_AS_DATA}", re.IGNORECASE)
_STEP_LABEL = re.compile(r"\bstep\b", re.IGNORECASE)
_ANSWER_FORMAT = "a line for each step, listing (box, [lifters]) by number, such as Step 1: [(4, [1, 3]), (2, [2])]"
_QUESTION = """Lift all the boxes in at most {budget} steps. In one step, each lifter works on at most one box, and \
several lifters may share a box. A box is lifted when the capacities of its lifters add up to its weight or more. An \
assignment that is too weak, or that reuses a lifter within its step, is skipped.

Weights of boxes 1 to {boxes}: {weights}
Capacities of lifters 1 to {lifters}: {capacities}"""


class BoxLiftChecker(PartialCreditChecker):
    """Scores the share of boxes lifted within the budget. The metric `weight_share` is their share of the weight."""

    def read(self, text: str) -> list[Step]:
        """Returns the plan's steps. They are told apart by their labels, else by a list's nesting, else by lines."""
        plan = last_plan(text, _LIFT)
        has_labels = bool(_STEP_LABEL.search(plan))
        steps: list[Step] = []
        previous_end = 0
        for lift in _LIFT.finditer(plan):
            between = plan[previous_end : lift.start()]
            starts_a_step = bool(_STEP_LABEL.search(between)) if has_labels else _ends_a_step(between)
            if starts_a_step or not steps:
                steps.append([])
            box = int(lift["box"] or lift["data_box"])
            lifters = re.findall(r"\d+", lift["lifters"] or lift["data_lifters"])
            steps[-1].append((box, list(map(int, lifters))))
            previous_end = lift.end()
        return steps

    def write(self, plan: list[Step]) -> str:
        return "\n".join(f"Step {number}: {step}" for number, step in enumerate(plan, start=1))

    def check(self, plan: list[Step], state: Mapping[str, Any]) -> Grade:
        weights = dict(enumerate(state["weights"], start=1))
        capacities = dict(enumerate(state["capacities"], start=1))
        lifted = set()
        for step in plan[: state["budget"]]:
            free_lifters = set(capacities)
            for box, lifters in step:
                team = set(lifters)
                if box not in weights or not team <= free_lifters:
                    continue
                if sum(capacities[lifter] for lifter in team) >= weights[box]:
                    lifted.add(box)
                    free_lifters -= team
        weight_share = sum(weights[box] for box in lifted) / sum(weights.values())
        metrics = {"solved": len(lifted) == len(weights), "weight_share": weight_share}
        return Grade(len(lifted) / len(weights), metrics=metrics)

    def unanswered(self, instance: Instance) -> Grade:
        return Grade(0.0, metrics={"solved": 0, "weight_share": 0})


def _ends_a_step(between: str) -> bool:
    """Returns whether the text between two lifts of a plan without labels puts them in different steps."""
    # Between two lifts of one step, at most the lift's own bracket closes.
    if len(re.findall(r"[\])}]", between)) > 1:
        return True
    # In `{50: [0], 60: [1]}, {70: [0]}` a closing brace ends the step. If each lift is a dict of its own, as in
    # `{'box': 50, 'agents': [0]}`, it does not; the next lift's key then stands between the two.
    if "}" in between and "box" not in between.lower() and "'" not in between:
        return True
    continues_a_list = "," in between and re.search(r"[\[({]", between) is not None
    return "\n" in between and not continues_a_list


class Level(BaseModel, extra="forbid"):
    """The numbers of boxes and lifters, and the ranges that their weights and capacities are drawn from."""

    boxes: int = Field(ge=1, le=1000)
    lifters: int = Field(ge=1, le=1000)
    weights: tuple[PositiveInt, PositiveInt]
    capacities: tuple[PositiveInt, PositiveInt]

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        lightest, heaviest = self.weights
        weakest, strongest = self.capacities
        if lightest > heaviest or weakest > strongest or lightest > self.lifters * weakest:
            raise ValueError("ranges go from low to high, and the weakest team must lift the lightest box")
        return self


@validate_call
def boxlift(levels: Annotated[list[Level], Field(min_length=1)], size: PositiveInt, data_seed: int) -> list[Instance]:
    """Returns `size` seeded puzzles, which take the levels in turn.

    The budget of steps is that of a greedy plan. No box outweighs all the lifters together.
    """
    checker = BoxLiftChecker()
    instances = []
    for index in range(size):
        rng = random.Random(f"boxlift {data_seed} {index}")
        level = levels[index % len(levels)]
        capacities = [rng.randint(*level.capacities) for _ in range(level.lifters)]
        lightest, heaviest = level.weights
        heaviest = min(heaviest, sum(capacities))
        weights = [rng.randint(lightest, heaviest) for _ in range(level.boxes)]
        plan = _greedy_plan(weights, capacities)
        state = {"weights": weights, "capacities": capacities, "budget": len(plan)}
        question = _QUESTION.format(boxes=level.boxes, lifters=level.lifters, **state)
        problem = Problem(question, _ANSWER_FORMAT, state=state, find_plan=checker.find_plan)
        instances.append(Instance(str(index), problem, checker.write(plan), {"level": f"{level.boxes} boxes"}))
    return instances


def _greedy_plan(weights: list[int], capacities: list[int]) -> list[Step]:
    """Returns a plan whose every step goes through the boxes from the heaviest, giving each the next free lifters."""
    waiting_boxes = sorted(range(1, len(weights) + 1), key=lambda box: -weights[box - 1])
    plan = []
    while waiting_boxes:
        free_lifters = list(range(1, len(capacities) + 1))
        step = []
        for box in list(waiting_boxes):
            if team := _first_team(free_lifters, capacities, weights[box - 1]):
                step.append((box, team))
                free_lifters = free_lifters[len(team) :]
                waiting_boxes.remove(box)
        plan.append(step)
    return plan


def _first_team(lifters: list[int], capacities: list[int], weight: int) -> list[int]:
    """Returns as many of the first lifters as the weight needs, or none if all of them are too weak."""
    strength = 0
    for team_size, lifter in enumerate(lifters, start=1):
        strength += capacities[lifter - 1]
        if strength >= weight:
            return lifters[:team_size]
    return []
