"""avg, pass@k and maj@k against tokens and dollars, from the samples that repeats have stored."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from thinkrun.modules import Problem, Solution
from thinkrun.modules.answers.symbolic_pool import ComparisonError
from thinkrun.modules.baselines.voting import camps

from ..analysis.intervals import in_brackets, mean_interval, range_and_interval, score_text
from ..analysis.votes import NO_VOTE, best_of, vote_of
from ..errors import Halt
from ..records import Interval, Scored
from ..records.usage import known_sum
from ..text import dollars
from .formats import DOLLARS_FOR, RANGE_NOTE, Table
from .instance_keys import Key, clusters_of
from .panels import Panel, routes, side_by_side
from .pooling import UNITS, Series

_MIXED_OF_A_ROUTE = 3  # strategies, the best first


class Figure(Scored):
    """With errors, `range` is the figure if those instances were all wrong, and if they were all right."""

    range: Interval | None = None

    def __str__(self) -> str:
        return score_text(self.score, self.range) + in_brackets(self.interval)


@dataclass(frozen=True)
class Point:
    """Of `k` samples for each instance. `use` is what they take for one instance, in each unit."""

    k: int
    avg: Figure
    best: Figure
    vote: Figure
    use: dict[str, float | None]


@dataclass(frozen=True)
class Curve:
    """Of one strategy's samples, or of equally many from each of two. The sides have the same instances."""

    model: str
    dataset: str
    strategy: str
    sides: Sequence[Series]

    @property
    def most(self) -> int:
        """Samples that can be drawn from each side."""
        return min(side.repeats for side in self.sides)

    def use(self, unit: str) -> float | None:
        """Of one sample from each side."""
        return known_sum(side.use(unit) for side in self.sides)

    @cached_property
    def points(self) -> list[Point]:
        return [self.at(each) for each in sorted({self.most, *(2**n for n in range(self.most.bit_length()))})]

    def at(self, each: int) -> Point:
        figures = []
        for key in self.sides[0].samples:
            scores = [[row.points for row in side.samples[key]] for side in self.sides]
            avg = statistics.fmean(map(statistics.fmean, scores))
            # Answers are compared only where the vote can matter, since that is the slow part.
            is_settled = each * len(scores) == 1 or len(set(itertools.chain(*scores))) == 1
            vote = avg if is_settled else vote_of(scores, self._camps(key), each)
            figures.append((avg, best_of(scores, each), vote))
        use = {unit: None if (one := self.use(unit)) is None else each * one for unit in UNITS}
        means, bests, votes = map(self._scored, zip(*figures, strict=True))
        if self.sides[0].gaps:
            # The mean can also use the samples that did get a score.
            means = means.model_copy(update={"range": self.sides[0].range, "interval": self.sides[0].interval})
        return Point(each * len(self.sides), means, bests, votes, use)

    def _camps(self, key: Key) -> tuple[int, ...]:
        run, row = self.sides[0].by_instance[key][0]
        answers = tuple(sample.answer for side in self.sides for sample in side.samples[key])
        return _numbered(run.questions[row.id], row.is_plan, answers)

    @cached_property
    def _trials(self) -> int:
        is_binary = all(row.points in (0, 1) for side in self.sides for row in side.rows)
        return self.most * len(self.sides) if is_binary else 1

    def _scored(self, values: Sequence[float]) -> Figure:
        series = self.sides[0]
        rounded = [round(value, 12) for value in values]
        if not series.gaps:
            interval = mean_interval(rounded, series.clusters, self._trials)
            return Figure(n=series.n, score=statistics.fmean(values), interval=interval)
        known = dict(zip(series.samples, rounded, strict=True))
        scores = [known.get(key) for key in series.instances]
        score_range, interval = range_and_interval(scores, clusters_of(series.instances.values()), series.limits)
        return Figure(n=series.n, range=score_range, interval=interval)

    def records(self) -> list[dict[str, Any]]:
        records = []
        for point in self.points:
            named = {"avg": point.avg, "pass": point.best, "maj": point.vote}
            records.append(
                {"model": self.model, "dataset": self.dataset, "strategy": self.strategy, "k": point.k}
                | {name: scored.score for name, scored in named.items()}
                | {name: point.use[unit] for unit, name in UNITS.items()}
                | {"n": point.avg.n, "mixed": len(self.sides) > 1}
                | {end: value for name, scored in named.items() for end, value in _ends(name, scored).items()}
            )
        return records


def _ends(name: str, figure: Figure) -> dict[str, float | None]:
    low, high = figure.interval or (None, None)
    ends = {f"{name}_low": low, f"{name}_high": high}
    if figure.range:
        ends |= {f"{name}_min": figure.range[0], f"{name}_max": figure.range[1]}
    return ends


@lru_cache(maxsize=20_000)
def _numbered(question: str, is_plan: bool, answers: tuple[str | None, ...]) -> tuple[int, ...]:
    """As self_consistency groups them, so with no help from the gold answer."""
    problem = Problem(question, find_plan=str if is_plan else None)
    try:
        found = camps(problem, map(Solution, dict.fromkeys(answers)))
    except ComparisonError as error:
        raise Halt(f"The votes could not be counted, and the same command tries again. {error}") from error
    numbers = {solution.answer: number for number, camp in enumerate(found) for solution in camp}
    return tuple(numbers.get(answer, NO_VOTE) for answer in answers)


def curves_of(panel: Panel) -> list[Curve]:
    curves = [Curve(panel.model, panel.dataset, name, [series]) for name, series in panel.shared.items()]
    for text, code in itertools.product(*(names[:_MIXED_OF_A_ROUTE] for names in routes(panel))):
        mixed = Curve(panel.model, panel.dataset, f"{text} + {code}", side_by_side(panel, text, code))
        curves += [mixed] * (mixed.most > 1)
    return curves


def last_point(repeats: Series) -> Point:
    """With all their samples."""
    return Curve("", "", "", [repeats]).at(repeats.repeats)


def curve_table(curves: Sequence[Curve]) -> list[Table]:
    """Of the datasets on which something was repeated. No table if there are none."""
    repeated = {curve.dataset for curve in curves if curve.most > 1}
    rows = [
        [
            *(curve.model, curve.dataset, curve.strategy, str(point.k)),
            *map(str, (point.avg, point.best, point.vote)),
            "unknown" if (tokens := point.use["tokens"]) is None else f"{tokens:,.0f}",
            dollars(None if (cost := point.use["dollars"]) is None else DOLLARS_FOR * cost),
        ]
        for curve in curves
        for point in curve.points
        if curve.dataset in repeated
    ]
    notes = [
        "avg is the mean score of one sample, pass@k that of the best of k, and maj@k that of a vote among k, "
        "each with its 95% interval. "
        f"Tokens are for the k samples of one instance, and cost for those of {DOLLARS_FOR:,}.",
        *["A vote of two strategies takes half of its samples from each."] * any(one.sides[1:] for one in curves),
        *[RANGE_NOTE] * any(one.sides[0].gaps for one in curves),
    ]
    header = ["model", "dataset", "strategy", "k", "avg", "pass@k", "maj@k", "tokens", "cost"]
    return [Table("Repeats", header, rows, notes)] * bool(rows)
