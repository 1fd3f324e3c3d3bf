"""Everything that a strategy may say to a model, for the fingerprint."""

import re
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType

import dspy

from thinkrun.modules import Execution, Problem, Reply, Sandbox, adapter

from ..engine.parts import part_of, uses_model
from ..storage import digest

_PROSE = re.compile(r"[^\W\d]\W*\s|\s\W*[^\W\d]")


def prompts_digest(strategy: dspy.Module, more: Iterable[str], *, is_object: bool) -> str:
    stages = [
        [
            stage.signature.instructions,
            [(name, field.json_schema_extra["desc"]) for name, field in stage.signature.fields.items()],
            [dict(demo) for demo in stage.demos],
            stage.config,
            getattr(stage, "placement", "system"),
            *filter(None, [getattr(stage, "preamble", None)]),
        ]
        for stage in strategy.predictors()
    ]
    versions = [module.version for _, module in strategy.named_sub_modules() if hasattr(module, "version")]
    # What reads no reply keeps the adapter's first version.
    words = _prose(_outside_signatures(strategy, is_object))
    reading = [adapter.VERSION, sorted(set(words))] if uses_model(strategy) else [1]
    return digest([sorted(map(digest, stages)), versions, *reading, *more])[:16]


def _outside_signatures(strategy: dspy.Module, is_object: bool) -> Iterator[object]:
    """Our modules list theirs in `wording`: texts, and functions that hold some. A user's are searched."""
    yield from (*adapter.PlainAdapter().wording(), vars(Problem)["prompt"].fget)
    if part_of(strategy, Sandbox):
        yield from (Execution.report, Reply.missing_program)
    for _, module in strategy.named_sub_modules():
        for kind in type(module).__mro__:
            if kind.__module__.startswith("thinkrun.") and "wording" in vars(kind):
                yield from vars(kind)["wording"](module)
        # A live object has a digest of its own, and its module may be a notebook, whose texts change with each cell.
        if not (is_object or type(module).__module__.startswith(("thinkrun.", "dspy."))):
            # The source is in the fingerprint already, but these may have been read from a file.
            held = vars(sys.modules.get(type(module).__module__, object)) | vars(type(module)) | vars(module)
            yield from (text for name, text in held.items() if isinstance(text, str) and not name.startswith("__"))


def _prose(things: Iterable[object]) -> Iterator[str]:
    """The texts of more than one word. So code can be rearranged, and only its words count."""
    for thing in things:
        if isinstance(thing, FunctionType):
            yield from (text for text in _prose([thing.__code__]) if text != thing.__doc__)
        elif isinstance(thing, CodeType | tuple):
            yield from _prose(thing.co_consts if isinstance(thing, CodeType) else thing)
        elif isinstance(thing, str) and _PROSE.search(thing):
            yield thing
