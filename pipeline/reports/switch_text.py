"""A calibration's findings in sentences: what they rest on, what to use, and what more data would settle."""

import math
from collections.abc import Iterator, Mapping

from thinkrun.modules.pips.fitted import EVEN

from ..analysis.paired import LEVEL
from ..analysis.switch_study import Study
from .switch_report import shares, shown

_ENOUGH_TO_FIT = 60  # decisive instances, with which simulations find a telling signal


def headline(study: Study) -> str:
    found, lines = {name: shown(share) for name, share in shares(study).items()}, []
    if fitted := study.fitted:
        lines.append(
            f"Fitted on {len(fitted.usable):,} decisive instances of {len(study.calibration):,}, with the penalty "
            f"{fitted.penalty:g}{', chosen by cross-validation' * (not study.plan.penalty)}."
        )
    if fitted and study.plan.folds:
        lines.append(f"Each of {study.plan.folds} folds is routed by a fit to the others.")
    lines.append(f"On {len(study.test):,} test instances, with 95% intervals. Decisive: {found['decisive_share']}.")
    return " ".join(lines) + (f" Scores unreadable: {found['unreadable_share']}." if study.zero_shot else "")


def advice(study: Study, keys: Mapping[str, str]) -> list[str]:
    """`keys` has, for each rule that can be run, the keys that choose it."""
    lines = list(_for_the_switch(study, keys) if study.helps else _against_the_switch(study, keys))
    if study.subject and study.plan.threshold != EVEN:
        lines.insert(0, "If the threshold was picked from these test instances, its figures are a little too good.")
    return lines


def _for_the_switch(study: Study, keys: Mapping[str, str]) -> Iterator[str]:
    assert study.subject
    yield f"The switch helps: it beats {study.text.name} and {study.code.name} beyond noise."
    for name, paired in study.comparisons.items():
        if not paired.is_gain:
            verb = "does worse than" if paired.p_value <= LEVEL else "is not shown to beat"
            yield f"It {verb} {name}: {paired}."
    if study.subject.name in keys:
        yield f"Use the switch with: {keys[study.subject.name]}"


def _against_the_switch(study: Study, keys: Mapping[str, str]) -> Iterator[str]:
    if study.subject:
        unbeaten = [rule.name for rule in (study.text, study.code) if not study.comparisons[rule.name].is_gain]
        yield f"The switch is not recommended: it is not shown to beat {' or '.join(unbeaten)}."
    rules = [*study.unswitched, *(rule for rule in [study.zero_shot] if rule and study.beats_both(rule))]
    best = max((rule for rule in rules if rule.name in keys), key=lambda rule: (round(rule.score(), 12), -rule.cost()))
    yield f"Use {best.name}, which scores {best.score():.3f}: {keys[best.name]}"
    if not (open_question := study.gain_to_settle()):
        yield "Even a perfect switch would gain nothing on these instances, so more like them would not help."
        return
    gain, needed = open_question
    if (more := needed - len(study.test)) > 0:
        yield f"About {_rounded(more):,} more test instances would settle whether a switch gains {gain:.3f}."
    elif study.subject:
        yield f"The test instances are enough to have shown a gain of {gain:.3f}, so more would hardly change this."
    yield from _of_the_fit(study)


def _of_the_fit(study: Study) -> Iterator[str]:
    total, decisive = len(study.calibration), sum(seen.decisive for seen in study.calibration)
    if decisive < _ENOUGH_TO_FIT:
        more = _rounded(total * (_ENOUGH_TO_FIT / max(decisive, 1) - 1))
        yield (
            f"A fit needs about {_ENOUGH_TO_FIT} decisive instances to find a signal, and this had {decisive}. That "
            f"takes some {more:,} more to learn from: add data"
            + (", or raise limit." if study.plan.folds else ", raise fit.limit or fit.share, or use fit.folds=5.")
        )


def _rounded(count: float) -> int:
    """Up, to two figures."""
    step = int(10 ** max(0, len(str(int(count))) - 2))
    return math.ceil(count / step) * step
