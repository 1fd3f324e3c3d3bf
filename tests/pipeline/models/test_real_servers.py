"""The protocols against real servers, which these tests start with the real SmolLM2-135M-Instruct."""

import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from tests.support import smollm
from tests.support.processes import free_port, running, wait_until
from tests.support.project import PRICED
from tests.support.protocols import APIS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("local model")]

CONTEXT = 512
PRODUCT = [("What is 67 * 94?", "6298")]
API_OVERRIDES = [[f"model.api={api}", f"model.stream={stream}"] for api in APIS for stream in ("false", "true")]
on_each_api = pytest.mark.parametrize("api_overrides", API_OVERRIDES, ids=" ".join)
streamed_and_not = pytest.mark.parametrize("stream", ["model.stream=false", "model.stream=true"])


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.gguf"
    smollm.write_gguf(path)
    return path


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).is_success


@contextmanager
def llama_cpp(weights, *options):
    port = free_port()
    fixed = ["--host", "127.0.0.1", "--port", port, "--ctx-size", CONTEXT, "--parallel", 1, "--threads", 1, "--jinja"]
    with running(program("llama-server"), "--model", weights, *fixed, *options):
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield ["model=endpoint", "model.name=tiny", f"model.base_url=http://127.0.0.1:{port}/v1"]


@pytest.fixture(scope="module")
def server(weights):
    with llama_cpp(weights, "--chat-template-file", smollm.WITH_TOOLS) as overrides:
        yield overrides


@pytest.fixture(scope="module")
def ollama(weights):
    url = f"http://127.0.0.1:{free_port()}"
    home = weights.parent
    own = {"HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": str(CONTEXT)}
    with running(program("ollama"), "serve", env=own):
        wait_until(lambda: answers(url))
        for name, more in {"tiny": "", "taught": f'TEMPLATE """{smollm.WITH_TOOLS_FOR_OLLAMA.read_text()}"""'}.items():
            (home / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_thread 1\n{more}")
            subprocess.run([program("ollama"), "create", name], cwd=home, env=own, check=True, capture_output=True)
        yield ["model=ollama", "model.name=tiny", f"model.base_url={url}/v1"]


def counting(digits):
    """A problem of about twice so many tokens."""
    return f"Go on counting: {' '.join(str(number % 10) for number in range(digits))}", "1"


def run(project, rows, *overrides, status=0):
    result = project.command("run", *project.questions(rows), "model.retries=0", *overrides)
    assert result.status == status, result.err
    return result


@on_each_api
def test_the_model_calls_python_and_answers_with_its_result(project, server, api_overrides):
    asked = [
        *server,
        *api_overrides,
        *PRICED,
        "model.price.cached_input=100",
        "model.max_tokens=60",
        "strategy=python_tool",
    ]
    run(project, PRODUCT, *asked)
    [row] = project.rows().values()
    call, program, answer = row["steps"]
    assert (program["output"], answer["messages"][-1]["content"], row["score"]) == ("6298\n", "6298", 1)
    # The server has kept the first turn, and each protocol counts that in its own way.
    assert call["input_tokens"] <= answer["cached_tokens"] < answer["input_tokens"]
    cached = call["cached_tokens"] + answer["cached_tokens"]
    due = ((row["input_tokens"] - cached) * 1_000 + cached * 100 + row["output_tokens"] * 10_000) / 1e6
    assert (row["cost"], project.summary()["paid"]) == pytest.approx((due, due))


def test_every_api_gives_what_the_model_gives_in_this_process(project, server):
    # The server rounds its weights and its cache, so the reply must be one with no near tie between two tokens.
    asked = [("What is the boiling point of water?", "100")]
    calls = []
    for model in [
        ["model=tiny", "model.examples=false"],
        *([*server, *api_overrides] for api_overrides in API_OVERRIDES),
    ]:
        run(project, asked, *model, "strategy=cot", "model.max_tokens=6")
        [call] = project.rows()["1"]["steps"]
        calls.append([call[key] for key in ("reply", "input_tokens", "output_tokens", "truncated", "cached")])
        shutil.rmtree("outputs")
    assert calls == [[*calls[0][:2], 6, True, False]] * 7


@on_each_api
def test_a_full_context_is_not_final_and_is_told_from_our_own_limit(project, server, api_overrides):
    endless = ["strategy=cot", "model.max_tokens=200", "model.extra_body.ignore_eos=true"]
    result = run(project, [counting(220), counting(600)], *server, *api_overrides, *endless)
    filled, too_long = (project.rows()[name] for name in "12")
    assert (filled["input_tokens"] + filled["output_tokens"], too_long["failure"]) == (CONTEXT, "prompt_too_long")
    assert (filled["provisional"], too_long["provisional"], "context was too short" in result.err) == (True, True, True)


def test_a_template_without_tools_is_refused_where_the_server_would_drop_them(project, weights):
    with llama_cpp(weights) as server:
        for api_overrides in API_OVERRIDES:
            result = run(
                project, PRODUCT, *server, *api_overrides, "strategy=python_tool", "model.max_tokens=2", status=2
            )
            assert "tiny takes no tools" in result.err


@streamed_and_not
def test_ollama_cuts_no_prompt_and_holds_the_context_that_is_asked_for(project, ollama, stream):
    asked = [counting(300)], *ollama, stream, "strategy=cot", "model.max_tokens=2"
    run(project, *asked)
    assert [row["failure"] for row in project.rows().values()] == ["prompt_too_long"]
    run(project, *asked, "model.context=1024")
    [row] = project.rows().values()
    assert (row["input_tokens"] > 600, row["output_tokens"], row["provisional"]) == (True, 2, False)


@streamed_and_not
def test_ollama_calls_python_if_the_template_has_tools_and_is_refused_if_not(project, ollama, stream):
    asked = PRODUCT, *ollama, stream, "strategy=python_tool", "model.max_tokens=60"
    assert "tiny takes no tools" in run(project, *asked, status=2).err
    run(project, *asked, "model.name=taught")
    [row] = project.rows("taught").values()
    assert (row["program"], row["steps"][-1]["reply"]) == ("print(67 * 94)", "\\boxed{6298}")
