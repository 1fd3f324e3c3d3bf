"""Single parts against the plain way of doing the same.

Program times are medians of 25. The next child is forked while the sandbox is idle, so programs that come back to back
take a few milliseconds more each. A streamed policy call costs the calling process about 0.07 ms, which shows only
beside a policy as quick as greedy. Without ../shared/data, the policies run on generated grids.
"""

import inspect
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from thinkrun.modules import Policy, Problem, Sandbox
from thinkrun.modules.files.data_file import read_files
from thinkrun.modules.sandbox.given_files import giving
from thinkrun.pipeline.config.compose import Composer
from thinkrun.pipeline.config.keys import Keys
from thinkrun.pipeline.tasks.worlds.grasp import Grasp
from thinkrun.pipeline.tasks.worlds.grasp_generated import GeneratedGrasp
from thinkrun.pipeline.tasks.worlds.world import instances_of

from . import greedy_policy
from .harnesses import ROOT, measure

_ROUNDS = 25
_GRIDS = ROOT.parent / "shared/data/benchmarks/grasp/grids"
_PROGRAMS = {
    "trivial": "print({n} + 1)",
    "numpy": "import numpy as np\nprint(np.arange({n}).sum())",
    "sympy": "from sympy import *\nx = symbols('x')\nprint(solve(x**2 - {n}*x + 1, x))",
}


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _fresh(code: str, folder: str | None = None) -> None:
    # Without site, whose start-up hooks would flatter the comparison.
    environment = {"PYTHONPATH": sysconfig.get_path("purelib")}
    subprocess.run([sys.executable, "-S", "-c", code], check=True, capture_output=True, env=environment, cwd=folder)


def one_program() -> Iterator[str]:
    def confined(code: str) -> None:
        assert Sandbox().run(code).value

    for kind, template in _PROGRAMS.items():
        confined(template.format(n=3))
        codes = [template.format(n=n) for n in random.sample(range(5, 1000), _ROUNDS)]
        rounds = [(_seconds(partial(confined, code)), _seconds(partial(_fresh, code))) for code in codes]
        ours, plain = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
        yield f"One {kind} program: confined {ours:.1f} ms, fresh {plain:.0f} ms: {plain / ours:.1f} times as fast"


def data_files() -> Iterator[str]:
    code = "import pandas as pd\nprint(pd.read_csv('table.csv', nrows=5).units.sum())"

    def confined(problem: Problem) -> None:
        with giving(problem.files):
            assert Sandbox().run(code).value == "35"

    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        works: list[Callable[[], None]] = []
        for folder, megabytes in ((small, 1), (large, 100)):
            table = Path(folder, "table.csv")
            table.write_text("name,units\n" + "north,7\n" * (megabytes << 17))
            started = time.perf_counter()
            works.append(partial(confined, Problem("", files=read_files(table))))
            yield f"Reading and hashing {megabytes} MB, once for a command: {time.perf_counter() - started:.2f} s"
        works.append(partial(_fresh, code, large))
        for work in works:
            work()
        rounds = [[_seconds(work) for work in works] for _ in range(_ROUNDS)]
    on_small, on_large, plain = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    yield f"First rows of 100 MB: {on_large:.0f} ms, of 1 MB {on_small:.0f} ms: {on_large / on_small:.2f} times as long"
    yield f"A fresh interpreter with pandas: {plain:.0f} ms, so confined is {plain / on_large:.1f} times as fast"


def policies() -> Iterator[str]:
    published = _GRIDS.is_dir()
    problems = [
        instance.problem for instance in instances_of(Grasp(str(_GRIDS)) if published else GeneratedGrasp(2000, 0))
    ]
    policy = Policy(inspect.getfile(greedy_policy))
    plain = _seconds(lambda: [greedy_policy.policy(**problem.state or {}) for problem in problems])
    started, answers = time.perf_counter(), [solution.answer for solution in policy.solve_all(problems)]
    confined = time.perf_counter() - started
    assert all(answers)
    yield f"A greedy policy: confined {confined:.1f} s, in process {plain:.1f} s: {confined / plain:.2f} times as long"
    dataset = (
        ["dataset=grasp", f"dataset.path={_GRIDS}"] if published else ["dataset=grasp_generated", "dataset.grids=2000"]
    )
    for strategy in (["strategy=policy", f"strategy.path={inspect.getfile(greedy_policy)}"], ["strategy=optimal"]):
        with tempfile.TemporaryDirectory() as folder:
            whole = measure([Path(sys.executable).with_name("thinkrun"), "run", *dataset, *strategy], Path(folder))
        yield f"The whole command with {strategy[0]} on {dataset[0]}: {whole.seconds:.0f} s"


def local_batching() -> Iterator[str]:
    from thinkrun.pipeline.models.local import LocalModel

    model = LocalModel(Composer(Keys(["model=tiny"])).cells()[0].settings.model)

    def ask(number: int) -> int:
        messages = [{"role": "user", "content": f"Write a long story about {number + 2} sailors."}]
        return model.complete({"messages": messages, "max_tokens": 64, "temperature": 0}, 0).output_tokens or 0

    def speed(in_flight: int) -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(in_flight) as pool:
            return sum(pool.map(ask, range(max(4, in_flight)))) / (time.perf_counter() - started)

    ask(0)
    alone, together = speed(1), speed(16)
    yield f"tiny: {together:.0f} tokens a second with 16 in flight, {alone:.0f} with 1: {together / alone:.1f} times"
