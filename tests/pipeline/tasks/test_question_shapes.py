"""The shapes in which people keep questions. The rows are invented, in the layouts of well-known datasets."""

import json
import random
import re

import pandas
import pytest

from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.grading.named import grader_named
from thinkrun.pipeline.tasks.own_file import own_file
from thinkrun.pipeline.tasks.selection import split_of

COLOURS = ["red", "green", "blue"]
LISTED = "Sky?\n\n(A) red\n(B) green\n(C) blue"
SKY = {"question": "Sky?", "options": COLOURS}
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Sky?"}]
STEPS = "She has 2 boxes of 600 pens, and so she has 2 * 600 pens in all."


@pytest.fixture
def read(tmp_path):
    def read(*rows, name="mine.jsonl", **keys):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return own_file(str(tmp_path / name), **keys)

    return read


SHAPES = [
    (SKY | {"answer": "C"}, LISTED, "C"),
    (SKY | {"answer": "(c)"}, LISTED, "C"),
    (SKY | {"answer": "C. blue"}, LISTED, "C"),
    (SKY | {"answer": "Blue"}, LISTED, "C"),
    (SKY | {"label": 0}, LISTED, "A"),
    (SKY | {"label": 3}, LISTED, "C"),
    (SKY | {"answer": ["C", "A"]}, LISTED, "A, C"),
    (SKY | {"answer": "AC"}, LISTED, "A, C"),
    (SKY | {"answer": "A and C"}, LISTED, "A, C"),
    (SKY | {"answer": "CAB"}, LISTED, "C, A, B"),
    (SKY | {"answer": [0, 2]}, LISTED, "A, C"),
    (SKY | {"answer": ["red", "blue"]}, LISTED, "A, C"),
    (SKY | {"answer": [0, 0, 1]}, LISTED, "C"),
    ({"Question": "Sky?", "A": "red", "B": "green", "C": "blue", "D": None, "Answer": "C"}, LISTED, "C"),
    ({"question": "Sky?", "opa": "red", "opb": "green", "opc": "blue", "cop": 0}, LISTED, "A"),
    ({"sentence": "Sky?", "option1": "red", "option2": "green", "option3": "blue", "answer": "3"}, LISTED, "C"),
    ({"question": "Sky?", "choices": {"text": COLOURS, "label": ["1", "2", "3"]}, "answerKey": "3"}, LISTED, "C"),
    ({"question": "Sky?", "options": dict(zip("ABC", COLOURS, strict=True)), "answer": "blue"}, LISTED, "C"),
    ({"question": {"stem": "Sky?", "choices": [{"text": text} for text in COLOURS]}, "answerKey": "C"}, LISTED, "C"),
    ({"input": "Sky?", "target_scores": {"red": 0, "green": 0, "blue": 1}}, LISTED, "C"),
    ({"Problem": "Sky?", "options": "a ) red , b ) green , c ) blue", "correct": "c"}, LISTED, "C"),
    ({"question": "Sky?", "options": "red | green | blue", "answer": "C"}, LISTED, "C"),
    ({"question": "Sky?", "options": "A) red B) blue", "answer": "B"}, "Sky?\n\nA) red\nB) blue", "B"),
    (SKY | {"question": LISTED, "answer": "blue"}, LISTED, "C"),
    (SKY | {"options": ["red", "blue", "blue"], "answer": "C"}, LISTED.replace("green", "blue"), "C or B"),
    ({"question": "Sum?", "a": 11, "b": 12, "answer": 23}, "Sum?", "23"),
    ({"question": "Sky?", "answers": ["blue", "azure"]}, "Sky?", "blue or azure"),
    ({"question": "Sky?", "answer": {"value": "blue", "aliases": ["azure", "blue"]}}, "Sky?", "blue or azure"),
    ({"question": "Sky?", "answer": "blue", "aliases": "azure|cyan"}, "Sky?", "blue or azure or cyan"),
    ({"question": "Sky?", "final_answer": ["blue"]}, "Sky?", "blue"),
    ({"question": "Sort 2 and 1.", "answer": [1, 2]}, "Sort 2 and 1.", "[1, 2]"),
    ({"question": "Range?", "answer": "[1, 2]"}, "Range?", "[1, 2]"),
    ({"context": "Noon.", "question": "Sky?", "answers": {"text": ["blue"], "start": [0]}}, "Noon.\n\nSky?", "blue"),
    ({"Body": "Noon.", "Question": "Sky?", "Answer": "blue"}, "Noon.\n\nSky?", "blue"),
    (
        {"passage": ["It is noon.", "No cloud."], "query": "Sky?", "gold": True},
        "It is noon.\nNo cloud.\n\nSky?",
        "true",
    ),
    ({"instruction": "Sky?", "input": "Noon.", "output": "blue"}, "Noon.\n\nSky?", "blue"),
    ({"prompt": CHAT, "reward_model": {"ground_truth": '["blue"]'}}, "Be brief.\n\nSky?", "blue"),
    ({"input": CHAT, "ideal": ["blue", "azure"]}, "Be brief.\n\nSky?", "blue or azure"),
    ({"messages": [*CHAT, {"role": "assistant", "content": "Blue: \\boxed{blue}"}]}, "Be brief.\n\nSky?", "blue"),
    ({"conversations": [{"from": "human", "value": "Sky?"}, {"from": "gpt", "value": "blue"}]}, "Sky?", "blue"),
    (
        {
            "messages": [*CHAT, {"role": "assistant", "content": "When?"}, {"role": "user", "content": "Noon."}],
            "gold": 1,
        },
        "Be brief.\n\nUser: Sky?\n\nAssistant: When?\n\nUser: Noon.",
        "1",
    ),
    ({"item": {"question": "Sky?", "meta": {"answer": "blue"}}}, "Sky?", "blue"),
    ({"question": "Pens?", "answer": f"{STEPS}\n#### 1,200"}, "Pens?", "1200"),
    ({"problem": "Pens?", "solution": f"{STEPS} $\\boxed{{\\frac{{1}}{{2}}}}$."}, "Pens?", "\\frac{1}{2}"),
    ({"problem": "Pens?", "solution": f"{STEPS} The answer is 1200."}, "Pens?", "1200"),
    ({"problem": "Pens?", "solution": STEPS, "final_answer": "7"}, "Pens?", "7"),
]


