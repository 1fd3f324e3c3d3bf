"""With the real SmolLM2-135M-Instruct, which the first run downloads."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from tests.support import smollm
from tests.support.cells import configs

pytestmark = [
    pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `local`"),
    pytest.mark.xdist_group("local model"),
]


@pytest.mark.slow
def test_the_default_model_needs_no_key_and_says_what_it_is_for(project):
    result = project.command("run", "strategy=pot", "limit=2", "dataset.digits=[2,2]", "dataset.signs=false")
    assert (result.status, "only shows the machinery" in result.err) == (0, True)
    assert project.summary().items() >= {"score": 1, "cost": 0, "paid": 0, "truncated": 0}.items()


@pytest.mark.slow
def test_a_reply_does_not_depend_on_its_batch():
    from thinkrun.pipeline.models.local import LocalModel

    model = LocalModel(configs()[0].settings.model)
    questions = ["Tell a story.", "Tell a story.", "Write a long poem about the sea, the sky and the wind."]
    bodies = [
        {"messages": [{"role": "user", "content": text}], "max_tokens": 8, "temperature": 1.5} for text in questions
    ]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(model.complete, bodies, range(3)))
    assert together == list(map(model.complete, bodies, range(3)))
    assert together[0].text != together[1].text
    assert (together[0].finish_reason, together[0].output_tokens) == ("length", 8)


INTERRUPTED_WHILE_GENERATING = """
import os, signal, sys, threading, time
from thinkrun.pipeline.cli.main import main

def is_generating():
    # Only the innermost frames, since another thread's stack may change while it is walked.
    return any(frame.f_code.co_qualname == "Linear.forward" for frame in sys._current_frames().values())

def interrupt_twice():
    while not is_generating():
        time.sleep(0.05)
    for _ in range(2):
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(2)

threading.Thread(target=interrupt_twice, daemon=True).start()
sys.exit(main())
"""


@pytest.mark.slow
def test_an_interrupt_while_the_model_generates_ends_cleanly_and_caches_no_cut_reply(project):
    keys = [*project.questions([("Tell a long story.", "1")]), "model.max_tokens=4000", "model.temperature=100"]
    command = [sys.executable, "-c", INTERRUPTED_WHILE_GENERATING, "run", *keys]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (ended.returncode, "Interrupted" in ended.stderr, "Traceback" in ended.stderr) == (1, True, False)
    again = project.command("run", *keys, "offline=true")
    assert (again.status, "offline" in again.err) == (1, True)


@pytest.mark.slow
def test_a_folder_that_holds_no_model_is_explained(project):
    (project.folder / "empty").mkdir()
    result = project.command("run", "model=local", "model.name=./empty", "limit=3")
    assert (result.status, "Cannot load ./empty" in result.err) == (2, True)


@pytest.mark.slow
def test_the_model_calls_python_if_its_template_has_tools_and_is_refused_if_not(project):
    asked = [*project.questions([("What is 67 * 94?", "6298")]), "strategy=python_tool"]
    result = project.command("run", *asked)
    assert (result.status, "takes no tools" in result.err, "strategy=code_interpreter" in result.err) == (2, True, True)
    shutil.copytree(smollm.download(), "taught")
    shutil.copy(smollm.WITH_TOOLS, "taught/chat_template.jinja")
    assert project.command("run", *asked, "model.name=./taught").status == 0
    [row] = project.rows("taught").values()
    assert (row["program"], row["score"], row["steps"][-1]["reply"]) == ("print(67 * 94)", 1, "\\boxed{6298}")
