"""How well switches are fitted and judged: python -m benchmarks.switches simulated|recorded"""

import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import joblib
import pandas

from tests.support.project import RECORDED
from tests.support.recorded_verdicts import PAIRS, finance_verdicts, paired_observations
from tests.support.simulated_ratings import simulated_study
from thinkrun.pipeline.analysis.switch_fit import ByQuestion, Observation, by_datasets, fit_parts, held_out_forecasts
from thinkrun.pipeline.analysis.switch_rules import Rule
from thinkrun.pipeline.analysis.switch_study import Plan, Study
from thinkrun.pipeline.grouping import grouped

_SEEDS = 200
_SIZES = {"60 to fit, 240 to test": (60, 240), "60 in five folds": (60, 0), "12 to fit, 48 to test": (12, 48)}
_SAME_MODEL = {"GPT4": "gpt4", "ChatGPT": "gpt-3.5-turbo"}

Line = dict[str, Any]


def _trial(seed: int, kind: str, size: str, code_wins: float) -> Line:
    study: Any = simulated_study(seed, kind, *_SIZES[size], code_wins=code_wins)
    line = {"helps": study.helps}
    if study.subject:
        errors = {"error": study.subject, "zero-shot's": study.zero_shot}
        line |= {name: rule.calibration_error.value for name, rule in errors.items()}
        line["smaller error"] = float(line["error"] < line["zero-shot's"])
        line["smaller brier"] = float(study.subject.brier().value < study.zero_shot.brier().value)
        intervals = [interval for _, interval in study.fitted.estimates[:-1]]
        line["weights beyond 0"] = sum(not low <= 0 <= high for low, high in intervals) / len(intervals)
    return line


def simulated() -> Iterator[Line]:
    for case in itertools.product(("noise", "all tell", "one tells"), _SIZES, (0.5, 0.7)):
        trials = joblib.Parallel(-1)(joblib.delayed(_trial)(seed, *case) for seed in range(_SEEDS))
        yield dict(zip(("ratings", "decisive", "code wins"), case, strict=True)) | dict(pandas.DataFrame(trials).mean())


def _cross_fitted(seen: Sequence[Observation]) -> Study:
    return Study(seen, seen, Plan(("text", "code"), folds=5))


def _on_the_others(own: Sequence[Observation], others: Sequence[Observation]) -> float:
    parts = by_datasets(others, own)
    return Rule("", own, held_out_forecasts(own, parts, fit_parts(parts, ByQuestion)), 0.5).score()


def recorded() -> Iterator[Line]:
    """A dataset that is left out learns from the model's others; where it has none, from those of all models."""
    finance = [("finance", model) for model, route in finance_verdicts() if route == "cot"]
    pairs = {pair: paired_observations(*pair) for pair in [*PAIRS, *finance]}
    by_model = grouped(PAIRS, lambda pair: _SAME_MODEL.get(pair[1], pair[1]))
    for (source, model), seen in pairs.items():
        is_known = seen[0].code_failed is not None
        study = _cross_fitted([replace(one, code_failed=bool(one.code_failed)) for one in seen])
        others = [one for pair in by_model.get(_SAME_MODEL.get(model, model), PAIRS) for one in pairs[pair]]
        # Both recordings of GSM8K are one dataset.
        others = [one for one in others if {one.dataset, source} != {"xot", "GSM8K"}]
        yield {
            "set": source,
            "model": model,
            "n": len(seen),
            "text": study.text.score(),
            "code": study.code.score(),
            "code then text": study.fallback.score() if is_known else None,
            "question": study.subject and study.subject.score(),
            "helps": study.helps,
            "left out": _on_the_others(seen, others),
            "oracle": study.oracle.score(),
        }
        if source == "date":
            # Its questions come in families that open with the same story.
            study = _cross_fitted([replace(one, group=one.question.partition(". ")[0]) for one in seen])
            by_story = {"question": study.subject and study.subject.score(), "helps": study.helps}
            yield {"set": "date, folds by story", "model": model, **by_story}


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (simulated, recorded)}
    if len(sys.argv) != 2 or sys.argv[1] not in jobs or (sys.argv[1] == "recorded" and not RECORDED.is_dir()):
        sys.exit(f"Name one of {', '.join(jobs)}. The recordings must be in {RECORDED}.")
    print(pandas.DataFrame(jobs[sys.argv[1]]()).to_string(index=False, float_format="{:.3f}".format, na_rep=""))
