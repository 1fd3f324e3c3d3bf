import itertools
import math
import random
import re
import statistics
from collections import Counter

import pytest

from tests.support.project import PRICED, needs_data, python
from tests.support.reports import records, reported
from tests.support.skills import number_of, numbered, route_of
from thinkrun.pipeline import load
from thinkrun.pipeline.analysis.votes import NO_VOTE, best_of, vote_of

WARM = ["model.temperature=0.7", *PRICED]
# The gold answers are 0, 1 and 2.
DECKS = [["0", "0", "7", "8"], ["\\frac{2}{2}", "1.0", "5", "5"], [None, None, None, "2"]]


def deal(project, decks):
    left = {(route, n): itertools.cycle(deck) for route in decks for n, deck in enumerate(decks[route])}

    def reply(request):
        answer = next(left[route_of(request), number_of(request)])
        return (
            ""
            if answer is None
            else python(f"answer = {answer}")
            if route_of(request) == "pot"
            else f"\\boxed{{{answer}}}"
        )

    project.endpoint.reply = reply
    return numbered(project, 3)


def test_repeats_are_one_line_with_their_votes_and_more_of_them_cost_only_the_new(project):
    data = deal(project, {"cot": DECKS})
    project.run(*data, *WARM, "repeats=2")
    result = project.run(*data, *WARM, "repeats=4")
    [header, _, line] = result.out.splitlines()
    shown = dict(zip(re.split(r"\s{2,}", header.strip()), re.split(r"\s{2,}", line.strip()), strict=True))
    expected = {"n": "3", "score": "0.417", "pass@4": "1.000", "maj@4": "0.833", "calls": "12", "paid": "$2.40"}
    assert ({name: shown[name] for name in expected}, len(project.endpoint.requests)) == (expected, 12)
    assert result.err.count("were empty") == 1
    curve = load().curves.set_index("k")
    assert list(curve["pass"]) == pytest.approx([5 / 12, (5 / 6 + 5 / 6 + 1 / 2) / 3, 1])
    assert list(curve["maj"]) == pytest.approx([5 / 12, 1 / 2, 5 / 6])
    assert (list(curve.tokens), list(curve.cost)) == ([110, 220, 440], pytest.approx([0.2, 0.4, 0.8]))
    assert (curve.avg_low[4], curve.avg_high[4]) == pytest.approx(
        tuple(map(float, shown["95% interval"].split(" to "))), abs=1e-3
    )


@pytest.mark.slow
def test_a_report_has_the_curves_and_a_vote_of_text_with_code(project):
    data = deal(project, {"cot": [["0", "0"], ["5", "6"], ["2", "9"]], "pot": [["4", "5"], ["1", "1"], ["2", "8"]]})
    assert len(project.run("-m", *data, *WARM, "repeats=2", "strategy=cot,pot").out.split("\n\n")[0].splitlines()) == 4
    result, folder = reported(project)
    lines = {(line["strategy"], line["k"]): line for line in records(folder / "curves.csv")}
    assert list(lines) == [(name, k) for name in ("cot", "pot") for k in "12"] + [("cot + pot", k) for k in "24"]
    assert [float(lines["cot + pot", "4"][name]) for name in ("avg", "pass", "maj", "tokens")] == [0.5, 1, 1, 440]
    assert ("maj@k" in result.out, (folder / "plots/curves.png").exists()) == (True, True)


@pytest.mark.slow
@pytest.mark.tracked
def test_repeats_are_one_run_in_mlflow_with_every_trace(project):
    command = [
        "-m",
        *deal(project, {"cot": DECKS, "direct": DECKS}),
        *WARM,
        "repeats=4",
        "strategy=cot,direct",
        "seed=3",
    ]
    project.run(*command)
    project.run(*command, "limit=1")
    runs = {run.info.run_name: run for run in project.tracked()}
    assert set(runs) == {f"{name} · mock · mine" for name in ("cot repeats=4", "direct repeats=4", "sweep strategy")}
    cot = runs["cot repeats=4 · mock · mine"]
    assert (cot.info.status, cot.data.params["seed"], cot.data.params["repeats"]) == ("FINISHED", "3", "4")
    expected = {"score": 5 / 12, "n": 3, "maj_at/4": 5 / 6, "pass_at/4": 1, "cost": 2.4, "cost_per_instance": 0.2}
    assert {name: cot.data.metrics[name] for name in expected} == pytest.approx(expected)
    seeds = Counter(trace.info.tags["seed"] for trace in project.traces(cot, include_spans=False))
    assert seeds == dict.fromkeys("3456", 3)
    project.command("forget", project.runs("cot")[0].name, "--yes")
    assert len(project.tracked()) == 2