def shown(instance):
    return instance.problem.text, " or ".join(instance.golds)


@pytest.mark.parametrize(("row", "text", "gold"), SHAPES)
def test_a_usual_shape_needs_no_key_in_any_format(read, tmp_path, row, text, gold):
    assert list(map(shown, read(row))) == [(text, gold)]
    pandas.DataFrame([row]).to_parquet(tmp_path / "mine.parquet")
    assert list(map(shown, own_file(str(tmp_path / "mine.parquet")))) == [(text, gold)]


@pytest.mark.parametrize(
    "row", [SKY | {"answer": ["red", "blue"]}, {"prompt": CHAT, "answers": ["blue", "it's azure"]}]
)
def test_lists_that_pandas_wrote_into_cells_are_lists(read, tmp_path, row):
    pandas.DataFrame([row]).to_parquet(tmp_path / "mine.parquet")
    for frame in (pandas.DataFrame([row]), pandas.read_parquet(tmp_path / "mine.parquet")):
        frame.to_csv(tmp_path / "mine.csv")
        assert own_file(str(tmp_path / "mine.csv")) == read(row)


@pytest.mark.parametrize(
    ("row", "settled"),
    [
        (SKY | {"answer": 1}, {"answer_is=from_0": "B", "answer_is=from_1": "A"}),
        (SKY | {"options": [7, 0, 5], "answer": 0}, {"answer_is=text": "B", "answer_is=from_0": "A"}),
        (SKY | {"options": ["B", "A", "O"], "answer": "A"}, {"answer_is=letter": "A", "answer_is=text": "B"}),
        ({"question": "Roots?", "answer": [2, 3]}, {"lists=whole": "[2, 3]", "lists=any": "2 or 3"}),
        ({"question": "Sky?", "answer": "blue|azure"}, {"lists=whole": "blue|azure", "lists=any": "blue or azure"}),
        ({"problem": "Pens?", "solution": STEPS}, {"extract=whole": STEPS}),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_key_that_settles_it(read, row, settled):
    for key, gold in settled.items():
        with pytest.raises(InputError, match=f"line 1.*dataset.{key}"):
            read(row)
        assert shown(read(row, **dict([key.split("=")]))[0])[1] == gold


def test_other_rows_settle_an_index_and_no_row_betrays_how_many_options_are_right(read):
    assert [one.gold for one in read(SKY | {"answer": 1}, SKY | {"answer": 0})] == ["B", "A"]
    assert [one.gold for one in read(SKY | {"answer": 1}, SKY | {"answer": 3})] == ["A", "C"]
    one, two = read(SKY | {"answer": "A"}, SKY | {"answer": "A, B"})
    assert one.problem == two.problem != read(SKY | {"answer": "A"})[0].problem
    assert read(SKY | {"answer": "A, B"}, lists="any")[0].golds == ("A", "B")


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ([SKY | {"answer": "A"}, SKY | {"answer": "D"}], {}, 'line 2 has the answer "D", which is none of its 3'),
        ([SKY | {"answer": 0}, SKY | {"answer": 3}], {}, "line 2.*none of its 3 options if.*0 is the first"),
        ([SKY | {"options": ["red", "", "blue"], "answer": "A"}], {}, "line 1 has an empty option"),
        ([SKY | {"options": "red, blue", "answer": "A"}], {}, "only one option.*dataset.columns.options=false"),
        ([{"question": "Q", "gold": 1, "target": 2}], {}, "could each be the answer.*dataset.columns.answer"),
        ([{"question": "Q", "answer": 1}], {"columns": {"context": "a.b"}}, 'no column "a.b".*columns.context'),
        ([{"question": "Q", "answer": 1}], {"template": "{questoin}"}, "{questoin}, but the columns are: question"),
        ([{"question": "Q", "answer": 1}], {"template": "{question} {answer}"}, "show the model the answer"),
        ([{"question": "Q", "answer": 1, "set": "x"}], {"columns": {"split": "set"}}, "must have test in some rows"),
        ([{"question": "Q", "answer": 1, "set": "x"}], {"where": {"set": "y"}}, 'no instance has "y".*are: x'),
        ([{"question": "Q", "answer": 1}], {"where": {"set": "y"}}, "no such tag or column"),
        ([{"question": "Q", "answer": 1}], {"calibration": "absent.csv"}, "no file absent.csv.*dataset.calibration"),
        ([SKY | {"question": LISTED, "answer": "A"}], {"shuffle": True}, "within the question"),
        ([{"prompt": [{"role": "user", "content": [{"type": "image"}]}], "answer": 1}], {}, "not text"),
    ],
)
def test_a_table_that_cannot_be_scored_is_refused(read, rows, keys, message):
    with pytest.raises(InputError, match=message):
        read(*rows, **keys)


