"""Which files each question of a user's data gets, and which are refused."""

import json
import os
from pathlib import Path

import pytest

from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.tasks.own_file import own_file


@pytest.fixture
def folder(tmp_path):
    data = tmp_path / "data"
    for name in ("a.csv", "b c.csv", "x, y.csv", "tables/a.csv", "tables/d.csv", "tables/.DS_Store", "../secret.csv"):
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_text(f"n\n{name}\n")
    (data / "out.csv").symlink_to(tmp_path / "secret.csv")
    (data / "up").symlink_to(tmp_path)
    (data / "latest.csv").symlink_to(data / "tables/d.csv")
    (data / "loop.csv").symlink_to(data / "loop.csv")
    (data / "golds.csv").symlink_to(data / "q.jsonl")
    os.mkfifo(data / "pipe.csv")
    with (data / "huge.csv").open("wb") as huge:
        huge.truncate(1001 << 20)
    return data


def load(folder, *rows, **keys):
    lines = [json.dumps({"question": "Sum?", "answer": "1", **row}) + "\n" for row in rows]
    (folder / "q.jsonl").write_text("".join(lines))
    return own_file(str(folder / "q.jsonl"), **keys)


def names(instance):
    return [file.name for file in instance.problem.files]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"file": " tables/d.csv "}, ["d.csv"]),
        ({"File Name": "tables\\d.csv"}, ["d.csv"]),
        ({"files": ["a.csv", "b c.csv", "a.csv"]}, ["a.csv", "b c.csv"]),
        ({"files": "['a.csv', 'b c.csv']"}, ["a.csv", "b c.csv"]),
        *(({"files": f"a.csv{sign}b c.csv"}, ["a.csv", "b c.csv"]) for sign in (";", ", ", " | ", "\n")),
        ({"file": "x, y.csv"}, ["x, y.csv"]),
        ({"file": "latest.csv"}, ["latest.csv"]),
        ({"file": "tables/../a.csv"}, ["a.csv"]),
    ],
)
def test_a_cell_names_files_in_any_usual_way(folder, row, expected):
    with_files, without = load(folder, row, {})
    assert (names(with_files), names(without), with_files.tags) == (expected, [], {})


def test_named_columns_and_one_key_for_all_add_up(folder):
    [instance] = load(folder, {"x": "b c.csv", "y": "latest.csv"}, columns={"files": ["x", "y"]}, files="tables")
    assert names(instance) == ["b c.csv", "latest.csv", "a.csv", "d.csv"]


@pytest.mark.parametrize("cell", ["src/main.py", "chapter 3.pdf", "e", "x" * 5000], ids=range(4))
def test_a_column_that_only_says_where_a_row_is_from_stays_a_tag(folder, cell):
    [instance] = load(folder, {"file": cell})
    assert (names(instance), instance.tags) == ([], {"file": cell})


def test_the_role_can_be_switched_off_and_rows_left_out_need_no_files(folder):
    assert names(*load(folder, {"file": "gone.csv"}, columns={"files": False})) == []
    assert names(*load(folder, {"file": "gone.csv"}, {"file": "a.csv"}, where={"id": "2"})) == ["a.csv"]


REFUSED = [
    ("../secret.csv", "outside the folder"),
    ("..\\secret.csv", "outside the folder"),
    ("out.csv", "outside the folder"),
    ("up/secret.csv", "outside the folder"),
    ("~/secret.csv", "outside the folder"),
    ("~root/secret.csv", "outside the folder"),
    ("{outside}/secret.csv", "outside the folder"),
    ("a\0.csv", "outside the folder"),
    ("gone.csv", "no such file"),
    ("pipe.csv", "no such file"),
    ("loop.csv", "no such file"),
    ("x" * 5000 + ".csv", "no such file"),
    ("huge.csv", "larger than 1,000 MB"),
    ("q.jsonl", "holds the questions and their answers"),
    ("golds.csv", "holds the questions and their answers"),
]


@pytest.mark.parametrize(("name", "message"), REFUSED, ids=range(len(REFUSED)))
def test_a_bad_path_is_refused_in_a_cell_and_in_the_key(folder, name, message):
    name = name.replace("{outside}", str(folder.parent))
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        load(folder, {"file": "a.csv"}, {"file": name})
    with pytest.raises(InputError, match=f"dataset.files.*{message}"):
        load(folder, {}, files=[name])


def test_a_folder_that_is_named_like_the_home_folder_is_not_taken_for_it(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder.parent))
    monkeypatch.chdir(folder)
    (folder / "~").mkdir()
    (folder / "~/secret.csv").write_text("decoy")
    [instance] = load(Path(), {"file": "./~/secret.csv"})
    assert [file.path.read_text() for file in instance.problem.files] == ["decoy"]


def test_two_files_with_one_name_too_many_and_a_mapping_are_refused(folder):
    with pytest.raises(InputError, match=r"Two files are named a\.csv"):
        load(folder, {"file": "a.csv"}, files="tables/a.csv")
    with pytest.raises(InputError, match="a list of paths"):
        load(folder, {"files": {"data.csv": "a.csv"}})
    for number in range(49):
        (folder / f"tables/{number}.csv").touch()
    with pytest.raises(InputError, match="at most 50 files"):
        load(folder, {}, files="tables")
