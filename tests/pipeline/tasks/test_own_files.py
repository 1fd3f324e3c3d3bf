import csv
import json
import random

import PIL.Image
import pytest

from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.tasks.own_file import own_file

EXPECTED = [("a", "One, two; é?", "007", {"topic": "x"}), ("b", "Line 1\nline 2", "NA", {})]
CLEAN = 'id,question,answer,topic\na,"One, two; é?",007,x\nb,"Line 1\nline 2",NA,\n'
OBJECTS = [
    {"id": "a", "Question": "One, two; é?", "answer": "007", "topic": "x"},
    {"id": "b", "Question": "Line 1\nline 2", "answer": "NA", "topic": None},
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="mine.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(i.id, i.problem.text, i.gold, i.tags) for i in own_file(str(tmp_path / name), **options)]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CLEAN),
        ("excel.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("semicolons.csv", 'sep=;\nID;Question ;ANSWER;Topic;\na;"One, two; é?";007;x;\n;;;;\nb;"Line 1\nline 2";NA;;'),
        ("title.csv", f"My questions, version 2,,\n\n{CLEAN}\n,,,\n"),
        ("typed.csv", 'id, question, answer, topic\na, "One, two; é?", 007, x\nb, "Line 1\nline 2", NA'),
        ("tabs.tsv", 'id\tquestion\tanswer\ttopic\na\tOne, two; é?\t007\tx\nb\t"Line 1\nline 2"\tNA\t\n'),
        ("list.json", json.dumps(OBJECTS, indent=2)),
        ("wrapped.json", json.dumps({"name": "mine", "examples": OBJECTS})),
        ("lines.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, OBJECTS))),
    ],
)
def test_files_as_people_save_them(read, name, content):
    assert read(content, name) == EXPECTED


def test_json_numbers_keep_every_digit(read):
    rows = read('[{"question": "Q", "answer": 0}, {"question": "R", "answer": 0.10000000000000000001}]', "n.json")
    assert [row[2] for row in rows] == ["0", "0.10000000000000000001"]


def test_columns_can_be_renamed(read):
    assert read("Problem,Gold\nQ,1\n", columns={"question": "problem", "answer": "GOLD"}) == [("1", "Q", "1", {})]


def test_decimal_commas_are_read_once_declared(read):
    assert read("question;answer\nQ;1.234,5\n", decimal="comma")[0][2] == "1234.5"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "riddle,answer\nQ,1\n", r'no column "question".*riddle, answer.*dataset.columns'),
        ("a.csv", "id,question,answer\n1,Q,1\n\n1,R,2\n", r'row 4 repeats the id "1" of .*row 2'),
        ("a.csv", "question,answer\nQ,1\nR,\n", "row 3 has no answer"),
        ("a.csv", "question,answer\nOne, two,3\n", "row 2 has more cells"),
        ("a.csv", 'question,answer\nQ,1\n"R,2\nS,3\n', "row 3 has a stray quotation mark"),
        ("a.csv", "question,answer,Answer\nQ,1,2\n", "two columns"),
        ("a.csv", "question;answer\nQ;3,5\n", "row 2.*dataset.decimal"),
        ("a.csv", "question,answer\nQ,1.23457E+11\n", "row 2.*rounds"),
        ("a.csv", "question,answer,image\nQ,1,absent.png\n", "row 2 names the image"),
        ("a.csv", "question,answer\n", "no rows"),
        ("a.csv", "", "no rows"),
        ("a.csv", "question,answer\né,1\n".encode("cp1252"), "UTF-8"),
        ("a.jsonl", '{"question": "Q", "answer": 1}\n{"question": }', "line 2 is not valid JSON"),
        ("a.jsonl", '{"question": "Q", "answer": 1}\n\n{"question": "R"}', "line 3 has no answer"),
        ("a.json", '{"question": {"0": "Q"}, "answer": {"0": 1}}', "columns, not rows"),
        ("a.xls", "PK", "Save it as .csv"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_row(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(content, name)


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(201 << 20)
    with pytest.raises(InputError, match="larger than 200 MB"):
        own_file(str(tmp_path / "big.csv"))


def test_any_table_that_csv_writes_reads_back(tmp_path):
    draw = random.Random(0)
    for _ in range(200):
        rows = [["x" + "".join(draw.choices('ab ,;\t|"\n\\é', k=8)) + "y" for _ in range(2)] for _ in range(3)]
        # A cell with both could be several rows of a TSV file, and is refused there.
        rows = [[cell.replace("\t", "a") if "\n" in cell else cell for cell in row] for row in rows]
        with (tmp_path / "t.csv").open("w", newline="", encoding=draw.choice(["utf-8", "utf-8-sig"])) as file:
            writer = csv.writer(
                file,
                delimiter=draw.choice(",;\t"),
                quoting=draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
            )
            writer.writerows([["question", "answer"], *rows])
        assert [[i.problem.text, i.gold] for i in own_file(str(tmp_path / "t.csv"))] == rows


def test_an_image_reaches_the_model_but_not_the_journal(project):
    PIL.Image.new("RGB", (4, 4)).save(project.folder / "dot.png")
    project.run(*project.questions([{"question": "Colour?", "answer": "black", "image": "dot.png"}]))
    assert project.endpoint.requests[0].images[0].startswith("data:image/png;base64,")
    assert "base64" not in json.dumps(project.rows())
