"""From the runs of a switch's routes to what it is fitted on: how each route did on each question."""

from collections.abc import Sequence
from pathlib import Path

from ..analysis.aggregates import task_tag
from ..analysis.switch_fit import Costs, Observation
from ..analysis.switch_study import Plan, Study
from ..config.switch_routes import ROUTES_OF_PIPS
from ..engine.cell import Cell
from ..figures.series import UNITS, Series
from ..grouping import batched
from ..records import Instance, Result
from ..records.usage import Usage
from ..store.journal import Journal
from ..store.stored import StoredRun


def study_of(cells: Sequence[Cell], plan: Plan, unit: str) -> Study:
    """Returns the study of these cells, which are in the order of `route_configs`."""
    route_sets = list(batched(cells, len(plan.between or ROUTES_OF_PIPS)))
    calibration = _observations([routes for routes in route_sets if routes[0].settings.split != "test"], unit)
    if plan.folds:
        return Study(calibration, calibration, plan)
    test = _observations([routes for routes in route_sets if routes[0].settings.split == "test"], unit)
    learned_from = {observation.key for observation in calibration}
    return Study(calibration, [observation for observation in test if observation.key not in learned_from], plan)


def cost_unit(runs: Sequence[StoredRun]) -> str:
    """Returns the first unit that is known for every route, since a rule's cost adds up those of its routes."""
    routes = [Series.of([run]) for run in runs]
    for unit in UNITS:
        amounts = [series.use(unit) for series in routes]
        if None not in amounts and any(amounts):
            return unit
    return "calls"


def tasks_of(cell: Cell) -> dict[str, str]:
    """Returns the dataset of each instance, by id. Each task within a dataset counts alone, as in the paper."""
    variant = [f"{key}={value}" for key, value in cell.swept.items() if key.startswith("dataset.")]
    dataset = " ".join([cell.spec.labels["dataset"], *variant])
    tag = task_tag(cell.spec)
    return {
        instance.id: f"{dataset}/{instance.tags[tag]}" if tag in instance.tags else dataset
        for instance in cell.instances
    }


def _observations(route_sets: Sequence[Sequence[Cell]], unit: str) -> list[Observation]:
    """Each set has the cells of one dataset and split: text, code, and any that rates."""
    observations: dict[tuple[Path, str], Observation] = {}
    for routes in route_sets:
        journals = [Journal(cell.folder) for cell in routes]
        tasks = tasks_of(routes[0])
        for instance in routes[0].instances:
            results = [journal.results[instance.id] for journal in journals]
            costs = _costs(routes, results, unit)
            observations[routes[0].folder, instance.id] = _observation(instance, tasks[instance.id], results, costs)
    return list(observations.values())


def _observation(instance: Instance, task: str, results: Sequence[Result], costs: Costs) -> Observation:
    text, code, *rated = results
    ratings = [value for result in rated for name, value in result.metrics.items() if name.startswith("switch/score_")]
    return Observation(
        task,
        instance.id,
        instance.problem.key,
        tuple(ratings) or None,
        text.points,
        code.points,
        instance.group,
        instance.problem.question,
        code.answer is None,
        costs,
    )


def _costs(routes: Sequence[Cell], results: Sequence[Result], unit: str) -> Costs:
    """Returns what each route took on one instance. Of the run that rates, only the rating counts."""
    text, code, *rated = results
    used = [text.stages, code.stages]
    used += [{"switch": result.stages.get("switch", Usage())} for result in rated]
    totals = [cell.prices.total(stages) for cell, stages in zip(routes, used, strict=True)]
    return Costs(*(getattr(total, UNITS[unit]) for total in totals))
