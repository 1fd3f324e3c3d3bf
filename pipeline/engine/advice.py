"""What a user should be told when a score may be the harness's doing, and not the method's.

Each check takes a cell and its figures, and yields a sentence or two if it has something to say.
"""

from collections.abc import Iterator

from thinkrun.modules.pips.switch import OUT_OF_RANGE, UNREADABLE
from thinkrun.modules.stage import TOO_LONG

from ..records import Figures, calls_among
from ..store.journal import read_results
from .cell import Cell
from .parts import stages_of

_NOTABLE_SHARE = 0.05
_LARGE_SHARE = 0.2
_ENOUGH_TO_TELL = 3  # instances


def advice(cell: Cell, figures: Figures) -> list[str]:
    if cell.spec.origin:
        # No key of ours changes how another tool's replies were made.
        return [*_unsure_grades(cell, figures), *_unreadable_judge(cell, figures)]
    checks = (
        _truncated_replies,
        _unusable_replies,
        _unsure_grades,
        _unusable_ratings,
        _harmful_steps,
        _refusals,
        _short_context,
        _unused_tool,
        _learning_cut_short,
        _unreadable_judge,
        _uncounted_tokens,
    )
    return [line for check in checks for line in check(cell, figures)]


def _truncated_replies(cell: Cell, figures: Figures) -> Iterator[str]:
    if figures.truncated <= _NOTABLE_SHARE * figures.calls:
        return
    models = cell.stage_models
    stages = [stage for stage, used in figures.by_stage.items() if used.truncated]
    limits = sorted({f"{models.key_of(stage)}.max_tokens={models.of(stage).max_tokens}" for stage in stages})
    remedy = "Raise it, unless the model's context is what cut them." if figures.provisional else "Raise it."
    yield (
        f"{figures.truncated} of {figures.calls} replies were truncated at {' or '.join(limits)}, "
        f"which can lower the score. {remedy}"
    )


def _unusable_replies(cell: Cell, figures: Figures) -> Iterator[str]:
    failures = figures.failures
    counts = {
        "held no code": figures.without_code,
        "held no answer": failures.get("no_answer", 0) + failures.get("wrong_form", 0),
        "were empty": failures.get("empty_reply", 0),
    }
    if figures.n and sum(counts.values()) >= _LARGE_SHARE * figures.n:
        faults = " and ".join(f"on {count} of {figures.n} instances {name}" for name, count in counts.items() if count)
        yield f"The replies {faults}, so the score may show the prompt's form and not the method. {_ways_to_help(cell)}"


def _ways_to_help(cell: Cell) -> str:
    """Returns what the user might do about a model that does not keep to the form."""
    strategy = cell.settings.strategy
    remedies = []
    if not strategy.get("voter", strategy).get("examples", True):
        remedies.append("model.examples=true, which shows worked examples")
    uses_system = any(getattr(stage, "placement", "system") == "system" for stage in cell.strategy.predictors())
    if uses_system and cell.settings.model.instructions == "system" and not cell.settings.steps:
        remedies.append("model.instructions=user, which moves the instructions to the user's message")
    if not remedies:
        return "Read a few with `thinkrun show`."
    return f"Read a few with `thinkrun show`, and try {', or '.join(remedies)}."


def _unsure_grades(cell: Cell, figures: Figures) -> Iterator[str]:
    unsure = figures.unsure
    if not (unsure and unsure.n):
        return
    if "dataset.judge" in cell.spec.params:
        remedy = "The judge gave no readable decision on them"
    elif unsure.n >= _NOTABLE_SHARE * figures.n:
        remedy = "Add judge=MODEL to have them settled"
        if cell.spec.origin:
            remedy = "`thinkrun regrade judge=MODEL only=unsure` has them settled"
    else:
        return
    kinds = ", ".join(f"{kind} {count}" for kind, count in unsure.kinds.items())
    yield (
        f"The rules are unsure of {unsure.n} of {figures.n} grades ({kinds}), so the score could be from "
        f"{unsure.low:.3f} to {unsure.high:.3f}. {remedy}."
    )


def _unusable_ratings(cell: Cell, figures: Figures) -> Iterator[str]:
    share = figures.metrics.get(UNREADABLE, 0)
    example = _rating_out_of_range(cell) if OUT_OF_RANGE in figures.metrics else ""
    if share >= _NOTABLE_SHARE or example:
        yield (
            f"On {share:.1%} of the instances the switch's ratings could not be used, so they took the text route."
            f"{example} Read a few with `thinkrun show`."
        )


def _rating_out_of_range(cell: Cell) -> str:
    for result in read_results(cell.folder):
        if OUT_OF_RANGE in result.metrics:
            return f" Instance {result.id} was rated {result.metrics[OUT_OF_RANGE]:g}, outside 0 to 1."
    return ""


def _harmful_steps(cell: Cell, figures: Figures) -> Iterator[str]:
    for kind, gain in figures.gains.items():
        if gain <= -_LARGE_SHARE and figures.n >= _ENOUGH_TO_TELL:
            remedy = "Read a few with `thinkrun show`"
            if kind in stages_of(cell.strategy):
                remedy += f", or give it another model with stages.{kind}=MODEL"
            yield (
                f"The {kind.replace('_', ' ')} step replaced good answers with worse ones, which lowered the score by "
                f"{-gain:.3f}. {remedy}."
            )


def _refusals(cell: Cell, figures: Figures) -> Iterator[str]:
    refused = figures.failures.get("refused", 0)
    if not figures.n or refused < _NOTABLE_SHARE * figures.n:
        return
    calls = (call for result in read_results(cell.folder) for call in calls_among(result.steps))
    categories = sorted(set(filter(None, (call.get("refusal_category") for call in calls))))
    named = f" (as {', '.join(categories)})" if categories else ""
    yield f"The provider refused {refused} of {figures.n} instances{named}, which score 0. Check its content filter."


def _short_context(cell: Cell, figures: Figures) -> Iterator[str]:
    if not figures.provisional:
        return
    line = (
        f"On {figures.provisional} of {figures.n} instances the model's context was too short: "
        f"{figures.failures.get(TOO_LONG, 0)} score 0 as {TOO_LONG}, and the others keep what they had. With a longer "
        "context, the same command tries them again; a lower model.max_tokens also leaves more room."
    )
    if cell.settings.model.api == "ollama":
        line += " Ollama's is set with model.context."
    yield line


def _unused_tool(cell: Cell, figures: Figures) -> Iterator[str]:
    if figures.n >= _ENOUGH_TO_TELL and figures.metrics.get("tool_calls") == 0:
        yield (
            f"The tool was called on none of {figures.n} instances. If that is unlike this model, its server may be "
            "dropping tools or their calls: check its chat template and its tool parser."
        )


def _learning_cut_short(cell: Cell, figures: Figures) -> Iterator[str]:
    if figures.fit and figures.fit.cut_short:
        yield "Learning was cut short by the model's context. With a longer one, another seed learns afresh."


def _unreadable_judge(cell: Cell, figures: Figures) -> Iterator[str]:
    if share := figures.metrics.get("judge_unreadable"):
        yield f"The judge gave no readable decision on {share:.0%} of the answers, which keep their original score."


def _uncounted_tokens(cell: Cell, figures: Figures) -> Iterator[str]:
    if figures.tokens is None and not figures.charge:
        yield "The server did not count tokens, so the cost is unknown and `paid` is a worst case."
