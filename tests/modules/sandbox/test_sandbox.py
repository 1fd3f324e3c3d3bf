import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import joblib
import psutil
import pytest

from tests.support.kernels import LANDLOCK_CALLS, PRCTL, on_a_kernel_without
from tests.support.processes import running, wait_until
from tests.support.project import ROOT
from thinkrun.modules import Sandbox, SandboxError
from thinkrun.modules.sandbox.guest import landlock, syscalls
from thinkrun.modules.sandbox.session import Session

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not landlock.version(), reason="needs Linux with Landlock")

sandbox = Sandbox(timeout=20, memory_mb=300)


def denied(code):
    execution = sandbox.run(code)
    return execution.failure == "crash" and "PermissionError" in execution.error


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("answer = 6 * 7\nprint('other')", "42"),
        ("print(1)\nprint(2)\nprint()", "2"),
        ("answer = 0", "0"),
        ("x = 1", None),
        ("answer = 3\nexit()\nanswer = 4", "3"),
        ("if __name__ == '__main__':\n    print('é')", "é"),
        ("import sys\nprint(5)\nprint('noise', file=sys.stderr)", "5"),
        ("answer = 10**5000 + 1", "1" + "0" * 4999 + "1"),
        ("from fractions import Fraction\nanswer = [Fraction(1, 3), 2.5]", "[1/3, 2.5]"),
        ("answer = map(abs, [-1, -2])", "[1, 2]"),
        ("import sympy\nanswer = sympy.sqrt(8) / 3", "2*sqrt(2)/3"),
        ("import numpy as np\nanswer = (np.float64(2.5), np.arange(2))", "(2.5, [0, 1])"),
        ("from scipy.optimize import linprog\nanswer = linprog([1], bounds=[(1, 2)]).fun", "1.0"),
        ("from dateutil.parser import parse\nanswer = parse('2 May 2020').date()", "2020-05-02"),
        ("from dataclasses import dataclass\n@dataclass\nclass P:\n    x: 'int'\nanswer = P(1)", "P(x=1)"),
        ("import threading\nt = threading.Thread(target=print, args=[7])\nt.start()\nt.join()", "7"),
        ("import tempfile\nwith tempfile.TemporaryFile() as f:\n    answer = f.write(b'abc')", "3"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_result(code, value):
    execution = sandbox.run(code)
    assert (execution.error, execution.value) == (None, value)


def test_requested_function_comes_first_and_runs_once():
    code = "answer = 1\ndef solve(x):\n    print('ran')\n    return x['n']\n"
    code += "if __name__ == '__main__':\n    solve({'n': 0})"
    execution = sandbox.run(code, "solve", [{"n": [2]}])
    assert (execution.data, execution.value_type, execution.output) == ([2], "list", "ran\n")


def test_traceback_has_the_programs_own_lines_and_keeps_earlier_output():
    execution = sandbox.run("import json\nprint('before')\ndef f():\n    json.loads('{')\nf()")
    assert (execution.failure, execution.value, execution.output) == ("crash", None, "before\n")
    assert re.findall(r"line (\d+), in", execution.error) == ["5", "4"]
    assert "/" not in execution.error


def test_feedback_is_the_same_every_time():
    code = "import os, random, numpy\nprint(object(), os.getcwd(), random.random(), numpy.random.rand(), set('abcdef'))"
    assert sandbox.run(code) == sandbox.run(code)


def test_programs_share_nothing():
    sandbox.run("import math\nmath.left = 1\nopen('file', 'w').write('x')")
    assert sandbox.run("import math, os\nanswer = hasattr(math, 'left'), os.listdir()").value == "(False, [])"


def test_files_outside_the_scratch_folder_are_out_of_reach(tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    for attempt in (
        "open(path).read()",
        "open(path, 'a')",
        "open(path + '2', 'w')",
        "os.listdir(os.path.dirname(path))",
        "os.truncate(path, 0)",
        "os.chmod(path, 0)",
        "os.unlink(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine')",
        f"open({str(ROOT / 'pyproject.toml')!r})",
        f"open('/proc/{os.getpid()}/environ')",
    ):
        assert denied(f"import os\npath = {str(canary)!r}\n{attempt}"), attempt
    assert (list(tmp_path.iterdir()), canary.read_text()) == ([canary], "secret")


def test_no_socket_reaches_a_listener(tmp_path):
    for family, kind, address in (
        (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        (socket.AF_UNIX, socket.SOCK_DGRAM, f"\0thinkrun-test-{os.getpid()}"),
        (socket.AF_UNIX, socket.SOCK_STREAM, str(tmp_path / "s")),
    ):
        with socket.socket(family, kind) as listener:
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            target = listener.getsockname()
            assert denied(
                f"import socket\ns = socket.socket({family:d}, {kind:d})\ns.connect({target!r})\ns.send(b'x')"
            )
            assert not select.select([listener], [], [], 0)[0]


def test_no_process_is_started_signalled_or_left_behind():
    with subprocess.Popen(["sleep", "60"]) as bystander:
        for attempt in ("os.fork()", "subprocess.run(['true'])", f"os.kill({bystander.pid}, 9)"):
            assert denied(f"import os, subprocess\n{attempt}"), attempt
        assert bystander.poll() is None
        bystander.kill()
    code = "import os, threading, time\nthreading.Thread(target=time.sleep, args=[60], daemon=True).start()\n"
    assert not Path("/proc", sandbox.run(code + "answer = os.getpid()").value).exists()


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("x = bytearray(400 << 20)", "memory_limit"),
        ("while True:\n    print('x' * 10000)", "output_limit"),
        ("answer = 'x' * (20 << 20)", "output_limit"),
        ("import itertools\nfor n in itertools.count():\n    open(str(n), 'wb').write(bytes(1 << 20))", "disk_limit"),
        ("import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "crash"),
        ("import ctypes\nctypes.string_at(0)", "crash"),
        ("import os\nos._exit(0)", "crash"),
        ("input()", "crash"),
        ("x = (", "syntax_error"),
    ],
)
def test_limits_and_crashes(code, failure):
    execution = sandbox.run(code)
    assert (execution.failure, execution.value) == (failure, None)
    assert len(execution.output) < 7_000


def test_time_limit_stops_a_call_that_ignores_signals():
    code = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint('so far')\nsum(range(10**12))"
    execution = Sandbox(timeout=0.5).run(code)
    assert (execution.failure, execution.output) == ("timeout", "so far\n")


@pytest.mark.parametrize(
    ("code", "value", "failure"),
    [
        (
            "def main():\n    time.sleep(0.1)\n    print(42)\nprint(1)\nthreading.Thread(target=main).start()",
            "42",
            None,
        ),
        ("threading.Timer(0.1, lambda: globals().update(answer=42)).start()\nanswer = 0\nexit()", "42", None),
        ("print(1)\natexit.register(print, 42)", "42", None),
        ("pool = futures.ThreadPoolExecutor()\npool.submit(lambda: time.sleep(0.1) or print(42))", "42", None),
        ("print(1)\nthreading.Thread(target=lambda: 1 / 0).start()", None, "crash"),
    ],
    ids=["thread", "timer", "atexit", "pool", "crash"],
)
def test_a_program_ends_as_under_plain_python(code, value, failure):
    execution = sandbox.run(f"import atexit, threading, time\nfrom concurrent import futures\n{code}")
    assert (execution.value, execution.failure) == (value, failure)


def test_a_turn_waits_for_its_thread_and_keeps_its_pool():
    with Session(sandbox) as session:
        session.run("import threading, time\nfrom concurrent import futures\npool = futures.ThreadPoolExecutor()")
        assert session.run("threading.Timer(0.1, print, [42]).start()").value == "42"
        assert [session.run("pool.submit(abs, -7).result()").value for _ in range(2)] == ["7", "7"]


@pytest.mark.slow
def test_a_loaded_machine_times_out_no_program():
    code = "import time\nwhile time.process_time() < 1: pass\nanswer = 1"
    with ExitStack() as load:
        for _ in range(4 * joblib.cpu_count()):
            load.enter_context(running(sys.executable, "-c", "while True: pass", start_new_session=True))
        limited = Sandbox(timeout=1.5)
        outcomes = [
            limited.run(program).failure for program in (code, "while True: pass", "__import__('time').sleep(9)")
        ]
    assert outcomes == [None, "timeout", "timeout"]


def test_a_program_that_is_killed_from_outside_is_run_again():
    server = psutil.Process(int(sandbox.run("import os\nanswer = os.getppid()").value))
    with ThreadPoolExecutor() as pool:
        program = pool.submit(sandbox.run, "import time\nopen('started', 'w')\ntime.sleep(1)\nanswer = 1")

        def started():
            with suppress(psutil.Error):
                return [child for child in server.children() if Path(child.cwd(), "started").exists()]

        wait_until(started)
        started()[0].kill()
    assert program.result().value == "1"


def test_long_output_is_clipped_but_its_last_line_counts():
    execution = sandbox.run("print('x' * 200_000)\nprint(9)")
    assert (execution.value, "left out" in execution.output) == ("9", True)


def test_waiting_for_a_core_is_not_on_the_clock():
    cores = joblib.cpu_count()
    code = "import time\nstart = time.time()\ntime.sleep(0.2)\nanswer = [start, time.time()]"
    with ThreadPoolExecutor(cores * 7) as pool:
        spans = [execution.data for execution in pool.map(Sandbox(timeout=1).run, [code] * cores * 7)]
    assert None not in spans
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) <= cores


def test_a_killed_server_is_replaced_and_the_program_not_blamed():
    server = int(sandbox.run("import os\nanswer = os.getppid()").value)
    with ThreadPoolExecutor() as pool:
        program = pool.submit(sandbox.run, "import time\ntime.sleep(1)\nanswer = 1")
        time.sleep(0.3)
        os.kill(server, signal.SIGKILL)
    assert program.result().value == "1"


@pytest.mark.slow
def test_without_landlock_seccomp_alone_still_guards_files(tmp_path):
    (canary := tmp_path / "canary").write_text("secret")
    programs = [
        f"open({str(canary)!r})",
        f"import os\nos.unlink({str(canary)!r})",
        "import socket\nsocket.socket()",
        "import os\nanswer = os.environ.get('CANARY', 'unset')",
        "import pandas as pd\nt = pd.DataFrame({'a': list('xxy'), 'b': [1, 2, 4]})\nprint(t.describe(), t.to_dict())\n"
        "answer = int(t.pivot_table('b', 'a').merge(t, on='a').value_counts().sum())",
        "from sympy import *\nx = symbols('x')\nanswer = limit(sin(x) / x, x, 0) + Matrix([[2]]).det()",
    ]
    script = f"print(json.dumps([Sandbox().containment(), *(Sandbox().run(code).value for code in {programs})]))"
    assert on_a_kernel_without(LANDLOCK_CALLS, script, CANARY="secret") == ["seccomp", *[None] * 3, "unset", "3", "3"]
    assert canary.exists()


@pytest.mark.slow
def test_with_neither_the_user_must_opt_in():
    script = """
try:
    refusal = Sandbox().run("answer = 1").value
except SandboxError as error:
    refusal = str(error)
allowed = Sandbox(timeout=2, allow_unconfined=True)
seen = allowed.run("import os, fractions\\nanswer = os.environ.get('CANARY', 'unset')").value
print(json.dumps([refusal, allowed.containment(), seen, allowed.run("while True: pass").failure]))
"""
    refusal, *rest = on_a_kernel_without([*LANDLOCK_CALLS, PRCTL], script, CANARY="secret")
    assert "sandbox.allow_unconfined=true" in refusal
    assert rest == ["none", "unset", "timeout"]


@pytest.mark.parametrize(("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")])
def test_system_call_numbers_match_the_kernel_headers(column, header):
    if not (path := Path("/usr/include", header)).exists():
        pytest.skip(f"{path} is not installed")
    numbers = {name: int(n) for name, n in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text())}
    numbers.setdefault("newfstatat", numbers.get("fstatat"))
    table = syscalls.HARMLESS | syscalls.FILE_CHANGES | syscalls.SPECIAL
    ours = {name: row[column] for name, row in table.items() if row[column] is not None}
    assert ours == {name: numbers.get(name) for name in ours}


