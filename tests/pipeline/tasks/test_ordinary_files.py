"""Files that are ordinary, though not clean. Those in fixtures/files are invented."""

import json
import random

import openpyxl
import pandas
import pytest

from tests.support.project import DATA, ROOT, needs_data
from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.tasks.own_file import own_file

FILES = ROOT / "tests/fixtures/files"
BOATS = "|  | 2031 | 2030 |\n| --- | --- | --- |\n| Boats | $ 410.5 | $ 380.0 |\n| Nets | 62.0 | 70.5 |"
TOWNS = "town,people\nAlder,410\nBirch,980"


def shown(path, **keys):
    return [(instance.problem.prompt, instance.gold) for instance in own_file(str(path), **keys)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="mine.csv", **keys):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return shown(tmp_path / name, **keys)

    return read


@pytest.mark.parametrize(
    ("name", "first", "golds"),
    [
        ("context-file-url.csv", f"{TOWNS}\n\nWhich town", "Birch|7"),
        ("context-path.tsv", f"{TOWNS}\n\nwhich town", "Birch|7"),
        ("nested-questions.json", f"Sales by product, in millions.\n\n{BOATS}\n\nWhat was", "30.5|[Boats, Nets]|88"),
        ("no-header.csv", "Which is a fish?\n\n(A) cod\n(B) oak\n(C) ant\n(D) owl", "A|B|C"),
        ("no-header.tsv", "Ana has 3 bags", "18|5|56"),
        ("one-gold-missing.jsonl", "What is 1 + 1?", "2|4|6|10|12|14|16"),
        ("one-question-empty.csv", "What is 2 + 2?", "4|8"),
        ("quotes-leading.tsv", '"Blue Harbour" has', '2|7|"Low Tide"'),
        ("quotes-merge.tsv", '"Rain is how many letters long?', "4|7|9|8"),
        ("quotes-unclosed.tsv", '"Rain is how many letters long?', "4|7|9|8"),
        ("table-lists.jsonl", f"{BOATS}\n\nWhat were", "70.5|O'Neil"),
        (
            "unit-column.jsonl",
            "A wave has a period of 4 ms. Find its frequency.\n\nAnswer format: a value in kHz",
            "0.25|60|8.0|6",
        ),
    ],
)
def test_each_file_is_read_with_no_key(name, first, golds):
    questions = shown(FILES / name)
    assert questions[0][0].startswith(first)
    assert [gold for _, gold in questions] == golds.split("|")


def test_no_warning_advises_sending_what_explains_the_answer(read, caplog):
    assert "weighs" not in shown(FILES / "boolean-facts.json")[0][0]
    assert [name for name in ("facts", "evidence", "decomposition") if name in caplog.text.partition(" of ")[0]] == []
    read([{"facts": ["A is red.", "B is blue."], "question": "Is A red?", "answer": "yes"}], "mine.json")
    assert "not shown 'facts'" in caplog.text


def test_a_question_whose_options_refer_to_each_other_is_never_shuffled():
    plain = shown(FILES / "shuffle-references.jsonl")
    shuffles = [shown(FILES / "shuffle-references.jsonl", shuffle=seed) for seed in range(6)]
    assert all(shuffled[:-1] == plain[:-1] for shuffled in shuffles)
    assert any(shuffled[-1] != plain[-1] for shuffled in shuffles)


def test_all_of_the_above_comes_last_among_wrong_answers():
    for seed in range(4):
        for prompt, gold in shown(FILES / "shuffle-wrong-columns.csv", shuffle=seed):
            assert (gold, "of the above" in prompt.partition("(D)")[2]) == ("D", True)


def test_a_few_rows_without_a_gold_are_named_and_many_are_refused(read, caplog):
    rows = [f"Q{n},{n}" for n in range(20)]
    assert len(read("\n".join(["question,answer", "Lost,", *rows, "Total,190"]))) == 20
    assert ("row 2 has no answer" in caplog.text, "row 23 has no question" in caplog.text) == (True, True)
    with pytest.raises(InputError, match=r"6 of the 26 rows.*dataset.columns"):
        read("\n".join(["question,answer", *rows, *["Lost,"] * 6]))


def test_a_header_is_given_by_a_key_and_a_workbook_needs_none_either(read, tmp_path):
    with pytest.raises(InputError, match=r"dataset.header=\["):
        read("a1,What is 2 + 2?,4\na2,And 3 + 3?,6\n")
    assert read("a1;What is 2, plus 2?;4\n", header=["id", "question", "answer"]) == [("What is 2, plus 2?", "4")]
    with pytest.raises(InputError, match="has 2 names"):
        read("a1,What is 2 + 2?,4\n", header=["question", "answer"])
    book = openpyxl.Workbook()
    book.active.append(["What is 2 + 2?", 4])
    book.save(tmp_path / "mine.xlsx")
    assert shown(tmp_path / "mine.xlsx") == [("What is 2 + 2?", "4")]


