"""A calibration's findings as tables, metrics and plots."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.aggregates import harmonic_mean
from ..analysis.intervals import in_brackets
from ..analysis.switch_fit import ByRatings
from ..analysis.switch_rules import Estimate, Rule
from ..analysis.switch_study import Study
from .charts import chart
from .formats import cost_scale, shown_cost

_THRESHOLDS = [step / 20 for step in range(21)]

Lines = list[dict[str, str]]


def figures(rule: Rule) -> dict[str, Estimate | None]:
    found = {
        "score": Estimate.of(rule.outcomes(), rule.observations),
        "decisive_accuracy": Estimate.of(rule.right_when_decisive(), [s for s in rule.observations if s.decisive]),
    }
    if rule.threshold is not None:
        found |= {"brier": rule.brier(), "calibration_error": rule.calibration_error}
    return found


def shares(study: Study) -> dict[str, Estimate | None]:
    test = study.test
    found = {"decisive_share": Estimate.of([float(seen.decisive) for seen in test], test)}
    if study.zero_shot:
        found["unreadable_share"] = Estimate.of([float(seen.scores is None) for seen in test], test)
    return found


def shown(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f}{in_brackets(estimate.interval)}" if estimate else ""


def _weights(study: Study) -> list[tuple[float, tuple[float, float]]]:
    return study.fitted.estimates if isinstance(study.fitted, ByRatings) else []


def tables(study: Study, criteria: Sequence[str], unit: str, with_bbeh: bool) -> dict[str, Lines]:
    weights = zip([*criteria, "(intercept)"], _weights(study), strict=False)
    found = {
        "rules": [
            {
                "rule": rule.name,
                **{name.replace("_", " "): shown(value) for name, value in figures(rule).items()},
                cost_scale(unit)[0]: shown_cost(rule.cost(), unit),
            }
            for rule in study.rules
        ],
        "comparisons": [
            {
                "the switch against": name,
                "difference": str(paired),
                "better": str(paired.better),
                "worse": str(paired.worse),
                "p": f"{paired.p_value:.2g}",
            }
            for name, paired in study.comparisons.items()
        ],
        "datasets": _by_dataset(study.rules, with_bbeh),
        "weights": [
            {"weight": f"{weight:+.3f}", "95% interval": "{:+.2f} to {:+.2f}".format(*interval), "criterion": criterion}
            for criterion, (weight, interval) in weights
        ],
    }
    return {name: lines for name, lines in found.items() if lines}


def _by_dataset(rules: Sequence[Rule], with_bbeh: bool) -> Lines:
    scores = {rule.name: rule.by_dataset() for rule in rules}
    means = {rule: harmonic_mean(own.values(), with_bbeh=with_bbeh) for rule, own in scores.items()}
    lines = [{"dataset": name, **{rule: f"{scores[rule][name]:.3f}" for rule in scores}} for name in scores["oracle"]]
    return [*lines, {"dataset": "harmonic mean", **{rule: f"{means[rule]:.3f}" for rule in means}}] if lines[1:] else []


def metrics(study: Study, unit: str, with_bbeh: bool) -> dict[str, float | None]:
    found: dict[str, float | None] = {"helps": study.helps, "n": len(study.test)}

    def add(name: str, value: float, interval: tuple[float, float] | None) -> None:
        low, high = interval or (None, None)
        found.update({name: value, f"{name}_low": low, f"{name}_high": high})

    if fitted := study.fitted:
        found |= {"fit/n": len(fitted.usable), "fit/penalty": fitted.penalty, "threshold": study.plan.threshold}
    of_rules = {f"{rule.name}/{name}": value for rule in study.rules for name, value in figures(rule).items()}
    for name, estimate in (shares(study) | of_rules).items():
        if estimate:
            add(name, estimate.value, estimate.interval)
    for rule in study.rules:
        found[f"{rule.name}/{unit}"] = rule.cost()
        found[f"{rule.name}/harmonic_mean"] = harmonic_mean(rule.by_dataset().values(), with_bbeh=with_bbeh)
    for name, paired in study.comparisons.items():
        add(f"against/{name}/difference", paired.difference, paired.interval)
        found[f"against/{name}/p"] = paired.p_value
    for number, (weight, interval) in enumerate(_weights(study)[:-1], start=1):
        add(f"weight/{number:02}", weight, interval)
    return found


def thresholds(rule: Rule, unit: str) -> list[dict[str, float]]:
    """What the rule would score and cost at each."""
    moved = {at: replace(rule, threshold=at) for at in sorted({*_THRESHOLDS, rule.threshold or 0})}
    return [{"threshold": at, "score": own.score(), unit: own.cost(), "code": own.share()} for at, own in moved.items()]


def draw_costs(study: Study, curve: Sequence[dict[str, float]], unit: str, path: Path) -> None:
    assert study.subject
    label, factor = cost_scale(unit)
    with chart(path, size=(7, 4.2)) as figure:
        axes = figure.subplots()
        points = {point["threshold"]: (factor * point[unit], point["score"]) for point in curve}
        axes.plot(*zip(*points.values(), strict=True), ".-", label=f"{study.subject.name}, with its thresholds")
        # Of thresholds that route alike, only the highest is named.
        for point, threshold in {point: at for at, point in points.items() if at in (0, *_THRESHOLDS[2::4], 1)}.items():
            axes.annotate(f"{threshold:g}", point, xytext=(3, 4), textcoords="offset points", fontsize=7)
        for rule, marker in zip(study.rules, "sD^vPX<>h*", strict=False):
            name = f"{rule.name} at {rule.threshold:g}" if rule is study.subject else rule.name
            axes.plot(factor * rule.cost(), rule.score(), marker, markersize=8, fillstyle="none", label=name)
        axes.set(xlabel=f"{label}, with any rating call", ylabel="score", title="Score against cost on test instances")
        figure.legend(loc="outside right upper")


def draw_reliability(rules: Sequence[Rule], path: Path) -> None:
    with chart(path, size=(4.8, 4.6)) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect calibration")
        for rule in rules:
            if rule.threshold is not None and (points := rule.reliability()):
                bounds = [(share.value, *(share.interval or (0, 1))) for _, share in points]
                errors = [[value - low for value, low, _ in bounds], [high - value for value, _, high in bounds]]
                heights = [value for value, _, _ in bounds]
                axes.errorbar([x for x, _ in points], heights, errors, fmt="o-", elinewidth=0.6, label=rule.name)
        axes.set(xlabel="probability given to code", ylabel="share where code was the right route (95% interval)")
        axes.set_title("Reliability on decisive test instances")
        axes.legend()


def draw_weights(study: Study, criteria: Sequence[str], path: Path) -> None:
    weights, errors = zip(*((weight, high - weight) for weight, (_, high) in _weights(study)[:-1]), strict=True)
    with chart(path, size=(8, 1 + 0.4 * len(criteria))) as figure:
        axes = figure.subplots()
        labels = [textwrap.fill(textwrap.shorten(criterion, 110), 60) for criterion in criteria]
        axes.barh(range(len(labels)), weights, xerr=errors, tick_label=labels)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.invert_yaxis()
        axes.set_xlabel("weight, with 95% interval (positive favours code)")
