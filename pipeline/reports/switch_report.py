"""A calibration's findings as tables, metrics and plots."""

import statistics
import textwrap
from collections.abc import Sequence
from pathlib import Path

from thinkrun.modules.pips.fitted import FittedSwitch

from ..analysis.aggregates import harmonic_mean
from ..analysis.intervals import in_brackets
from ..analysis.switch_fit import Estimate, Observation, Rule
from .charts import chart

_FORECASTERS = ("zero_shot", "fitted", "leave_one_out")


def figures(rule: Rule) -> dict[str, Estimate | None]:
    found = {
        "score": Estimate.of(rule.outcomes(), rule.observations),
        "decisive_accuracy": Estimate.of(rule.right_when_decisive(), [s for s in rule.observations if s.decisive]),
    }
    if rule.name in _FORECASTERS:
        found |= {"brier": rule.brier(), "calibration_error": rule.calibration_error()}
    return found


def shares(test: Sequence[Observation]) -> dict[str, Estimate | None]:
    return {
        "decisive_share": Estimate.of([float(seen.decisive) for seen in test], test),
        "unreadable_share": Estimate.of([float(seen.scores is None) for seen in test], test),
    }


def by_dataset(rule: Rule) -> dict[str, float]:
    outcomes: dict[str, list[float]] = {}
    for seen, outcome in zip(rule.observations, rule.outcomes(), strict=True):
        outcomes.setdefault(seen.dataset, []).append(outcome)
    return {dataset: statistics.fmean(outcomes[dataset]) for dataset in sorted(outcomes)}


def shown(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f}{in_brackets(estimate.interval)}" if estimate else ""


def tables(rules: Sequence[Rule], switch: FittedSwitch | None, with_bbeh: bool) -> dict[str, list[dict[str, str]]]:
    found = {
        "rules": [
            {"rule": rule.name, **{name.replace("_", " "): shown(value) for name, value in figures(rule).items()}}
            for rule in rules
        ]
    }
    scores = {rule.name: by_dataset(rule) for rule in rules}
    if len(datasets := scores["oracle"]) > 1:
        means = {rule: harmonic_mean(own.values(), with_bbeh=with_bbeh) for rule, own in scores.items()}
        found["datasets"] = [
            *({"dataset": name, **{rule: f"{scores[rule][name]:.3f}" for rule in scores}} for name in datasets),
            {"dataset": "harmonic mean", **{rule: f"{mean:.3f}" for rule, mean in means.items()}},
        ]
    if switch:
        weights = zip([*switch.criteria, "(intercept)"], [*switch.weights, switch.intercept], strict=True)
        found["weights"] = [{"weight": f"{weight:+.3f}", "criterion": criterion} for criterion, weight in weights]
    return found


def metrics(rules: Sequence[Rule], switch: FittedSwitch | None, with_bbeh: bool) -> dict[str, float | None]:
    estimates = shares(rules[0].observations)
    estimates |= {f"{rule.name}/{name}": value for rule in rules for name, value in figures(rule).items()}
    found: dict[str, float | None] = {"n": len(rules[0].observations)}
    for name, estimate in estimates.items():
        if estimate:
            low, high = estimate.interval or (None, None)
            found |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
    for rule in rules:
        found[f"{rule.name}/harmonic_mean"] = harmonic_mean(by_dataset(rule).values(), with_bbeh=with_bbeh)
    return found | {f"weight/{number:02}": weight for number, weight in enumerate(switch.weights if switch else (), 1)}


def draw_reliability(rules: Sequence[Rule], path: Path) -> None:
    with chart(path, size=(4.8, 4.6)) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect calibration")
        for rule in rules:
            if rule.name in _FORECASTERS and (points := rule.reliability()):
                bounds = [(share.value, *(share.interval or (0, 1))) for _, share in points]
                errors = [[value - low for value, low, _ in bounds], [high - value for value, _, high in bounds]]
                heights = [value for value, _, _ in bounds]
                axes.errorbar([x for x, _ in points], heights, errors, fmt="o-", elinewidth=0.6, label=rule.name)
        axes.set(xlabel="probability given to code", ylabel="share where code was the right route (95% interval)")
        axes.set_title("Reliability on decisive test instances")
        axes.legend()


def draw_weights(switch: FittedSwitch, path: Path) -> None:
    with chart(path, size=(8, 1 + 0.4 * len(switch.weights))) as figure:
        axes = figure.subplots()
        labels = [textwrap.fill(textwrap.shorten(criterion, 110), 60) for criterion in switch.criteria]
        axes.barh(range(len(labels)), switch.weights, tick_label=labels)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.invert_yaxis()
        axes.set_xlabel("weight (positive favours code)")