def test_any_rows_that_are_only_joined_with_tabs_keep_their_golds(read):
    draw = random.Random(0)
    for _ in range(200):
        stems = [draw.choice(['"', ""]) + "a" + "".join(draw.choices('ab ,"', k=5)) + draw.choice('?"') for _ in "1234"]
        lines = [f"{n}\t{stem}\t{n}" for n, stem in enumerate(stems)]
        assert [gold for _, gold in read("\n".join(["id\tquestion\tanswer", *lines]), "mine.tsv")] == list("0123")


def test_quotation_marks_that_may_merge_rows_are_refused(read):
    with pytest.raises(InputError, match="row 2 opens a quotation mark"):
        read('question\tanswer\n"Rain is how long?\t4\nHow long is a nail of 9"\t9\n', "mine.tsv")


@pytest.mark.parametrize(
    ("gold", "keys", "meant"), [('"3,25"', {"decimal": "comma"}, "3.25"), ("#DIV/0!", {"extract": "whole"}, "#DIV/0!")]
)
def test_a_doubtful_gold_is_refused_with_the_key_that_settles_it(read, gold, keys, meant):
    with pytest.raises(InputError, match=f"row 3.*dataset.{next(iter(keys))}"):
        read(f"question,answer\nP,1\nQ,{gold}\n")
    assert read(f"question,answer\nQ,{gold}\n", **keys) == [("Q", meant)]
    assert read('question,answer\nQ,"1,250"\n') == [("Q", "1,250")]


@pytest.mark.parametrize("name", ["../secret.txt", "{}/secret.txt", "file://{}/secret.txt", "link.txt", "../secret"])
def test_a_context_outside_the_folder_is_refused(read, tmp_path, name):
    (tmp_path / "data").mkdir()
    (tmp_path / "secret.txt").write_text("private")
    (tmp_path / "data/link.txt").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(InputError, match="outside the folder"):
        read(f"context,question,answer\n{name.format(tmp_path)},Q,1\n", "data/mine.csv")


def test_a_context_names_a_text_file_or_is_text(read, tmp_path):
    (tmp_path / "my notes.txt").write_bytes("\ufeffOne.\r\nTwo.\r\n".encode())
    assert read("context,question,answer\nmy notes.txt,Q,1\n") == [("One.\nTwo.\n\nQ", "1")]
    for text in ("It is all in notes.txt", "Node.js", "https://example.org/a.html"):
        assert read(f"context,question,answer\n{text},Q,1\n") == [(f"{text}\n\nQ", "1")]
    for name in ("absent.txt", "mine.csv"):
        with pytest.raises(InputError, match="no such text file"):
            read(f"context,question,answer\n{name},Q,1\n")


@pytest.mark.parametrize(
    "table",
    [
        [["town", "a|b"], ["Alder", 410]],
        [{"town": "Alder", "a|b": 410}],
        {"header": ["town", "a|b"], "rows": [["Alder", 410]]},
        "[['town', 'a|b'], ['Alder', 410]]",
    ],
)
def test_rows_become_a_table(read, table):
    [(prompt, _)] = read([{"table": table, "question": "Q", "answer": 1}], "mine.json")
    assert prompt == "| town | a\\|b |\n| --- | --- |\n| Alder | 410 |\n\nQ"


QUESTIONS = [{"question": "Sky?", "answer": "blue"}, {"question": "Sun?", "answer": "high"}]


@pytest.mark.parametrize(
    "content",
    [
        {"context": "It is noon.", "questions": QUESTIONS},
        [{"id": "a", "passage": "It is noon.", "qa_pairs": QUESTIONS}],
        {"version": "1", "data": [{"title": "Day", "paragraphs": [{"context": "It is noon.", "qas": QUESTIONS}]}]},
        [{"article": "It is noon.", "questions": ["Sky?", "Sun?"], "answers": ["blue", "high"]}],
    ],
)
def test_nested_questions_keep_their_context(read, tmp_path, content):
    expected = [("It is noon.\n\nSky?", "blue"), ("It is noon.\n\nSun?", "high")]
    assert read(content, "mine.json") == expected
    pandas.DataFrame(content if isinstance(content, list) else [content]).to_parquet(tmp_path / "mine.parquet")
    assert shown(tmp_path / "mine.parquet") == expected


def test_the_unit_of_a_course_is_not_sent(read):
    assert read("question,answer,unit\nP,1,Algebra\nQ,2,Unit 3\n") == [("P", "1"), ("Q", "2")]


@needs_data
def test_finance_reasonings_contexts_are_not_sent_as_lists():
    prompts = [prompt for prompt, _ in shown(DATA / "benchmarks/finance_reasoning/hard.json")]
    assert [prompt for prompt in prompts if prompt.startswith("[") or "|\\n|" in prompt] == []
