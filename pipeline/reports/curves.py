"""Works out what k samples of each instance score and cost, from the samples that repeats have stored.

avg is the mean score of one sample, pass@k that of the best of k, and maj@k that of a vote among k.
"""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from thinkrun.modules import Problem, Solution
from thinkrun.modules.answers.symbolic_pool import ComparisonError
from thinkrun.modules.baselines.voting import group_equal_answers

from ..analysis.intervals import in_brackets, mean_interval, range_and_interval, score_text
from ..analysis.votes import NO_VOTE, best_of, vote_of
from ..errors import Halt
from ..figures.instance_keys import Key, clusters_of
from ..figures.series import UNITS, Series
from ..records import Interval, Scored
from ..records.usage import known_sum
from ..text import dollars
from .formats import DOLLARS_FOR, RANGE_NOTE, Table
from .pairing import DECIMALS
from .panels import Panel, routes, side_by_side

_MIXED_PER_ROUTE = 3  # the best so many text strategies are each mixed with the best so many code strategies


class Figure(Scored):
    """A mean score with its interval. With errors, `range` is the mean if those were all wrong, and if all right."""

    range: Interval | None = None

    def __str__(self) -> str:
        return score_text(self.score, self.range) + in_brackets(self.interval)


@dataclass(frozen=True)
class Point:
    """The figures for `k` samples of each instance.

    Attributes:
        best: pass@k.
        vote: maj@k.
        use: What the samples of one instance take, in each unit.
    """

    k: int
    avg: Figure
    best: Figure
    vote: Figure
    use: dict[str, float | None]


@dataclass(frozen=True)
class Curve:
    """The figures for growing numbers of samples.

    Attributes:
        sides: The series that the samples are drawn from. A mixed curve has two, with the same instances, and draws
            equally many from each.
    """

    model: str
    dataset: str
    strategy: str
    sides: Sequence[Series]

    @property
    def is_mixed(self) -> bool:
        return len(self.sides) > 1

    @property
    def max_samples(self) -> int:
        """The number of samples that can be drawn from each side."""
        return min(side.repeats for side in self.sides)

    def use(self, unit: str) -> float | None:
        """Returns what one sample from each side takes, or None if that is unknown."""
        return known_sum(side.use(unit) for side in self.sides)

    @cached_property
    def points(self) -> list[Point]:
        """The points for 1, 2, 4 ... samples from each side, and for all of them."""
        powers_of_two = [2**exponent for exponent in range(self.max_samples.bit_length())]
        return [self.at(per_side) for per_side in sorted({*powers_of_two, self.max_samples})]

    def at(self, per_side: int) -> Point:
        """Returns the point for so many samples from each side."""
        first_side = self.sides[0]
        by_instance = [self._expected_scores(key, per_side) for key in first_side.samples]
        avg, best, vote = map(self._figure, zip(*by_instance, strict=True))
        if first_side.gaps:
            # The mean can also use the samples that did get a score.
            avg = avg.model_copy(update={"range": first_side.range, "interval": first_side.interval})
        use = {}
        for unit in UNITS:
            amount = self.use(unit)
            use[unit] = None if amount is None else per_side * amount
        return Point(per_side * len(self.sides), avg, best, vote, use)

    def _expected_scores(self, key: Key, per_side: int) -> tuple[float, float, float]:
        """Returns avg, pass@k and maj@k for one instance."""
        scores = [[row.points for row in side.samples[key]] for side in self.sides]
        avg = statistics.fmean(map(statistics.fmean, scores))
        # Answers are compared only where the vote can matter, since that is the slow part.
        is_settled = per_side * len(scores) == 1 or len(set(itertools.chain(*scores))) == 1
        vote = avg if is_settled else vote_of(scores, self._answer_groups(key), per_side)
        return avg, best_of(scores, per_side), vote

    def _answer_groups(self, key: Key) -> tuple[int, ...]:
        run, row = self.sides[0].by_instance[key][0]
        answers = tuple(sample.answer for side in self.sides for sample in side.samples[key])
        return _number_equal_answers(run.questions[row.id], row.is_plan, answers)

    @cached_property
    def _trials(self) -> int:
        """The number of right-or-wrong samples behind each instance's figure, or 1 for other scores."""
        is_binary = all(row.points in (0, 1) for side in self.sides for row in side.rows)
        return self.max_samples * len(self.sides) if is_binary else 1

    def _figure(self, values: Sequence[float]) -> Figure:
        """Returns the mean of a value for each scored instance, or its range if there are gaps."""
        series = self.sides[0]
        rounded = [round(value, DECIMALS) for value in values]
        if not series.gaps:
            interval = mean_interval(rounded, series.clusters, self._trials)
            return Figure(n=series.n, score=statistics.fmean(values), interval=interval)
        known = dict(zip(series.samples, rounded, strict=True))
        scores = [known.get(key) for key in series.instances]
        score_range, interval = range_and_interval(scores, clusters_of(series.instances.values()), series.limits)
        return Figure(n=series.n, range=score_range, interval=interval)

    def records(self) -> list[dict[str, Any]]:
        """Returns its lines of curves.csv."""
        records = []
        for point in self.points:
            figures = {"avg": point.avg, "pass": point.best, "maj": point.vote}
            record = {
                "model": self.model,
                "dataset": self.dataset,
                "strategy": self.strategy,
                "k": point.k,
                **{name: figure.score for name, figure in figures.items()},
                **{name: point.use[unit] for unit, name in UNITS.items()},
                "n": point.avg.n,
                "mixed": self.is_mixed,
            }
            for name, figure in figures.items():
                record |= _bounds(name, figure)
            records.append(record)
        return records


