"""Switches, prompts and policies, as editors save them and as people damage them."""

import json

import pytest

from tests.support.project import ROOT

FIXTURES = ROOT / "tests/fixtures/format_1"
USES = {
    "switch.json": ["strategy=pips", "switch.path=switch.json"],
    "prompts.json": ["prompts.path=prompts.json"],
}


@pytest.mark.parametrize("name", USES)
def test_a_file_saved_on_windows_gives_the_same_requests(project, name):
    text, dataset, sent = (FIXTURES / name).read_text(), project.questions([("What is 1 + 1?", "2")]), []
    project.endpoint.reply = str([0.9] * 10) + "\\boxed{2}"
    for seed, content in enumerate((text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"))):
        (project.folder / name).write_bytes(content)
        project.endpoint.requests.clear()
        project.run(*dataset, *USES[name], "split=all", "budget.k=0", f"seed={seed}")
        sent.append([request.texts for request in project.endpoint.requests])
    assert sent[0] == sent[1] != []


@pytest.mark.parametrize("name", USES)
@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text.encode("utf-16"), "save it again as UTF-8"),
        (lambda text: text.rstrip()[:-1].encode() + b",}", "line"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}).encode(), "upgrade"),
        (lambda text: text.replace('"learned_from"', '"other"').encode(), "learned_from: Field required"),
    ],
)
@pytest.mark.slow
def test_a_damaged_file_is_refused_with_the_cause(project, name, damage, said):
    (project.folder / name).write_bytes(damage((FIXTURES / name).read_text()))
    assert said in project.run(*USES[name], status=2).err
    assert not project.endpoint.requests


def test_a_misspelt_field_of_an_example_is_not_dropped(project):
    (project.folder / "prompts.json").write_text(
        (FIXTURES / "prompts.json").read_text().replace('"solution"', '"text"')
    )
    assert "takes only ['problem', 'solution']" in project.run(*USES["prompts.json"], status=2).err


@pytest.mark.parametrize(
    ("overrides", "limit"),
    [
        (["strategy=pips", "switch.path=huge"], "100 MB"),
        (["prompts.path=huge"], "100 MB"),
        (["dataset=grasp_generated", "strategy=policy", "strategy.path=huge"], "1 MB"),
    ],
)
def test_a_file_past_its_limit_is_not_read(project, overrides, limit):
    with (project.folder / "huge").open("wb") as file:
        file.truncate(1 << 30)
    assert f"larger than {limit}" in project.run(*overrides, status=2).err