def test_any_options_keep_their_gold_and_their_split_under_a_shuffle(read):
    draw, rows = random.Random(0), []
    for number in range(200):
        options = [f"{n}{''.join(draw.choices('ab ,;|()[].', k=4))}z" for n in range(draw.randint(2, 9))]
        rows.append({"question": f"Q{number}", "options": options, "answer": draw.sample(range(len(options)), 2)})
    plain, first, second = (read(*rows, shuffle=seed) for seed in (False, 0, 1))
    assert first == read(*rows, shuffle=True)
    assert sum(a.gold != b.gold for a, b in zip(first, second, strict=True)) > 100
    for row, *same in zip(rows, plain, first, second, strict=True):
        assert len({split_of(instance, 0) for instance in same}) == 1
        for instance in same:
            listed = dict(re.findall(r"(?m)^\((\w)\) (.*)", instance.problem.text))
            assert sorted(listed.values()) == row["options"]
            assert {listed[letter] for letter in instance.gold.split(", ")} == {
                row["options"][n] for n in row["answer"]
            }


def test_order_counts_in_a_ranking_of_options_and_not_in_a_choice_of_several(read):
    ranking, choice = read(SKY | {"answer": "CAB"}, SKY | {"question": "Which sort first?", "answer": "AC"})
    grade = grader_named("auto", None).grade
    assert [grade(answer, ranking).score for answer in ("C, A, B", "A, B, C")] == [1, 0]
    assert [grade(answer, choice).score for answer in ("C and A", "A")] == [1, 0]


def test_wrong_answers_beside_the_right_one_are_always_shuffled_in(read):
    rows = [{"question": f"Q{n}", "correct_answer": "x", "distractor1": "y", "distractor2": "z"} for n in range(30)]
    assert {one.gold for one in read(*rows)} == set("ABC")
    assert all(f"({one.gold}) x" in one.problem.text for one in read(*rows))


