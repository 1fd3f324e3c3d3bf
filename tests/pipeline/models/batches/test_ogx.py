"""Both batch APIs against a real server. ogx passes each request on to the scripted endpoint."""

import os
import shutil
import signal
import threading
from contextlib import suppress

import httpx
import pytest
import yaml

from tests.support.batches import NEVER_LIVE, echo, number_in, paid_in, results_in, solving, stored_batches
from tests.support.endpoint import Endpoint, error
from tests.support.processes import finished, free_port, running, wait_until
from tests.support.project import PRICED
from tests.support.skills import numbered
from thinkrun.pipeline.models.batches.record import stored_records

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ogx")]


def provider(kind, **config):
    return [{"provider_id": kind.partition("::")[2], "provider_type": kind, "config": config}]


def configuration(upstream):
    return {
        "version": 2,
        "distro_name": "test",
        "apis": ["inference", "files", "batches", "messages"],
        "server": {"host": "127.0.0.1", "insecure": True},
        "providers": {
            "inference": provider("remote::runpod", base_url=upstream, api_token="x"),
            "files": provider(
                "inline::localfs", storage_dir="files", metadata_store={"backend": "sql_default", "table_name": "files"}
            ),
            "batches": provider("inline::reference", sqlstore={"backend": "sql_default", "table_name": "batches"}),
            "messages": provider("inline::builtin", kvstore={"backend": "kv_default", "namespace": "messages"}),
        },
        "registered_resources": {"models": [{"model_id": "mock", "provider_id": "runpod", "model_type": "llm"}]},
    }


def is_up(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health").is_success


@pytest.fixture(scope="module")
def ogx(tmp_path_factory):
    """The endpoint behind it, with its own address as `front`."""
    program = shutil.which("ogx") or pytest.skip("needs ogx on the PATH")
    folder = tmp_path_factory.mktemp("ogx")
    port = free_port()
    own = {"PATH": os.environ["PATH"], "HOME": str(folder), "OGX_CONFIG_DIR": str(folder), "OTEL_SDK_DISABLED": "true"}
    with Endpoint() as upstream:
        upstream.pages["/v1/models"] = {"data": [{"id": "mock", "object": "model"}]}
        upstream.front = f"http://127.0.0.1:{port}/v1"
        (folder / "ogx.yaml").write_text(yaml.safe_dump(configuration(upstream.url)))
        with running(program, "run", "ogx.yaml", "--port", port, cwd=folder, env=own):
            wait_until(lambda: is_up(upstream.front), 300)
            yield upstream


@pytest.fixture(params=["chat", "anthropic"])
def keys(request, ogx):
    ogx.requests.clear()
    return ["model.name=runpod/mock", f"model.base_url={ogx.front}", f"model.api={request.param}", *PRICED]


def assert_no_file_is_left(ogx, project):
    assert (httpx.get(f"{ogx.front}/files").json()["data"], stored_batches(project)) == ([], [])


def test_loops_tools_and_votes_give_the_same_results_as_live(project, ogx, keys):
    ogx.reply = solving
    sweep = ["-m", *keys, *numbered(project, 6), "strategy=iipc,python_tool,self_consistency"]
    project.run(*sweep, "output_dir=live")
    calls = len(ogx.requests)
    said = project.run(*sweep, *NEVER_LIVE).err
    live = results_in(project.folder / "live")
    assert (results_in(project.folder / "outputs"), len(live), len(ogx.requests)) == (live, 18, 2 * calls)
    assert ({result["score"] for result in live.values()}, "round 5" in said) == ({0, 1}, True)
    assert all(project.summary(name)["batched"] == project.summary(name)["calls"] for name in ("iipc", "tool", "self"))
    assert paid_in(project.folder / "outputs") == pytest.approx(paid_in(project.folder / "live") / 2)
    assert_no_file_is_left(ogx, project)


def test_a_request_that_always_fails_is_an_error(project, ogx, keys):
    ogx.reply = lambda request: error(400, "Not this one") if number_in(request) == 1 else echo(request)
    project.run(*keys, *numbered(project, 3), *NEVER_LIVE, "model.retries=1", status=1)
    summary = project.summary()
    assert (summary["n"], summary["errors"], summary["paid"]) == (2, 1, pytest.approx(0.2))
    assert_no_file_is_left(ogx, project)


@pytest.fixture
def held(project, ogx, keys):
    """A command that was killed while the server worked on its batch. Setting the event lets the server go on."""
    go_on = threading.Event()
    ogx.reply = lambda request: go_on.wait(120) and echo(request)
    project.keys = [*keys, *numbered(project, 3), *NEVER_LIVE]
    with project.start(*project.keys) as process:
        wait_until(lambda: ogx.requests and any(record.id for record in stored_records(project.folder / "outputs")))
        process.kill()
        assert finished(process)[0] == -signal.SIGKILL
    yield go_on
    go_on.set()


@pytest.mark.parametrize("is_id_lost", [False, True])
def test_the_same_command_picks_up_after_a_kill(project, ogx, held, is_id_lost):
    if is_id_lost:
        [record] = stored_records(project.folder / "outputs")
        record.model_copy(update={"id": None}).save(project.folder / "outputs")
    held.set()
    project.run(*project.keys)
    assert (len(ogx.requests), project.summary()["score"], project.summary()["paid"]) == (3, 1, pytest.approx(0.3))
    assert_no_file_is_left(ogx, project)


def test_a_batch_can_be_cancelled(project, ogx, held):
    result = project.command("batches", "--cancel")
    assert (result.status, project.summary()["paid"]) == (0, 0), result.err
    assert_no_file_is_left(ogx, project)
