"""Measures how well switches are fitted and tested: python -m benchmarks.switches simulated|recorded"""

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
    """Yields how often a switch that is fitted to simulated ratings is recommended, over 200 seeds for each case.

    For each decisive instance, there are three on which the routes tie. Ratings that "tell" are informative enough to
    route about 90% of the decisive instances correctly. In each pair of figures, the first is for code winning 50% of
    the decisive instances, and the second for 70%.

    Ratings                  Decisive instances      Recommended, %  Calibration error  Zero-shot's error
    Noise                    60 to fit, 240 to test  0.5, 0          0.08, 0.07         0.26, 0.30
                             60 in five folds        0, 0            0.12, 0.11         0.30, 0.33
                             12 to fit, 48 to test   0, 0            0.19, 0.17         0.30, 0.33
    All ten tell             60 to fit, 240 to test  100, 100        0.07, 0.06         0.18, 0.26
                             60 in five folds        99, 81.5        0.09, 0.09         0.19, 0.27
                             12 to fit, 48 to test   87, 58          0.14, 0.13         0.20, 0.29
    One tells, not the last  60 to fit, 240 to test  100, 100        0.08, 0.08         0.26, 0.29
                             60 in five folds        95.5, 63.5      0.10, 0.10         0.30, 0.33
                             12 to fit, 48 to test   15.5, 7.5       0.20, 0.18         0.30, 0.33

    When the ratings are noise, under 1% of the weights' intervals exclude 0.
    """
    for case in itertools.product(("noise", "all tell", "one tells"), _SIZES, (0.5, 0.7)):
        trials = joblib.Parallel(-1)(joblib.delayed(_trial)(seed, *case) for seed in range(_SEEDS))
        yield dict(zip(("ratings", "decisive", "code wins"), case, strict=True)) | dict(pandas.DataFrame(trials).mean())


def _cross_fitted(seen: Sequence[Observation]) -> Study:
    return Study(seen, seen, Plan(("text", "code"), folds=5))


def _on_the_others(own: Sequence[Observation], others: Sequence[Observation]) -> float:
    parts = by_datasets(others, own)
    return Rule("", own, held_out_forecasts(own, parts, fit_parts(parts, ByQuestion)), 0.5).score()


def recorded() -> Iterator[Line]:
    """Yields the scores of routing by the question's words, on 25 recordings with their publishers' grades.

    In each recording, one model answers the same questions in text and by a program. They come from TheoremQA, Faithful
    CoT, XoT and FinanceReasoning. "Question" is the rule cross-fitted in five folds. "Left out" is the rule fitted on
    the model's other datasets, or on those of all models where it has no other. "Code, then text" is empty where the
    recording does not say which programs failed. In TheoremQA, a result of 0 counts as a failure.

    Recording                                    Pairs  Text  Code  Code, then text  Question  Left out  Oracle
    TheoremQA, GPT-4                             400    43.0  50.0  52.0             49.5      50.0      58.8
    TheoremQA, ChatGPT                           400    30.0  37.5  41.0             37.0      31.0      48.0
    GSM8K, Codex                                 660    65.6  71.1  71.2             71.1      70.3      81.8
    GSM8K, GPT-3.5                               660    83.2  75.6  77.9             83.2      77.1      90.2
    GSM8K, GPT-4                                 660    92.0  93.8  93.8             93.8      93.8      96.7
    Dates, Codex                                 180    73.3  81.1  81.1             83.3      81.1      90.6
    Dates, GPT-3.5                               180    69.4  75.0  75.0             80.6      68.9      85.0
    Dates, GPT-4                                 180    91.1  96.1  96.7             96.1      96.1      97.2
    AQuA, Codex                                  127    42.5  48.8  48.8             45.7      43.3      62.2
    AQuA, GPT-3.5                                127    56.7  48.0  49.6             55.9      55.1      74.0
    AQuA, GPT-4                                  127    73.2  71.7  71.7             71.7      71.7      85.8
    GSM8K (XoT), GPT-3.5                         660    78.9  77.0  77.6             78.0      77.1      88.9
    FinanceReasoning, claude-3-5-sonnet          238    68.5  83.6                   83.6      81.9      87.0
    FinanceReasoning, deepseek-r1                238    83.2  85.3  85.7             84.9      85.3      90.3
    FinanceReasoning, deepseek-v3                238    66.8  79.8                   79.8      78.6      87.0
    FinanceReasoning, gemini-2.0-flash-thinking  238    70.6  81.5                   82.8      81.1      87.0
    FinanceReasoning, gemini-2.0-pro             238    72.3  83.6                   83.2      84.5      89.1
    FinanceReasoning, gpt-4o                     238    65.5  83.6  84.5             84.0      81.1      88.2
    FinanceReasoning, llama3.1-405b              238    51.7  70.2                   70.2      67.2      78.6
    FinanceReasoning, llama3.3-70b               238    50.4  71.4                   71.4      71.0      79.4
    FinanceReasoning, o1                         238    81.1  89.1                   89.1      88.7      90.8
    FinanceReasoning, o1-mini                    238    71.4  83.6                   83.6      82.8      86.1
    FinanceReasoning, o3-mini                    238    77.3  84.0  84.0             84.0      84.0      86.6
    FinanceReasoning, qwen-max                   238    65.1  82.4                   82.4      81.5      87.8
    FinanceReasoning, qwq-32b                    238    63.4  61.8                   60.9      61.8      81.1

    The scores are percentages. "Question" passes the test for `helps` only on dates with GPT-3.5, whose questions share
    stories: with each story kept in one fold, it scores 72.8. "Left out" beats the better fixed route in 1 recording.
    """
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