def _bounds(name: str, figure: Figure) -> dict[str, float | None]:
    """Returns the columns for the ends of a figure's interval, and of its range if it has one."""
    low, high = figure.interval or (None, None)
    bounds = {f"{name}_low": low, f"{name}_high": high}
    if figure.range:
        bounds |= {f"{name}_min": figure.range[0], f"{name}_max": figure.range[1]}
    return bounds


@lru_cache(maxsize=20_000)
def _number_equal_answers(question: str, is_plan: bool, answers: tuple[str | None, ...]) -> tuple[int, ...]:
    """Gives equal answers the same number, as self_consistency groups them: with no help from the gold answer."""
    problem = Problem(question, find_plan=str if is_plan else None)
    try:
        groups = group_equal_answers(problem, map(Solution, dict.fromkeys(answers)))
    except ComparisonError as error:
        raise Halt(f"The votes could not be counted, and the same command tries again. {error}") from error
    numbers = {solution.answer: number for number, group in enumerate(groups) for solution in group}
    return tuple(numbers.get(answer, NO_VOTE) for answer in answers)


def curves_of(panel: Panel) -> list[Curve]:
    """Returns a curve for each strategy, and with repeats also mixed curves of a text and a code strategy."""
    curves = [Curve(panel.model, panel.dataset, name, [series]) for name, series in panel.shared.items()]
    text_strategies, code_strategies = routes(panel)
    for text, code in itertools.product(text_strategies[:_MIXED_PER_ROUTE], code_strategies[:_MIXED_PER_ROUTE]):
        mixed = Curve(panel.model, panel.dataset, f"{text} + {code}", side_by_side(panel, text, code))
        if mixed.max_samples > 1:
            curves.append(mixed)
    return curves


def last_point(repeats: Series) -> Point:
    """Returns the point for all the samples of a series."""
    return Curve("", "", "", [repeats]).at(repeats.repeats)


def curve_table(curves: Sequence[Curve]) -> list[Table]:
    """Returns a list with the table for the datasets on which something was repeated, or an empty one."""
    repeated_datasets = {curve.dataset for curve in curves if curve.max_samples > 1}
    rows = []
    for curve in curves:
        if curve.dataset in repeated_datasets:
            rows += [_row(curve, point) for point in curve.points]
    if not rows:
        return []
    note = (
        "avg is the mean score of one sample, pass@k that of the best of k, and maj@k that of a vote among k, "
        "each with its 95% interval. "
        f"Tokens are for the k samples of one instance, and cost for those of {DOLLARS_FOR:,}."
    )
    notes = [note]
    if any(curve.is_mixed for curve in curves):
        notes.append("A vote of two strategies takes half of its samples from each.")
    if any(curve.sides[0].gaps for curve in curves):
        notes.append(RANGE_NOTE)
    header = ["model", "dataset", "strategy", "k", "avg", "pass@k", "maj@k", "tokens", "cost"]
    return [Table("Repeats", header, rows, notes)]


def _row(curve: Curve, point: Point) -> list[str]:
    tokens = point.use["tokens"]
    cost = point.use["dollars"]
    return [
        curve.model,
        curve.dataset,
        curve.strategy,
        str(point.k),
        str(point.avg),
        str(point.best),
        str(point.vote),
        "unknown" if tokens is None else f"{tokens:,.0f}",
        dollars(None if cost is None else DOLLARS_FOR * cost),
    ]
