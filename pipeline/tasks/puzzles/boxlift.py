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

_LIFT = re.compile(
    r"(?:\bbox\W{0,4}(\d{1,4})(?: \([^()]*\))?[^\d\n]{1,30}?"
    r"lifters?\W{0,6}(\d{1,4}(?:(?:[,+ ]|and|lifter){1,8}\d{1,4})*))"
    r"|(?:(?<=[(\[{,]) ?'?(\d{1,4})'?\s*[,:]\s*[\[({]\s*(\d{1,4}(?:,\s*\d{1,4})*),?\s*[\])}])",
    re.IGNORECASE,
)
_QUESTION = """Lift all the boxes in at most {budget} steps. In one step, each lifter works on at most one box, and \
several lifters may share a box. A box is lifted when the capacities of its lifters add up to its weight or more. An \
assignment that is too weak, or that reuses a lifter within its step, is skipped.

Weights of boxes 1 to {boxes}: {weights}
Capacities of lifters 1 to {lifters}: {capacities}"""


class BoxLiftChecker(PartialCreditChecker):
    def read(self, text: str) -> list[Step]:
        """Steps are told apart by their labels, else by the nesting of a list, else by lines."""
        plan = last_plan(text, _LIFT)
        steps: list[Step] = []
        end, labelled = 0, re.search(r"(?i)\bstep\b", plan)
        for lift in _LIFT.finditer(plan):
            between = plan[end : lift.start()]
            new_step = re.search(r"(?i)\bstep\b", between) if labelled else _leaves_a_step(between)
            if new_step or not steps:
                steps.append([])
            steps[-1].append((int(lift[1] or lift[3]), [int(n) for n in re.findall(r"\d+", lift[2] or lift[4])]))
            end = lift.end()
        return steps

    def write(self, plan: list[Step]) -> str:
        return "\n".join(f"Step {number}: {step}" for number, step in enumerate(plan, start=1))

    def check(self, plan: list[Step], state: Mapping[str, Any]) -> Grade:
        weights, capacities = dict(enumerate(state["weights"], 1)), dict(enumerate(state["capacities"], 1))
        lifted = set()
        for step in plan[: state["budget"]]:
            free = set(capacities)
            for box, lifters in step:
                team = set(lifters)
                if box in weights and team <= free and sum(capacities[lifter] for lifter in team) >= weights[box]:
                    lifted.add(box)
                    free -= team
        weight_share = sum(weights[box] for box in lifted) / sum(weights.values())
        return Grade(
            len(lifted) / len(weights), metrics={"solved": len(lifted) == len(weights), "weight_share": weight_share}
        )

    def unanswered(self, instance: Instance) -> Grade:
        return Grade(0.0, metrics={"solved": 0, "weight_share": 0})


def _leaves_a_step(between: str) -> bool:
    """Between two lifts of one step, at most the lift's own bracket closes. A step in a dict has no such bracket."""
    closing, opening = (len(re.findall(brackets, between)) for brackets in (r"[\])}]", r"[\[({]"))
    return (
        closing > 1
        or ("}" in between and "box" not in between.lower() and "'" not in between)
        or ("\n" in between and not (opening and "," in between))
    )


class Level(BaseModel, extra="forbid"):
    boxes: int = Field(ge=1, le=1000)
    lifters: int = Field(ge=1, le=1000)
    weights: tuple[PositiveInt, PositiveInt]
    capacities: tuple[PositiveInt, PositiveInt]

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if (
            self.weights[0] > min(self.weights[1], self.lifters * self.capacities[0])
            or self.capacities[0] > self.capacities[1]
        ):
            raise ValueError("ranges go from low to high, and the weakest team must lift the lightest box")
        return self


def _greedy(weights: list[int], capacities: list[int]) -> list[Step]:
    waiting, plan = sorted(range(1, len(weights) + 1), key=lambda box: -weights[box - 1]), []
    while waiting:
        free, step = list(range(1, len(capacities) + 1)), []
        for box in list(waiting):
            sizes = range(1, len(free) + 1)
            if size := next((n for n in sizes if sum(capacities[i - 1] for i in free[:n]) >= weights[box - 1]), 0):
                step.append((box, free[:size]))
                free = free[size:]
                waiting.remove(box)
        plan.append(step)
    return plan


@validate_call
def boxlift(levels: Annotated[list[Level], Field(min_length=1)], size: PositiveInt, data_seed: int) -> list[Instance]:
    """The budget of steps is that of a greedy plan. No box outweighs all the lifters together."""
    checker, instances = BoxLiftChecker(), []
    for index in range(size):
        draw, level = random.Random(f"boxlift {data_seed} {index}"), levels[index % len(levels)]
        capacities = [draw.randint(*level.capacities) for _ in range(level.lifters)]
        weights = [draw.randint(level.weights[0], min(level.weights[1], sum(capacities))) for _ in range(level.boxes)]
        plan = _greedy(weights, capacities)
        state = {"weights": weights, "capacities": capacities, "budget": len(plan)}
        problem = Problem(
            _QUESTION.format(boxes=level.boxes, lifters=level.lifters, **state),
            "a line for each step, listing (box, [lifters]) by number, such as Step 1: [(4, [1, 3]), (2, [2])]",
            state=state,
            find_plan=checker.find_plan,
        )
        instances.append(Instance(str(index), problem, checker.write(plan), {"level": f"{level.boxes} boxes"}))
    return instances
