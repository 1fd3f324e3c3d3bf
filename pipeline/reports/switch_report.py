"""A calibration's findings as tables, metrics and plots.

A rule is a way to route each instance to text or to code. An instance is decisive if exactly one route gets it right.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.axes import Axes

from ..analysis.aggregates import harmonic_mean
from ..analysis.intervals import in_brackets
from ..analysis.switch_fit import ByRatings
from ..analysis.switch_rules import Estimate, Rule
from ..analysis.switch_study import Study
from .charts import chart
from .formats import cost_scale, shown_cost

_THRESHOLDS = [step / 20 for step in range(21)]
_THRESHOLDS_NAMED = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)  # in the plot of costs
_RULE_MARKERS = "sD^vPX<>h*"

Lines = list[dict[str, str]]  # the rows of a table, each with its text under every heading


def _rule_figures(rule: Rule) -> dict[str, Estimate | None]:
    """Returns how well a rule routes, and how well it forecasts if it gives probabilities."""
    decisive = [observation for observation in rule.observations if observation.decisive]
    figures = {
        "score": Estimate.of(rule.outcomes(), rule.observations),
        "decisive_accuracy": Estimate.of(rule.right_when_decisive(), decisive),
    }
    if rule.threshold is not None:
        figures |= {"brier": rule.brier(), "calibration_error": rule.calibration_error}
    return figures


def shares(study: Study) -> dict[str, Estimate | None]:
    """Returns the share of the test instances that are decisive, and the share whose ratings could not be read."""
    test = study.test
    estimates = {"decisive_share": Estimate.of([float(observation.decisive) for observation in test], test)}
    if study.zero_shot:
        estimates["unreadable_share"] = Estimate.of([float(observation.scores is None) for observation in test], test)
    return estimates


def shown(estimate: Estimate | None) -> str:
    """Returns a text such as `0.692 (0.424 to 0.873)`, or an empty one for no estimate."""
    return f"{estimate.value:.3f}{in_brackets(estimate.interval)}" if estimate else ""


def _weights(study: Study) -> list[tuple[float, tuple[float, float]]]:
    """Returns the weight and interval of each criterion, and last of the intercept, if the fit used ratings."""
    return study.fitted.estimates if isinstance(study.fitted, ByRatings) else []


def tables(study: Study, criteria: Sequence[str], unit: str, with_bbeh: bool) -> dict[str, Lines]:
    """Returns the tables that have any rows, by name."""
    by_name = {
        "rules": _rules_table(study.rules, unit),
        "comparisons": _comparisons_table(study),
        "datasets": _datasets_table(study.rules, with_bbeh),
        "weights": _weights_table(study, criteria),
    }
    return {name: lines for name, lines in by_name.items() if lines}


def _rules_table(rules: Sequence[Rule], unit: str) -> Lines:
    cost_label, _ = cost_scale(unit)
    lines = []
    for rule in rules:
        figures = {name.replace("_", " "): shown(estimate) for name, estimate in _rule_figures(rule).items()}
        lines.append({"rule": rule.name, **figures, cost_label: shown_cost(rule.cost(), unit)})
    return lines


def _comparisons_table(study: Study) -> Lines:
    return [
        {
            "the switch against": name,
            "difference": str(paired),
            "better": str(paired.better),
            "worse": str(paired.worse),
            "p": f"{paired.p_value:.2g}",
        }
        for name, paired in study.comparisons.items()
    ]


def _datasets_table(rules: Sequence[Rule], with_bbeh: bool) -> Lines:
    """Returns each rule's score on each dataset, with their harmonic mean. With one dataset there is no table."""
    scores = {rule.name: rule.by_dataset() for rule in rules}
    datasets = list(scores["oracle"])
    if len(datasets) < 2:
        return []
    lines = []
    for dataset in datasets:
        lines.append({"dataset": dataset} | {rule: f"{scores[rule][dataset]:.3f}" for rule in scores})
    means = {rule: harmonic_mean(scores[rule].values(), with_bbeh=with_bbeh) for rule in scores}
    lines.append({"dataset": "harmonic mean"} | {rule: f"{mean:.3f}" for rule, mean in means.items()})
    return lines


def _weights_table(study: Study, criteria: Sequence[str]) -> Lines:
    return [
        {"weight": f"{weight:+.3f}", "95% interval": f"{low:+.2f} to {high:+.2f}", "criterion": criterion}
        for criterion, (weight, (low, high)) in zip([*criteria, "(intercept)"], _weights(study), strict=False)
    ]


