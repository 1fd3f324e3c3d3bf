"""Offering strategies as an OpenAI-style chat endpoint. Nothing is logged to MLflow."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import dspy

from ..config.compose import CellConfig, Composer
from ..config.identity import define_strategy
from ..config.keys import Keys
from ..config.of_run import rebuilt
from ..engine.parts import stages_of
from ..engine.run_id import RunId
from ..engine.scheduler import within_open_files
from ..engine.solver import Solver
from ..errors import InputError
from ..grouping import differing, grouped
from ..models.cache import Expiry
from ..models.client import Models, model_key
from ..models.settings import StageModels
from ..notices import note, warn
from ..records.usage import known_sum
from ..serving.access import listener, serve_key
from ..serving.app import Routes
from ..serving.pruning import pruning
from ..serving.request_queue import RequestQueue
from ..serving.server import address, run_until_stopped
from ..storage import digest
from ..store.layout import read_fit
from ..store.stored import StoredRun
from .readiness import check_for_the_whole_command, check_models
from .solve import check_can_answer, strategies_of


@dataclass(frozen=True)
class Served:
    """`paid` is over restarts too, as `max_cost` is."""

    answered: int
    paid: float | None


@dataclass(frozen=True)
class _Offer:
    config: CellConfig
    strategy: dspy.Module
    learned: object = None

    @property
    def stage_models(self) -> StageModels:
        """Without the run's judge, and the model that tagged its questions."""
        return self.config.settings.stage_models(stages_of(self.strategy), is_graded=False)

    def identity(self) -> RunId:
        choices, settings = self.config.choices, self.config.settings
        labels = {"strategy": str(choices["strategy"]), "model": settings.model.label}
        labels |= {"voter": str(choices["voter"])} if "voter" in settings.strategy else {}
        learned = {"learned": digest(self.learned)[:8]} if self.learned else {}
        return RunId(labels, define_strategy(settings, self.strategy) | learned)


def serve(runs: Sequence[Path], keys: Keys, host: str, port: int, queue: int, cache_hours: float) -> Served:
    """Serve the stored runs, or with none each cell of the keys, until a signal stops it."""
    key = serve_key()
    with listener(host, port, key) as listening:
        offers = [_of_run(StoredRun.read(run), keys) for run in runs] or _of_keys(keys)
        settings = offers[0].config.settings
        solvers, workers = _solvers(offers, queue)
        if settings.max_cost is None and not settings.offline and any(map(_may_cost, offers)):
            warn("With max_cost=null, nothing limits what the clients spend.")
        request_queue = RequestQueue(workers, queue)
        expiry = Expiry(cache_hours * 3600, may_store=cache_hours > 0)
        with pruning(settings.output_dir, expiry.seconds):
            note(f"Serving {', '.join(solvers)} at {address(listening)} (Ctrl-C stops it)")
            run_until_stopped(Routes(solvers, request_queue, key, expiry).app(), listening)
    return Served(request_queue.answered, known_sum(solver.client.account().paid for solver in solvers.values()))


def _of_run(run: StoredRun, keys: Keys) -> _Offer:
    config, strategy = rebuilt(run, keys)
    return _Offer(config, strategy, (fit := read_fit(run.folder)) and fit.learned)


def _of_keys(keys: Keys) -> list[_Offer]:
    configs = Composer(keys).cells()
    check_for_the_whole_command([config.settings for config in configs])
    return list(map(_Offer, configs, strategies_of(configs, "serve")))


def _may_cost(offer: _Offer) -> bool:
    return any(model.price.output != 0 for model in offer.stage_models.by_key.values())


def _solvers(offers: Sequence[_Offer], queue: int) -> tuple[dict[str, Solver], int]:
    """By the names that clients ask for; and how many requests are worked on at once."""
    settings = offers[0].config.settings
    for offer in offers:
        check_can_answer(offer.strategy, offer.stage_models, "serve")
    distinct = {(identity := offer.identity()).name: (identity, offer) for offer in offers}
    models_by_folder = {
        settings.output_dir / "served" / name: offer.stage_models for name, (_, offer) in distinct.items()
    }
    check_models(models_by_folder.values(), settings, may_be_cached=False)
    models = [
        {model_key(own): own for own in stage_models.by_key.values()} for stage_models in models_by_folder.values()
    ]
    if len({frozenset(key for key in own if own[key].engine == "local") for own in models} - {frozenset()}) > 1:
        raise InputError("Local models are loaded one at a time. Start a server for each.")
    workers, _ = within_open_files(settings.workers, len(set().union(*models)), settings.workers + queue)
    cap = settings.cap_over(models_by_folder, is_final=False)
    shared = Models(settings.output_dir, workers, cap, settings.offline)
    solvers = [
        Solver(offer.strategy, shared.client(models_by_folder[folder], folder), offer.config.settings.seed)
        for folder, (_, offer) in zip(models_by_folder, distinct.values(), strict=True)
    ]
    return dict(zip(_names([identity for identity, _ in distinct.values()]), solvers, strict=True)), workers


def _names(identities: Sequence[RunId]) -> list[str]:
    """The strategy's, and as much more as tells it from the others: `pips`, `pips/gpt-6-luna` or `pips/budget.k=2`."""
    params = [{**one.params, "id": one.fingerprint} for one in identities]
    names = [one["strategy"] for one in params]
    for key in sorted(differing(params), key=lambda key: key == "id"):
        for places in grouped(range(len(names)), names.__getitem__).values():
            if key in differing([params[place] for place in places]):
                for place in (place for place in places if key in params[place]):
                    names[place] += "/" + f"{key}=" * (key != "model") + params[place][key]
    return names