def test_a_template_takes_any_field_and_leaves_latex_and_the_rows_own_braces(read):
    row = {"q": "Is {t} x?", "m": {"t": "T"}, "choices": ["a", "b"], "answer": "B"}
    [made] = read(row, template=r"{m.t}\n{{ q }} \frac{m}{q} \neq x^{q} \boxed{answer}")
    assert made.problem.text == "T\nIs {t} x? \\frac{m}{q} \\neq x^{q} \\boxed{answer}\n\n(A) a\n(B) b"
    assert read(row, template="{choices}\n{q}")[0].problem.text == "(A) a\n(B) b\nIs {t} x?"


def test_where_keeps_ids_and_passes_over_rows_that_cannot_be_read(read):
    rows = [{"question": "Q", "answer": gold, "m": {"level": n}} for n, gold in enumerate(["1", "", "3", "4"])]
    assert [one.id for one in read(*rows, where={"m": {"level": [0, 2]}})] == ["1", "3"]
    assert [one.id for one in read(*rows, where={"m.level": "!1", "id": "!4"})] == ["1", "3"]


def test_a_column_or_a_second_file_gives_the_split_and_never_shares_a_question(read, tmp_path, caplog):
    rows = [
        {"question": text, "answer": 1, "split": split}
        for text, split in zip("PQQ", ("Train", "dev", "test"), strict=True)
    ]
    assert [one.split for one in read(*rows)] == ["calibration", "test", "test"]
    assert read(rows[2])[0].split is None
    assert ({one.split for one in read(*rows, rows[2] | {"split": "tset"})}, "'tset'" in caplog.text) == ({None}, True)
    read(*rows[:2], name="train.jsonl")
    both = read(rows[2], calibration=str(tmp_path / "train.jsonl"))
    assert [(one.id, one.problem.text, one.split) for one in both] == [
        ("1", "Q", "test"),
        ("calibration-1", "P", "calibration"),
    ]


@pytest.mark.parametrize(
    ("extra", "keys", "is_named"),
    [
        ({"hypothesis": "It rains"}, {}, True),
        ({"meta": {"passage": "Noon", "year": 1999}}, {}, True),
        ({"picks": ["red", "blue"]}, {}, True),
        ({"dossier": STEPS * 2}, {}, True),
        ({"context": "Noon"}, {"template": "{question}"}, True),
        ({"dossier": STEPS * 2}, {"template": "{dossier} {question}"}, False),
        ({"dossier": STEPS * 2}, {"tags": ["dossier"]}, False),
        ({"rationale": STEPS * 2, "topic": "sums"}, {}, False),
    ],
)
def test_a_column_that_looks_like_part_of_the_question_but_is_not_sent_is_named(read, caplog, extra, keys, is_named):
    read({"question": "Q", "answer": 1} | extra, **keys)
    assert (f"not shown '{next(iter(extra))}" in caplog.text) == is_named


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gold", "message"), [("...", 'own answer "..." would be marked wrong'), (f"{STEPS} {STEPS}", "several sentences")]
)
def test_gold_that_no_reply_could_match_is_refused_before_any_call(project, gold, message):
    keys = ["dataset.grader=text"] * (gold == "...")
    assert message in project.run(*project.questions([("Q", gold)]), *keys, status=2).err
    assert not project.endpoint.requests


@pytest.mark.slow
def test_where_holds_for_any_dataset_and_a_second_file_is_not_scored(project):
    project.run("dataset.size=9", "dataset.where.digits=1x3x4")
    assert [row["tags"] for row in project.rows().values()] == [{"digits": "1x3x4"}] * 3
    project.questions([("P", "1")], "train.jsonl")
    project.run(*project.questions([("Q", "1")]), "dataset.calibration=train.jsonl")
    assert list(project.rows("mine")) == ["1"]


def test_preview_shows_what_a_run_sends_and_makes_no_call(project):
    keys = [*project.questions([SKY | {"answer": "blue", "topic": "x\x1b[2J"}]), "strategy=pot", "prompts.system=Hi."]
    out = project.run(*keys, command="preview").out
    assert (project.endpoint.requests, list((project.folder / "outputs").iterdir()), "\x1b" in out) == ([], [], False)
    assert "gold: C\ngraded as: choice: the option C" in out
    project.run(*keys)
    assert [text in out for text in project.endpoint.requests[0].texts] == [True, True]