def metrics(study: Study, unit: str, with_bbeh: bool) -> dict[str, float | None]:
    """Returns the content of figures.json, which is also logged to MLflow."""
    values: dict[str, float | None] = {"helps": study.helps, "n": len(study.test)}
    if fitted := study.fitted:
        values |= {"fit/n": len(fitted.usable), "fit/penalty": fitted.penalty, "threshold": study.plan.threshold}
    estimates = shares(study)
    for rule in study.rules:
        estimates |= {f"{rule.name}/{name}": estimate for name, estimate in _rule_figures(rule).items()}
    for name, estimate in estimates.items():
        if estimate:
            values |= _with_interval(name, estimate.value, estimate.interval)
    for rule in study.rules:
        values[f"{rule.name}/{unit}"] = rule.cost()
        values[f"{rule.name}/harmonic_mean"] = harmonic_mean(rule.by_dataset().values(), with_bbeh=with_bbeh)
    for name, paired in study.comparisons.items():
        values |= _with_interval(f"against/{name}/difference", paired.difference, paired.interval)
        values[f"against/{name}/p"] = paired.p_value
    criterion_weights = _weights(study)[:-1]
    for number, (weight, interval) in enumerate(criterion_weights, start=1):
        values |= _with_interval(f"weight/{number:02}", weight, interval)
    return values


def _with_interval(name: str, value: float, interval: tuple[float, float] | None) -> dict[str, float | None]:
    low, high = interval or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def thresholds(rule: Rule, unit: str) -> list[dict[str, float]]:
    """Returns what the rule would score, cost and send to code at each threshold."""
    points = []
    for threshold in sorted({*_THRESHOLDS, rule.threshold or 0}):
        moved = replace(rule, threshold=threshold)
        points.append({"threshold": threshold, "score": moved.score(), unit: moved.cost(), "code": moved.share()})
    return points


def draw_costs(study: Study, curve: Sequence[dict[str, float]], unit: str, path: Path) -> None:
    """Plots each rule's score against its cost, and the switch at each threshold of `curve`."""
    assert study.subject
    label, factor = cost_scale(unit)
    points = {point["threshold"]: (factor * point[unit], point["score"]) for point in curve}
    # Of thresholds that route alike, only the highest is named.
    named_points = {point: threshold for threshold, point in points.items() if threshold in _THRESHOLDS_NAMED}
    with chart(path, size=(7, 4.2)) as figure:
        axes = figure.subplots()
        axes.plot(*zip(*points.values(), strict=True), ".-", label=f"{study.subject.name}, with its thresholds")
        for point, threshold in named_points.items():
            axes.annotate(f"{threshold:g}", point, xytext=(3, 4), textcoords="offset points", fontsize=7)
        for rule, marker in zip(study.rules, _RULE_MARKERS, strict=False):
            name = f"{rule.name} at {rule.threshold:g}" if rule is study.subject else rule.name
            axes.plot(factor * rule.cost(), rule.score(), marker, markersize=8, fillstyle="none", label=name)
        axes.set(xlabel=f"{label}, with any rating call", ylabel="score", title="Score against cost on test instances")
        figure.legend(loc="outside right upper")


def draw_reliability(rules: Sequence[Rule], path: Path) -> None:
    """Plots how often code was the right route against the probability that each rule gave to it."""
    with chart(path, size=(4.8, 4.6)) as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect calibration")
        for rule in rules:
            if rule.threshold is not None:
                _draw_reliability_line(axes, rule)
        axes.set(xlabel="probability given to code", ylabel="share where code was the right route (95% interval)")
        axes.set_title("Reliability on decisive test instances")
        axes.legend()


def _draw_reliability_line(axes: Axes, rule: Rule) -> None:
    points = rule.reliability()
    if not points:
        return
    below = []
    above = []
    for _, share in points:
        low, high = share.interval or (0, 1)
        below.append(share.value - low)
        above.append(high - share.value)
    probabilities = [probability for probability, _ in points]
    observed = [share.value for _, share in points]
    axes.errorbar(probabilities, observed, [below, above], fmt="o-", elinewidth=0.6, label=rule.name)


def draw_weights(study: Study, criteria: Sequence[str], path: Path) -> None:
    """Draws a bar for the weight of each criterion."""
    criterion_weights = _weights(study)[:-1]
    weights = [weight for weight, _ in criterion_weights]
    errors = [high - weight for weight, (_, high) in criterion_weights]
    with chart(path, size=(8, 1 + 0.4 * len(criteria))) as figure:
        axes = figure.subplots()
        labels = [textwrap.fill(textwrap.shorten(criterion, 110), 60) for criterion in criteria]
        axes.barh(range(len(labels)), weights, xerr=errors, tick_label=labels)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.invert_yaxis()
        axes.set_xlabel("weight, with 95% interval (positive favours code)")
