"""Parquet, workbooks and gzip."""

import datetime
import gzip
import io
import zipfile
from decimal import Decimal

import openpyxl
import PIL.Image
import pyarrow.parquet
import pytest

from thinkrun.pipeline.errors import InputError
from thinkrun.pipeline.tasks.own_file import own_file


def golds(path, **keys):
    return [instance.gold for instance in own_file(str(path), **keys)]


def workbook(path, value, form="General", sheets=("Data",)):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the questions"])
    for name in sheets:
        sheet = book.create_sheet(name)
        for row in (["My questions"], [], [None, "Question ", "ANSWER"], [None, name, value], [None, None, None]):
            sheet.append(row)
        sheet["C4"].number_format = form
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "form", "gold"),
    [
        ("007", "@", "007"),
        (7, "000", "007"),
        (0, "General", "0"),
        (0.1 + 0.2, "General", "0.3"),
        (1200.0, "#,##0", "1200"),
        (1e-7, "General", "0.0000001"),
        (6.02e23, "0.00E+00", "6.02e+23"),
        (0.07, "0%", "7%"),
        (False, "General", "false"),
        (datetime.date(2024, 3, 1), "dd/mm/yyyy", "2024-03-01"),
        (datetime.time(9, 30), "h:mm", "09:30"),
    ],
)
def test_a_workbooks_cell_is_read_as_it_is_meant(tmp_path, value, form, gold):
    assert golds(workbook(tmp_path / "a.xlsx", value, form)) == [gold]


@pytest.mark.parametrize(
    ("value", "form", "message"),
    [
        (datetime.date(2026, 1, 2), "d-mmm", "made of a fraction"),
        (12345678901234567890, "General", "only 15 digits"),
        ("#DIV/0!", "General", "error of a formula"),
        ("=1+1", "General", "once Excel has saved it"),
    ],
)
def test_a_cell_that_excel_has_changed_is_refused(tmp_path, value, form, message):
    with pytest.raises(InputError, match=f"a.xlsx, row 4.*{message}"):
        golds(workbook(tmp_path / "a.xlsx", value, form))


def test_of_two_sheets_of_questions_one_must_be_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", 1, sheets=("Easy", "Hard"))
    with pytest.raises(InputError, match=r"dataset.sheet with one of: Easy, Hard"):
        golds(path)
    assert own_file(str(path), sheet="hard")[0].problem.text == "Hard"


@pytest.mark.parametrize(
    ("value", "kind", "gold"),
    [
        (0.1, "float32", "0.1"),
        (2**63 - 1, "int64", str(2**63 - 1)),
        (Decimal("1.50"), pyarrow.decimal128(3, 2), "1.50"),
    ],
)
def test_parquet_keeps_a_numbers_digits(tmp_path, value, kind, gold):
    table = pyarrow.table({"question": ["Q"], "answer": pyarrow.array([value], kind)})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert golds(tmp_path / "a.parquet") == [gold]


def test_a_picture_within_parquet_goes_with_its_question(tmp_path):
    PIL.Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "PNG")
    table = pyarrow.table({"question": ["Q"], "answer": [1], "image": [{"bytes": picture.getvalue(), "path": None}]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    [instance] = own_file(str(tmp_path / "a.parquet"))
    assert (instance.problem.images[0][:22], instance.tags) == ("data:image/png;base64,", {})


def test_gzip_and_json_lines_named_txt(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(line := b'{"question": "Q", "answer": 1}'))
    (tmp_path / "a.txt").write_bytes(line)
    assert golds(tmp_path / "a.jsonl.gz") == golds(tmp_path / "a.txt") == ["1"]


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.xlsx", "a.csv.gz"])
@pytest.mark.parametrize("content", [b"", b"version https://git-lfs", b"PK\x05\x06" + bytes(18)])
def test_a_damaged_file_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        golds(tmp_path / name)


@pytest.mark.slow
def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    megabyte = "x" * 2**20
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("a", "w") as part,
    ):
        for _ in range(1001):
            part.write(megabyte.encode())
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(megabyte.encode()) * 201)
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 5000, [megabyte])
    pyarrow.parquet.write_table(pyarrow.table({"question": repeated}), tmp_path / "a.parquet", store_schema=False)
    pyarrow.parquet.write_table(pyarrow.table({"question": pyarrow.nulls(1_000_001)}), tmp_path / "b.parquet")
    for name, limit in {
        "a.xlsx": "1,000 MB",
        "a.csv.gz": "200 MB",
        "a.parquet": "1,000 MB",
        "b.parquet": "1,000,000 rows",
    }.items():
        with pytest.raises(InputError, match=f"{name} is larger than {limit}"):
            golds(tmp_path / name)
