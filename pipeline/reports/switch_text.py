"""A calibration's findings in sentences: what they rest on, what to use, and what more data would settle."""

import math
from collections.abc import Iterator, Mapping

from thinkrun.modules.pips.fitted import EVEN

from ..analysis.paired import LEVEL
from ..analysis.switch_rules import Rule
from ..analysis.switch_study import Study
from .pairing import DECIMALS
from .switch_report import shares, shown

_ENOUGH_TO_FIT = 60  # decisive instances, with which simulations find a telling signal


def headline(study: Study) -> str:
    """Says what the switch was fitted on, and what it was tested on."""
    sentences = []
    if fitted := study.fitted:
        how_chosen = "" if study.plan.penalty else ", chosen by cross-validation"
        sentences.append(
            f"Fitted on {len(fitted.usable):,} decisive instances of {len(study.calibration):,}, with the penalty "
            f"{fitted.penalty:g}{how_chosen}."
        )
        if study.plan.folds:
            sentences.append(f"Each of {study.plan.folds} folds is routed by a fit to the others.")
    test_shares = shares(study)
    sentences.append(f"On {len(study.test):,} test instances, with 95% intervals.")
    sentences.append(f"Decisive: {shown(test_shares['decisive_share'])}.")
    if study.zero_shot:
        sentences.append(f"Scores unreadable: {shown(test_shares['unreadable_share'])}.")
    return " ".join(sentences)


def advice(study: Study, keys: Mapping[str, str]) -> list[str]:
    """Says which rule to use. `keys` has, for each rule that can be run, the config keys that choose it."""
    lines = list(_for_the_switch(study, keys) if study.helps else _against_the_switch(study, keys))
    if study.subject and study.plan.threshold != EVEN:
        lines.insert(0, "If the threshold was picked from these test instances, its figures are a little too good.")
    return lines


def _for_the_switch(study: Study, keys: Mapping[str, str]) -> Iterator[str]:
    """Recommends the switch, and names any other rule that it is not shown to beat."""
    assert study.subject
    yield f"The switch helps: it beats {study.text.name} and {study.code.name} beyond noise."
    for name, paired in study.comparisons.items():
        if not paired.is_gain:
            verb = "does worse than" if paired.p_value <= LEVEL else "is not shown to beat"
            yield f"It {verb} {name}: {paired}."
    if study.subject.name in keys:
        yield f"Use the switch with: {keys[study.subject.name]}"


def _against_the_switch(study: Study, keys: Mapping[str, str]) -> Iterator[str]:
    """Recommends another rule, and says whether more data could change that."""
    if study.subject:
        unbeaten = [rule.name for rule in (study.text, study.code) if not study.comparisons[rule.name].is_gain]
        yield f"The switch is not recommended: it is not shown to beat {' or '.join(unbeaten)}."
    best = _best_other_rule(study, keys)
    yield f"Use {best.name}, which scores {best.score():.3f}: {keys[best.name]}"
    open_question = study.gain_to_settle()
    if open_question is None:
        yield "Even a perfect switch would gain nothing on these instances, so more like them would not help."
        return
    gain, instances_needed = open_question
    shortfall = instances_needed - len(study.test)
    if shortfall > 0:
        yield f"About {_rounded_up(shortfall):,} more test instances would settle whether a switch gains {gain:.3f}."
    elif study.subject:
        yield f"The test instances are enough to have shown a gain of {gain:.3f}, so more would hardly change this."
    yield from _too_few_to_fit(study)


def _best_other_rule(study: Study, keys: Mapping[str, str]) -> Rule:
    """Returns the best rule that can be run without the fitted switch, and of equal ones the cheapest."""
    rules = list(study.unswitched)
    if study.zero_shot and study.beats_both(study.zero_shot):
        rules.append(study.zero_shot)
    runnable = [rule for rule in rules if rule.name in keys]
    return max(runnable, key=lambda rule: (round(rule.score(), DECIMALS), -rule.cost()))


def _too_few_to_fit(study: Study) -> Iterator[str]:
    """Says how many more instances a fit needs to learn from, if it had too few decisive ones."""
    decisive = sum(observation.decisive for observation in study.calibration)
    if decisive >= _ENOUGH_TO_FIT:
        return
    growth_needed = _ENOUGH_TO_FIT / max(decisive, 1) - 1
    more = _rounded_up(len(study.calibration) * growth_needed)
    other_ways = "or raise limit" if study.plan.folds else "raise fit.limit or fit.share, or use fit.folds=5"
    yield (
        f"A fit needs about {_ENOUGH_TO_FIT} decisive instances to find a signal, and this had {decisive}. That "
        f"takes some {more:,} more to learn from: add data, {other_ways}."
    )


def _rounded_up(count: float) -> int:
    """Rounds a count up to two significant figures."""
    digits = len(str(int(count)))
    step = int(10 ** max(0, digits - 2))
    return math.ceil(count / step) * step