def test_a_full_disk_is_not_the_programs_fault():
    with pytest.raises(SandboxError, match="no room"):
        sandbox.run("import errno, os\nraise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))")


@pytest.mark.slow
def test_nor_is_it_if_the_program_catches_the_error(tmp_path):
    script = """
from thinkrun.modules import Sandbox, SandboxError
try:
    print(Sandbox().run("try:\\n    open('big', 'wb').write(bytes(1 << 20))\\nexcept OSError:\\n    answer = 0").value)
except SandboxError as error:
    print(error)
"""
    small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=256k none "$TMPDIR" && exec "$@"', "-"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    if not shutil.which("unshare") or subprocess.run([*small_disk, "true"], env=environment).returncode:
        pytest.skip("no small file system can be mounted here")
    done = subprocess.run([*small_disk, sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert "no room" in done.stdout, done.stderr


def in_the_guest(script):
    """Run a script beside the fork server's own modules."""
    folder = Path(syscalls.__file__).parents[1]
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)


def test_the_server_holds_its_library_folders_open_and_tries_an_import():
    if sandbox.containment() != "landlock+seccomp":
        pytest.skip("this kernel has no Landlock")
    server = sandbox.run("import os\nanswer = os.getppid()").value
    held = {str(path.resolve()) for path in Path(f"/proc/{server}/fd").iterdir()}
    assert str(Path(joblib.__file__).resolve().parents[1]) in held
    rules_that_lapse = """
import sys
from guest import confinement, landlock
sys.path.remove('')
landlock._allow = lambda *rule: None
confinement.Confinement([])
"""
    assert "Install Python and thinkrun on a Linux file system" in in_the_guest(rules_that_lapse).stderr


def test_a_child_closes_only_the_descriptors_that_are_open():
    script = """
import os
from guest import confinement, interpreter, server

tried, close, stray = [], os.close, os.open(os.devnull, os.O_RDONLY)
os.close = lambda descriptor: tried.append(descriptor) or close(descriptor)
os.closerange = lambda start, stop: tried.extend(range(start, stop))
confinement.Confinement.apply = lambda *limits: None
interpreter.serve = lambda *streams: print(stray in tried, len(tried) < 50)
confinement.Confinement.level = confinement.FULL
requests, replies = os.pipe()
os.write(replies, b"{}\\n")
server._become_child(object.__new__(confinement.Confinement), ".", 1, requests, replies, 1)
"""
    assert in_the_guest(script).stdout == "True True\n"
