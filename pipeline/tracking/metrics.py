"""Works out what MLflow shows of a run that has ended: its metrics, its table of results and its duration."""

from collections.abc import Sequence
from typing import Any

from ..records import Figures
from ..records.usage import PricedUsage
from ..store.stored import StoredRun
from ..text import shortened
from .views import Repeats

_TABLE_COLUMNS = "id status score answer gold failure unsure calls input_tokens output_tokens seconds error".split()
_MAX_QUESTION_CHARACTERS = 500
_MAX_TAG_CHARACTERS = 200


def metrics_of(figures: Figures, repeats: Repeats | None) -> dict[str, float | None]:
    """Returns the run's figures under flat names, such as `score` and `failures/timeout`. None stands for unknown."""
    fields = figures.model_dump()
    score_low, score_high = figures.interval or (None, None)
    cost_per_instance = None
    if figures.cost is not None and figures.n:
        cost_per_instance = figures.cost / figures.n
    metrics = {
        "score": figures.score,
        "score_low": score_low,
        "score_high": score_high,
        **figures.ends,
        "cost": figures.cost,
        "cost_per_instance": cost_per_instance,
        "n": repeats.n if repeats else figures.n,
    }
    if figures.saw_part:
        metrics["saw_part"] = figures.saw_part
    for name in ("errors", "paid", "harmonic_mean", *PricedUsage.model_fields):
        metrics[name] = fields[name]
    for prefix, group in _metric_groups(figures, fields, repeats).items():
        for name, value in group.items():
            metrics[f"{prefix}/{name}"] = value
    # A metric is one number, so a nested record is left out.
    return {name: value for name, value in metrics.items() if not isinstance(value, dict)}


def _metric_groups(figures: Figures, fields: dict[str, Any], repeats: Repeats | None) -> dict[str, dict[Any, Any]]:
    """Returns the figures that come in groups, by the prefix of their names. `fields` is the figures as a dict."""
    groups = {name: fields[name] or {} for name in ("programs", "routes", "gains", "fit", "failures", "unsure")}
    groups["mean"] = figures.metrics
    for stage, usage in fields["by_stage"].items():
        groups[f"stage/{stage}"] = usage
    for tag, scores in figures.by_tag.items():
        groups[f"score_by/{tag}"] = {value: scored.score for value, scored in scores.items()}
    if repeats:
        groups["pass_at"] = {point["k"]: point["pass"] for point in repeats.curve}
        groups["maj_at"] = {point["k"]: point["maj"] for point in repeats.curve}
    return groups


def results_table(run: StoredRun, *, with_seed: bool) -> list[dict[str, Any]]:
    """Returns a row for each instance that was attempted, in the dataset's order."""
    rows_by_position = {}
    for result in run.with_texts(errors=True):
        row: dict[str, Any] = {}
        if with_seed:
            row["seed"] = int(run.params["seed"])
        for column in _TABLE_COLUMNS:
            row[column] = getattr(result, column)
        row["cost"] = run.state.prices.cost(result.stages)
        row["question"] = shortened(result.question, _MAX_QUESTION_CHARACTERS)
        for name, value in result.tags.items():
            row[f"tag.{name}"] = shortened(value, _MAX_TAG_CHARACTERS)
        rows_by_position[result.position] = row
    return [rows_by_position[position] for position in sorted(rows_by_position)]


def busy_seconds(runs: Sequence[StoredRun]) -> float:
    """Returns the time during which some instance was being worked on, or something learned. Overlaps count once."""
    periods = []
    for run in runs:
        for attempt in run.all_results:
            periods.append((attempt.started, attempt.started + attempt.seconds))
        if fit := run.fit:
            periods.append((fit.started, fit.started + fit.seconds))
    total = 0.0
    counted_until = 0.0
    for start, end in sorted(periods):
        total += max(0.0, end - max(start, counted_until))
        counted_until = max(counted_until, end)
    return total
