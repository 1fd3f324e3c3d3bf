"""The runs that `calibrate` needs: each route of the switch, on each dataset and split."""

import re
from collections.abc import Sequence
from dataclasses import replace

from thinkrun.modules import PIPS, Learner
from thinkrun.modules.pips.fitted import EVEN
from thinkrun.modules.pips.switch import checked_threshold

from ..analysis.switch_study import Plan
from ..engine.parts import part_of
from ..errors import InputError
from ..grouping import grouped
from .build import with_keys
from .components import build_strategy
from .compose import CellConfig, Composer

# Text, code, and the zero-shot switch. The last supplies the ratings, and shares the replies of the route it takes.
ROUTES_OF_PIPS = {
    "text": ("strategy", "cot"),
    "code": ("switch.rule", "always_code"),
    "switch": ("switch.rule", "last"),
}
_KEY_OF_THE_STRATEGY = re.compile(r"\+*strategy\b(?!@)")  # such as strategy.symbols, but not strategy@voter


def plan_of(configs: Sequence[CellConfig], leave_one_out: bool) -> Plan:
    """Returns what is to be fitted, and how, after checking that the keys ask for one switch."""
    names = list(dict.fromkeys(config.swept.get("strategy", "") for config in configs))
    for config in configs:
        _check(config, names)
    settings = configs[-1].settings
    threshold = settings.switch["threshold"]
    try:
        threshold = EVEN if threshold is None else checked_threshold(threshold)
    except ValueError as error:
        raise InputError(f"{error}.") from error
    between = (names[0], names[1]) if len(names) == 2 else None
    return Plan(between, settings.fit.penalty, threshold, settings.fit.folds, settings.data_seed, leave_one_out)


def route_configs(composer: Composer, configs: Sequence[CellConfig], plan: Plan) -> list[CellConfig]:
    """Returns the cells to run. Those of one dataset and split stand together: text, code, and any that rates."""
    routes: list[CellConfig] = []
    for of_one_dataset in grouped(configs, lambda config: str(config.point | {"strategy": ""})).values():
        if plan.between:
            routes += {config.swept["strategy"]: config for config in of_one_dataset}.values()
        else:
            routes += _routes_of_pips(composer, of_one_dataset[0])
    splits = ["all"] if plan.folds else ["calibration", "test"]
    return [_on_split(route, split) for split in splits for route in routes]


def _check(config: CellConfig, swept_strategies: list[str]) -> None:
    settings = config.settings
    strategy = build_strategy(config)
    settings.refuse_repeats_and_race("calibrate")
    for key in config.swept:
        if key != "strategy" and not key.startswith("dataset"):
            raise InputError(f"One switch is fitted for one model and setting. Give {key} one value.")
    if settings.split or settings.switch["path"] or settings.ids:
        raise InputError("calibrate fits a new switch and uses both splits. Leave out split, ids and switch.path.")
    if settings.fit.folds and settings.fit.limit:
        raise InputError("With fit.folds, all instances are learned from and scored. Use limit, not fit.limit.")
    is_pips = swept_strategies == [""] and "strategy" not in config.objects and isinstance(strategy, PIPS)
    if not is_pips and len(swept_strategies) != 2:
        raise InputError(
            "calibrate fits the switch of pips, or one between two strategies. Leave out strategy, and set its "
            "keys by name; or give two that differ in name, as in strategy=cot,pot."
        )
    if part_of(strategy, Learner):
        raise InputError(f"{config.choices['strategy']} learns from the calibration split too. Choose another.")


def _routes_of_pips(composer: Composer, config: CellConfig) -> list[CellConfig]:
    # An answer in text must not count for the code route.
    of_pips = {"strategy.fallback": "false"} if "fallback" in config.settings.strategy else {}
    of_pips |= {key: value for key, value in config.point.items() if key.lstrip("+") != "switch.threshold"}
    # Options of pips mean nothing to cot.
    of_cot = {key: value for key, value in of_pips.items() if not _KEY_OF_THE_STRATEGY.match(key)}
    routes = []
    for route, (key, value) in ROUTES_OF_PIPS.items():
        point = of_cot if key == "strategy" else of_pips
        routes.append(replace(composer.cell(point | {key: value}), swept=config.swept | {"route": route}))
    return routes


def _on_split(config: CellConfig, split: str) -> CellConfig:
    limit = config.settings.fit.limit if split == "calibration" else config.settings.limit
    config = with_keys(config, split=split, limit=limit)
    return replace(config, swept=config.swept | {"split": split})
