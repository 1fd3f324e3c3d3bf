"""Replays recorded outputs through a loopback server: python -m benchmarks.recorded repeats|adaptive|race|verdict"""

import json
import os
import random
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tests.support.endpoint import Endpoint, completion
from tests.support.finance_cells import FinanceCells
from tests.support.recorded_sweeps import FINANCE, FINANCE_MODELS, finance_replies
from thinkrun.modules import Problem
from thinkrun.pipeline import Results, report, sweep
from thinkrun.pipeline.analysis.betting import Bets
from thinkrun.pipeline.tasks import Instance

RECORDED = Path(__file__).parents[2] / "shared/data/recorded"
# avg, pass@8, maj@64 and its tokens, recomputed from the recordings; then Table 1 of arXiv 2605.08083.
PUBLISHED = {
    "aime24": (75.7, 85.9, 80.1, 911_000, 80.4, 226_000),
    "aime25": (67.1, 81.7, 76.8, 1_125_000, 76.7, 406_000),
    "hmmt25": (39.7, 53.7, 48.6, 1_268_000, 48.8, 565_000),
}


def problems_of(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (RECORDED / f"many_samples/qwen3-8b_{name}.jsonl").read_text().splitlines()]


def _swept(reply: Callable[[Any], object], **keys: Any) -> tuple[Results, int]:
    """Runs a sweep against scripted replies, and returns its results and the number of requests sent."""
    with Endpoint(reply) as endpoint:
        served = {"model": "endpoint", "model.name": "qwen3-8b", "model.base_url": endpoint.url}
        return sweep(served | {"model.max_tokens": 65536} | keys), len(endpoint.requests)


def as_numbers(problem: dict[str, Any]) -> dict[str, Any]:
    """Replaces each distinct answer with a number, so that answers are compared as strings, as the publishers do."""
    numbers = {
        text: str(n) for n, text in enumerate(sorted({problem["gold_answer"], *dict(problem["samples"])} - {None, ""}))
    }
    samples = [(numbers.get(answer), tokens) for answer, tokens in problem["samples"]]
    return {"question": problem["question"], "gold_answer": numbers[problem["gold_answer"]], "samples": samples}


def dealt(problems: list[dict[str, Any]], draws: int, **keys: Any) -> Results:
    """Each problem is asked `draws` times over, and each time its recorded samples come in another order."""
    instances, decks = [], []
    for n, problem in enumerate(problems * draws):
        question = Problem(f"{problem['question']}\n(item {n})")
        instances.append(Instance(str(n), question, problem["gold_answer"], group=problem["question"]))
        decks.append(random.Random(n).sample(problem["samples"], len(problem["samples"])))

    def reply(request: Any) -> object:
        answer, tokens = decks[int(re.findall(r"\(item (\d+)\)", request.text)[-1])].pop()
        return completion(f"\\boxed{{{answer}}}" if answer else "", usage=(1, tokens))

    return _swept(reply, dataset={"recorded": instances}, **{"model.temperature": 0.6}, **keys)[0]


def repeats() -> Iterator[str]:
    """Yields avg, pass@8 and maj@64 beside a separate count of the same recordings. It takes 2 minutes on two cores.

    Each set has 30 problems, with 128 samples of Qwen3-8B for each, which were published with AutoTTS. The order in
    which replies arrive breaks ties and fixes the draws, and has moved a result by up to 0.3 points. HMMT scores higher
    as written, because on four of its problems some right answers differ from the gold only in spacing or form.
    """
    sets = [(name, name, list(map(as_numbers, problems_of(name)))) for name in PUBLISHED]
    for title, name, problems in [*sets, ("hmmt25, as written", "hmmt25", problems_of("hmmt25"))]:
        avg, best, vote, tokens, *_ = PUBLISHED[name]
        curve = dealt(problems, 1, repeats=128).curves.set_index("k")
        yield (
            f"{title}: avg {100 * curve['avg'][1]:.1f} ({avg}), pass@8 {100 * curve['pass'][8]:.1f} ({best}), "
            f"maj@64 {100 * curve['maj'][64]:.1f} ({vote}) with {curve['tokens'][64]:,.0f} tokens ({tokens:,})"
        )