@pytest.mark.parametrize(
    ("command", "keys", "remedy"),
    [
        ("run", ["repeats=2"], "Add model.temperature=0.7"),
        ("run", ["repeats=0"], "repeats: Input should be greater than 0"),
        ("run", ["-m", "repeats=2,4", *WARM], "cannot be swept"),
        ("run", ["-m", "repeats=2", "seed=0,1", *WARM], "Give seed one value"),
        ("run", ["repeats=99999999", *WARM], "more than 10,000"),
        ("calibrate", ["repeats=2", *WARM], "neither repeats nor race"),
        ("run", ["strategy=self_consistency", "strategy.confidence=95"], "such as 0.95"),
    ],
)
def test_what_cannot_be_repeated_is_refused_before_any_call(project, command, keys, remedy):
    assert (remedy in project.run(*keys, command=command, status=2).err, project.endpoint.requests) == (True, [])


def test_a_quote_pilots_one_of_the_repeats_and_prices_them_all(project):
    vote = ["strategy=self_consistency", "budget.samples=1"]
    printed = project.run(*numbered(project, 10), *vote, *PRICED, "repeats=4", command="quote").out
    assert (len(project.endpoint.requests), "Still to pay: $7.00" in printed) == (5, True)


def test_an_adaptive_vote_stops_at_the_first_sample_that_settles_it(project):
    decks = [["0"], ["7", *"1" * 20], ["2", "3"]]
    keys = [*deal(project, {"cot": decks}), "strategy=self_consistency", "budget.samples=12"]
    project.run(*keys, "strategy.confidence=0.95")
    # 4 to 0 gives 0.969, and 6 to 1 gives 0.965.
    assert {name: row["calls"] for name, row in project.rows().items()} == {"0": 4, "1": 7, "2": 12}
    assert project.rows()["0"]["gains"] == {"vote": 0}
    project.run(*keys)
    assert len(project.endpoint.requests) == 36
    assert "Raise budget.samples" in project.run(*keys, "strategy.confidence=0.95", "budget.samples=4").err


def by_enumeration(sides, camps, each):
    scores, starts = list(itertools.chain(*sides)), itertools.accumulate(map(len, sides), initial=0)
    ways = [
        itertools.combinations(range(start, start + len(side)), each)
        for side, start in zip(sides, starts, strict=False)
    ]
    bests, votes = [], []
    for drawn in (sum(parts, ()) for parts in itertools.product(*ways)):
        tally = Counter(camps[n] for n in drawn if camps[n] != NO_VOTE)
        elected = [n for n in drawn if tally and tally[camps[n]] == max(tally.values())]
        bests.append(max(scores[n] for n in drawn))
        votes.append(statistics.fmean(scores[n] for n in elected or drawn))
    return statistics.fmean(bests), statistics.fmean(votes)


def test_the_figures_at_k_are_the_means_over_all_draws():
    draw = random.Random(0)
    for size in [*range(1, 7)] * 20 + [15]:
        camps = draw.choices([NO_VOTE, 0, 1, 2], k=size * draw.choice([1, 1 + (size < 7)]))
        worth = {NO_VOTE: draw.choice([0, -1]), 0: 1, 1: 0, 2: draw.choice([0, 0.5])}
        sides = [[worth[camp] for camp in camps[start : start + size]] for start in range(0, len(camps), size)]
        each = 7 if size == 15 else draw.randint(1, size)
        best, vote = by_enumeration(sides, camps, each)
        assert best_of(sides, each) == pytest.approx(best)
        assert vote_of(sides, camps, each) == pytest.approx(vote, abs=0.03 if size == 15 else 1e-9)
    assert best_of([[1] * 3 + [0] * 125], 8) == pytest.approx(1 - math.comb(125, 8) / math.comb(128, 8))


@needs_data
@pytest.mark.slow
def test_the_recorded_samples_give_the_published_curve(project):
    from benchmarks import recorded

    curve = recorded.dealt(list(map(recorded.as_numbers, recorded.problems_of("aime25"))), 1, repeats=128).curves
    avg, best, vote, tokens, *_ = recorded.PUBLISHED["aime25"]
    curve = curve.set_index("k")
    assert [100 * curve["avg"][1], 100 * curve["pass"][8], 100 * curve["maj"][64]] == pytest.approx(
        [avg, best, vote], abs=0.3
    )
    assert curve["tokens"][64] == pytest.approx(tokens, rel=0.005)


@needs_data
@pytest.mark.slow
def test_adaptive_voting_matches_the_published_figures(lm):
    """On one set and with no endpoint. `python -m benchmarks.recorded adaptive` takes all three through one."""
    from benchmarks import recorded
    from thinkrun.modules import Problem, SelfConsistency, Solution

    def voter(problem):
        answer, tokens = deck.pop()
        used.append(tokens)
        return Solution(answer)

    vote, right, used = SelfConsistency(voter, 64, confidence=0.95), [], []
    for n, problem in enumerate(list(map(recorded.as_numbers, recorded.problems_of("aime24"))) * 30):
        deck = random.Random(n).sample(problem["samples"], 64)
        right.append(vote(Problem("")).answer == problem["gold_answer"])
    *_, accuracy, tokens = recorded.PUBLISHED["aime24"]
    assert 100 * statistics.fmean(right) == pytest.approx(accuracy, abs=1)
    assert sum(used) / len(right) == pytest.approx(tokens, rel=0.1)
