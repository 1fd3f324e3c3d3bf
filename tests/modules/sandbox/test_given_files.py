"""What a program can and cannot do with the files of its question."""

import json
import sys

import pandas
import pytest

from tests.support.kernels import LANDLOCK_CALLS, PRCTL, on_a_kernel_without
from thinkrun.modules import Problem, Program, Sandbox, SandboxError
from thinkrun.modules.sandbox.given_files import giving
from thinkrun.modules.sandbox.guest import landlock
from thinkrun.modules.sandbox.session import Session

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or not landlock.version(), reason="needs Linux with Landlock"),
]

TABLE = "name,units\nAda,3\nBo,4\n"
sandbox = Sandbox(memory_mb=300)


def run(code, *paths):
    with giving(Problem("", files=paths).files):
        return sandbox.run(code)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    return tmp_path / "t.csv"


def test_pandas_is_loaded_and_reads_each_format(table, tmp_path):
    frame = pandas.read_csv(table)
    frame.to_excel(tmp_path / "t 2.xlsx")
    frame.to_parquet(tmp_path / "té.parquet")
    code = """
import os, sys
assert "pandas" in sys.modules
import pandas as pd
frames = pd.read_csv("t.csv"), pd.read_excel("t 2.xlsx"), pd.read_parquet("té.parquet")
frames[0].to_parquet("own.parquet")
answer = [len(os.listdir()), *(frame.units.sum() for frame in frames)]
"""
    assert run(code, *tmp_path.iterdir()).data == [4, 7, 7, 7]


def test_without_files_the_readers_of_tables_stay_hidden(table):
    assert run("import openpyxl, pyarrow\nanswer = 1", table).value == "1"
    assert "ModuleNotFoundError" in run("import pandas, pyarrow").error


@pytest.mark.parametrize("column", ["t.name", "t.name.unique()", "t.set_index('name').index", "t[['name']]"])
def test_a_column_is_an_answer_as_a_list_is(table, column):
    assert run(f"import pandas\nt = pandas.read_csv('t.csv')\nanswer = {column}", table).value == "['Ada', 'Bo']"


@pytest.mark.parametrize(
    ("code", "answer"),
    [
        ("answer = t.groupby('name').units.sum().nsmallest(1)", "{'Ada': 3}"),
        ("answer = pandas.to_datetime(t.units, unit='D').max()", "1970-01-05"),
        ("answer = pandas.to_timedelta(t.units, unit='D').sum()", "7 days"),
        ("print(list(t.units.values))", "[3, 4]"),
        ("print('Rows    2')\nprint(t[t.units > 3].name)", "Bo"),
        ("print(t.name)", "Ada, Bo"),
        ("print('Names')\nprint(t.name.unique())", "['Ada', 'Bo']"),
        ("print(t.groupby('name').units.sum())", "Ada: 3, Bo: 4"),
    ],
)
def test_what_pandas_gives_is_read_as_its_values(table, code, answer):
    execution = run(f"import pandas\nt = pandas.read_csv('t.csv')\n{code}", table)
    assert Program(code, Problem("Which?").result_of(execution)).answer == answer


def test_a_wide_table_is_printed_with_all_its_columns(table):
    printed = run("import pandas\nprint(pandas.DataFrame({f'column_{n}': [1] for n in range(30)}))", table).output
    assert all(f"column_{n}" in printed for n in range(30))


CANARIES = [
    "open(FOLDER + '/other.csv').read()",
    "open(FOLDER + '/answers.csv').read()",
    "os.listdir(FOLDER)",
    "os.listdir(os.path.dirname(os.readlink('t.csv')))",
    "open(os.path.dirname(os.path.realpath('t.csv')) + '/other.csv').read()",
    "pandas.read_csv(FOLDER + '/other.csv')",
    "os.listdir('..')",
    "open(FOLDER + '/new.csv', 'w')",
    "open('t.csv', 'w')",
    "open('t.csv', 'a')",
    "open(FOLDER + '/t.csv', 'r+')",
    "pandas.read_csv('t.csv').to_csv('t.csv')",
    "os.open('t.csv', os.O_RDONLY | os.O_TRUNC)",
    "os.truncate('t.csv', 0)",
    "os.chmod('t.csv', 0)",
    "os.utime('t.csv', (0, 0))",
    "os.link('t.csv', 'hard.csv')",
    "os.symlink(FOLDER + '/other.csv', 'soft.csv')",
    "os.remove(FOLDER + '/t.csv')",
    "os.rename(FOLDER + '/t.csv', 'mine.csv')",
]


