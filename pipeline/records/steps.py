"""The steps of an attempt as they are stored: the fields of a `Call` or a `ProgramRun` of `modules/steps.py`."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import GetPydanticSchema


class StoredCall(TypedDict):
    """One model call. The keys that are not required are absent from the journals of some releases."""

    kind: Literal["call"]
    stage: str
    started: float
    seconds: float
    messages: list[dict[str, Any]]
    reply: str
    thinking: str
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    truncated: bool
    cached: bool
    model: NotRequired[str | None]
    batched: NotRequired[bool]
    tool_calls: NotRequired[list[dict[str, Any]]]
    cached_tokens: NotRequired[int]
    cache_write_tokens: NotRequired[int]
    charge: NotRequired[dict[str, float] | None]
    refusal_category: NotRequired[str | None]
    cache_key: NotRequired[str | None]
    branch: NotRequired[list[str]]


class StoredProgram(TypedDict):
    """One program that ran in the sandbox."""

    kind: Literal["program"]
    started: float
    seconds: float
    code: str
    output: str
    value: str | None
    failure: str | None
    error: str | None
    branch: NotRequired[list[str]]


# Pydantic takes a step as a plain mapping, which is quick, and keeps any key that a later release adds.
StoredStep = Annotated[StoredCall | StoredProgram, GetPydanticSchema(lambda _, schema_of: schema_of(dict[str, Any]))]


def calls_among(steps: list[StoredStep]) -> list[StoredCall]:
    return [step for step in steps if step["kind"] == "call"]


def steps_to_show(steps: list[StoredStep]) -> list[StoredStep]:
    """Returns the steps, with each program once.

    One that only defines a function gives no result, and runs again to have it called. The first try is left out.
    """
    shown: list[StoredStep] = []
    latest_by_branch: dict[tuple[str, ...], StoredStep] = {}
    for step in steps:
        branch = tuple(step.get("branch", []))
        before = latest_by_branch.get(branch)
        if before and _is_first_try(before, step):
            shown.remove(before)
        latest_by_branch[branch] = step
        shown.append(step)
    return shown


def _is_first_try(step: StoredStep, following: StoredStep) -> bool:
    if step["kind"] != "program" or following["kind"] != "program":
        return False
    gave_nothing = step["value"] is None and not step["output"] and not step["failure"]
    return gave_nothing and step["code"] == following["code"]


def ending_of(call: StoredCall) -> str:
    """Returns a remark for the heading of a reply that the provider cut off, or refused under a named policy."""
    if category := call.get("refusal_category"):
        return f" (refused: {category})"
    return " (truncated)" if call["truncated"] else ""