def adaptive(draws: int = 50) -> Iterator[str]:
    """Yields the score and tokens of an adaptive vote beside the published ones. It takes 9 minutes on two cores.

    The vote has a confidence of 0.95 and at most 64 samples, and is averaged over `draws` orders of the samples.
    """
    keys = {"strategy": "self_consistency", "strategy.confidence": 0.95, "budget.samples": 64}
    for name, (*_, accuracy, tokens) in PUBLISHED.items():
        run = dealt(list(map(as_numbers, problems_of(name))), draws, **keys).runs.iloc[0]
        yield (
            f"{name}: {100 * run.score:.1f} ({accuracy}) with {run.output_tokens / run.n:,.0f} tokens ({tokens:,}) "
            f"and {run.calls / run.n:.1f} samples a problem"
        )


def finance_race(**keys: Any) -> tuple[Results, float]:
    """Returns a race's results, and the share of all calls that it made."""
    cells = FinanceCells()
    results, calls = _swept(cells.reply, **cells.keys, race=True, **keys)
    return results, calls / cells.scores.size


def raced(scores: np.ndarray) -> tuple[list[int], float]:
    """Races a row of scores for each cell, and returns the cells that are left and the share of scores looked at."""
    bets, looked = Bets(len(scores)), 0
    for column in scores.T:
        looked += len(bets.living)
        bets.settle(column[bets.living])
    return bets.living, looked / scores.size


def race() -> Iterator[str]:
    """Yields the share of calls that a race makes on FinanceReasoning. It takes half a minute on two cores.

    The 26 cells are 13 models by text and by code, with the publisher's grades on 238 problems. The rule is then run
    by itself on 100 other orders of the problems, which leaves out calls in flight.
    """
    results, share = finance_race()
    yield f"{share:.1%} of the calls, and {results.runs.beaten_by.count()} of {len(results.runs)} cells dropped"
    yield from map(str, results.verdicts.values())
    scores = FinanceCells().scores
    orders = [raced(np.random.default_rng(seed).permutation(scores, axis=1)) for seed in range(100)]
    shares, kept = [share for _, share in orders], sum(scores.mean(axis=1).argmax() in left for left, _ in orders)
    yield (
        f"The rule alone, with no call in flight, over 100 orders: {statistics.fmean(shares):.1%} of the calls "
        f"({min(shares):.1%} to {max(shares):.1%}), and the best is kept in {kept}"
    )


def verdict() -> Iterator[str]:
    """Yields the README's verdict, and writes its plot to docs/verdict.png.

    It replays the text replies and programs of DeepSeek-R1, o3-mini and GPT-4o for FinanceReasoning's 238 hard
    problems. The output tokens are the recorded ones. The recordings lack input tokens, so those are estimated.
    """
    with Endpoint(finance_replies()) as endpoint:
        results = sweep([*endpoint.overrides, f"model.name={','.join(FINANCE_MODELS)}", *FINANCE])
    made = report(results, names={"o3-mini-2025-01-31": "o3-mini", "gpt-4o-2024-11-20": "gpt-4o"})
    shutil.copy(made.folder / "plots/cost.png", Path(__file__).parents[1] / "docs/verdict.png")
    yield from map(str, made.verdicts.values())


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (repeats, adaptive, race, verdict)}
    if len(sys.argv) != 2 or sys.argv[1] not in jobs or not RECORDED.is_dir():
        sys.exit(f"Name one of {', '.join(jobs)}. The recordings must be in {RECORDED}.")
    os.environ["THINKRUN_TRACKING"] = "off"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for line in jobs[sys.argv[1]]():
            print(line, flush=True)
