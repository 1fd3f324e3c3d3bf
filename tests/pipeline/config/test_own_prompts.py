"""A user's system prompt, few-shot examples and edited wording."""

import json

import pytest

from tests.support import cells
from tests.support.project import ROOT, python
from thinkrun.pipeline.config.components import build_strategy
from thinkrun.pipeline.config.prompts import editable_yaml, load_prompts, stage_prompts

STRATEGIES = sorted(path.stem for path in (ROOT / "conf/strategy").glob("*.yaml"))
WITHOUT_WORDING = ("only_question", "greedy", "optimal", "policy", "random")
ASKED = [("What is 1 + 1?", "2")]


def solved(project, count, name="train.jsonl"):
    rows = [
        {"problem": f"What is {n} + 1?", "solution": f"Count on from {n}.\n#### {n + 1}"} for n in range(1, count + 1)
    ]
    project.questions(rows, name)
    return f"prompts.examples={name}"


def sent(project, *keys):
    project.endpoint.requests.clear()
    project.run(*keys)
    return [[(turn["role"], turn["content"]) for turn in request.turns] for request in project.endpoint.requests]


@pytest.mark.slow
def test_a_system_prompt_opens_every_stage_and_makes_a_run_of_its_own(project):
    project.endpoint.reply = python("answer = 2") + "\nVerdict: accept\n\\boxed{2}"
    keys = [*project.questions(ASKED), "prompts.system='Speak {French}.'"]
    requests = sent(project, "-m", "strategy=iipc,only_question,all_text", *keys)
    assert (len(requests), {(first[0], first[1][:15]) for first, *_ in requests}) == (
        7,
        {("system", "Speak {French}.")},
    )
    [[(role, text)]] = sent(project, *keys, "model.instructions=user")
    assert (role, text.startswith("Speak {French}.\n\nSolve"), text.endswith("1 + 1?")) == ("user", True, True)
    assert "French" not in str(sent(project, *keys[:-1], "strategy=all_text"))
    assert len(project.runs("all_text")) == 2


def test_examples_are_earlier_turns_and_never_what_is_scored(project):
    [request] = sent(project, *project.questions([("what is  1 + 1?", "2")]), solved(project, 30), "prompts.shots=2")
    assert [text for _, text in request[1:]] == [
        *("What is 2 + 1?", "Count on from 2.\n\\boxed{3}", "What is 3 + 1?", "Count on from 3.\n\\boxed{4}"),
        "what is  1 + 1?",
    ]


@pytest.mark.slow
def test_a_stage_that_writes_programs_is_shown_programs_or_told_of_the_examples(project):
    keys = [*project.questions([("Q", "2")]), "strategy=pot"]
    [[(_, system), _]] = sent(project, *keys, solved(project, 2))
    assert "Problem: What is 2 + 1?\nSolution: Count on from 2.\n\\boxed{3}\n\nSolve" in system
    project.questions([{"question": "P", "answer": "3", "program": "answer = 1 + 2"}], "coded.jsonl")
    [request] = sent(project, *keys, "prompts.examples=coded.jsonl")
    assert request[1:3] == [("user", "P"), ("assistant", python("answer = 1 + 2"))]


@pytest.mark.slow
def test_examples_from_the_dataset_itself_come_from_its_calibration_split(project):
    keys = ["dataset=file", "dataset.path=train.jsonl", solved(project, 40), "dataset.template='Q: {question}'"]
    requests = sent(project, "-m", *keys, "prompts.shots=0,3")
    shown = {text for request in requests for role, text in request[1:-1] if role == "user"}
    scored = {request[-1][1] for request in requests}
    assert (len(shown), shown & scored, len(requests), len(scored) < 40) == (3, set(), 2 * len(scored), True)
    assert "Use split=test" in project.run(*keys, "prompts.shots=3", "split=all", status=2).err
    assert "lower prompts.shots" in project.run(*keys, "prompts.shots=30", status=2).err
    assert "Add prompts.shots" in project.run(*keys, status=2).err
    assert "Add prompts.examples" in project.run("prompts.shots=3", status=2).err


@pytest.mark.slow
def test_an_edited_stage_is_sent_and_the_others_stay(project):
    project.endpoint.reply = python("answer = 2") + "\nVerdict: accept\n\\boxed{2}"
    keys = [*project.questions(ASKED), "strategy=iipc"]
    assert project.command("prompts", "strategy=iipc").out == "iipc-prompts.yaml\n"
    usual, path = sent(project, *keys), project.folder / "iipc-prompts.yaml"
    assert sent(project, *keys, f"prompts.path={path.name}") == []
    edited = "stages:\r\n  merge: |\r\n    Prends \\frac{1}{2}: « oui ».\r\n  validate: {parts: {verdict: one word}}"
    path.write_bytes(edited.encode("utf-8-sig"))
    validate, merge = sent(project, *keys, f"prompts.path={path.name}")
    assert (len(usual), merge[0][1], "Verdict: one word" in validate[0][1]) == (
        5,
        "Prends \\frac{1}{2}: « oui ».",
        True,
    )
    assert "may hold your edits" in project.command("prompts", "strategy=iipc").err
    assert path.read_bytes() == edited.encode("utf-8-sig")


@pytest.mark.slow
def test_each_strategys_wording_comes_back_as_it_was_written(project):
    names = [name for name in STRATEGIES if name not in WITHOUT_WORDING]
    for name, config in zip(names, cells.configs(f"strategy={','.join(names)}"), strict=True):
        usual, loaded = build_strategy(config), build_strategy(config)
        (project.folder / "mine.yaml").write_text(editable_yaml(usual, name))
        for stage in loaded.predictors():
            stage.signature = stage.signature.with_instructions("Lost.")
        load_prompts(loaded, name, "mine.yaml")
        assert stage_prompts(loaded) == stage_prompts(usual)
    assert "prompts.system adds some" in project.command("prompts", "strategy=only_question").err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("stages:\n  reason:\n\tinstructions: x", "line 3 is not valid YAML"),
        (json.dumps({"stages": {"reasons": "x"}}), "with wording are: reason"),
        (json.dumps({"stages": {"reason": {"instruction": "x"}}}), "stages.reason.instruction"),
        ("#" * (2 << 20), "larger than 1 MB"),
    ],
    ids=["tab", "stage", "key", "size"],
)
def test_a_mistake_in_the_file_is_refused_with_its_place(project, text, said):
    (project.folder / "mine.yaml").write_text(text)
    assert said in project.run("prompts.path=mine.yaml", status=2).err
