"""What a stage is shown of each kind of file."""

import csv
import datetime
import gzip
import io
import random
import re

import openpyxl
import pandas
import pytest

from thinkrun.modules import Problem
from thinkrun.modules.files.excerpts import MAX_SHOWN_CHARACTERS
from thinkrun.modules.files.showing import ONLY_A_PART

ROWS = "id,note\n" + "".join(f"{n:03},NA\n" for n in range(40))


def shown(route, *paths):
    return Problem("How many?", "a number", files=paths).prompt_for(route)


def blocks(prompt):
    return [text for _, text in re.findall(r"(?ms)^(`{3,})\n(.*?)\n\1$", prompt)]


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_code_has_the_first_rows_text_has_all_and_a_hybrid_has_both(tmp_path):
    table = written(tmp_path / "t.csv", ROWS)
    code, text, both = (shown(route, table) for route in ("code", "text", "both"))
    assert blocks(code) == ["id,note\n000,NA\n001,NA\n002,NA\n003,NA\n004,NA"]
    assert blocks(text) == blocks(both) == [ROWS.strip()]
    assert ["working folder" in prompt for prompt in (code, text, both)] == [True, False, True]
    for prompt in (code, text, both):
        assert "t.csv (288 bytes)" in prompt
        assert prompt.endswith("How many?\n\nAnswer format: a number")
        assert ONLY_A_PART not in prompt
        assert str(tmp_path) not in prompt


@pytest.mark.parametrize("content", ["\ufeff" + ROWS, ROWS.replace("\n", "\r\n"), ROWS.replace("\n", "\r"), ROWS[:-1]])
def test_a_file_as_spreadsheets_save_it_is_shown_as_a_clean_one(tmp_path, content):
    assert blocks(shown("text", written(tmp_path / "t.CSV", content))) == [ROWS.strip()]


def test_other_formats_are_shown_as_csv_with_every_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "North"
    for row in (["day", "units"], [], [datetime.datetime(2024, 5, 1), 0.1]):
        book.active.append(row)
    book.active["H900"].number_format = "0.00"
    book.create_sheet("South").append(["a, b"])
    book.save(tmp_path / "t.xlsx")
    pandas.DataFrame({"x": [0.1, None], "y": ["007", "é"]}).astype({"x": "float32"}).to_parquet(tmp_path / "t.parquet")
    written(tmp_path / "t.csv.gz", gzip.compress(ROWS.encode()))
    prompt = shown("text", *(tmp_path / name for name in ("t.xlsx", "t.parquet", "t.csv.gz")))
    assert blocks(prompt) == ["day,units\n\n2024-05-01 00:00:00,0.1", '"a, b"', "x,y\n0.1,007\n,é", ROWS.strip()]
    assert 'sheet "South"' in prompt


def test_parquet_is_shown_as_a_program_reads_it(tmp_path):
    months = pandas.period_range("2024-01", periods=600, freq="M", name="month")
    frame = pandas.DataFrame({"units": pandas.array([None, *range(599)], dtype="Int64")}, index=months)
    frame.to_parquet(tmp_path / "t.parquet")
    assert blocks(shown("text", tmp_path / "t.parquet")) == [frame.to_csv().strip()]


def test_a_cell_with_a_carriage_return_can_be_shown(tmp_path):
    pandas.DataFrame({"note": ["a\rb"]}).to_parquet(tmp_path / "t.parquet")
    assert "a\rb" in shown("code", tmp_path / "t.parquet")


def test_long_files_share_what_short_ones_leave_and_are_cut_at_a_line(tmp_path):
    paths = [written(tmp_path / f"{name}.csv", ROWS * times) for name, times in (("a", 900), ("b", 1), ("c", 500))]
    prompt = shown("text", *paths)
    first, short, last = blocks(prompt)
    assert (short, prompt.count(ONLY_A_PART)) == (ROWS.strip(), 2)
    assert first == last
    assert first.endswith(",NA")
    assert MAX_SHOWN_CHARACTERS - 20 < len(first + short + last) <= MAX_SHOWN_CHARACTERS
    assert ONLY_A_PART not in shown("code", *paths)


@pytest.mark.parametrize(("extra", "is_cut"), [(0, False), (1, True)])
def test_the_limit_is_exact(tmp_path, extra, is_cut):
    path = written(tmp_path / "t.txt", "x" * (MAX_SHOWN_CHARACTERS + extra))
    assert (ONLY_A_PART in shown("text", path)) == is_cut


def test_a_binary_file_is_named_and_counts_as_unseen(tmp_path):
    path = written(tmp_path / "t.npy", b"\x93NUMPY\0")
    assert "t.npy (7 bytes)" in shown("code", path)
    assert ONLY_A_PART in shown("text", path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "é\n".encode("cp1252"), "not UTF-8"),
        ("t.csv", ROWS.encode() * 9000 + b"\xe9", "not UTF-8"),
        ("t.tsv", ROWS.encode("utf-16-le"), "not UTF-8"),
        ("t.xlsx", ROWS, "Save it again as .xlsx"),
        ("t.parquet", "version https://git-lfs", "git lfs pull"),
        ("t.csv.gz", gzip.compress(ROWS.encode())[:-9], "not a whole gzip"),
        ("t.xls", "", "Save it as CSV"),
    ],
    ids=range(7),
)
def test_a_file_on_which_every_program_would_crash_is_refused(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        shown("code", written(tmp_path / name, content))


def test_any_table_is_shown_unaltered_and_its_first_rows_are_whole(tmp_path):
    chance = random.Random(0)
    pieces = ["a", "007", " ", ",", '"', "\n", "```", "````\n", "|", "é", "{x}", "\\", "=1"]
    for number in range(150):
        rows = [["x" + "".join(chance.choices(pieces, k=3)) for _ in range(3)] for _ in range(chance.randint(1, 9))]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        path = written(tmp_path / f"{number}.csv", text.getvalue())
        for route, expected in (("text", rows), ("code", rows[:6])):
            [block] = blocks(shown(route, path))
            assert list(csv.reader(io.StringIO(block))) == expected


def test_the_contents_tell_questions_apart_and_their_place_does_not(tmp_path):
    (tmp_path / "copy").mkdir()
    keys = [
        Problem("Sum?", files=written(tmp_path / name, content)).key
        for name, content in (("t.csv", ROWS), ("copy/t.csv", ROWS), ("u.csv", ROWS + "1,2\n"))
    ]
    assert keys[0] == keys[1]
    assert len({*keys, Problem("Sum?").key}) == 3
