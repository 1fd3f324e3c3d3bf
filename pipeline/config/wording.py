"""A digest of everything that a strategy may say to a model, for the fingerprint.

Any change to what goes into the digest, or to its order, starts users' runs afresh.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType

import dspy

from thinkrun.modules import Execution, Problem, Reply, Sandbox, adapter
from thinkrun.modules.files import showing
from thinkrun.modules.steps import stage_name

from ..engine.parts import part_of, uses_model
from ..storage import digest

_FIRST_ADAPTER_VERSION = 1
_LETTER = r"[^\W\d]"
# A letter and white space with at most punctuation between them, as in "Try again" or "Output: ", but not "answer".
_PROSE = re.compile(rf"{_LETTER}\W*\s|\s\W*{_LETTER}")


def prompts_digest(strategy: dspy.Module, more: Iterable[str], *, is_object: bool) -> str:
    """Returns a digest of the strategy's prompts, and of the versions of the code that sends and reads them.

    Args:
        more: Other prompts of the run, which are not the strategy's.
        is_object: Whether the strategy was given as an object, and not by a config file.
    """
    stage_digests = sorted(digest(_stage_wording(stage)) for stage in strategy.predictors())
    versions = [module.version for _, module in strategy.named_sub_modules() if hasattr(module, "version")]
    if not uses_model(strategy):
        # It reads no reply, so a new version of the adapter must not start its runs afresh.
        return digest([stage_digests, versions, _FIRST_ADAPTER_VERSION, *more])[:16]
    other_texts = sorted(set(_prose_in(_wording_outside_signatures(strategy, is_object))))
    return digest([stage_digests, versions, adapter.VERSION, other_texts, *more])[:16]


def file_wording_digest(strategy: dspy.Module) -> str:
    """Returns a digest of what decides how the strategy's stages are shown a question's files."""
    routes = [f"{stage_name(stage)}: {getattr(stage, 'route', 'both')}" for stage in strategy.predictors()]
    return digest(sorted({*routes, *_prose_in(showing.wording())}))[:16]


def _stage_wording(stage: dspy.Predict) -> list[object]:
    """Returns all that a stage puts in its request, apart from its inputs."""
    wording = [
        stage.signature.instructions,
        [(name, field.json_schema_extra["desc"]) for name, field in stage.signature.fields.items()],
        [dict(demo) for demo in stage.demos],
        stage.config,
        getattr(stage, "placement", "system"),
    ]
    if preamble := getattr(stage, "preamble", None):
        wording.append(preamble)
    return wording


def _wording_outside_signatures(strategy: dspy.Module, is_object: bool) -> Iterator[object]:
    """Yields the texts that may reach a model though no signature has them, and the functions that hold such texts."""
    yield from adapter.PlainAdapter().wording()
    yield vars(Problem)["question"].fget
    if part_of(strategy, Sandbox):
        yield Execution.report
        yield Reply.missing_program
    for _, module in strategy.named_sub_modules():
        yield from _declared_wording(module)
        is_users = not type(module).__module__.startswith(("thinkrun.", "dspy."))
        # An object has a digest of its own, and may be defined in a notebook, whose texts change with each cell.
        if is_users and not is_object:
            yield from _text_variables(module)


def _declared_wording(module: dspy.Module) -> Iterator[object]:
    """Yields what each of our classes that the module derives from lists in its own `wording` method."""
    for base in type(module).__mro__:
        if base.__module__.startswith("thinkrun.") and "wording" in vars(base):
            yield from vars(base)["wording"](module)


def _text_variables(module: dspy.Module) -> Iterator[str]:
    """Yields the texts among the attributes of a user's module, those of its class, and the globals of its file.

    The source is in the fingerprint already, but these may have been read from another file.
    """
    module_class = type(module)
    file_globals = getattr(sys.modules.get(module_class.__module__), "__dict__", {})
    variables = {**file_globals, **vars(module_class), **vars(module)}
    for name, value in variables.items():
        if isinstance(value, str) and not name.startswith("__"):
            yield value


def _prose_in(sources: Iterable[object]) -> Iterator[str]:
    """Yields the texts of more than one word among the sources, and among the constants of those that are functions.

    So code can be rearranged, and only its words count. A function's docstring does not.
    """
    for source in sources:
        if isinstance(source, FunctionType):
            for text in _prose_in(source.__code__.co_consts):
                if text != source.__doc__:
                    yield text
        elif isinstance(source, CodeType):
            yield from _prose_in(source.co_consts)
        elif isinstance(source, tuple):
            yield from _prose_in(source)
        elif isinstance(source, str) and _PROSE.search(source):
            yield source
