"""What a user should be told when a score may be the harness's doing, and not the method's."""

from collections.abc import Iterator

from thinkrun.modules.pips.switch import OUT_OF_RANGE, UNREADABLE
from thinkrun.modules.stage import TOO_LONG

from ..records import Summary
from ..store.journal import whole_results
from .cell import Cell
from .parts import stages_of

_NOTABLE_SHARE = 0.05
_LARGE_SHARE = 0.2
_ENOUGH_TO_TELL = 3
_NO_ANSWER = ("no_answer", "wrong_form")


def advice(cell: Cell, summary: Summary) -> Iterator[str]:
    n, failures = summary.n, summary.failures
    if summary.truncated > _NOTABLE_SHARE * summary.calls:
        cut = [stage for stage, used in summary.by_stage.items() if used.truncated]
        limits = {
            f"{cell.stage_models.key_of(stage)}.max_tokens={cell.stage_models.of(stage).max_tokens}" for stage in cut
        }
        yield (
            f"{summary.truncated} of {summary.calls} replies were truncated at "
            f"{' or '.join(sorted(limits))}, which can lower the score. Raise it"
            + (", unless the model's context is what cut them." if summary.provisional else ".")
        )
    unusable = {"held no code": summary.without_code, "held no answer": sum(failures.get(k, 0) for k in _NO_ANSWER)}
    unusable["were empty"] = failures.get("empty_reply", 0)
    if n and sum(unusable.values()) >= _LARGE_SHARE * n:
        found = " and ".join(f"on {count} of {n} instances {fault}" for fault, count in unusable.items() if count)
        yield f"The replies {found}, so the score may show the prompt's form and not the method. {_remedy(cell)}"
    yield from _of_unsure_verdicts(summary)
    yield from _of_ratings(cell, summary)
    yield from _of_harmful_steps(cell, summary)
    if n and (refused := failures.get("refused", 0)) >= _NOTABLE_SHARE * n:
        yield (
            f"The provider refused {refused} of {n} instances{_refusal_categories(cell)}, which score 0. "
            "Check its content filter."
        )
    if cut_short := summary.provisional:
        yield (
            f"On {cut_short} of {n} instances the model's context was too short: {failures.get(TOO_LONG, 0)} score 0 "
            f"as {TOO_LONG}, and the others keep what they had. With a longer context, the same command tries them "
            "again; a lower model.max_tokens also leaves more room."
            + " Ollama's is set with model.context."
            * (cell.settings.model.api == "ollama")
        )
    if n >= _ENOUGH_TO_TELL and summary.metrics.get("tool_calls") == 0:
        yield (
            f"The tool was called on none of {n} instances. If that is unlike this model, its server may be dropping "
            "tools or their calls: check its chat template and its tool parser."
        )
    if summary.fit and summary.fit.cut_short:
        yield "Learning was cut short by the model's context. With a longer one, another seed learns afresh."
    if share := summary.metrics.get("judge_unreadable"):
        yield f"The judge gave no readable verdict on {share:.0%} of the answers, which keep their original score."
    if summary.tokens is None and not summary.charge:
        yield "The server did not count tokens, so the cost is unknown and `paid` is a worst case."


def _refusal_categories(cell: Cell) -> str:
    steps = (step for result in whole_results(cell.folder) for step in result.steps)
    categories = sorted({step["refusal_category"] for step in steps if step.get("refusal_category")})
    return f" (as {', '.join(categories)})" if categories else ""


def _of_unsure_verdicts(summary: Summary) -> Iterator[str]:
    unsure, has_judge = summary.unsure, "dataset.judge" in summary.params
    if unsure and unsure.n and (has_judge or unsure.n >= _NOTABLE_SHARE * summary.n):
        kinds = ", ".join(f"{kind} {count}" for kind, count in unsure.kinds.items())
        remedy = "The judge gave no readable verdict on them" if has_judge else "Add judge=MODEL to have them settled"
        yield (
            f"The rules are unsure of {unsure.n} of {summary.n} verdicts ({kinds}), so the score could be from "
            f"{unsure.low:.3f} to {unsure.high:.3f}. {remedy}."
        )


def _of_ratings(cell: Cell, summary: Summary) -> Iterator[str]:
    share, stray = summary.metrics.get(UNREADABLE, 0), None
    if OUT_OF_RANGE in summary.metrics:
        stray = next((one for one in whole_results(cell.folder) if OUT_OF_RANGE in one.metrics), None)
    if share >= _NOTABLE_SHARE or stray:
        named = f" Instance {stray.id} was rated {stray.metrics[OUT_OF_RANGE]:g}, outside 0 to 1." if stray else ""
        yield (
            f"On {share:.1%} of the instances the switch's ratings could not be used, so they took the text route."
            f"{named} Read a few with `thinkrun show`."
        )


def _of_harmful_steps(cell: Cell, summary: Summary) -> Iterator[str]:
    for kind, gain in summary.gains.items():
        if gain <= -_LARGE_SHARE and summary.n >= _ENOUGH_TO_TELL:
            other_model = f", or give it another model with stages.{kind}=MODEL" * (kind in stages_of(cell.strategy))
            yield (
                f"The {kind.replace('_', ' ')} step replaced good answers with worse ones, which lowered the score by "
                f"{-gain:.3f}. Read a few with `thinkrun show`{other_model}."
            )


def _remedy(cell: Cell) -> str:
    strategy, model = cell.settings.strategy, cell.settings.model
    remedies = []
    if not strategy.get("voter", strategy).get("examples", True):
        remedies.append("model.examples=true, which shows worked examples")
    in_system = any(getattr(stage, "placement", "system") == "system" for stage in cell.strategy.predictors())
    if in_system and model.instructions == "system":
        remedies.append("model.instructions=user, which moves the instructions to the user's message")
    return "Read a few with `thinkrun show`" + (f", and try {', or '.join(remedies)}." if remedies else ".")
