import itertools
import json
import re
import shutil
import subprocess

import pytest

from tests.support.project import PRICED, python
from tests.support.reports import records, reported
from tests.support.skills import number_of, numbered, skilled
from tests.support.stages import Script
from thinkrun.modules import IIPC
from thinkrun.pipeline import load

# Of 40: direct has 10 right, cot 30, and pot 32, which overlap with cot's on 27.
RIGHT = {"direct": range(10), "cot": range(30), "pot": range(3, 35)}
TOKENS = {"direct": 10, "cot": 50, "pot": 90}


def test_a_sweep_ends_with_the_best_and_what_is_known_of_cheaper_cells(project):
    project.endpoint.reply = skilled(lambda _, route, n: n in RIGHT[route], lambda _, route: TOKENS[route])
    printed = project.run("-m", *numbered(project, 40), *PRICED, "strategy=direct,cot,pot").out
    [verdict] = load().verdicts.values()
    assert printed.endswith(f"\n\n{verdict}\n")
    assert [(one.name, one.is_tied) for one in verdict.ranking] == [("pot", True), ("cot", True), ("direct", False)]
    assert (verdict.cheapest.name, verdict.best.cost, verdict.unit) == ("pot", pytest.approx(1), "dollars")
    assert (verdict.oracle.score, verdict.oracle.without_luck, verdict.vote) == (35 / 40, None, None)
    parts = ("the best is pot: 80.0%", "still open for cot", "a gain of 7.5 points", "luck", "repeats=5")
    assert [part for part in parts if part not in printed] == []


def test_a_clear_winner_without_prices_is_priced_in_tokens(project):
    project.endpoint.reply = skilled(lambda _, route, n: route == "cot", lambda _, route: TOKENS[route])
    printed = project.run("-m", *numbered(project, 12), "strategy=direct,cot").out
    parts = ("at 150 tokens an instance", "is real (p = 0.00049)", "Every cell with fewer tokens is shown to be")
    assert [part for part in parts if part not in printed] == []


@pytest.mark.slow
def test_repeats_give_the_vote_at_the_bests_price_and_take_the_luck_out_of_a_switch(project):
    """Text is right on two samples in three of every question, and code on all samples of three questions in four."""
    turns = {n: itertools.cycle([n % 3 != turn for turn in range(3)]) for n in range(12)}
    project.endpoint.reply = skilled(
        lambda _, route, n: n % 4 > 0 if route == "pot" else next(turns[n]),
        lambda _, route: 60 if route == "pot" else 10,
    )
    keys = ["strategy=cot,pot", "model.temperature=1", "repeats=3"]
    printed = project.run("-m", *numbered(project, 12), *PRICED, *keys).out
    [verdict] = load().verdicts.values()
    assert (verdict.best.name, verdict.vote.name, verdict.vote.k, verdict.vote.score) == ("pot", "cot", 3, 1)
    assert (verdict.oracle.score, verdict.oracle.without_luck) == pytest.approx((11 / 12, 11 / 12))
    assert "a vote among 3 samples of cot scores 100.0%" in printed


def test_it_says_where_a_strategy_won_and_lost_its_answers(project):
    project.endpoint.reply = Script(
        IIPC(),
        propositions="",
        text="",
        program=lambda request: python("1 / 0" if number_of(request) < 2 else f"answer = {number_of(request)} + 0"),
        repair=lambda request: python(f"answer = {number_of(request)} + 0"),
        validate="Verdict: accept",
        merge=lambda request: f"\\boxed{{{number_of(request) if number_of(request) < 3 else 99}}}",
    )
    printed = project.run(*numbered(project, 6), "strategy=iipc")
    assert all(part in printed.out for part in ("crash repair won 2", "merge lost 3"))
    assert re.findall(r"The (.*) step replaced good answers .* by (\S+)\. .*(stages.*)", printed.err) == [
        ("merge", "0.500", "stages.merge=MODEL.")
    ]


@pytest.fixture
def two_models(project):
    """On `easy`, all but the small model's text is right. On `hard`, RIGHT is, and half of it for the small model."""

    def is_right(model, route, n):
        return n in RIGHT[route] and (model == "big" or n % 2 == 0) if n < 100 else (model, route) != ("small", "cot")

    project.endpoint.reply = skilled(is_right)
    project.questions([(f"Number {n}?", n) for n in range(100, 110)], "easy.jsonl")
    data = [*numbered(project, 40, "hard.jsonl"), "dataset.path=hard.jsonl,easy.jsonl"]
    project.run("-m", *data, *PRICED, "model.name=big,small", "strategy=cot,pot")
    return project


@pytest.mark.slow
def test_any_two_runs_are_paired(two_models):
    def pairs(*arguments):
        lines = records(reported(two_models, *arguments)[1] / "comparisons.csv")
        return [
            [line[name] for name in ("model", "strategy", "baseline_model", "baseline", "better", "worse")]
            for line in lines
        ]

    big, small = two_models.only_run("big-hard-cot"), two_models.only_run("small-hard-pot")
    assert pairs(big, "small-hard-pot") == [["small", "pot", "big", "cot", "3", "17"]]
    assert pairs(big, small, "--baseline", small) == [["big", "cot", "small", "pot", "17", "3"]]
    assert [pair[1:] for pair in pairs("dataset=hard", "--baseline", "big")] == [
        ["cot", "big", "cot", "0", "15"],
        ["pot", "big", "pot", "0", "16"],
    ]
    two_models.run("dataset=file", "dataset.path=hard.jsonl", "model.name=big", "seed=1")
    assert pairs("dataset=hard", "model=big", "strategy=cot", "--baseline", big.name[-8:]) == [
        ["big", "cot seed=1", "big", "cot seed=0", "0", "0"]
    ]
    assert "or one of: cot; pot; big; small" in two_models.command("report", "outputs", "--baseline", "tiny").err


@pytest.mark.slow
def test_the_table_for_a_paper(two_models):
    names = ["--name", "cot", "Text & 100%", "--name", "big", "τ-Big_1", "--name", "hard", "Hard"]
    _, folder = reported(two_models, *names)
    latex = (folder / "paper.tex").read_text()
    assert latex.split("\\toprule\n")[1].split("\n\\bottomrule")[0].splitlines() == [
        r"Model & Strategy & Hard & easy & Average & Cost (\$) \\",
        r"\midrule",
        r"$\tau$-Big\_1 & Text \& 100\% & 75.0 & \textbf{100.0} & 87.5 & 200 \\",
        r" & pot & \textbf{80.0} & \textbf{100.0} & \textbf{90.0} & 200 \\",
        r"\midrule small & Text \& 100\% & 37.5 & 0.0 & 18.8 & 200 \\",
        r" & pot & \underline{40.0} & \textbf{100.0}\rlap{$^{*}$} & \underline{70.0} & 200 \\",
    ]
    assert json.loads((folder / "verdict.json").read_text())[0]["ranking"][0]["name"] == "τ-Big_1 pot"
    for keys, complaint in ((["nothing", "X"], "There are: big; cot"), (["cot", "pot"], "its own name")):
        assert complaint in two_models.command("report", "--name", *keys).err
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{paper}\end{document}"
        subprocess.run(["pdflatex", "-halt-on-error", document], cwd=folder, check=True, capture_output=True)
