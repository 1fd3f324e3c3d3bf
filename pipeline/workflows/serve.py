"""Offering strategies as an OpenAI-style chat endpoint. Nothing is logged to MLflow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import dspy

from ..config.compose import CellConfig, Composer
from ..config.identity import define_strategy, spec_of
from ..config.keys import Keys
from ..config.of_run import rebuilt
from ..engine.open_files import within_open_files
from ..engine.parts import stages_of
from ..engine.settings import Settings, shared_by_all
from ..engine.solver import Solver
from ..errors import InputError
from ..grouping import differing, grouped
from ..models.cache import Expiry
from ..models.client import Models, model_key
from ..models.settings import StageModels
from ..notices import note, warn
from ..records import RunSpec
from ..records.usage import known_sum, nearest_stage
from ..serving.access import listener, serve_key
from ..serving.app import Routes
from ..serving.pruning import pruning
from ..serving.request_queue import RequestQueue
from ..serving.server import address, run_until_stopped
from ..storage import digest
from ..store.stored import StoredRun
from .model_checks import check_models
from .solve import check_can_answer, strategies_of


@dataclass(frozen=True)
class Served:
    """What a server did before it was stopped. `paid` is over restarts too, as `max_cost` is."""

    answered: int
    paid: float | None


@dataclass(frozen=True)
class _ServedStrategy:
    """A strategy that is ready to answer. Its `spec` names it to clients, and names the folder of its ledger."""

    spec: RunSpec
    settings: Settings
    strategy: dspy.Module
    stage_models: StageModels


def serve(runs: Sequence[Path], keys: Keys, host: str, port: int, queue: int, cache_hours: float) -> Served:
    """Serves the stored runs, or with none each cell of the keys, until a signal stops it."""
    key = serve_key()
    with listener(host, port, key) as listening:
        strategies = [_of_run(StoredRun.read(run), keys) for run in runs] or _of_keys(keys)
        settings = strategies[0].settings
        solvers, workers = _solvers(strategies, settings, queue)
        if settings.max_cost is None and not settings.offline and any(map(_may_cost, strategies)):
            warn("With max_cost=null, nothing limits what the clients spend.")
        requests = RequestQueue(workers, queue)
        expiry = Expiry(cache_hours * 3600, may_store=cache_hours > 0)
        with pruning(settings.output_dir, expiry.seconds):
            note(f"Serving {', '.join(solvers)} at {address(listening)} (Ctrl-C stops it)")
            run_until_stopped(Routes(solvers, requests, key, expiry).app(), listening)
    return Served(requests.answered, known_sum(solver.client.account().paid for solver in solvers.values()))


def _of_run(run: StoredRun, keys: Keys) -> _ServedStrategy:
    config, strategy = rebuilt(run, keys)
    return _ready_to_serve(config, strategy, run.fit.learned if run.fit else None)


def _of_keys(keys: Keys) -> list[_ServedStrategy]:
    configs = Composer(keys).cells()
    shared_by_all([config.settings for config in configs])
    strategies = strategies_of(configs, "serve")
    return [_ready_to_serve(config, strategy) for config, strategy in zip(configs, strategies, strict=True)]


def _ready_to_serve(config: CellConfig, strategy: dspy.Module, learned: object = None) -> _ServedStrategy:
    settings = config.settings
    # Without the run's judge, and the model that tagged its questions.
    stage_models = settings.stage_models(stages_of(strategy), is_graded=False)
    stage_models = _escalating_at_once(stage_models, list(settings.steps))
    check_can_answer(strategy, stage_models, "serve")
    labels = {"strategy": str(config.choices["strategy"]), "model": settings.model_label}
    if "voter" in settings.strategy:
        labels["voter"] = str(config.choices["voter"])
    definition = define_strategy(settings, strategy)
    if learned:
        definition["learned"] = digest(learned)[:8]
    return _ServedStrategy(spec_of(labels, definition, config.choices), settings, strategy, stage_models)


def _escalating_at_once(stage_models: StageModels, steps: Sequence[str]) -> StageModels:
    """Gives no retries to a cascade's early steps, unless the user has, since its last step can answer instead."""
    stages = dict(stage_models.stages)
    for stage, model in stages.items():
        if nearest_stage(stage, steps[:-1]) and model.retries is None:
            stages[stage] = model.model_copy(update={"retries": 0})
    return StageModels(stage_models.model, stages)


def _may_cost(served: _ServedStrategy) -> bool:
    return any(model.price.output != 0 for model in served.stage_models.by_key.values())


def _solvers(strategies: Sequence[_ServedStrategy], settings: Settings, queue: int) -> tuple[dict[str, Solver], int]:
    """Returns the solvers by the names that clients ask for, and how many requests are worked on at once."""
    by_folder = {settings.output_dir / "served" / served.spec.name: served for served in strategies}
    models_by_folder = {folder: served.stage_models for folder, served in by_folder.items()}
    check_models(models_by_folder.values(), settings.output_dir, offline=settings.offline, may_be_cached=False)
    _check_local_models_fit(models_by_folder.values())
    workers, _ = within_open_files(settings.workers, models_by_folder.values(), settings.workers + queue)
    cap = settings.cap_over(models_by_folder, is_final=False)
    models = Models(settings.output_dir, workers, cap, settings.offline)
    names = _names([served.spec for served in by_folder.values()])
    solvers = {}
    for name, (folder, served) in zip(names, by_folder.items(), strict=True):
        solvers[name] = Solver(served.strategy, models.client(served.stage_models, folder), served.settings.seed)
    return solvers, workers


def _check_local_models_fit(all_models: Iterable[StageModels]) -> None:
    sets_of_local_models = set()
    for stage_models in all_models:
        local = frozenset(model_key(model) for model in stage_models.by_key.values() if model.engine == "local")
        if local:
            sets_of_local_models.add(local)
    if len(sets_of_local_models) > 1:
        raise InputError("Local models are loaded one at a time. Start a server for each.")


def _names(specs: Sequence[RunSpec]) -> list[str]:
    """Returns each strategy's name, with as much more as tells it from the others.

    Examples are `pips`, `pips/gpt-6-luna` and `pips/budget.k=2`. The fingerprint is the last resort.
    """
    params = [{**spec.params, "id": spec.fingerprint} for spec in specs]
    names = [spec.params["strategy"] for spec in specs]
    for key in sorted(differing(params), key=lambda key: key == "id"):
        for namesakes in grouped(range(len(names)), names.__getitem__).values():
            if key not in differing([params[place] for place in namesakes]):
                continue
            for place in namesakes:
                if key in params[place]:
                    value = params[place][key]
                    names[place] += f"/{value}" if key == "model" else f"/{key}={value}"
    return names