@pytest.mark.parametrize("attempt", CANARIES)
def test_other_files_are_out_of_reach_and_the_original_stays(table, tmp_path, attempt):
    for name in ("other.csv", "answers.csv"):
        (tmp_path / name).write_text("canary\n1\n")
    assert run("answer = open('other.csv').readline()", tmp_path / "other.csv").value == "canary\n"
    before = table.stat()
    execution = run(f"import os, pandas\nFOLDER = {str(tmp_path)!r}\nanswer = {attempt}", table)
    assert "PermissionError" in execution.error
    assert (table.read_text(), table.stat().st_ctime_ns) == (TABLE, before.st_ctime_ns)


def test_sessions_at_once_each_have_their_own_file_and_keep_it_after_a_restart(table, tmp_path):
    (tmp_path / "other.csv").write_text("canary")
    listing = "import os\nos.listdir()"
    with giving(Problem("", files=[table]).files), Session(Sandbox(timeout=0.5)) as session:
        folder = json.loads(session.run("import os\nprint(list(os.getcwd().encode()))").value)
        peek = run(f"answer = open({bytes(folder)!r} + b'/t.csv').read()", tmp_path / "other.csv")
        assert "PermissionError" in peek.error
        assert session.run("os.remove('t.csv')\nwhile True: pass").failure == "timeout"
        assert session.run(listing).value == "['t.csv']"
    assert sandbox.run("import os, pandas\nanswer = os.listdir()").value == "[]"


def test_a_large_file_is_not_copied_and_does_not_count_as_written(tmp_path):
    large = tmp_path / "large.csv"
    large.write_bytes(b"1,2\n" * (20 << 20))
    code = "import os, time\ntime.sleep(0.3)\nanswer = [os.stat('large.csv').st_ino, len(open('large.csv').read())]"
    assert run(code, large).data == [large.stat().st_ino, 80 << 20]


def test_where_the_original_lies_is_not_shown_to_the_model(table):
    assert run("import os\nprint(os.path.realpath('t.csv'))", table).value == "./t.csv"


def test_a_file_that_has_changed_is_an_error_and_no_crash(table):
    with giving(Problem("", files=[table]).files):
        table.write_text(TABLE)
        assert sandbox.run("answer = len(open('t.csv').read())").data == len(TABLE)
        table.write_text(TABLE.replace("3", "5"))
        with pytest.raises(SandboxError, match="has changed"):
            sandbox.run("answer = 1")
        table.unlink()
        with pytest.raises(SandboxError, match="has changed"):
            sandbox.run("answer = 1")


def test_without_landlock_a_run_of_code_is_refused_and_one_of_text_is_not(project, table):
    keys = [*project.questions([{"question": "Sum?", "answer": "7", "file": "t.csv"}]), *project.endpoint.overrides]
    script = f"""
import contextlib, io
from thinkrun.pipeline.cli.main import main
keys, said = {keys!r}, io.StringIO()
with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
    statuses = [main(["run", *keys, f"strategy={{name}}"]) for name in ("pot", "python_tool")]
    statuses.append(main(["solve", "Sum?", "--file", "t.csv", *keys[2:], "strategy=pot"]))
    statuses.append(main(["run", *keys, "strategy=cot"]))
print(json.dumps([statuses, said.getvalue()]))
"""
    statuses, said = on_a_kernel_without(LANDLOCK_CALLS, script)
    assert (statuses, said.count("no Landlock, so generated programs can open no file")) == ([2, 2, 2, 0], 3)
    assert (len(project.endpoint.requests), len(project.runs())) == (1, 1)


def test_unconfined_a_program_has_a_copy_that_does_not_count_as_written(tmp_path):
    large = tmp_path / "large.csv"
    large.write_bytes(b"1,2\n" * (20 << 20))
    program = "import time\ntime.sleep(0.3)\nanswer = len(open('large.csv').read())\nopen('large.csv', 'w')"
    script = f"""
from thinkrun.modules import Problem
from thinkrun.modules.sandbox.given_files import giving
with giving(Problem("", files=[{str(large)!r}]).files):
    print(json.dumps(Sandbox(allow_unconfined=True).run({program!r}).data))
"""
    assert on_a_kernel_without([*LANDLOCK_CALLS, PRCTL], script) == large.stat().st_size == 80 << 20
