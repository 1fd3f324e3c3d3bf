"""Every strategy in conf/strategy, through the command."""

import itertools
import random
import re

import pytest
from omegaconf import OmegaConf, open_dict

from tests.support.endpoint import completion
from tests.support.project import PRICED, ROOT, python, read_jsonl
from thinkrun.pipeline.config.compose import Composer
from thinkrun.pipeline.config.keys import Keys

NAMES = sorted(path.stem for path in (ROOT / "conf/strategy").glob("*.yaml"))
TABLE = (ROOT / "docs/strategies.md").read_text().partition("\n## ")[0]
BUDGETS = {"validations": 1, "corrections": 1, "k": 2, "turns": 2, "refinements": 1, "samples": 2}
LETTERS = dict(zip("VEKTRS", BUDGETS.values(), strict=True))
BAD_REPLIES = {
    "empty": lambda n: "",
    "nonsense": lambda n: "]] ``` {{{ \\boxed{ \x00 ## Verdict\nColourless green ideas sleep furiously",
    "truncated": lambda n: completion("Let me see. First 12, and then\n```python\nprint(12)\nfor x in", "length"),
    "repeating": lambda n: completion("Wait, let me check that again. " * 500, "length"),
    # Always new and never finished, so that only a budget can end a loop.
    "looping": lambda n: "Verdict: revise\n" + python(f"# [1, 1]\nsolve = policy = {n}\nwhile True: pass"),
}


def most_calls(name):
    """The formula in the manual's table."""
    [row] = re.findall(rf"(?m)^\| `{name}` \|.*", TABLE)
    formula = re.match(r"[\dVEKTRS+() ×]+", row.split("|")[5].strip())[0]
    return eval(formula.replace("×", "*"), dict(LETTERS))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in ("cot", "iipc", "pips", "code_interpreter") else pytest.mark.slow)
        for name in sorted(set(NAMES) - {"policy", "random", "greedy", "optimal"})
    ],
)
def test_bad_replies_end_within_the_stated_calls_with_a_recorded_failure(project, name):
    count, in_world = itertools.count(), name in ("ipp", "two_step_cot")
    options = [f"strategy={name}", "sandbox.timeout=0.05", "fit.limit=1", "switch.criteria=[a,b]"]
    options += [f"budget.{budget}={value}" for budget, value in BUDGETS.items()]
    # The model's name says which kind of reply it gets.
    project.endpoint.reply = lambda request: BAD_REPLIES[request["model"]](next(count))
    dataset = ["dataset=grasp_generated", "dataset.grids=20"] if in_world else ["dataset.size=20"]
    project.run("-m", f"model.name={','.join(BAD_REPLIES)}", *dataset, *options, "limit=1")
    for kind in BAD_REPLIES:
        [row] = project.rows(f"{kind}-").values()
        assert (row["status"], row["score"], bool(row["failure"])) == ("ok", 0, True), kind
        assert 0 < (project.summary(f"{kind}-")["fit"] if name == "ipp" else row)["calls"] <= most_calls(name), kind


def test_the_manual_has_a_row_for_every_strategy():
    assert sorted(re.findall(r"(?m)^\| `(\w+)` \|", TABLE)) == NAMES


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/experiment").glob("*.yaml")))
@pytest.mark.slow
def test_every_experiment_composes_to_the_sweep_that_hydra_itself_would(name):
    composer = Composer(Keys([f"experiment={name}"], multirun=False))
    cells = composer.cells()
    assert len(cells) > 2
    for cell in random.Random(0).sample(cells, min(len(cells), 8)):
        theirs = composer.files.loader.load_sweep_config(composer.master, cell.overrides)
        with open_dict(theirs):
            theirs.merge_with({"_given_": " ".join(override.partition("=")[0] for override in cell.overrides)})
        expected = OmegaConf.to_container(OmegaConf.masked_copy(theirs, list(theirs.keys() - {"hydra"})), resolve=True)
        assert composer.files.compose(cell.overrides)[0] | {"_given_": theirs._given_} == expected


def test_votes_are_distinct_samples_that_a_larger_vote_reuses(project):
    replies = itertools.cycle([python("answer = 1 / 2"), python("answer = 7"), python("answer = '1/2'")])
    project.endpoint.reply = lambda request: next(replies)
    command = ["-m", "strategy=self_consistency", "voter=pot", *project.questions([("Half?", "0.5")])]
    for samples in ("3", "3,6"):
        project.run(*command, f"budget.samples={samples}")
    assert [
        (row["score"], row["metrics"]["vote_share"])
        for run in project.runs()
        for row in read_jsonl(run / "results.jsonl")
    ] == [(1, 2 / 3)] * 2
    assert [request["temperature"] for request in project.endpoint.requests] == [0.7] * 6


@pytest.mark.slow
def test_learning_keeps_a_sweep_paired_on_the_test_split_and_is_done_once(project):
    project.endpoint.reply = python("print(6 * 7)")
    command = ["-m", "strategy=all_code,buffer_of_thoughts", "dataset.size=20", "fit.limit=2", *PRICED]
    project.run(*command, "limit=1")
    project.run(*command)
    assert project.rows("all_code").keys() == project.rows("buffer").keys()
    summary = project.summary("buffer")
    assert (summary["params"]["split"], summary["fit"]["n"], summary["calls"]) == ("test", 2, 2 * summary["n"])
    assert summary["paid"] == pytest.approx(summary["cost"] + summary["fit"]["cost"])
    assert project.summary("all_code")["routes"] == {"code_right": 0, "code_wrong": 1, "text_right": 0, "text_wrong": 0}
    assert project.summary("all_code")["programs"]["n"] == summary["n"]


def test_a_file_for_one_combination_of_choices_reaches_only_that_cell(tmp_path):
    for name, text in {
        "model/own.yaml": "defaults:\n  - optional /special: ${dataset}_${strategy}\nmodel: {name: x, engine: local}",
        "special/letters_pot.yaml": "seed: 7",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"# @package _global_\n{text}")
    keys = Keys(["model=own", "dataset=multiply,letters", "strategy=cot,pot"], config_dir=tmp_path)
    assert [cell.settings.seed for cell in Composer(keys).cells()] == [0, 0, 0, 7]
